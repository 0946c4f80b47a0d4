"""The snapshot: the published segment, the documents that changed since laid over it, and their vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from bd_related.cache import key_of
from bd_related.document import Document
from bd_related.index.arrays import Flags, Ints, Keys, Table, contains, distinct, find, read_arrays, write_arrays
from bd_related.index.segment import TYPES, Segment, merge_segments
from bd_related.index.vectors import Vectors
from bd_related.sources.state import Stamp
from bd_related.text.mentions import Mentions

# Raise this whenever tokens, passages or a table change: a snapshot of any other format is built again.
FORMAT = 2
# One row for each line of the export, sorted by hash: the key of the ID it speaks of (0 for none), and whether it
# read cleanly.
LINE = np.dtype([("hash", "u8"), ("key", "u8"), ("clean", "u8")])


@dataclass(frozen=True)
class Postings:
    """Parallel arrays. `term` counts along the terms that were asked for; a term's hits in one row are adjacent."""

    term: Table
    passage: Table
    count: Table


@dataclass(frozen=True)
class Snapshot:
    """Rows count through the segments in turn. A row that a later segment replaced is not `alive`."""

    segments: tuple[Segment, ...]
    alive: Flags
    lines: Table
    stamp: Stamp
    prefixes: tuple[str, ...]
    warnings: tuple[str, ...]
    vectors: Vectors | None = None

    @cached_property
    def documents(self) -> Table:
        return _join([segment.documents for segment in self.segments])

    @cached_property
    def passages(self) -> Table:
        return self._renumbered([segment.passages for segment in self.segments])

    @cached_property
    def edges(self) -> Table:
        return self._renumbered([segment.edges for segment in self.segments])

    @cached_property
    def mentions(self) -> Mentions:
        return Mentions(self.prefixes)

    @cached_property
    def passage_rows(self) -> Ints:
        return self.passages["row"].astype(np.intp)

    @cached_property
    def passage_starts(self) -> Ints:
        return np.searchsorted(self.passage_rows, np.arange(len(self.alive) + 1))

    @cached_property
    def edge_targets(self) -> Ints:
        """The row each edge points to, or -1."""
        return self.rows_of(self.edges["target"])

    @cached_property
    def text_keys(self) -> Keys:
        """The key of every distinct text that should have a vector."""
        keys = self.passages["text_key"][self.alive[self.passage_rows]]
        return distinct(keys[keys > 0])

    @cached_property
    def embedded(self) -> int:
        """How many of those texts have their vector."""
        return int(contains(self.text_keys, self.vectors.keys).sum()) if self.vectors else 0

    @property
    def needs_embedding(self) -> bool:
        """Some text has no vector, or the files of the model that made the vectors are gone."""
        return self.embedded < len(self.text_keys) or (self.vectors is not None and not self.vectors.model.present)

    @cached_property
    def passage_vectors(self) -> Ints:
        """Each passage's place among the vectors, or -1."""
        keys = self.passages["text_key"]
        return self.vectors.rows_of(keys) if self.vectors else np.full(len(keys), -1)

    @property
    def digest(self) -> int:
        """Differs when any document does, whatever the order of rows."""
        return int(self.documents["digest"][self.alive].sum())

    @property
    def overlay_size(self) -> int:
        base = len(self.segments[0].documents)
        return max(len(self.alive) - base, int((~self.alive).sum()))

    def rows_of(self, keys: Keys) -> Ints:
        sorted_keys, rows = self._by_key
        return rows[find(sorted_keys, keys)]

    def row_of(self, id: str) -> int:
        return int(self.rows_of(np.array([key_of(id)], np.uint64))[0])

    def id(self, row: int) -> str:
        return self._bytes("id", row).decode()

    def document(self, row: int) -> Document:
        return Document.unpack(self._bytes("record", row))

    def postings(self, terms: Sequence[bytes]) -> Postings:
        wanted = np.array(terms, TYPES["terms"])
        numbers, sizes, passages, counts = [], [], [np.empty(0, np.int32)], [np.empty(0, np.uint8)]
        offset = 0
        for segment in self.segments:
            for number, at in enumerate(find(segment.terms, wanted).tolist()):
                if at >= 0:
                    span = slice(segment.term_starts[at], segment.term_starts[at + 1])
                    passages.append(segment.posting_passages[span] + offset)
                    counts.append(segment.posting_counts[span])
                    numbers.append(number)
                    sizes.append(len(counts[-1]))
            offset += len(segment.passages)
        return Postings(np.repeat(np.array(numbers, np.int32), sizes), np.concatenate(passages), np.concatenate(counts))

    def terms_from(self, prefix: bytes) -> list[bytes]:
        """The terms that begin with `prefix`, including some that only replaced rows hold."""
        bounds = np.array([prefix, prefix + b"\xff"], TYPES["terms"])
        spans = (segment.terms[slice(*np.searchsorted(segment.terms, bounds))] for segment in self.segments)
        return sorted({term for span in spans for term in span.tolist()})

    def compacted(self) -> "Snapshot":
        if len(self.segments) == 1 and self.alive.all():
            return self
        merged = merge_segments(self.segments, np.split(self.alive, self._offsets[1:-1]))
        return replace(self, segments=(merged,), alive=np.ones(len(merged.documents), bool))

    @cached_property
    def _offsets(self) -> list[int]:
        return [0, *np.cumsum([len(segment.documents) for segment in self.segments]).tolist()]

    @cached_property
    def _by_key(self) -> tuple[Keys, Ints]:
        rows = np.flatnonzero(self.alive)
        rows = rows[np.argsort(self.documents["key"][rows])]
        return self.documents["key"][rows], np.append(rows, -1)

    @cached_property
    def _ends(self) -> dict[str, list[Table]]:
        return {kind: [np.cumsum(s.documents[f"{kind}_size"]) for s in self.segments] for kind in ("id", "record")}

    def _bytes(self, kind: str, row: int) -> bytes:
        number = sum(offset <= row for offset in self._offsets[1:])
        ends, row = self._ends[kind][number], row - self._offsets[number]
        blob = self.segments[number].ids if kind == "id" else self.segments[number].records
        return blob[ends[row - 1] if row else 0 : ends[row]].tobytes()

    def _renumbered(self, tables: list[Table]) -> Table:
        joined = _join(tables)
        if len(tables) > 1:
            joined["row"] += np.repeat(self._offsets[:-1], [len(table) for table in tables]).astype(np.int32)
        return joined


def _join(tables: list[Table]) -> Table:
    """As bytes, which is many times faster than field by field."""
    return tables[0] if len(tables) == 1 else np.concatenate([t.view(np.uint8) for t in tables]).view(tables[0].dtype)


def save_snapshot(snapshot: Snapshot, path: Path) -> None:
    [segment] = snapshot.compacted().segments
    meta = {name: getattr(snapshot, name) for name in ("stamp", "prefixes", "warnings")}
    write_arrays(path, FORMAT, meta, vars(segment) | {"lines": snapshot.lines})


def load_snapshot(path: Path) -> Snapshot | None:
    found = read_arrays(path, FORMAT, TYPES | {"lines": LINE})
    if found is None:
        return None
    meta, arrays = found
    lines = arrays.pop("lines")
    alive = np.ones(len(arrays["documents"]), bool)
    prefixes, warnings = tuple(meta["prefixes"]), tuple(meta["warnings"])
    return Snapshot((Segment(**arrays),), alive, lines, Stamp(*meta["stamp"]), prefixes, warnings)
