"""A repository's history: a snapshot of its own whose documents are commits, and the join of those to tickets."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from bd_related.cache import key_of
from bd_related.document import RECORDED, SHORT_HASH, Commit, Document, Kind, Link
from bd_related.index.build import MENTION, build_segments
from bd_related.index.resolve import OTHER_ID
from bd_related.index.snapshot import LINE, NumberedFile, Snapshot
from bd_related.index.snapshot_file import load_snapshot, save_snapshot
from bd_related.index.view import View
from bd_related.sources.state import SourceState, Stamp
from bd_related.sources.workspace import depth_of
from bd_related.text.mentions import Mentions
from bd_related.text.numbers import file_number
from bd_related.text.passages import passages_of

HISTORY_FILE = "history.bin"
_HASH = re.compile(rf"(?<![0-9A-Za-z])[0-9a-f]{{{SHORT_HASH},64}}(?![0-9A-Za-z])")
_ROLL_CALL = 10  # a commit that names more tickets is a changelog, and about none of them
_MOST_PER_TICKET = 50  # the latest; only an epic comes near it
_MOST_NUMBERED_FILES = 2000


class History:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot

    @cached_property
    def view(self) -> View:
        return View(self.snapshot)

    @cached_property
    def commits(self) -> list[Commit]:
        """The oldest first."""
        commits = (self.snapshot.document(row).commits[0] for row in range(len(self.snapshot.alive)))
        return sorted(commits, key=lambda commit: (commit.time, commit.hash))

    def joined(self, document: Document) -> Document:
        """With the commits that name it or that it names. Of copies that a rebase or a branch left, the first."""
        if not document.is_ticket:
            return document
        commits = (self.snapshot.document(row).commits[0] for row in self._rows_of(document))
        by_message: dict[str, Commit] = {}
        for commit in sorted(commits, key=lambda commit: (commit.time, commit.hash)):
            by_message.setdefault(commit.message, replace(commit, added=(), renamed=(), deleted=()))
        by_message.pop("", None)
        return replace(document, commits=tuple(by_message.values())[-_MOST_PER_TICKET:])

    def numbered_files(self, tickets: dict[str, str]) -> tuple[NumberedFile, ...]:
        """`tickets` gives a ticket's ID for a commit's hash."""
        files: dict[str, NumberedFile] = {}
        for commit in self.commits:
            for path in (*commit.deleted, *(old for old, _ in commit.renamed)):
                if path in files:
                    files[path] = files[path]._replace(gone=True)
            for path in commit.added:
                if path not in files and (number := file_number(path)):
                    ticket = tickets.get(commit.hash, "") if commit.files else ""  # an import is nobody's
                    files[path] = NumberedFile(path, commit.time, commit.short_hash, ticket, number)
        return tuple(files.values())[-_MOST_NUMBERED_FILES:]

    def _rows_of(self, ticket: Document) -> Iterator[int]:
        yield from self._naming.get(key_of(ticket.id), ())
        renamed = self._naming.get(key_of(_under_any_prefix(ticket.id)), ())
        yield from (row for row in renamed if self.snapshot.documents["created"][row] >= ticket.created)
        texts = {passage.whole for passage in passages_of(ticket) if not passage.from_git}
        for named in {named for text in texts for named in _HASH.findall(text)}:
            for hash, row in self._by_short_hash.get(named[:SHORT_HASH], ()):
                if hash.startswith(named):
                    yield row

    @cached_property
    def _naming(self) -> dict[int, list[int]]:
        """The rows of the commits that name each ticket, by the key of its ID."""
        naming: dict[int, list[int]] = {}
        for target, row in zip(
            self.snapshot.edges["target"].tolist(), self.snapshot.edges["row"].tolist(), strict=True
        ):
            naming.setdefault(target, []).append(row)
        return naming

    @cached_property
    def _by_short_hash(self) -> dict[str, list[tuple[str, int]]]:
        found: dict[str, list[tuple[str, int]]] = {}
        for row, hash in enumerate(self.snapshot.ids()):
            found.setdefault(hash[:SHORT_HASH], []).append((hash, row))
        return found


def load_history(cache: Path) -> History | None:
    snapshot = load_snapshot(cache / HISTORY_FILE)
    return History(snapshot) if snapshot else None


def read_history(cache: Path, state: SourceState, tickets: Snapshot) -> History:
    """Asks git for the commits that are new, drops those that count no more, and saves the result.

    Raises `GitError`, and then leaves the history as it was.
    """
    from bd_related.sources import git
    from bd_related.sources.branches import wanted_commits

    stamp = Stamp(state.git_stamp)
    old = load_snapshot(cache / HISTORY_FILE)
    # New prefixes change what a commit names. The oldest commit of a shallow clone seems to add every file.
    if old and (
        old.mentions.prefixes != tickets.mentions.prefixes or depth_of(old.stamp.export) != depth_of(stamp.export)
    ):
        old = None
    known = old.ids() if old else []
    wanted: set[str] = set()
    commits: list[tuple[Commit, str]] = []
    for root in state.repositories:
        own = wanted_commits(root, cache) - wanted
        commits += git.read_commits(root, sorted(own.difference(known)))
        wanted |= own
    kept = np.array([hash in wanted for hash in known], bool)
    documents = [_document(commit, trailers, tickets.mentions) for commit, trailers in commits]
    segments = (*(old.segments if old else ()), *build_segments(documents, tickets.mentions))
    alive = np.concatenate((kept, np.ones(len(documents), bool)))
    snapshot = Snapshot(segments, alive, np.empty(0, LINE), stamp, tickets.prefixes, ()).compacted()
    save_snapshot(snapshot, cache / HISTORY_FILE)
    return History(snapshot)


def _under_any_prefix(id: str) -> str:
    """Commits keep the IDs that tickets had before the tracker's prefix changed."""
    return f"*-{id.rpartition('-')[2]}"


def _document(commit: Commit, trailers: str, mentions: Mentions) -> Document:
    rest, ids = mentions.take(f"{commit.message}\n{trailers}")
    named = [*ids, *dict.fromkeys(map(_under_any_prefix, OTHER_ID.findall(rest)))]
    return Document(
        id=commit.hash,
        title=commit.message.partition("\n")[0],
        status=RECORDED,
        type="commit",
        created=commit.time,
        updated=commit.time,
        kind=Kind.COMMIT,
        links=tuple(Link(id, MENTION, commit.time) for id in named if len(ids or named) <= _ROLL_CALL),
        commits=(commit,),
    )
