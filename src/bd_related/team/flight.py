"""Work in flight, as the hook has seen it: which ticket is in which worktree, and the numbers that are held.

It is a cache. Nothing in it lasts beyond its worktree, its ticket or a day of silence.
"""

import contextlib
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bd_related.cache import key_of
from bd_related.document import OPEN
from bd_related.files import read_state, write_state
from bd_related.index.view import View
from bd_related.locks import in_turn
from bd_related.sources.workspace import checkout_of
from bd_related.times import HOUR

FLIGHT_FILE = "flight.json"
_LOCK_FILE = "flight.lock"
_IDLE_SECONDS = 24 * HOUR
_GIVEN_BACK = (OPEN, "deferred")


@dataclass(frozen=True)
class Hold:
    """A number that was offered to a ticket, in the series that has these `marks`.

    `digest` is the ticket's at that time, and `folder` is where its agent stood.
    """

    ticket: str
    value: int
    written: str
    marks: list[int]
    time: float
    digest: int
    folder: str


class Flight:
    """For a caller in `folder`. Make it before looking at the tracker, since no look can end a later hold."""

    def __init__(self, cache: Path, folder: Path) -> None:
        self.folder, self._file, self._began = folder.resolve(), cache / FLIGHT_FILE, time.time()
        self.worktree = checkout_of(self.folder)
        self._untracked: dict[Path, list[str]] = {}

    def holds(self, view: View) -> list[Hold]:
        found = []
        for stored in read_state(self._file).get("holds", []):
            with contextlib.suppress(TypeError):
                found.append(Hold(**stored))
        return [hold for hold in found if self._stands(view, hold)]

    @contextlib.contextmanager
    def changing_holds(self, view: View) -> Iterator[list[Hold]]:
        """One caller at a time. Raises `OSError` where the cache cannot be written."""
        with self._locked():
            holds = self.holds(view)
            yield holds
            write_state(self._file, read_state(self._file) | {"holds": list(map(vars, holds))})

    def ticket_in(self, worktree: Path) -> str:
        return str(read_state(self._file).get("worktrees", {}).get(str(worktree), ""))

    def ticket_of_file(self, path: str, worktrees: list[Path]) -> str:
        """Of a numbered file that the history lacks. One that git tracks may have been pulled, and is no ticket's."""
        from bd_related.sources.worktrees import untracked_with_digits

        if len(worktrees) != 1:
            return ""
        [worktree] = worktrees
        if worktree not in self._untracked:
            self._untracked[worktree] = untracked_with_digits(worktree)
        return self.ticket_in(worktree) if path in self._untracked[worktree] else ""

    def note_work(self, ticket: str) -> None:
        """The caller's worktree is now this ticket's, and no other is."""
        if not ticket or self.worktree is None or self.ticket_in(self.worktree) == ticket:
            return
        with contextlib.suppress(OSError), self._locked():
            stored = read_state(self._file)
            known = stored.get("worktrees", {}).items()
            worktrees = {folder: id for folder, id in known if id != ticket and os.path.isdir(folder)}
            write_state(self._file, stored | {"worktrees": worktrees | {str(self.worktree): ticket}})

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        self._file.with_name(_LOCK_FILE).touch()
        with in_turn(self._file.with_name(_LOCK_FILE)):
            yield

    def _stands(self, view: View, hold: Hold) -> bool:
        """An export can lag behind a claim, so a ticket that is open counts as given back only once it has changed."""
        if hold.time >= self._began:
            return abs(time.time() - hold.time) < _IDLE_SECONDS
        row = view.snapshot.row_of(hold.ticket)
        if row < 0 or view.closed[row] or view.archived[row] or not os.path.isdir(hold.folder):
            return False
        ticket = view.document(row)
        is_given_back = ticket.status in _GIVEN_BACK and digest_of(view, row) != hold.digest
        times = hold.time, ticket.updated, *(c.time for c in ticket.commits), *(c.created for c in ticket.comments)
        return not is_given_back and time.time() - max(t for t in times if t <= time.time()) < _IDLE_SECONDS


def digest_of(view: View, row: int) -> int:
    ticket = view.document(row)
    return key_of(f"{ticket.status} {ticket.assignee} {ticket.updated}")
