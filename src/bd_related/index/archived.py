"""What the archive adds to a snapshot: the tickets that left the tracker, and the text that others lost.

Marks follow from the archive and the tracker as it is now. So when an old branch or half an export has come and gone,
none is left behind.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from bd_related.document import CLOSED, Document, Kind
from bd_related.index.arrays import Flags, contains
from bd_related.index.scan import Scan
from bd_related.index.snapshot import Snapshot
from bd_related.sources.state import SourceState
from bd_related.store.archive import Archive
from bd_related.store.entries import as_chosen, as_shown, combined, entry_of, identities, is_worth_keeping, withdrawal
from bd_related.store.faults import ArchiveError, BusyArchiveError
from bd_related.store.forgotten import Forgotten

UNREAD = "unread"  # in place of the archive's stamp, so that the next query tries again


@dataclass(frozen=True)
class Settled:
    """`documents` take the place of the old rows `in_doubt`. `unkept` are the entries that the archive lacks."""

    documents: list[Document]
    in_doubt: Flags
    unkept: tuple[Document, ...] = ()
    stamp: str = ""
    warning: str = ""


def settle(old: Snapshot | None, in_doubt: Flags, scan: Scan, state: SourceState) -> Settled:
    if not state.stamp.archive or state.home is None:
        return Settled(scan.documents, in_doubt)
    return _Settling(old, in_doubt, scan, Archive(state.home)).settled(state.stamp.archive)


class _Settling:
    """`live` are the tracker's tickets that are looked at, `known` their entries, and `kept` those on disk."""

    def __init__(self, old: Snapshot | None, in_doubt: Flags, scan: Scan, archive: Archive) -> None:
        self._old, self._in_doubt, self._scan, self._archive = old, in_doubt.copy(), scan, archive
        self._is_anew = bool(in_doubt.all())
        self._live = {document.id: document for document in scan.documents if document.is_ticket}
        self._known: dict[str, Document] = {}
        self._kept: dict[str, Document] = {}
        self._forgotten, self._departed = Forgotten(archive.home), archive.departed()

    def settled(self, stamp: str) -> Settled:
        warning = self._old.archive_warning if self._old else ""
        pending = [entry for entries in self._archive.pending().values() for entry in entries or ()]
        if self._needs_database(stamp):
            try:
                warning = ""
                self._learn(self._stored(), kept=True)
            except ArchiveError as error:
                warning = f"{error}; archived tickets may be missing"
                stamp = UNREAD if isinstance(error, BusyArchiveError) else stamp
        self._learn(map(entry_of, self._old_tickets(self._in_doubt)), kept=False)
        self._learn(pending, kept=True)
        self._take_up_untouched()
        for id, when in self._scan.withdrawn.items():
            if id in self._known:
                self._known[id] = withdrawal(id, max(when, self._known[id].updated), self._known[id].created)
        self._follow_renames(pending)
        entries = self._known | {id: self._entry(ticket) for id, ticket in self._live.items()}
        documents = [
            as_shown(ticket, entries[id].erased) if entries[id].erased else ticket for id, ticket in self._live.items()
        ]
        documents += (
            replace(e, archived=True) for id, e in entries.items() if id not in self._live and e.status == CLOSED
        )
        documents += (document for document in self._scan.documents if not document.is_ticket)
        self._note_departed(entries)
        return Settled(documents, self._in_doubt, tuple(filter(self._is_unkept, entries.values())), stamp, warning)

    def _entry(self, ticket: Document) -> Document:
        """An older version of a ticket that has left is only visiting, with an old commit."""
        known = self._known.get(ticket.id)
        return combined(known, as_chosen(known, ticket) if known and ticket.id not in self._departed else ticket)

    def _note_departed(self, entries: dict[str, Document]) -> None:
        left = {id: False for id, entry in entries.items() if id not in self._live and entry.status == CLOSED}
        back = {id for id in self._departed if id in self._live and self._live[id].updated >= entries[id].updated}
        departed = {id: was_told for id, was_told in (left | self._departed).items() if id not in back}
        if departed != self._departed:
            self._archive.note_departed(departed)

    def _needs_database(self, stamp: str) -> bool:
        """Not for the usual change, in which tickets are edited and newer ones are filed."""
        old = self._old
        if old is None or self._is_anew:
            return True
        rows = np.flatnonzero(self._in_doubt & old.alive & (old.documents["kind"] == Kind.TICKET)).tolist()
        newest = old.documents["created"][old.documents["kind"] == Kind.TICKET].max(initial=0)
        has_left = any(old.id(row) not in self._live or old.documents["archived"][row] for row in rows)
        is_back = any(old.row_of(id) < 0 and ticket.created <= newest for id, ticket in self._live.items())
        if needed := has_left or is_back or old.stamp.archive != stamp:
            self._in_doubt |= old.documents["archived"]
            self._reread(np.flatnonzero(old.alive & old.documents["has_erased"]).tolist())
        return needed

    def _stored(self) -> list[Document]:
        """But for the plain copies of tickets that have not changed."""
        if not self._archive.file.exists():
            return []
        with self._archive.database() as database:
            listing = database.listing()
            untouched = set() if self._old is None else self._untouched_ids(self._old)
            return database.entries([id for id, row in listing.items() if row.has_erased or id not in untouched])

    def _untouched_ids(self, old: Snapshot) -> set[str]:
        return {id for id, stays in zip(old.ids(), (old.alive & ~self._in_doubt).tolist(), strict=True) if stays}

    def _learn(self, entries: Iterable[Document], *, kept: bool) -> None:
        for entry in entries:
            self._known[entry.id] = combined(self._known.get(entry.id), entry)
            if kept:
                self._kept[entry.id] = combined(self._kept.get(entry.id), entry)

    def _old_tickets(self, rows: Flags) -> list[Document]:
        old = self._old
        if old is None:
            return []
        tickets = np.flatnonzero(rows & old.alive & (old.documents["kind"] == Kind.TICKET))
        return [old.document(row).as_written for row in tickets.tolist()]

    def _take_up_untouched(self) -> None:
        """The old rows that an entry speaks of, and those that may be its ticket under another ID."""
        if (old := self._old) is None:
            return
        self._reread([row for id in list(self._known) if (row := old.row_of(id)) >= 0])
        created = np.array([entry.created for id, entry in self._known.items() if id not in self._live])
        self._reread(np.flatnonzero(old.alive & contains(created, old.documents["created"])).tolist())

    def _reread(self, rows: list[int]) -> None:
        for row in rows:
            if self._old and not self._in_doubt[row] and (ticket := self._old.document(row).as_written).is_ticket:
                self._in_doubt[row] = True
                self._known[ticket.id] = combined(self._known.get(ticket.id), entry_of(ticket))
                if not ticket.archived:
                    self._live[ticket.id] = replace(entry_of(ticket), erased=())

    def _follow_renames(self, pending: list[Document]) -> None:
        """An entry moves to the ID that its ticket has now, or had last. It is forgotten under any of its IDs."""
        absent = [entry for id, entry in self._known.items() if id not in self._live]
        old, lately = self._old, {entry.id: place for place, entry in enumerate(pending, 1)}
        absent.sort(key=lambda e: (-e.updated, -lately.get(e.id, 0), old is None or old.row_of(e.id) < 0))
        holders = {key: id for id, ticket in self._live.items() for key in identities(ticket)} if absent else {}
        for entry in absent:
            id = next((holders[key] for key in identities(entry) if key in holders), entry.id)
            holders |= dict.fromkeys(identities(entry), id)
            if id != entry.id:
                moved = replace(self._known.pop(entry.id), id=id)
                self._known[id] = combined(moved, self._known.get(id, moved))
                if self._forgotten.holds(entry):
                    self._forgotten.ids.add(id)
        self._known = {id: entry for id, entry in self._known.items() if not self._forgotten.holds(entry)}

    def _is_unkept(self, entry: Document) -> bool:
        """A first build leaves the plain copies of closed tickets to the writer, since the snapshot has them."""
        if self._forgotten.holds(entry) or entry == self._kept.get(entry.id):
            return False
        if entry.id in self._kept or entry.erased:
            return True
        if entry.status == CLOSED:
            return not self._is_anew or entry != self._live.get(entry.id)
        return is_worth_keeping(entry) or (entry.id in self._known and is_worth_keeping(self._known[entry.id]))
