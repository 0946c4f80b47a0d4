"""The snapshot: the published segment, the documents that changed since laid over it, and their vectors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bd_related.cache import key_of
from bd_related.document import Document
from bd_related.index.arrays import Flags, Ints, Keys, Table, distinct, find, joined
from bd_related.index.readings import NO_READINGS, Readings
from bd_related.index.segment import NUMBER, TYPES, Segment, merge_segments, number_row
from bd_related.index.staleness import Removal
from bd_related.index.vectors import Vectors
from bd_related.sources.state import Stamp
from bd_related.sources.verdicts import NO_VERDICTS, Verdicts
from bd_related.text.mentions import Mentions
from bd_related.text.numbers import Number
from bd_related.text.passages import passages_of

# One row for each line of the export, sorted by hash: the key of the ID it speaks of (0 for none), and whether it
# read cleanly.
LINE = np.dtype([("hash", "u8"), ("key", "u8"), ("clean", "u8")])


class NumberedFile(NamedTuple):
    """A file such as `migrations/0007_orders.sql`, the commit that added it, and that commit's ticket if it has one."""

    path: str
    time: float
    commit: str
    ticket: str
    number: Number
    gone: bool = False  # it has since been deleted or renamed


class Part(NamedTuple):
    """One tracker of a joint snapshot. The project's own has no `folder`. One that no setting names was routed to."""

    snapshot: "Snapshot"
    folder: str = ""
    is_named: bool = True
    has_judge: bool = True


@dataclass(frozen=True)
class Postings:
    """Parallel arrays. `term` counts along the terms that were asked for; a term's hits in one row are adjacent."""

    term: Table
    statement: Table
    count: Table


@dataclass(frozen=True)
class Snapshot:
    """Rows count through the segments in turn. A row that a later segment replaced is not `alive`.

    `history` is the git stamp at which commits were last joined to all tickets. `removals` are by the ID of a
    ticket whose code is gone.
    `unkept` are the entries that the archive lacked when this snapshot was made; they are not saved with it.
    Only a joint snapshot has `parts`.
    """

    segments: tuple[Segment, ...]
    alive: Flags
    lines: Table
    stamp: Stamp
    prefixes: tuple[str, ...]
    warnings: tuple[str, ...]
    history: str = ""
    numbered_files: tuple[NumberedFile, ...] = ()
    archive_warning: str = ""
    skipped: str = ""  # the warning of the first line that could not be read
    vectors: Vectors | None = None
    readings: Readings = NO_READINGS
    verdicts: Verdicts = NO_VERDICTS
    removals: Mapping[str, Removal] = field(default_factory=dict)
    unkept: tuple[Document, ...] = ()
    parts: tuple[Part, ...] = ()

    @cached_property
    def documents(self) -> Table:
        return joined([segment.documents for segment in self.segments])

    @cached_property
    def passages(self) -> Table:
        return self._joined("passages", "row", "documents")

    @cached_property
    def statements(self) -> Table:
        """With the roles that the user's model gave, where it has read them."""
        own = self._own_statements
        return self.readings.applied_to(own, self.statement_places) if self.readings.roles else own

    @cached_property
    def statement_places(self) -> Keys:
        """A key for each statement that stays the same as long as its field does."""
        own = self._own_statements
        places: Keys = self.passages["field_key"][own["passage"]] + own["start"].astype(np.uint64)
        return places

    @cached_property
    def _own_statements(self) -> Table:
        return self._joined("statements", "passage", "passages")

    @cached_property
    def numbers(self) -> Table:
        return self._joined("numbers", "statement", "statements")

    @cached_property
    def file_numbers(self) -> Table:
        """The number of each of the numbered files."""
        return np.array([number_row(file.number, -1) for file in self.numbered_files], NUMBER)

    @cached_property
    def file_rows(self) -> Ints:
        """The row of each numbered file's ticket, or -1."""
        return self.rows_of(np.array([key_of(file.ticket) for file in self.numbered_files], np.uint64))

    @cached_property
    def edges(self) -> Table:
        return self._joined("edges", "row", "documents")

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
    def statement_passages(self) -> Ints:
        return self.statements["passage"].astype(np.intp)

    @cached_property
    def statement_rows(self) -> Ints:
        return self.passage_rows[self.statement_passages]

    @cached_property
    def statement_starts(self) -> Ints:
        """Each row's first statement, which is its title, and last the number of statements."""
        return np.searchsorted(self.statement_passages, self.passage_starts)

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
    def by_recency(self) -> Ints:
        """The rows that are alive: the open ones, then the latest closed."""
        order = np.lexsort((self.documents["key"], -self.documents["created"], -self.documents["closed"]))
        return order[self.alive[order]]

    @cached_property
    def embedded(self) -> int:
        """How many of those texts have their vector."""
        if self.vectors is None:
            return 0
        is_complete = np.array_equal(self.text_keys, self.vectors.keys)  # the usual case, and far quicker to tell
        return len(self.text_keys) if is_complete else int((self.vectors.rows_of(self.text_keys) >= 0).sum())

    @property
    def needs_embedding(self) -> bool:
        """Some text has no vector, or the files of the model that made the vectors are gone."""
        return self.embedded < len(self.text_keys) or (self.vectors is not None and not self.vectors.model.present)

    @cached_property
    def passage_vectors(self) -> Ints:
        """Each passage's place among the vectors, or -1."""
        if self.vectors is None:
            return np.full(len(self.passages), -1)
        return np.concatenate([self.vectors.rows_of_passages(segment) for segment in self.segments])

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

    def statements_of(self, row: int) -> list[tuple[int, ...]]:
        """The number, passage, start, end and role of each of a row's statements."""
        first, end = self.statement_starts[row : row + 2].tolist()
        found = self.statements[first:end][["passage", "start", "end", "role"]].tolist()
        return [(number, *values) for number, values in enumerate(found, first)]

    def texts_of(self, row: int, statements: Ints) -> list[str]:
        """The text of some of a row's statements."""
        if not len(statements):
            return []
        passages, first = passages_of(self.document(row)), self.passage_starts[row]
        spans = self.statements[statements][["passage", "start", "end"]].tolist()
        return [passages[passage - first].whole[start:end] for passage, start, end in spans]

    def ids(self) -> list[str]:
        """Of every row."""
        ids = []
        for segment, ends in zip(self.segments, self._ends["id"], strict=True):
            blob = segment.ids.tobytes()
            ids += [blob[start:end].decode() for start, end in pairwise([0, *ends.tolist()])]
        return ids

    def document(self, row: int) -> Document:
        return Document.unpack(self._bytes("record", row))

    def postings(self, terms: Sequence[bytes]) -> Postings:
        wanted = np.array(terms, TYPES["terms"])
        numbers, sizes, statements, counts = [], [], [np.empty(0, np.int32)], [np.empty(0, np.uint8)]
        offset = 0
        for segment in self.segments:
            for number, at in enumerate(find(segment.terms, wanted).tolist()):
                if at >= 0:
                    span = slice(segment.term_starts[at], segment.term_starts[at + 1])
                    statements.append(segment.posting_statements[span] + offset)
                    counts.append(segment.posting_counts[span])
                    numbers.append(number)
                    sizes.append(len(counts[-1]))
            offset += len(segment.statements)
        return Postings(
            np.repeat(np.array(numbers, np.int32), sizes), np.concatenate(statements), np.concatenate(counts)
        )

    def terms_from(self, prefix: bytes) -> list[bytes]:
        """The terms that begin with `prefix`, including some that only replaced rows hold."""
        bounds = np.array([prefix, prefix + b"\xff"], TYPES["terms"])
        spans = (segment.terms[slice(*np.searchsorted(segment.terms, bounds))] for segment in self.segments)
        return sorted({term for span in spans for term in span.tolist()})

    def terms_with(self, part: bytes) -> list[bytes]:
        """The terms that have `part` anywhere in them."""
        spans = (segment.terms[np.strings.find(segment.terms, part) >= 0] for segment in self.segments)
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

    def _joined(self, name: str, column: str, counted: str) -> Table:
        """One table of all segments, whose `column` numbers the rows of the table `counted`."""
        tables = [getattr(segment, name) for segment in self.segments]
        whole = joined(tables)
        start, offset = len(tables[0]), 0
        for before, table in zip(self.segments, tables[1:], strict=False):
            offset += len(getattr(before, counted))
            whole[column][start : start + len(table)] += offset
            start += len(table)
        return whole
