"""The archive's folder.

Only the writer changes the database. A query that sees something worth keeping leaves it in a **pending** file, which
takes neither a lock nor an import of DuckDB.
"""

from __future__ import annotations

import contextlib
import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bd_related.document import Document
from bd_related.files import read_state, replacing, write_state
from bd_related.sources.workspace import ARCHIVE_FILE, ARCHIVE_FOLDER, FORGOTTEN_FILE
from bd_related.store.entries import from_stored, to_stored

if TYPE_CHECKING:
    from bd_related.store.database import Database

_PENDING = "pending-1-"  # with its format; a later release reads these too
_SET_ASIDE = ".damaged-"
_NAMED = 5  # tickets, in one piece of news


class Archive:
    def __init__(self, home: Path) -> None:
        self.home, self.folder = home, home / ARCHIVE_FOLDER
        self.file = self.folder / ARCHIVE_FILE
        self.forgotten_file = home / FORGOTTEN_FILE
        self._departed_file = self.folder / "departed.json"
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

    def departed(self) -> dict[str, bool]:
        """The tickets that have left the tracker, each with whether a person has been told."""
        return read_state(self._departed_file)

    def note_departed(self, departed: dict[str, bool]) -> None:
        with contextlib.suppress(OSError):
            self.prepare()
            write_state(self._departed_file, departed)

    def announce_recovered(self, ids: Sequence[str]) -> None:
        self.note_departed(self.departed() | dict.fromkeys(ids, True))
        self._news_file.write_text(_news(ids, "that had left the tracker came back from git's history"), "utf-8")

    def take_news(self, is_archived: Callable[[str], bool]) -> list[str]:
        """What is to be said once, to the next person who asks anything."""
        news = []
        with contextlib.suppress(OSError, ValueError):
            news.append(self._news_file.read_text("utf-8"))
            self._news_file.unlink()
        departed = self.departed()
        if untold := [id for id, was_told in departed.items() if not was_told and is_archived(id)]:
            self.note_departed(departed | dict.fromkeys(untold, True))
            news.append(_news(untold, "left the tracker and went"))
        return news


def _news(ids: Sequence[str], what_happened: str) -> str:
    named = ", ".join(ids[:_NAMED]) + (f" and {len(ids) - _NAMED:,} more" if len(ids) > _NAMED else "")
    return (
        f"{len(ids):,} closed {'ticket' if len(ids) == 1 else 'tickets'} {what_happened} into the archive ({named}), "
        f"where the text is kept. `bd-related forget {ids[0] if len(ids) == 1 else 'ID'}` removes it for good; "
        "`archive = false` in .beads/related.toml turns the archive off"
    )
