"""`archive.duckdb`. It is read into memory and replaced whole, so a kill or a full disk leaves it as it was."""

import json
import os
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from bd_related.document import Document
from bd_related.errors import first_line
from bd_related.files import put_in_place
from bd_related.store import migrations
from bd_related.store.entries import from_stored, to_stored
from bd_related.store.faults import ArchiveError, BusyArchiveError, DamagedArchiveError, NewerArchiveError

# For every file that we write. By default DuckDB 2 writes a format that DuckDB 1 cannot open.
DUCKDB_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "threads": 1,
    "storage_compatibility_version": "v1.0.0",
}
_ROWS = (
    '[{"id": "VARCHAR", "title": "VARCHAR", "status": "VARCHAR", "departed": "BOOLEAN", "has_erased": "BOOLEAN",'
    ' "seen": "UBIGINT", "record": "JSON"}]'
)
_NAMED = """id IN (SELECT unnest(from_json(?, '["VARCHAR"]')))"""  # binding a long list is a hundred times slower
_AT_ONCE = 1000
# In an error that says nothing against the file's contents.
_PASSING = ("set lock", "cannot open file", "already open", "already attached", "another process")


class Listed(NamedTuple):
    """`seen` is the digest of the document from which the entry was last brought up to date."""

    departed: bool
    has_erased: bool
    seen: int


class Database:
    """A copy in memory, in today's format. `changed` says whether it differs from the file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._db = duckdb.connect(config=DUCKDB_CONFIG | {"temp_directory": ""})
        self.changed = False
        try:
            self._migrate(self._load() if os.path.lexists(path) else self._create())
        except BaseException:
            self._db.close()
            raise

    def close(self) -> None:
        self._db.close()

    def listing(self) -> dict[str, Listed]:
        rows = self._db.sql("SELECT id, departed, has_erased, seen FROM tickets").fetchall()
        return {id: Listed(*rest) for id, *rest in rows}

    def entries(self, ids: Collection[str]) -> list[Document]:
        rows = self._db.execute(f"SELECT record FROM tickets WHERE {_NAMED} ORDER BY id", [json.dumps(list(ids))])
        try:
            return [from_stored(json.loads(record)) for (record,) in rows.fetchall()]
        except (ValueError, KeyError, TypeError) as error:
            raise DamagedArchiveError(f"{self._path} is damaged: a record cannot be read") from error

    def remove(self, ids: Iterable[str]) -> None:
        [(count,)] = self._db.execute(f"DELETE FROM tickets WHERE {_NAMED}", [json.dumps(list(ids))]).fetchall()
        self.changed |= count > 0

    def put(self, entries: Sequence[tuple[Document, Listed]]) -> None:
        self.remove(entry.id for entry, _ in entries)
        for start in range(0, len(entries), _AT_ONCE):
            rows = [
                {"id": e.id, "title": e.title, "status": e.status, "record": to_stored(e)} | listed._asdict()
                for e, listed in entries[start : start + _AT_ONCE]
            ]
            insert = f"INSERT INTO tickets SELECT unnest(from_json(?, '{_ROWS}'), max_depth := 2)"
            self._db.execute(insert, [json.dumps(rows)])
            self.changed = True

    def has_recovered(self, depth: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM recoveries WHERE depth = ?", [depth]).fetchall())

    def note_recovery(self, depth: str, tickets: int, seconds: float) -> None:
        self._db.execute(
            "INSERT INTO recoveries VALUES (?, ?, ?, make_timestamp(epoch_us(now())))", [depth, tickets, seconds]
        )
        self.changed = True

    def save(self) -> None:
        """Into a new file, which so holds no trace of what was removed."""
        draft = self._path.with_name(f"archive.{os.urandom(4).hex()}.tmp")
        try:
            self._db.execute(
                f"ATTACH {_quoted(draft)} AS draft; COPY FROM DATABASE memory TO draft; CHECKPOINT draft; DETACH draft"
            )
            _log_of(self._path).unlink(missing_ok=True)  # it was read, and must not be replayed on the new file
            put_in_place(draft, self._path)
        except (duckdb.Error, OSError) as error:
            raise ArchiveError(f"cannot write {self._path}: {first_line(error)}") from error
        finally:
            draft.unlink(missing_ok=True)
            _log_of(draft).unlink(missing_ok=True)

    def _create(self) -> int:
        self._db.execute("CREATE TABLE meta AS SELECT 0 AS format; CREATE TABLE migrations (name VARCHAR)")
        return 0

    def _load(self) -> int:
        try:
            self._db.execute(f"ATTACH {_quoted(self._path)} AS stored (TYPE duckdb, READ_ONLY)")
            [(format,)] = self._db.sql("SELECT format::INTEGER FROM stored.meta").fetchall()
            if format > len(migrations.MIGRATIONS):
                raise self._newer()
            self._db.execute(
                "COPY FROM DATABASE stored TO memory; DETACH stored; SELECT id, record FROM tickets LIMIT 0"
            )
        except (duckdb.Error, ValueError, TypeError) as error:
            raise self._fault(error) from error
        return int(format)

    def _migrate(self, format: int) -> None:
        for name, statements in list(migrations.MIGRATIONS.items())[format:]:
            self._db.execute(statements)
            self._db.execute("INSERT INTO migrations VALUES (?)", [name])
            self._db.execute("UPDATE meta SET format = format + 1")
            self.changed = format > 0

    def _fault(self, error: Exception) -> ArchiveError:
        said = str(error).lower()
        if "version number" in said or "newer version" in said:  # of DuckDB
            return self._newer()
        if isinstance(error, duckdb.OutOfMemoryException) or any(sign in said for sign in _PASSING):
            return BusyArchiveError(f"{self._path} cannot be opened just now: {first_line(error)}")
        return DamagedArchiveError(f"{self._path} is damaged: {first_line(error)}")

    def _newer(self) -> ArchiveError:
        return NewerArchiveError(
            f"{self._path} was written by a newer bd-related and is left alone; upgrade to read it"
        )


def _quoted(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def _log_of(database: Path) -> Path:
    return database.with_name(f"{database.name}.wal")
