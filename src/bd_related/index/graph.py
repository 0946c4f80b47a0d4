"""Links and mentions between tickets."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bd_related.index.arrays import Flags, Floats, Ints, Table, distinct, sum_by
from bd_related.index.segment import Edge


@dataclass(frozen=True)
class Graph:
    """Edges between rows, as parallel arrays."""

    size: int
    source: Ints
    target: Ints
    type: Table
    since: Floats

    def edges(self) -> Iterator[tuple[int, int, Edge, float]]:
        types = map(Edge, self.type.tolist())
        return zip(self.source.tolist(), self.target.tolist(), types, self.since.tolist(), strict=True)

    def where(self, kept: Flags) -> "Graph":
        return Graph(self.size, self.source[kept], self.target[kept], self.type[kept], self.since[kept])

    def of(self, *types: Edge) -> "Graph":
        wanted = np.zeros(len(Edge), bool)
        wanted[list(types)] = True
        return self.where(wanted[self.type])

    def without(self, row: int) -> "Graph":
        """Hides all that ties `row` to others, but for its place in the hierarchy."""
        return self.where((self.type == Edge.PARENT) | ((self.source != row) & (self.target != row)))

    def naming(self, mentions: Sequence[tuple[int, int]]) -> "Graph":
        """With more mentions, each of a row that names another."""
        if not mentions:
            return self
        naming, named = zip(*mentions, strict=True)
        source, target = np.append(self.source, naming), np.append(self.target, named)
        type, since = np.append(self.type, [Edge.MENTION] * len(named)), np.append(self.since, [0.0] * len(named))
        return Graph(self.size, source, target, type, since)

    def reversed(self) -> "Graph":
        return replace(self, source=self.target, target=self.source)

    def step(self, rows: Flags) -> Flags:
        """The targets of the edges that leave `rows`."""
        reached = np.zeros(self.size, bool)
        reached[self.target[rows[self.source]]] = True
        return reached

    def linked(self, row: int) -> Flags:
        """What `bd show` reveals: links in either direction, and the tickets that `row` names."""
        found = np.zeros(self.size, bool)
        found[self.target[self.source == row]] = True
        found[self.source[(self.target == row) & (self.type != Edge.MENTION)]] = True
        return found

    def reach(self, rows: Flags) -> Flags:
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


def chain_ends(following: Mapping[int, int]) -> dict[int, int]:
    """Where the chain from each row ends. A row whose chain runs into a cycle is left out."""
    ends: dict[int, int | None] = {}
    for start in following:
        walked = set()
        row = start
        while row in following and row not in walked and row not in ends:
            walked.add(row)
            row = following[row]
        end = None if row in walked else ends.get(row, row)
        ends.update(dict.fromkeys(walked, end))
    return {row: end for row, end in ends.items() if end is not None}
