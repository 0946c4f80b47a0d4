"""The DuckDB store. A writer locks out every other process, so each function opens it for one short transaction."""

import json
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import duckdb
import numpy as np
from numpy.typing import NDArray

from bd_related.errors import BdRelatedError, first_line
from bd_related.store.ticket import Ticket
from bd_related.store.times import iso

FORMAT = 1
TABLES = {
    "tickets": "id VARCHAR, digest UBIGINT, title VARCHAR, description VARCHAR, design VARCHAR, "
    "acceptance_criteria VARCHAR, notes VARCHAR, close_reason VARCHAR, status VARCHAR, type VARCHAR, priority INTEGER, "
    "assignee VARCHAR, external_ref VARCHAR, file VARCHAR, labels VARCHAR[], "
    "created TIMESTAMP, updated TIMESTAMP, started TIMESTAMP, closed TIMESTAMP",
    "passages": "ticket VARCHAR, position INTEGER, field VARCHAR, text VARCHAR, visible TIMESTAMP, text_hash UBIGINT",
    "links": "ticket VARCHAR, target VARCHAR, type VARCHAR, visible TIMESTAMP",
    "vectors": "model VARCHAR, text_hash UBIGINT, vector FLOAT[]",
    "meta": "format INTEGER",
}
_LOCK_WAIT = 5.0
_CONFIG: dict[str, Any] = {"autoinstall_known_extensions": False, "threads": 1}

Row = Mapping[str, object]
_T = TypeVar("_T")


def timestamp(seconds: float | None) -> str | None:
    return iso(seconds).removesuffix("Z") if seconds else None


def ticket_row(ticket: Ticket, digest: int) -> Row:
    times = {name: timestamp(getattr(ticket, name)) for name in ("created", "updated", "started", "closed")}
    plain = {name: getattr(ticket, name) for name in _columns("tickets") if name != "digest"}
    return plain | times | {"digest": digest}


class Database:
    def __init__(self, cache: Path) -> None:
        self.path = cache / "related.duckdb"

    def digests(self) -> dict[str, int]:
        return dict(self._transact(lambda db: db.execute("SELECT id, digest FROM tickets").fetchall()))

    def replace(self, ids: Sequence[str], rows: Mapping[str, Sequence[Row]]) -> None:
        """Drop all that is kept about the tickets `ids`, and add `rows` to the tables they are listed under."""

        def change(db: duckdb.DuckDBPyConnection) -> None:
            db.execute("CREATE TEMP TABLE gone AS SELECT unnest(from_json(?, '[\"VARCHAR\"]')) id", [json.dumps(ids)])
            for table, column in (("tickets", "id"), ("passages", "ticket"), ("links", "ticket")):
                db.execute(f"DELETE FROM {table} WHERE {column} IN (SELECT id FROM gone)")
                _insert(db, table, rows.get(table, ()))

        self._transact(change)

    def embedded(self, model: str) -> NDArray[np.uint64]:
        query = "SELECT text_hash FROM vectors WHERE model = ?"
        return np.asarray(self._transact(lambda db: db.execute(query, [model]).fetchnumpy())["text_hash"], np.uint64)

    def vectors(self, model: str, keys: NDArray[np.uint64]) -> tuple[NDArray[np.uint64], NDArray[np.float32]]:
        query = (
            "SELECT text_hash, vector FROM vectors "
            "WHERE model = ? AND text_hash IN (SELECT unnest(from_json(?, '[\"UBIGINT\"]')))"
        )
        found = self._transact(lambda db: db.execute(query, [model, json.dumps(keys.tolist())]).fetchnumpy())
        return np.asarray(found["text_hash"], np.uint64), np.array(list(found["vector"]), np.float32)

    def add_vectors(self, model: str, keys: NDArray[np.uint64], vectors: NDArray[np.float32]) -> None:
        pairs = zip(keys.tolist(), vectors.tolist(), strict=True)
        rows = [{"model": model, "text_hash": key, "vector": vector} for key, vector in pairs]
        self._transact(lambda db: _insert(db, "vectors", rows))

    def delete(self) -> None:
        for path in (self.path, self.path.with_name(self.path.name + ".wal")):
            path.unlink(missing_ok=True)

    def _transact(self, work: Callable[[duckdb.DuckDBPyConnection], _T]) -> _T:
        """Waits for a reader to leave, and starts over once when the file is damaged or of another format."""
        deadline, healed = time.monotonic() + _LOCK_WAIT, False
        while True:
            try:
                with duckdb.connect(self.path, config=_CONFIG) as db:
                    db.begin()
                    _create_tables(db)
                    result = work(db)
                    db.commit()
                    return result
            except duckdb.Error as error:
                said = str(error)
                if "set lock" in said or "another process" in said or "different configuration" in said:
                    if time.monotonic() > deadline:
                        raise BdRelatedError(f"another program has {self.path} open; close it and try again") from error
                    time.sleep(0.1)
                elif (
                    healed
                    or isinstance(error, duckdb.OutOfMemoryException | duckdb.InterruptException)
                    or "write" in said
                ):
                    raise BdRelatedError(f"cannot update {self.path}: {first_line(error)}") from error
                else:
                    self.delete()
                    healed = True


def _columns(table: str) -> dict[str, str]:
    return dict(column.split() for column in TABLES[table].split(", "))


def _create_tables(db: duckdb.DuckDBPyConnection) -> None:
    if not db.execute("SELECT table_name FROM duckdb_tables()").fetchall():
        for table, columns in TABLES.items():
            db.execute(f"CREATE TABLE {table} ({columns})")
        db.execute(f"INSERT INTO meta VALUES ({FORMAT})")
    if db.execute("SELECT format FROM meta").fetchall() != [(FORMAT,)]:
        raise duckdb.CatalogException("another format")


def _insert(db: duckdb.DuckDBPyConnection, table: str, rows: Iterable[Row]) -> None:
    """As one JSON value: binding rows one by one is a hundred times slower."""
    shape = json.dumps([_columns(table)])
    db.execute(f"INSERT INTO {table} SELECT unnest(from_json(?, '{shape}'), max_depth := 2)", [json.dumps(list(rows))])
