"""Tickets that the export held in the past, from git."""

import contextlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from bd_related import limits
from bd_related.document import Document
from bd_related.sources import git
from bd_related.sources.jsonl import BadRecordError, Record, parse_record
from bd_related.store.entries import combined, withdrawal, withdrawn_among


def past_tickets(export_files: list[Path], present: list[bytes]) -> dict[str, Document]:
    """An entry for each ticket that any committed version had. The `present` lines may hold newer tombstones."""
    versions: dict[str, list[Record]] = {}
    for record in _records(export_files, present):
        versions.setdefault(record.id, []).append(record)
    entries: dict[str, Document] = {}
    for id, records in versions.items():
        for record in sorted(records, key=lambda record: record.version):
            if record.document:
                entries[id] = combined(entries.get(id), record.document)
    for id, when in withdrawn_among(record for records in versions.values() for record in records).items():
        if id in entries and when >= entries[id].updated:
            entries[id] = withdrawal(id, when, entries[id].created)
    return entries


def _records(export_files: list[Path], present: list[bytes]) -> Iterator[Record]:
    """The oldest first. Most lines stay the same from one commit to the next, and are read once."""
    seen: set[int] = set()
    tombstones = [line for line in present if b"tombstone" in line]
    for lines in chain(map(bytes.splitlines, git.versions_of(export_files)), [tombstones]):
        for line, key in zip(lines, map(hash, lines), strict=True):
            if key not in seen and len(line) <= limits.LINE_BYTES:
                seen.add(key)
                with contextlib.suppress(BadRecordError):
                    if record := parse_record(line):
                        yield record
