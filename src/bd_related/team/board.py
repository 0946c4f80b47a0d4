"""The state of the work at hand: what each ticket waits for, and whose work it may collide with."""

import time
from functools import cached_property

import numpy as np

from bd_related.document import OPEN
from bd_related.index.segment import Edge
from bd_related.index.view import View
from bd_related.retrieval.claim import claim_of
from bd_related.retrieval.inquiry import Inquiry
from bd_related.team.collisions import collisions_among

_MOST_COMPARED = 200  # tickets in progress, the latest
_USUAL_PRIORITY = 2
_NO_WORK = ("gate", "molecule", "merge-request")  # types that `bd ready` leaves out


class Work:
    """The tickets of one view, in the order of a column."""

    def __init__(self, view: View) -> None:
        self.view = view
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
        if self.deferred_until(row):
            return "deferred"
        if ticket.status == OPEN and ticket.type in _NO_WORK:
            return ticket.type
        return "blocked" if self._held_up[row] else "ready" if ticket.status == OPEN else "on_hold"

    def deferred_until(self, row: int) -> float | None:
        """As in bd, a child is deferred with its parent."""
        own = (self.tickets.get(each) for each in (row, self.view.parents.get(row, -1)))
        until = max(ticket.deferred_until or 0 for ticket in own if ticket)
        return until if until > time.time() else None

    def blockers_of(self, row: int) -> list[int]:
        waited_for = self._waits.step(self._upward.reach(self.view.only(row)))
        blockers: list[int] = np.flatnonzero(waited_for).tolist()
        return blockers

    def inquiry_of(self, row: int) -> Inquiry:
        return Inquiry(self.view, claim_of(self.view, row))

    @cached_property
    def collisions(self) -> dict[int, list[tuple[int, str]]]:
        """For a ticket in progress, each rival with what the two share."""
        at_work = [row for row, ticket in self.tickets.items() if self.view.in_progress[row] and ticket.type != "epic"]
        found: dict[int, list[tuple[int, str]]] = {}
        for one, other, why in collisions_among(self.view, at_work[:_MOST_COMPARED]):
            found.setdefault(one, []).append((other, why))
            found.setdefault(other, []).append((one, why))
        return found
