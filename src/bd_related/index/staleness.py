"""Which closed tickets' code is gone: every file that their commits changed, or else that their outcome names."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bd_related.document import Commit, Document

_PATH = re.compile(r"[\w@+.-]+(?:/[\w@+.-]+)*\.\w+", re.ASCII)
_PROSE = (".md", ".txt", ".rst", ".lock")  # which outlives the code that it went with


class Removal(NamedTuple):
    commit: str
    time: float


class Fates:
    """What became of files, by `commits` from the oldest on. `present` are those that the checked-out commit has."""

    def __init__(self, commits: Iterable[Commit], present: set[str]) -> None:
        self._present = present
        self._events: dict[str, list[tuple[Commit, str]]] = {}  # by path, each commit with the new path or none
        for commit in commits:
            for old, new in (*commit.renamed, *((path, "") for path in commit.deleted)):
                self._events.setdefault(old, []).append((commit, new))

    def of_ticket(self, ticket: Document) -> Removal | None:
        """The commit that removed the last of its code. What it removed itself was never its code."""
        if ticket.closed is None or not self._events:
            return None
        since = max([ticket.closed, *(commit.time for commit in ticket.commits)])
        files = {path for commit in ticket.commits for path in commit.files} or self._named_in(ticket)
        code = sorted(path for path in files if not path.endswith(_PROSE))
        ends = [self._end_of(path, ticket.created) for path in code]
        if not ends or not all(ends):
            return None
        last = max(filter(None, ends), key=lambda commit: commit.time)
        return Removal(last.short_hash, last.time) if last.time > since else None

    def _named_in(self, ticket: Document) -> Sequence[str]:
        paths = _PATH.findall(f"{ticket.close_reason} {ticket.notes}")
        return [path for path in paths if path in self._events or path in self._present]

    def _end_of(self, path: str, since: float) -> Commit | None:
        """The commit that deleted a file, under its last name. One whose name lives on elsewhere may have moved."""
        seen = set()
        while path not in self._present and path not in seen:
            seen.add(path)
            later = [event for event in self._events.get(path, ()) if event[0].time >= since]
            if not later:
                return None
            commit, new = later[0] if later[0][1] else later[-1]  # a deleted file may have come back in between
            if not new:
                name = path.rpartition("/")[2]
                return None if any(added.endswith(f"/{name}") for added in commit.added) else commit
            path, since = new, commit.time
        return None
