"""Taking tickets out of the archive, and out of every other file of ours."""

import contextlib
import shutil
import time
from collections.abc import Iterator, Sequence

from bd_related.borrowed.judge import forget_replies
from bd_related.cache import other_caches
from bd_related.document import Document
from bd_related.errors import BdRelatedError, UnknownTicketError, first_line
from bd_related.index.resolve import resolve
from bd_related.index.tables import TABLES_FILE, write_tables
from bd_related.index.view import View
from bd_related.sources.source import Source, WorkspaceSource
from bd_related.sources.state import Look
from bd_related.store.archive import Archive
from bd_related.store.entries import identities
from bd_related.store.faults import ArchiveError
from bd_related.store.forgotten import Forgotten
from bd_related.store.hook_log import forget_calls
from bd_related.sync.failures import ERROR_LOG
from bd_related.sync.writer import remove_drafts, write_now


def forget(source: Source, view: View, typed: Sequence[str]) -> tuple[list[str], list[str]]:
    """The list is written first, so that a later `index` finishes whatever is left undone here."""
    if not isinstance(source, WorkspaceSource):
        raise BdRelatedError("an export that is read with --tracker has no archive")
    archive, forgotten = Archive(source.workspace.home), Forgotten(source.workspace.home)
    ids = list(dict.fromkeys(id.strip() for id in typed))
    present = [view.document(row).as_written for id in ids if (row := view.snapshot.row_of(id)) >= 0]
    known = [ticket for ticket in (*_entries_in(archive), *present) if ticket.is_ticket]
    for id in sorted(set(ids) - {ticket.id for ticket in known} - forgotten.ids):
        raise UnknownTicketError(f"give the whole ID of a ticket, such as {view.snapshot.id(resolve(view, id))}")
    keys = {key for ticket in known if ticket.id in ids for key in identities(ticket)}
    gone = [ticket for ticket in known if ticket.id in ids or not keys.isdisjoint(identities(ticket))]
    forgotten.add(gone)
    forget_calls({*ids, *(ticket.id for ticket in gone)})
    remove_drafts(archive.folder, older_than=0)
    unreached = [*_cleared(source), *_cleared_elsewhere(source), *archive.warnings()]
    warnings = [f"{warning}; it may still hold this text" for warning in unreached]
    return ids, warnings + [f"{t.id} is still in the tracker, where it is found" for t in present if not t.archived]


def _cleared(source: Source) -> list[str]:
    """Writes a cache anew. Returns what of it could not be."""
    remove_drafts(source.cache, older_than=0)
    with contextlib.suppress(OSError):
        (source.cache / ERROR_LOG).write_bytes(b"")
    forget_replies(source.cache)
    started, has_tables = time.time(), (source.cache / TABLES_FILE).exists()
    if faults := write_now(source, None, then=write_tables if has_tables else None)[1]:
        raise BdRelatedError(f"the text is hidden but not yet removed, since {faults[0]}")
    state = source.poll(Look.AT_COPY)
    is_old_copy = any(source.cache.glob("live-export*")) and (state.kind != "live" or state.dated < started)
    return [f"without bd, the copy of the tracker in {source.cache} could not be renewed"] * is_old_copy


def _cleared_elsewhere(source: WorkspaceSource) -> Iterator[str]:
    """A workspace's other cache may be the last to hold another ticket, and so is updated. An export's just goes."""
    workspace = source.workspace
    for cache in other_caches(str(workspace.home), workspace.home, source.cache):
        try:
            yield from _cleared(WorkspaceSource(workspace, cache))
        except BdRelatedError as error:
            yield f"the cache in {cache} could not be renewed ({error})"
    for cache in other_caches(str(workspace.export.resolve()), None, source.cache) if workspace.export else ():
        try:
            shutil.rmtree(cache)
        except OSError as error:
            yield f"the cache in {cache} could not be removed ({first_line(error)})"


def _entries_in(archive: Archive) -> list[Document]:
    pending = [entry for entries in archive.pending().values() for entry in entries or ()]
    with contextlib.suppress(ArchiveError), archive.database() as database:
        return [*database.entries(database.listing()), *pending]
    return pending
