"""Links and mentions between tickets."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bd_related.index.arrays import Floats, Ints, Mask, Table, distinct, sum_by
from bd_related.index.segment import Edge


@dataclass(frozen=True)
class Graph:
    """Edges between rows, as parallel arrays."""

    size: int
    source: Ints
    target: Ints
    type: Table
    since: Floats

    def where(self, kept: Mask) -> "Graph":
        return Graph(self.size, self.source[kept], self.target[kept], self.type[kept], self.since[kept])

    def of(self, *types: Edge) -> "Graph":
        wanted = np.zeros(len(Edge), bool)
        wanted[list(types)] = True
        return self.where(wanted[self.type])

    def without(self, row: int) -> "Graph":
        """Hides all that ties `row` to others, but for its place in the hierarchy."""
        return self.where((self.type == Edge.PARENT) | ((self.source != row) & (self.target != row)))

    def reversed(self) -> "Graph":
        return replace(self, source=self.target, target=self.source)

    def step(self, rows: Mask) -> Mask:
        """The targets of the edges that leave `rows`."""
        reached = np.zeros(self.size, bool)
        reached[self.target[rows[self.source]]] = True
        return reached

    def linked(self, row: int) -> Mask:
        """What `bd show` reveals: links in either direction, and the tickets that `row` names."""
        found = np.zeros(self.size, bool)
        found[self.target[self.source == row]] = True
        found[self.source[(self.target == row) & (self.type != Edge.MENTION)]] = True
        return found

    def reach(self, rows: Mask) -> Mask:
        """`rows` and all that can be reached from them. A cycle ends the walk."""
        reached = rows.copy()
        while (rows := self.step(rows) & ~reached).any():
            reached |= rows
        return reached

    def spread(self, values: Floats) -> Floats:
        """What each ticket receives when every ticket passes its value on to its neighbours."""
        source, target = self._pairs
        return sum_by(
            target, (values / np.sqrt(np.maximum(np.bincount(source, minlength=self.size), 1)))[source], self.size
        )

    @cached_property
    def _pairs(self) -> tuple[Ints, Ints]:
        """Each two neighbours once in each direction, however many edges join them."""
        codes = distinct(np.concatenate((self.source * self.size + self.target, self.target * self.size + self.source)))
        return codes // max(self.size, 1), codes % max(self.size, 1)
