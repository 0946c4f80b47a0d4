"""The work at hand: each ticket under its true state, on one board or in a lane for each epic."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache, partial

import numpy as np

from bd_related.answers.claims import answer_of, brief_of
from bd_related.answers.decisions import decision_of
from bd_related.answers.hierarchy import progress_of
from bd_related.answers.results import fate_of
from bd_related.answers.types import Excerpt, Fate, Report, Result, Summary
from bd_related.document import CLOSED, IN_PROGRESS, Document
from bd_related.index.view import View
from bd_related.retrieval.inquiry import Inquiry
from bd_related.review.decided import decided_in
from bd_related.team.board import Work
from bd_related.times import iso_or_none

_ALWAYS = ("ready", "blocked", IN_PROGRESS, CLOSED)  # any other state has a column only while a ticket is in it
_CLOSED_SHARE = 4  # closed tickets get a quarter as many cards


@dataclass(frozen=True)
class Collision(Summary):
    why: str


@dataclass(frozen=True)
class Card(Fate, Summary):
    """`same_subject` lists the other tickets in progress that this one may collide with."""

    priority: int | None
    started_at: str | None
    updated_at: str | None
    deferred_until: str | None
    epic: Summary | None
    parent: str | None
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
    work, card = _work_of(view)
    states = {row: work.state_of(row) for row, ticket in work.tickets.items() if selection.has(ticket)}
    names = [*_ALWAYS[:3], *sorted(set(states.values()).difference(_ALWAYS)), CLOSED]

    def columns(rows: list[int]) -> dict[str, Column]:
        members = {name: [row for row in rows if states[row] == name] for name in names}
        most = dict.fromkeys(names, selection.n) | {CLOSED: max(selection.n // _CLOSED_SHARE, 1)}
        return {name: Column(len(own), list(map(card, own[: most[name]]))) for name, own in members.items()}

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


@lru_cache(maxsize=1)
def _work_of(view: View) -> tuple[Work, Callable[[int], Card]]:
    """The work and its cards are kept, since every open page asks for the same view."""
    work = Work(view)
    return work, cache(partial(_card, work))


def _card(work: Work, row: int) -> Card:
    view, ticket, epic = work.view, work.tickets[row], work.view.epic_of(row)
    decided = decided_in(view, row, view.telling) if view.closed[row] else []
    rivals = work.collisions.get(row, [])
    return Card(
        **vars(Summary.of(ticket)),
        **vars(fate_of(view, row)),
        priority=ticket.priority,
        parent=view.snapshot.id(view.parents[row]) if row in view.parents else None,
        started_at=iso_or_none(ticket.started),
        updated_at=iso_or_none(ticket.updated),
        deferred_until=iso_or_none(work.deferred_until(row)),
        epic=Summary.of(view.document(epic)) if epic >= 0 else None,
        blocked_by=[] if view.closed[row] else [Summary.of(view.document(other)) for other in work.blockers_of(row)],
        related=_related(work.inquiry_of(row)) if view.in_progress[row] else [],
        same_subject=[Collision(**vars(Summary.of(work.tickets[rival])), why=why) for rival, why in rivals],
        excerpt=decision_of(view, decided[-1]).excerpt if decided else None,
    )


def _related(inquiry: Inquiry) -> list[Result]:
    return answer_of(brief_of(inquiry, inquiry.ranking(), [])).ranked
