"""From an ID as typed to a row, in bd's order: exact, with a prefix, the whole hash, then any part of one."""

import re
from collections.abc import Sequence
from itertools import compress

from bd_related import limits
from bd_related.document import Kind
from bd_related.errors import UnknownTicketError
from bd_related.index.view import View
from bd_related.times import iso

_LISTED = 8
# A hash of letters and digits, since "sha-256" and "read-only" are no IDs.
OTHER_ID = re.compile(r"(?<![\w-])[A-Za-z][\w-]{0,30}-(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{3,8}(?:\.\d+)*(?![\w-])")
_MOST_PREFIXES = 3


class NearTicketsError(UnknownTicketError):
    """An ID is like some others, which the message names. `rows` are those that it fits, if they are few."""

    def __init__(self, message: str, rows: Sequence[int] = ()) -> None:
        super().__init__(message)
        self.rows = list(rows)


def resolve(view: View, typed: str) -> int:
    snapshot, typed = view.snapshot, typed.strip()[: limits.ID_CHARS + 1]
    if (row := snapshot.row_of(typed)) >= 0:
        return _existing(view, row)
    tickets = snapshot.alive & (snapshot.documents["kind"] == Kind.TICKET)
    ids, alive = snapshot.ids(), snapshot.alive.tolist()
    rows = {id: row for row, id in enumerate(ids) if alive[row]}
    ticket_ids = list(compress(ids, tickets.tolist()))
    wanted = typed.lower()
    prefix = next((f"{p.lower()}-" for p in snapshot.mentions.prefixes if wanted.startswith(f"{p.lower()}-")), "")
    part = wanted.removeprefix(prefix)
    within = {id: id.lower() for id in ticket_ids if part and id.lower().startswith(prefix)}
    for found in (
        [id for id, lower in within.items() if lower == wanted],
        [id for id, lower in within.items() if lower.endswith(f"-{part}")],
        [id for id, lower in within.items() if part in lower.rpartition("-")[2]],
        [id for id in rows if id.startswith(f"{typed}#")],  # a Markdown file, as an answer names it
    ):
        found = [id for id in found if view.exists[rows[id]]] or found
        found = [id for id in found if not view.archived[rows[id]]] or found  # as bd, which knows no others
        if len(found) == 1:
            return _existing(view, rows[found[0]])
        if found:
            more = f" and {len(found) - _LISTED:,} more" if len(found) > _LISTED else ""
            message = f"{typed!r} is ambiguous: {', '.join(sorted(found)[:_LISTED])}{more}"
            raise NearTicketsError(message, [] if more else [rows[id] for id in found])
    skipped = f" ({snapshot.skipped})" if snapshot.skipped else ""
    if nearest := _nearest(part, ticket_ids):
        hint = f"the nearest {'IDs are' if nearest[1:] else 'ID is'} {', '.join(nearest)}"
        raise NearTicketsError(f"no ticket {typed[:60]!r}; {hint}{skipped}")
    hint = "to look for words, use `bd-related search TEXT`" if ticket_ids else "the tracker is empty"
    raise UnknownTicketError(f"no ticket {typed[:60]!r}; {hint}{skipped}")


def renamed_rows(view: View, id: str) -> list[int]:
    """The ticket that has this ID's hash under one of today's prefixes."""
    prefixes = view.snapshot.mentions.prefixes[-_MOST_PREFIXES:]
    rows = (view.snapshot.row_of(f"{prefix}-{id.rpartition('-')[2]}") for prefix in prefixes)
    return [row for row in rows if row >= 0 and view.exists[row]][:1]


def _existing(view: View, row: int) -> int:
    if not view.exists[row]:
        times = f"at {iso(view.until)}; it was created {iso(view.created[row])}"
        raise UnknownTicketError(f"{view.snapshot.id(row)} did not exist yet {times}")
    return row


def _nearest(part: str, ids: list[str]) -> list[str]:
    import difflib

    hashes = {id.rpartition("-")[2].lower(): id for id in sorted(ids)}
    nearest = difflib.get_close_matches(part.rpartition("-")[2][:20], hashes, 3, 0.5)
    return [] if " " in part else [hashes[hash] for hash in nearest]
