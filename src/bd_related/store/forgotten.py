"""The tickets that are never archived or recovered. A line has an ID, and then keys by which a later ID is known."""

import contextlib
from collections.abc import Iterable
from pathlib import Path

from bd_related.cache import key_of
from bd_related.document import Document
from bd_related.files import read_text, replacing
from bd_related.sources.workspace import FORGOTTEN_FILE
from bd_related.store.archive import Archive
from bd_related.store.entries import identities

_HEADER = "# Tickets that bd-related never archives or recovers. Commit this file.\n"
_OWN_COPY = "forgotten.txt"  # in the archive's folder, since older commits lack the committed list
_KEY_MARK = "key="


class Forgotten:
    def __init__(self, home: Path) -> None:
        self._archive = Archive(home)
        self._files = home / FORGOTTEN_FILE, self._archive.folder / _OWN_COPY
        committed, own = map(_lines_in, self._files)
        if pulled := [line for line in committed if line not in own]:
            with contextlib.suppress(OSError):
                self._add(self._files[1], pulled)
        lines = [line.split() for line in (*committed, *own)]
        self.ids = {words[0] for words in lines}
        self._keys = {word for words in lines for word in words if word.startswith(_KEY_MARK)}

    def holds(self, ticket: Document) -> bool:
        """Under this ID, or under one that it had before."""
        return ticket.id in self.ids or (bool(self._keys) and not self._keys.isdisjoint(_keys_of(ticket)))

    def add(self, tickets: Iterable[Document]) -> None:
        lines = sorted({" ".join([ticket.id, *_keys_of(ticket)]) for ticket in tickets})
        for path in self._files:
            self._add(path, lines)

    def _add(self, path: Path, lines: list[str]) -> None:
        self._archive.prepare()
        old = (read_text(path) if path.is_file() else _HEADER).splitlines()
        with replacing(path, durable=True) as file:
            file.write("".join(f"{line}\n" for line in (*old, *(new for new in lines if new not in old))).encode())


def _keys_of(ticket: Document) -> list[str]:
    return [f"{_KEY_MARK}{key_of(repr(identity)):016x}" for identity in identities(ticket)]


def _lines_in(path: Path) -> list[str]:
    lines = map(str.strip, read_text(path).splitlines() if path.is_file() else [])
    return [line for line in lines if line and not line.startswith("#")]
