"""Bringing DuckDB's tickets, passages and links in line with a snapshot."""

import numpy as np

from bd_related.index.changes import Progress
from bd_related.index.passages import passages_of
from bd_related.index.segment import links_of
from bd_related.index.snapshot import Snapshot
from bd_related.store.database import Database, Row, ticket_row, timestamp

_BATCH = 1000


def store_tickets(snapshot: Snapshot, database: Database, *, every: bool, progress: Progress | None) -> None:
    """Writes the tickets that differ from the stored ones, or `every` one."""
    stored = database.digests()
    changed = []
    for row in np.flatnonzero(snapshot.alive).tolist():
        if stored.pop(snapshot.id(row), None) != int(snapshot.tickets["digest"][row]) or every:
            changed.append(row)
    if stored:
        database.replace(list(stored), {})
    for start in range(0, len(changed), _BATCH):
        batch = changed[start : start + _BATCH]
        tables: dict[str, list[Row]] = {"tickets": [], "passages": [], "links": []}
        for row in batch:
            _add_rows(tables, snapshot, row)
        database.replace([snapshot.id(row) for row in batch], tables)
        if progress:
            progress("Store", start + len(batch), len(changed))


def _add_rows(tables: dict[str, list[Row]], snapshot: Snapshot, row: int) -> None:
    ticket = snapshot.ticket(row)
    passages = passages_of(ticket)
    keys = snapshot.passages["text"][snapshot.passage_starts[row] :]
    tables["tickets"].append(ticket_row(ticket, int(snapshot.tickets["digest"][row])))
    tables["passages"] += (
        {
            "ticket": ticket.id,
            "position": position,
            "field": passage.field.key,
            "text": passage.text,
            "visible": timestamp(passage.visible),
            "text_hash": int(keys[position]) or None,
        }
        for position, passage in enumerate(passages)
    )
    tables["links"] += (
        {"ticket": ticket.id, "target": link.target, "type": link.type, "visible": timestamp(link.created)}
        for link in links_of(ticket, passages, snapshot.mentions)
    )
