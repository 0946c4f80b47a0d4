"""Taking tickets out of the archive, and out of every other file of ours."""

import contextlib
from collections.abc import Sequence

from bd_related.document import Document
from bd_related.errors import BdRelatedError, UnknownTicketError
from bd_related.index.resolve import resolve
from bd_related.index.tables import TABLES_FILE, write_tables
from bd_related.index.view import View
from bd_related.index.writer import write_now
from bd_related.sources.source import Source
from bd_related.sources.state import SourceState
from bd_related.store.archive import Archive
from bd_related.store.entries import identities
from bd_related.store.faults import ArchiveError


def forget(source: Source, view: View, state: SourceState, typed: Sequence[str]) -> tuple[list[str], list[str]]:
    """The list is written first, so that a later `index` finishes whatever is left undone here."""
    if state.home is None:
        raise BdRelatedError("an export that is read with --tracker has no archive")
    archive = Archive(state.home)
    entries, ids = _entries_in(archive), list(dict.fromkeys(id.strip() for id in typed))
    present = [view.document(row).as_written for id in ids if (row := view.snapshot.row_of(id)) >= 0]
    known = {ticket.id for ticket in (*entries, *present) if ticket.is_ticket} | archive.forgotten()
    for id in ids:
        if id not in known:
            raise UnknownTicketError(f"give the whole ID of a ticket, such as {view.snapshot.id(resolve(view, id))}")
    keys = {key for ticket in (*entries, *present) if ticket.id in ids for key in identities(ticket)}
    archive.forget([*ids, *(entry.id for entry in entries if not keys.isdisjoint(identities(entry)))])  # earlier IDs
    for draft in (*source.cache.glob("*.tmp"), *archive.folder.glob("*.tmp")):
        draft.unlink(missing_ok=True)
    has_tables = (source.cache / TABLES_FILE).exists()
    if faults := write_now(source, None, then=write_tables if has_tables else None)[1]:
        raise BdRelatedError(f"the text is hidden but not yet removed, since {faults[0]}")
    warnings = [f"{warning}; it may still hold this text" for warning in archive.warnings()]
    return ids, warnings + [f"{t.id} is still in the tracker, where it is found" for t in present if not t.archived]


def _entries_in(archive: Archive) -> list[Document]:
    pending = [entry for entries in archive.pending().values() for entry in entries or ()]
    with contextlib.suppress(ArchiveError), archive.database() as database:
        return [*database.entries(database.listing()), *pending]
    return pending
