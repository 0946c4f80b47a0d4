"""Tickets that the export held in the past, from git."""

import contextlib
from itertools import chain
from pathlib import Path

from bd_related import limits
from bd_related.document import Document
from bd_related.sources import git
from bd_related.sources.jsonl import BadRecordError, Record, parse_record
from bd_related.store.entries import as_chosen, combined, withdrawal, withdrawn_among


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
        if last := next((record.document for record in reversed(records) if record.document), None):
            entries[id] = combined(entries[id], as_chosen(entries[id], last))
    for id, when in withdrawn_among(record for records in versions.values() for record in records).items():
        if id in entries and when >= entries[id].updated:
            entries[id] = withdrawal(id, when, entries[id].created)
    return entries


def _records(export_files: list[Path], present: list[bytes]) -> list[Record]:
    """In the order in which they were last committed. Most lines stay the same from one commit to the next."""
    records: dict[int, Record | None] = {}
    tombstones = [line for line in present if b"tombstone" in line]
    for lines in chain(map(bytes.splitlines, git.versions_of(export_files)), [tombstones]):
        for line, key in zip(lines, map(hash, lines), strict=True):
            records[key] = records.pop(key) if key in records else _parsed(line)
    return list(filter(None, records.values()))


def _parsed(line: bytes) -> Record | None:
    with contextlib.suppress(BadRecordError):
        return parse_record(line) if len(line) <= limits.LINE_BYTES else None
    return None
