"""The work at hand: what is ready, blocked, in progress and just closed."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bd_related.answers.claims import answer_of, brief_of
from bd_related.answers.decisions import decision_of
from bd_related.answers.quotes import quotes_of
from bd_related.answers.types import Excerpt, Report, Result, Summary
from bd_related.document import OPEN
from bd_related.index.arrays import Flags
from bd_related.index.segment import Edge
from bd_related.index.view import View
from bd_related.retrieval.candidates import claim_candidates
from bd_related.retrieval.claim import claim_of
from bd_related.retrieval.ranker import PLACES, rank

_MOST = {"ready": 200, "blocked": 200, "in_progress": 60, "closed": 20}


@dataclass(frozen=True)
class Card(Summary):
    """`same_subject` lists the other tickets in progress that this one may collide with."""

    priority: int | None
    epic: Summary | None
    blocked_by: list[Summary]
    related: list[Result]
    same_subject: list[Summary]
    excerpt: Excerpt | None


@dataclass(frozen=True)
class Column:
    total: int
    cards: list[Card]


@dataclass(frozen=True, kw_only=True)
class Board(Report):
    columns: dict[str, Column]


def board_of(view: View, warnings: list[str]) -> Board:
    return Board(columns=_columns(view), warnings=warnings)


@lru_cache(maxsize=1)  # every open page asks for the same view
def _columns(view: View) -> dict[str, Column]:
    unfinished = view.tickets & ~view.closed
    waits = view.graph.of(Edge.BLOCKS)
    waits = waits.where(unfinished[waits.target] & unfinished[waits.source])
    upward = view.graph.of(Edge.PARENT)
    held_up = upward.reversed().reach(waits.reversed().step(unfinished))  # as in bd, a child waits with its parent
    waiting = unfinished & ~view.in_progress & ~view.has_type("epic")
    ready = waiting & view.has_status(OPEN) & ~held_up
    members = {
        "ready": ready,
        "blocked": waiting & ~ready,
        "in_progress": view.in_progress,
        "closed": view.closed & ~view.archived,
    }
    rows = {name: _first(view, flags, name) for name, flags in members.items()}
    claims = {row: claim_of(view, row) for row in rows["in_progress"]}
    related, rivals = {}, {row: set[int]() for row in claims}
    for row, claim in claims.items():
        candidates = claim_candidates(view, claim)
        related[row] = answer_of(brief_of(view, claim, candidates, rank(view, candidates, PLACES))).ranked
        for other in rank(view, candidates, PLACES, only=view.in_progress):
            if other.strong:
                rivals[row].add(other.row)
                rivals.setdefault(other.row, set()).add(row)

    def summaries(found: list[int]) -> list[Summary]:
        return [Summary.of(view.document(row)) for row in found]

    def card(row: int) -> Card:
        ticket, epic = view.document(row), view.epic_of(row)
        blockers = waits.step(upward.reach(view.only(row) & unfinished))
        decision = decision_of(view, row) if view.closed[row] else None
        return Card(
            **vars(Summary.of(ticket)),
            priority=ticket.priority,
            epic=summaries([epic])[0] if epic >= 0 else None,
            blocked_by=summaries(np.flatnonzero(blockers).tolist()),
            related=related.get(row, []),
            same_subject=summaries(sorted(rivals.get(row, ()))),
            excerpt=quotes_of(decision).best if decision else None,
        )

    return {name: Column(int(members[name].sum()), [card(row) for row in rows[name]]) for name in members}


def _first(view: View, flags: Flags, column: str) -> list[int]:
    """The latest first; what waits is sorted by priority before that."""
    found = np.flatnonzero(flags)
    rows: list[int] = found[np.lexsort((view.snapshot.documents["key"][found], -view.last_active[found]))].tolist()
    if column in ("ready", "blocked"):
        rows.sort(key=lambda row: 2 if (priority := view.document(row).priority) is None else priority)
    return rows[: _MOST[column]]
