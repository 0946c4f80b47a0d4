"""The work at hand: each ticket under its true state, on one board or in a lane for each epic."""

import time
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from bd_related.answers.claims import answer_of, brief_of
from bd_related.answers.decisions import decision_of
from bd_related.answers.hierarchy import progress_of
from bd_related.answers.types import Excerpt, Report, Result, Summary
from bd_related.document import CLOSED, IN_PROGRESS, OPEN, Document
from bd_related.index.segment import Edge
from bd_related.index.view import View
from bd_related.retrieval.candidates import claim_candidates
from bd_related.retrieval.claim import claim_of
from bd_related.retrieval.collisions import collisions_among
from bd_related.retrieval.decided import decided_in
from bd_related.retrieval.ranker import PLACES, rank
from bd_related.times import iso_or_none

_ALWAYS = ("ready", "blocked", IN_PROGRESS, CLOSED)  # any other state has a column only while a ticket is in it
_MOST_COMPARED = 200  # tickets in progress, the latest
_CLOSED_SHARE = 4  # closed tickets get a quarter as many cards
_USUAL_PRIORITY = 2


@dataclass(frozen=True)
class Collision(Summary):
    why: str


@dataclass(frozen=True)
class Card(Summary):
    """`same_subject` lists the other tickets in progress that this one may collide with."""

    priority: int | None
    started_at: str | None
    updated_at: str | None
    deferred_until: str | None
    epic: Summary | None
    blocked_by: list[Summary]
    related: list[Result]
    same_subject: list[Collision]
    excerpt: Excerpt | None


@dataclass(frozen=True)
class Column:
    total: int
    cards: list[Card]


@dataclass(frozen=True)
class Lane:
    """`closed` and `total` count all that is below the epic, whatever the filters."""

    epic: Summary | None
    closed: int
    total: int
    columns: dict[str, Column]


@dataclass(frozen=True, kw_only=True)
class Board(Report):
    """It has either `columns` or `lanes`."""

    columns: dict[str, Column]
    lanes: list[Lane]


@dataclass(frozen=True)
class Selection:
    """`n` is the most cards in a column."""

    by_epic: bool = False
    agent: str = ""
    label: str = ""
    priority: int | None = None
    n: int = 40

    def has(self, ticket: Document) -> bool:
        return (
            self.agent in ("", ticket.assignee)
            and self.label in ("", *ticket.labels)
            and self.priority in (None, ticket.priority)
        )


def board_of(view: View, selection: Selection, warnings: list[str]) -> Board:
    work = _work_of(view)
    states = {row: work.state_of(row) for row, ticket in work.tickets.items() if selection.has(ticket)}
    states = {row: state for row, state in states.items() if work.tickets[row].type != "epic" or state in _ALWAYS[2:]}
    names = [*_ALWAYS[:3], *sorted(set(states.values()).difference(_ALWAYS)), CLOSED]

    def columns(rows: list[int]) -> dict[str, Column]:
        members = {name: [row for row in rows if states[row] == name] for name in names}
        most = dict.fromkeys(names, selection.n) | {CLOSED: max(selection.n // _CLOSED_SHARE, 1)}
        return {name: Column(len(own), list(map(work.card, own[: most[name]]))) for name, own in members.items()}

    if not selection.by_epic:
        return Board(columns=columns(list(states)), lanes=[], warnings=warnings)
    by_epic: dict[int, list[int]] = {}
    for row in states:
        by_epic.setdefault(view.epic_of(row), []).append(row)
    at_work = {epic for epic, rows in by_epic.items() if any(states[row] != CLOSED for row in rows)}
    unfinished = set(np.flatnonzero(view.has_type("epic") & ~view.closed).tolist())
    is_filtered = bool(selection.agent or selection.label or selection.priority is not None)
    epics = at_work | (unfinished & by_epic.keys() if is_filtered else unfinished)
    lanes = []
    for epic in sorted(epics, key=lambda row: (row < 0, -view.created[row], view.snapshot.id(max(row, 0)))):
        rows = [row for row in by_epic.get(epic, []) if row != epic]
        summary = Summary.of(view.document(epic)) if epic >= 0 else None
        lanes.append(Lane(summary, *progress_of(view).get(epic, (0, 0)), columns(rows)))
    return Board(columns={}, lanes=lanes, warnings=warnings)


class _Work:
    """What every board of one view needs. `tickets` are in the order of a column."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._cards: dict[int, Card] = {}
        unfinished = view.tickets & ~view.closed
        waits = view.graph.of(Edge.BLOCKS)
        self._waits = waits.where(unfinished[waits.target] & unfinished[waits.source])
        self._upward = view.graph.of(Edge.PARENT)
        # As in bd, a child waits with its parent.
        self._held_up = self._upward.reversed().reach(self._waits.reversed().step(unfinished)) & unfinished
        tickets = {row: view.document(row) for row in np.flatnonzero(view.tickets & ~view.archived).tolist()}

        def place(row: int) -> tuple[int, float, str]:
            priority = _USUAL_PRIORITY if tickets[row].priority is None else tickets[row].priority
            return (
                0 if view.closed[row] or view.in_progress[row] else priority or 0,
                -view.last_active[row],
                tickets[row].id,
            )

        self.tickets = {row: tickets[row] for row in sorted(tickets, key=place)}

    def state_of(self, row: int) -> str:
        """A ticket whose status is `blocked`, with nothing that blocks it, is on hold."""
        ticket = self.tickets[row]
        if ticket.status not in (OPEN, "blocked"):
            return ticket.status
        if (ticket.deferred_until or 0) > time.time():
            return "deferred"
        return "blocked" if self._held_up[row] else "ready" if ticket.status == OPEN else "on_hold"

    def card(self, row: int) -> Card:
        if row not in self._cards:
            self._cards[row] = self._card(row)
        return self._cards[row]

    def _card(self, row: int) -> Card:
        view, ticket, epic = self._view, self.tickets[row], self._view.epic_of(row)
        blockers = (
            np.flatnonzero(self._waits.step(self._upward.reach(view.only(row)))).tolist() if self._held_up[row] else []
        )
        decided = decided_in(view, row, view.telling) if view.closed[row] else []
        return Card(
            **vars(Summary.of(ticket)),
            priority=ticket.priority,
            started_at=iso_or_none(ticket.started),
            updated_at=iso_or_none(ticket.updated),
            deferred_until=iso_or_none(ticket.deferred_until),
            epic=Summary.of(view.document(epic)) if epic >= 0 else None,
            blocked_by=[Summary.of(view.document(blocker)) for blocker in blockers],
            related=self._related(row) if view.in_progress[row] else [],
            same_subject=self._collisions.get(row, []),
            excerpt=decision_of(view, decided[-1]).excerpt if decided else None,
        )

    def _related(self, row: int) -> list[Result]:
        claim = claim_of(self._view, row)
        candidates = claim_candidates(self._view, claim)
        return answer_of(brief_of(self._view, claim, candidates, rank(self._view, candidates, PLACES))).ranked

    @cached_property
    def _collisions(self) -> dict[int, list[Collision]]:
        at_work = [row for row, ticket in self.tickets.items() if self._view.in_progress[row] and ticket.type != "epic"]
        found: dict[int, list[Collision]] = {}
        for one, other, why in collisions_among(self._view, at_work[:_MOST_COMPARED]):
            for row, rival in ((one, other), (other, one)):
                found.setdefault(row, []).append(Collision(**vars(Summary.of(self.tickets[rival])), why=why))
        return found


_work_of = lru_cache(maxsize=1)(_Work)  # every open page asks for the same view
