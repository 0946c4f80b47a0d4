"""Which tickets of an export have changed. A line is known by its hash, and only new lines are parsed."""

from dataclasses import dataclass

import numpy as np
from xxhash import xxh3_64_intdigest

from bd_related.cache import key_of
from bd_related.document import Document
from bd_related.errors import BdRelatedError
from bd_related.index.arrays import Keys, Table, contains, distinct, find, repeats
from bd_related.index.snapshot import LINE
from bd_related.sources.jsonl import BadRecordError, Record, parse_record
from bd_related.sources.lines import Lines
from bd_related.store.entries import withdrawn_among

_NAMED_PROBLEMS = 3  # the rest are counted
_CONFLICT_MARKERS = (b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>")
_NO_ID = 0


@dataclass(frozen=True)
class Scan:
    """`touched` keys every ID that a new or vanished line speaks of; `documents` is what holds for them now."""

    lines: Table
    touched: Keys
    documents: list[Document]
    warnings: tuple[str, ...]
    withdrawn: dict[str, float]
    skipped: str  # the warning of the first line that could not be read


def scan_export(export: Lines, old_lines: Table, *, memories: bool) -> Scan:
    lines = np.zeros(len(export.lines), LINE)
    lines["hash"] = np.fromiter(map(xxh3_64_intdigest, export.lines), np.uint64, len(lines))
    trusted = old_lines[old_lines["clean"] > 0]  # a bad line is read again each time, so that its warning stays
    old_places = find(trusted["hash"].copy(), lines["hash"])
    known = old_places >= 0
    lines[known] = trusted[old_places[known]]

    parser = _Parser(export, memories)
    for position in np.flatnonzero(~known).tolist():
        lines[position] = lines["hash"][position], *parser.parse(position)
    vanished = ~contains(lines["hash"], old_lines["hash"])
    touched = distinct(np.concatenate((lines["key"][~known], old_lines["key"][vanished])))
    # An ID can stand on several lines. When one of them changes, any of the others may now be the newest.
    rivals = known & (lines["key"] != _NO_ID) & contains(touched, lines["key"])
    for position in np.flatnonzero(rivals).tolist():
        parser.parse(position)

    if parser.unreadable and not lines["key"].any():
        raise BdRelatedError(f"no tickets found: {': '.join(parser.unreadable)}; is this a Beads export?")
    skipped = " was skipped: ".join(parser.unreadable)
    by_hash = lines[np.argsort(lines["hash"])]
    return Scan(by_hash, touched, parser.documents(), parser.warnings(lines), parser.withdrawn(), skipped)


class _Parser:
    """Keeps the newest record of each ID, and what went wrong on the way."""

    def __init__(self, export: Lines, memories: bool) -> None:
        self._export = export
        self._memories = memories
        self._newest: dict[str, tuple[Record, bytes]] = {}
        self._markers: list[int] = []
        self.problems: list[str] = []
        self.unreadable: tuple[str, ...] = ()  # the first such line, and why

    def parse(self, position: int) -> tuple[int, bool]:
        """The key of the ID that the line speaks of, and whether it read cleanly."""
        line = self._export.lines[position]
        if line.startswith(_CONFLICT_MARKERS):
            self._markers.append(position)
            return _NO_ID, False
        try:
            record = parse_record(line, memories=self._memories) if line else None
        except BadRecordError as error:
            self.problems.append(f"{self._export.place(position)} was skipped: {error}")
            self.unreadable = self.unreadable or (self._export.place(position), str(error))
            return _NO_ID, False
        if record is None:
            return _NO_ID, True
        self.problems += (f"{self._export.place(position)}: {problem}" for problem in record.problems)
        rival = self._newest.get(record.id)
        if rival is None or _recency(record, line) > _recency(*rival):
            self._newest[record.id] = record, line
        return key_of(record.id), not record.problems

    def documents(self) -> list[Document]:
        return [record.document for record, _ in self._newest.values() if record.document]

    def withdrawn(self) -> dict[str, float]:
        return withdrawn_among(record for record, _ in self._newest.values())

    def warnings(self, lines: Table) -> tuple[str, ...]:
        warnings = self.problems[:_NAMED_PROBLEMS]
        if more := len(self.problems) - len(warnings):
            warnings.append(f"{self._export.name} has {more:,} more such problems")
        doubled = np.flatnonzero((lines["key"] != _NO_ID) & (repeats(lines["key"]) > 1))
        if self._markers:
            place = self._export.place(self._markers[0])
            warnings.append(f"{place}: merge conflict markers; the newer record of each ticket is used")
        elif len(doubled):
            others = len(distinct(lines["key"][doubled])) - 1
            also = f" (so do {others:,} more)" if others else ""
            warnings.append(f"{self._export.place(doubled[0])}: this ID occurs again{also}; the newer record is used")
        return tuple(warnings)


def _recency(record: Record, line: bytes) -> tuple[float, bool, int, bytes]:
    """Of two records of one time a deletion wins, then the longer line, since a comment leaves the time alone."""
    return record.version, record.document is None, len(line), line
