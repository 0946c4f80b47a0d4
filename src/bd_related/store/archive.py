"""The archive's folder, and the list of forgotten IDs beside it.

Only the writer changes the database. A query that sees something worth keeping leaves it in a **pending** file, which
takes neither a lock nor an import of DuckDB.
"""

from __future__ import annotations

import contextlib
import json
import os
import time
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bd_related.document import Document
from bd_related.files import read_text, replacing
from bd_related.sources.workspace import ARCHIVE_FILE, ARCHIVE_FOLDER, FORGOTTEN_FILE
from bd_related.store.entries import from_stored, to_stored

if TYPE_CHECKING:
    from bd_related.store.database import Database

_PENDING = "pending-1-"  # with its format; a later release reads these too
_SET_ASIDE = ".damaged-"
_FORGOTTEN_HEADER = "# Tickets that bd-related never archives or recovers. Commit this file.\n"


class Archive:
    def __init__(self, home: Path) -> None:
        self.folder = home / ARCHIVE_FOLDER
        self.file = self.folder / ARCHIVE_FILE
        self.forgotten_file = home / FORGOTTEN_FILE
        self._forgotten_here = self.folder / "forgotten.txt"  # since an older branch lacks the committed list
        self._news_file = self.folder / "news.txt"

    def prepare(self) -> None:
        self.folder.mkdir(exist_ok=True)
        ignore = self.folder / ".gitignore"
        if not ignore.exists() or not ignore.stat().st_size:
            ignore.write_text("*\n")

    @contextlib.contextmanager
    def database(self) -> Iterator[Database]:
        from bd_related.store.database import Database

        with contextlib.closing(Database(self.file)) as database:
            yield database

    def pending_files(self) -> list[Path]:
        """The oldest first."""
        return sorted(self.folder.glob(f"{_PENDING}*.json"))

    def pending(self) -> dict[Path, list[Document] | None]:
        """None for a file that is damaged."""
        found: dict[Path, list[Document] | None] = {}
        for path in self.pending_files():
            try:
                found[path] = [from_stored(stored) for stored in json.loads(path.read_bytes())]
            except OSError:  # the writer has just moved it into the database
                continue
            except (ValueError, KeyError, TypeError):
                found[path] = None
        return found

    def keep(self, entries: Sequence[Document]) -> None:
        self.prepare()
        path = self.folder / f"{_PENDING}{time.time_ns():020}-{os.urandom(4).hex()}.json"
        with replacing(path, durable=True) as file:
            file.write(json.dumps([to_stored(entry) for entry in entries]).encode())

    def set_aside(self, path: Path) -> None:
        mark = f"{_SET_ASIDE}{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
        for file in (path, path.with_name(f"{path.name}.wal")):
            with contextlib.suppress(FileNotFoundError):
                file.rename(file.with_name(file.name + mark))

    def warnings(self) -> list[str]:
        files = sorted(self.folder.glob(f"*{_SET_ASIDE}*"))
        return [
            f"a damaged part of the archive was set aside as {file}; delete it once it is of no use" for file in files
        ]

    def forgotten(self) -> set[str]:
        return _ids_in(self.forgotten_file) | _ids_in(self._forgotten_here)

    def forget(self, ids: Collection[str]) -> None:
        self.prepare()
        for path in (self.forgotten_file, self._forgotten_here):
            text = read_text(path) if path.is_file() else _FORGOTTEN_HEADER
            lines = [*text.splitlines(), *sorted(set(ids) - _ids_in(path))]
            with replacing(path, durable=True) as file:
                file.write("".join(f"{line}\n" for line in lines).encode())

    def announce(self, news: str) -> None:
        self._news_file.write_text(news, "utf-8")

    def take_news(self) -> list[str]:
        """What is to be said once, to the next person who asks anything."""
        with contextlib.suppress(OSError, ValueError):
            news = self._news_file.read_text("utf-8")
            self._news_file.unlink()
            return [news]
        return []


def _ids_in(path: Path) -> set[str]:
    lines = read_text(path).splitlines() if path.is_file() else []
    return {words[0] for line in lines if (words := line.split()) and not words[0].startswith("#")}
