"""The work at hand: what is ready, blocked, in progress and just closed."""

from dataclasses import dataclass

import numpy as np

from bd_related.index.arrays import Mask
from bd_related.index.segment import Edge
from bd_related.retrieval.answer import Excerpt, Report, Result, Summary
from bd_related.retrieval.claim import Claim
from bd_related.retrieval.excerpts import best_decision, decisions_among, excerpt_of
from bd_related.retrieval.ranker import PLACES, rank
from bd_related.retrieval.results import results_of
from bd_related.retrieval.view import View
from bd_related.store.ticket import OPEN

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
    unfinished = view.exists & ~view.closed & ~view.recorded
    waits = view.graph.of(Edge.BLOCKS)
    waits = waits.where(unfinished[waits.target] & unfinished[waits.source])
    downward = view.graph.of(Edge.PARENT).reversed()
    held_up = downward.reach(waits.reversed().step(unfinished))  # as in bd, a child waits with its parent
    waiting = unfinished & ~view.in_progress & ~view.has_type("epic")
    ready = waiting & view.has_status(OPEN) & ~held_up
    masks = {"ready": ready, "blocked": waiting & ~ready, "in_progress": view.in_progress, "closed": view.closed}
    rows = {name: _first(view, mask, name) for name, mask in masks.items()}
    claims = {row: Claim(view, row) for row in rows["in_progress"]}
    related, rivals = {}, {row: set[int]() for row in claims}
    for row, claim in claims.items():
        related[row] = results_of(claim, rank(claim, PLACES), explain=False)
        for other in rank(claim, PLACES, only=view.in_progress):
            if other.strong:
                rivals[row].add(other.row)
                rivals.setdefault(other.row, set()).add(row)

    def summaries(found: list[int]) -> list[Summary]:
        return [Summary.of(view.ticket(row)) for row in found]

    def card(row: int) -> Card:
        ticket, epic = view.ticket(row), view.epic_of(row)
        blockers = waits.step(downward.reversed().reach(view.only(row) & unfinished))
        passages = view.shown_passages(row, ticket) if view.closed[row] else {}
        decisions = decisions_among(view, passages)
        return Card(
            **vars(Summary.of(ticket)),
            priority=ticket.priority,
            epic=summaries([epic])[0] if epic >= 0 else None,
            blocked_by=summaries(np.flatnonzero(blockers).tolist()),
            related=related.get(row, []),
            same_subject=summaries(sorted(rivals.get(row, ()))),
            excerpt=excerpt_of(ticket, passages[best_decision(passages, decisions, None, 1)], {})
            if decisions
            else None,
        )

    columns = {name: Column(int(masks[name].sum()), [card(row) for row in rows[name]]) for name in masks}
    return Board(columns=columns, warnings=warnings)


def _first(view: View, mask: Mask, column: str) -> list[int]:
    """The latest first; what waits is sorted by priority before that."""
    found = np.flatnonzero(mask)
    rows: list[int] = found[np.lexsort((view.snapshot.tickets["key"][found], -view.last_active[found]))].tolist()
    if column in ("ready", "blocked"):
        rows.sort(key=lambda row: 2 if (priority := view.ticket(row).priority) is None else priority)
    return rows[: _MOST[column]]
