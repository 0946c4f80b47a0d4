"""The writer's work on the archive: pending files, copies of closed tickets before they can leave, and recovery."""

import time
from pathlib import Path

import numpy as np
from filelock import FileLock

from bd_related.document import CLOSED, Document, Kind
from bd_related.errors import first_line
from bd_related.index.snapshot import Snapshot
from bd_related.sources.git import GitError
from bd_related.sources.state import SourceState
from bd_related.sources.workspace import EXPORTS, depth_of, git_stamp
from bd_related.store.archive import Archive
from bd_related.store.database import Database, Listed
from bd_related.store.entries import WITHDRAWN, combined, entry_of, identities
from bd_related.store.faults import ArchiveError, DamagedArchiveError
from bd_related.store.forgotten import Forgotten
from bd_related.store.recovery import past_tickets


def update_archive(snapshot: Snapshot, state: SourceState) -> None:
    """A damaged file is set aside, and a new one is filled from the snapshot and from git."""
    if state.home is None:
        return
    archive = Archive(state.home)
    if not state.stamp.archive and not (archive.folder.exists() and Forgotten(state.home).ids):
        return
    try:
        archive.prepare()
        with FileLock(archive.folder / "writer.lock"):  # callers with different caches share one archive
            try:
                _update(archive, snapshot, state)
            except DamagedArchiveError:
                archive.set_aside(archive.file)
                _update(archive, snapshot, state)
    except OSError as error:
        raise ArchiveError(f"cannot write the archive in {archive.folder}: {first_line(error)}") from error


def _update(archive: Archive, snapshot: Snapshot, state: SourceState) -> None:
    for draft in archive.folder.glob("archive.*.tmp*"):
        draft.unlink()
    pending, forgotten = archive.pending(), Forgotten(archive.home)
    is_on = bool(state.stamp.archive)  # with archiving off, nothing comes in, but what is forgotten still goes
    ids = snapshot.ids()
    is_ticket = is_on & snapshot.alive & (snapshot.documents["kind"] == Kind.TICKET)
    rows = {ids[row]: row for row in np.flatnonzero(is_ticket).tolist()}
    with archive.database() as database:
        listing = database.listing()
        started, depth = time.monotonic(), _depth_to_recover(database, state) if is_on else None
        recovered = _recovered(snapshot, rows, state, forgotten) if depth is not None else None
        news = [
            *(recovered or ()),
            *_changed(snapshot, rows, listing),
            *(e for file in pending.values() for e in file or ()),
        ]
        entries = {entry.id: entry for entry in database.entries({entry.id for entry in news})}
        for entry in news:
            entries[entry.id] = combined(entries.get(entry.id), entry)
        kept = [entry for entry in entries.values() if not forgotten.holds(entry)]
        database.put([(entry, _listed(snapshot, rows.get(entry.id), entry)) for entry in kept])
        database.remove(forgotten.ids | {entry.id for entry in entries.values() if forgotten.holds(entry)})
        back = [e.id for e in recovered or () if e.status == CLOSED and e.id not in rows and e.id not in listing]
        if depth is not None and recovered is not None:
            database.note_recovery(depth, len(back), time.monotonic() - started)
        if database.changed or not archive.file.exists():
            database.save()
    for path, found in pending.items():
        if found is None:
            archive.set_aside(path)
        path.unlink(missing_ok=True)
    if back:
        archive.announce_recovered(back)


def _changed(snapshot: Snapshot, rows: dict[str, int], listing: dict[str, Listed]) -> list[Document]:
    table = snapshot.documents
    worth = (np.isfinite(table["closed"]) | table["has_erased"]).tolist()
    digests = table["digest"].tolist()
    differing = (row for id, row in rows.items() if (listing[id].seen != digests[row] if id in listing else worth[row]))
    return [entry_of(snapshot.document(row).as_written) for row in differing]


def _listed(snapshot: Snapshot, row: int | None, entry: Document) -> Listed:
    if row is None:
        return Listed(True, bool(entry.erased), 0)
    return Listed(bool(snapshot.documents["archived"][row]), bool(entry.erased), int(snapshot.documents["digest"][row]))


def _depth_to_recover(database: Database, state: SourceState) -> str | None:
    """Once, and again when a shallow clone has been deepened. None for no need."""
    moved = git_stamp(state.home.parent) if state.home else ""
    return depth_of(moved) if moved and not database.has_recovered(depth_of(moved)) else None


def _recovered(
    snapshot: Snapshot, rows: dict[str, int], state: SourceState, forgotten: Forgotten
) -> list[Document] | None:
    """The entries of tickets that have left or were compacted, each under its last ID. None when git fails."""
    names = dict.fromkeys([*EXPORTS, *[Path(state.name).name] * (state.kind == "file")])
    try:
        past = past_tickets([state.home / name for name in names if state.home], state.read_export().lines)
    except GitError:
        return None
    present = [snapshot.document(row).as_written for row in rows.values()] if past else []
    compacted = {ticket.id for ticket in present if ticket.compacted}
    found = [entry for id, entry in past.items() if id in compacted]
    taken = {key for ticket in (*present, *filter(forgotten.holds, past.values())) for key in _keys_of(ticket)}
    for entry in sorted((entry for id, entry in past.items() if id not in rows), key=lambda entry: -entry.updated):
        if taken.isdisjoint(_keys_of(entry)) and entry.status in (CLOSED, WITHDRAWN) and not forgotten.holds(entry):
            found.append(entry)
        taken.update(_keys_of(entry))
    return found


def _keys_of(ticket: Document) -> list[tuple[object, ...]]:
    """An import can give a ticket a new ID and a new time of creation. A copy with no word of its own is no loss."""
    texts = (ticket.description, ticket.design, ticket.acceptance_criteria, ticket.notes, ticket.close_reason)
    wording = (ticket.title, *texts, *(comment.text for comment in ticket.comments))
    return [*identities(ticket), *[wording] * bool(ticket.title)]
