"""The tracker as it stood at one time: masks over a snapshot. Every aggregate counts only what is visible."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from bd_related.index.arrays import Floats, Mask, Table, sum_by
from bd_related.index.follower import Index
from bd_related.index.passages import Field, Passage, passages_of
from bd_related.index.segment import Edge
from bd_related.retrieval.graph import Graph
from bd_related.store.cache import key_of
from bd_related.store.ticket import CLOSED, IN_PROGRESS, OPEN, RECORDED, Ticket

PASTED_ON = 5
_FOREVER = 1e18


class View:
    def __init__(self, index: Index, as_of: float | None = None) -> None:
        self.index = index
        self.snapshot = snapshot = index.snapshot
        self.as_of = as_of
        self.until = _FOREVER if as_of is None else as_of
        self.size = len(snapshot.alive)
        tickets = snapshot.tickets
        self.created: Floats = tickets["created"].copy()
        self.exists: Mask = snapshot.alive & (self.created <= self.until)
        self.count = int(self.exists.sum())
        self.closed: Mask = self.exists & (tickets["closed"] <= self.until)
        self.recorded: Mask = self._keyed("status", RECORDED)
        started = self._keyed("status", IN_PROGRESS) if as_of is None else tickets["started"] <= as_of
        self.in_progress: Mask = self.exists & ~self.closed & started
        self.field: Table = snapshot.passages["field"].copy()

    def only(self, row: int) -> Mask:
        return np.equal(np.arange(self.size), row)

    def has_status(self, status: str) -> Mask:
        if self.as_of is None:
            return self._keyed("status", status)
        known = {CLOSED: self.closed, IN_PROGRESS: self.in_progress, RECORDED: self.recorded}
        known[OPEN] = self.exists & ~(self.closed | self.in_progress | self.recorded)
        return known.get(status, np.zeros(self.size, bool))

    def has_type(self, type: str) -> Mask:
        return self._keyed("type", type)

    def _keyed(self, column: str, name: str) -> Mask:
        same: Mask = self.snapshot.tickets[column] == key_of(name)
        return self.exists & same

    def ticket(self, row: int) -> Ticket:
        """With its status as it was. Which of its text shows is for `visible` to say."""
        ticket = self.snapshot.ticket(row)
        if self.as_of is None or self.closed[row] or self.recorded[row]:
            return ticket
        return replace(ticket, status=IN_PROGRESS if self.in_progress[row] else OPEN, closed=None)

    def shown_passages(self, row: int, ticket: Ticket) -> dict[int, Passage]:
        """The visible passages of the ticket in `row`, by their numbers in the snapshot."""
        numbered = enumerate(passages_of(ticket), self.snapshot.passage_starts[row])
        return {number: passage for number, passage in numbered if self.visible[number]}

    def successor(self, row: int) -> str | None:
        """The ID of the ticket that holds in place of this one."""
        return self.snapshot.id(self.replaced_by[row][0]) if row in self.replaced_by else None

    def repeated(self, among: Mask) -> Mask:
        """The passages of `among` whose whole field stands, word for word, on many tickets."""
        passages, at = self.snapshot.passages, np.flatnonzero(among)
        firsts, wordings = np.sort(passages["wording"][at[passages["first"][at]]]), passages["wording"][at]
        repeated = np.zeros(len(among), bool)
        repeated[at] = np.searchsorted(firsts, wordings, "right") - np.searchsorted(firsts, wordings) >= PASTED_ON
        return repeated

    @cached_property
    def visible(self) -> Mask:
        """The passages that rank and can be quoted. A close reason pasted on many tickets is about none of them."""
        visible = self.exists[self.snapshot.passage_ticket] & (self.snapshot.passages["visible"] <= self.until)
        return visible & ~self.repeated(visible & (self.field == Field.CLOSE_REASON))

    @cached_property
    def routine(self) -> Mask:
        """Notes, comments and designs that many tickets share: found by their words, but no ticket's decision."""
        return self.repeated(self.visible & (self.field >= Field.DESIGN))

    @cached_property
    def has_reason(self) -> Mask:
        return self.per_ticket(self.field == Field.CLOSE_REASON) > 0

    def per_ticket(self, values: Table) -> Floats:
        """Sums a value over each ticket's visible passages."""
        return sum_by(self.snapshot.passage_ticket, values * self.visible, self.size)

    @cached_property
    def graph(self) -> Graph:
        edges, targets = self.snapshot.edges, self.snapshot.edge_targets
        every = Graph(self.size, edges["ticket"].astype(np.intp), targets, edges["type"], edges["visible"])
        return every.where(
            (targets >= 0) & self.exists[every.source] & self.exists[targets] & (every.since <= self.until)
        )

    def family(self, row: int) -> Mask:
        """The ticket, its ancestors and its descendants: what `bd show` prints anyway."""
        upward = self.graph.of(Edge.PARENT)
        return upward.reach(self.only(row)) | upward.reversed().reach(self.only(row))

    def epic_of(self, row: int) -> int:
        """The nearest epic from the ticket upwards, else the top of its hierarchy; -1 if it is in none."""
        chain = [row]
        while not self._epics[chain[-1]] and (parent := self._parents.get(chain[-1], row)) not in chain:
            chain.append(parent)
        return chain[-1] if len(chain) > 1 or self._epics[row] or row in self._parents.values() else -1

    @cached_property
    def _epics(self) -> Mask:
        return self.has_type("epic")

    @cached_property
    def _parents(self) -> dict[int, int]:
        upward = self.graph.of(Edge.PARENT)
        return dict(zip(upward.source.tolist(), upward.target.tolist(), strict=True))

    @cached_property
    def replaced_by(self) -> dict[int, tuple[int, Edge]]:
        """For a ticket closed as superseded or a duplicate: the one that holds at the end of the chain."""
        graph = self.graph.of(Edge.DUPLICATES, Edge.SUPERSEDES, Edge.REPLACES)
        turned = graph.type == Edge.REPLACES
        old, new = np.where(turned, graph.target, graph.source), np.where(turned, graph.source, graph.target)
        graph = replace(graph, source=old, target=new, type=np.where(turned, Edge.SUPERSEDES, graph.type))
        graph = graph.where(self.closed[graph.source])
        order = np.lexsort((graph.type, self.snapshot.tickets["key"][graph.target], graph.since))
        direct = {int(graph.source[i]): (int(graph.target[i]), Edge(graph.type[i])) for i in order}
        ends: dict[int, int | None] = {}
        for start in direct:
            chain: dict[int, None] = {}
            row = start
            while row in direct and row not in chain and row not in ends:
                chain[row] = None
                row = direct[row][0]
            ends |= dict.fromkeys(chain, None if row in chain else ends.get(row, row))  # in a cycle, none holds
        return {row: (end, direct[row][1]) for row, end in ends.items() if end is not None}

    @cached_property
    def last_active(self) -> Floats:
        """When each ticket was closed, or else started, or else created."""
        tickets = self.snapshot.tickets
        started = np.where(tickets["started"] <= self.until, tickets["started"], self.created)
        return np.maximum(np.where(self.closed, tickets["closed"], started), self.created)

    @cached_property
    def now(self) -> float:
        """The tracker's own clock, so that a ranking does not drift while nothing happens."""
        return float(self.last_active[self.exists & ~self.recorded].max(initial=0.0))
