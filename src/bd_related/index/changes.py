"""From an old snapshot and the source's lines to a current snapshot. Only lines not seen before are parsed."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from bd_related.errors import BdRelatedError
from bd_related.index.arrays import Keys, Table, contains, distinct, find, repeats
from bd_related.index.mentions import Mentions, prefixes_of
from bd_related.index.segment import build_segment
from bd_related.index.snapshot import LINE, Snapshot
from bd_related.store.cache import digest, key_of
from bd_related.store.lines import Lines
from bd_related.store.reading import Reading
from bd_related.store.records import BadRecordError, Record, parse_record
from bd_related.store.ticket import Ticket

Progress = Callable[[str, int, int], None]
_BATCH = 1000
_NAMED_PROBLEMS = 3
_CONFLICT_MARKERS = (b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>")


@dataclass(frozen=True)
class _Changes:
    """`touched` keys every ID that a new or vanished line speaks of; `tickets` is what holds for them now."""

    lines: Table
    touched: Keys
    tickets: list[Ticket]
    warnings: tuple[str, ...]


def updated(old: Snapshot | None, reading: Reading, progress: Progress | None = None) -> Snapshot:
    """`old` must have one segment. What changed is laid over it, unless all has to be read again."""
    if old and old.memories != reading.memories:
        old = None
    if old and old.stamp == reading.stamp:
        return old
    lines = reading.load()
    changes = _compare(old.lines if old else np.empty(0, LINE), lines, reading.memories)
    tickets, prefixes = changes.tickets, prefixes_of(changes.tickets)
    alive = np.ones(0, bool)
    if old:
        # A line can change while its ticket does not, as when another ticket starts to depend on it.
        same = contains(old.tickets["digest"], np.array([digest(ticket.pack()) for ticket in tickets], np.uint64))
        kept = np.array([key_of(t.id) for t, keep in zip(tickets, same, strict=True) if keep], np.uint64)
        alive = ~contains(changes.touched, old.tickets["key"]) | contains(kept, old.tickets["key"])
        tickets = [ticket for ticket, keep in zip(tickets, same, strict=True) if not keep]
        in_use = set(distinct(old.tickets["prefix"][alive]).tolist())
        prefixes |= {prefix for prefix in old.prefixes if key_of(prefix) in in_use}
        if Mentions(prefixes).prefixes != old.mentions.prefixes:  # what counts as a mention changed everywhere
            return updated(None, reading, progress)
    del lines
    mentions = Mentions(prefixes)
    segments = list(old.segments) if old else []
    for start in range(0, max(len(tickets), not old), _BATCH):
        segments.append(build_segment(tickets[start : start + _BATCH], mentions))
        if progress:
            progress("Words and graph", min(start + _BATCH, len(tickets)), len(tickets))
    alive = np.concatenate((alive, np.ones(len(tickets), bool)))
    return Snapshot(
        tuple(segments),
        alive,
        changes.lines,
        reading.stamp,
        tuple(sorted(prefixes)),
        reading.memories,
        changes.warnings,
    )


@dataclass
class _Parser:
    """Keeps the newest record of each ID, and what went wrong on the way."""

    source: Lines
    memories: bool
    newest: dict[str, tuple[tuple[float, bool, int, bytes], Record]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    markers: list[int] = field(default_factory=list)
    unreadable: int = 0

    def parse(self, position: int) -> tuple[int, bool]:
        """The key of the ID that the line speaks of, and whether it read cleanly."""
        line = self.source.lines[position]
        if line.startswith(_CONFLICT_MARKERS):
            self.markers.append(position)
            return 0, False
        try:
            record = parse_record(line, memories=self.memories) if line else None
        except BadRecordError as error:
            self.problems.append(f"{self.source.place(position)} was skipped: {error}")
            self.unreadable += 1
            return 0, False
        if record is None:
            return 0, True
        self.problems += (f"{self.source.place(position)}: {problem}" for problem in record.problems)
        # A comment leaves `updated_at` alone, so between equals the longer line is the later one.
        rank = record.version, record.ticket is None, len(line), line
        if record.id not in self.newest or rank > self.newest[record.id][0]:
            self.newest[record.id] = rank, record
        return key_of(record.id), not record.problems


def _compare(old: Table, source: Lines, memories: bool) -> _Changes:
    lines = np.zeros(len(source.lines), LINE)
    lines["hash"] = np.fromiter(map(digest, source.lines), np.uint64, len(lines))
    trusted = old[old["clean"] > 0]
    at = find(trusted["hash"].copy(), lines["hash"])
    known = at >= 0
    lines[known] = trusted[at[known]]
    parser = _Parser(source, memories)
    for position in np.flatnonzero(~known).tolist():
        lines[position] = lines["hash"][position], *parser.parse(position)
    touched = distinct(np.concatenate((lines["key"][~known], old["key"][~contains(lines["hash"], old["hash"])])))
    for position in np.flatnonzero(known & (lines["key"] > 0) & contains(touched, lines["key"])).tolist():
        parser.parse(position)
    if parser.unreadable and not lines["key"].any():
        raise BdRelatedError(
            f"no tickets found: {parser.problems[0].replace(' was skipped', '')}; is this a Beads export?"
        )
    tickets = [record.ticket for _, record in parser.newest.values() if record.ticket]
    return _Changes(lines[np.argsort(lines["hash"])], touched, tickets, _warnings(parser, lines))


def _warnings(parser: _Parser, lines: Table) -> tuple[str, ...]:
    warnings = parser.problems[:_NAMED_PROBLEMS]
    if more := len(parser.problems) - len(warnings):
        warnings.append(f"{parser.source.name} has {more:,} more such problems")
    doubled = np.flatnonzero((lines["key"] > 0) & (repeats(lines["key"]) > 1))
    if parser.markers:
        place = parser.source.place(parser.markers[0])
        warnings.append(f"{place}: merge conflict markers; the newer record of each ticket is used")
    elif len(doubled):
        count = len(distinct(lines["key"][doubled]))
        more_ids = f" (so do {count - 1:,} more)" if count > 1 else ""
        warnings.append(f"{parser.source.place(doubled[0])}: this ID occurs again{more_ids}; the newer record is used")
    return tuple(warnings)
