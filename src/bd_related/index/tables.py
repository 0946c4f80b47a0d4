"""`related.duckdb`: the snapshot and its vectors as tables, for evaluators. Nothing of ours reads it."""

import json
import os
from collections.abc import Mapping
from functools import partial
from itertools import pairwise
from pathlib import Path

import duckdb
import numpy as np

from bd_related.cache import digest
from bd_related.document import Document
from bd_related.errors import BdRelatedError, first_line
from bd_related.files import read_state, version_of, write_state
from bd_related.index.arrays import Keys
from bd_related.index.build import Progress, links_of
from bd_related.index.cores import mapped
from bd_related.index.snapshot import Snapshot
from bd_related.index.snapshot_file import FORMAT
from bd_related.index.vectors import Vectors, load_vectors, vectors_files
from bd_related.store.database import DUCKDB_CONFIG
from bd_related.text.mentions import Mentions
from bd_related.text.passages import passages_of
from bd_related.times import iso

TABLES_FILE = "related.duckdb"
TABLES_FORMAT = 1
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
_DOCUMENTS_AT_ONCE, _VECTORS_AT_ONCE = 1000, 20_000  # each batch takes some tens of megabytes

Row = Mapping[str, object]


def write_tables(snapshot: Snapshot, cache: Path, progress: Progress | None = None) -> None:
    """A new file takes the old one's place, so a connection that is open neither stops this nor is disturbed."""
    path, note = cache / TABLES_FILE, cache / "tables.json"
    sources = vectors_files(cache)
    contents = [FORMAT, snapshot.digest, *map(version_of, sources)]
    if read_state(note) == {"contents": contents, "file": version_of(path)}:
        return
    draft = path.with_name(f"related.{os.urandom(4).hex()}.tmp")
    try:
        with duckdb.connect(draft, config=DUCKDB_CONFIG) as db:
            for table, columns in TABLES.items():
                db.execute(f"CREATE TABLE {table} ({columns})")
            db.execute(f"INSERT INTO meta VALUES ({TABLES_FORMAT})")
            _insert_documents(db, snapshot, progress)
            for vectors in filter(None, map(load_vectors, sources)):
                _insert_vectors(db, vectors, snapshot)
        _log_of(path).unlink(missing_ok=True)  # or it would be replayed on the new file
        os.replace(draft, path)
        write_state(note, {"contents": contents, "file": version_of(path)})
    except (duckdb.Error, OSError) as error:
        raise BdRelatedError(f"cannot write {path}: {first_line(error)}") from error
    finally:
        draft.unlink(missing_ok=True)
        _log_of(draft).unlink(missing_ok=True)


def _log_of(database: Path) -> Path:
    return database.with_name(f"{database.name}.wal")


def _insert_documents(db: duckdb.DuckDBPyConnection, snapshot: Snapshot, progress: Progress | None) -> None:
    segment = snapshot.compacted().segments[0]
    size = len(segment.documents)
    ends = np.cumsum(segment.documents["record_size"]).tolist()
    records = [segment.records[start:end].tobytes() for start, end in pairwise([0, *ends])]
    keys = np.split(segment.passages["text_key"], np.searchsorted(segment.passages["row"], np.arange(1, size)))
    documents = list(zip(records, keys, strict=False))
    batches = [documents[start : start + _DOCUMENTS_AT_ONCE] for start in range(0, size, _DOCUMENTS_AT_ONCE)]
    for done, tables in enumerate(mapped(partial(_as_json, mentions=snapshot.mentions), batches), 1):
        for table, values in tables.items():
            shape = json.dumps([_columns(table)])
            db.execute(f"INSERT INTO {table} SELECT unnest(from_json(?, '{shape}'), max_depth := 2)", [values])
        if progress:
            progress("Tables", min(done * _DOCUMENTS_AT_ONCE, size), size)


def _as_json(documents: list[tuple[bytes, Keys]], mentions: Mentions) -> dict[str, str]:
    """One value for each table: binding rows one by one is a hundred times slower."""
    batch = [_rows_of(record, keys, mentions) for record, keys in documents]
    return {table: json.dumps([row for document in batch for row in document[table]]) for table in batch[0]}


def _rows_of(record: bytes, keys: Keys, mentions: Mentions) -> dict[str, list[Row]]:
    """What each table holds of one packed document, whose passages have these `keys`."""
    document = Document.unpack(record)
    passages = passages_of(document)
    plain = {name: getattr(document, name) for name in _columns("tickets") if name != "digest"}
    times = {name: _timestamp(plain[name]) for name in ("created", "updated", "started", "closed")}
    return {
        "tickets": [plain | times | {"digest": digest(record)}],
        "passages": [
            {
                "ticket": document.id,
                "position": position,
                "field": passage.field.key,
                "text": passage.text,
                "visible": _timestamp(passage.visible),
                "text_hash": int(keys[position]) or None,
            }
            for position, passage in enumerate(passages)
        ],
        "links": [
            {"ticket": document.id, "target": link.target, "type": link.type, "visible": _timestamp(link.created)}
            for link in links_of(document, passages, mentions)
        ],
    }


def _insert_vectors(db: duckdb.DuckDBPyConnection, vectors: Vectors, snapshot: Snapshot) -> None:
    """Those of the passages. DuckDB reads flat arrays only, so each dimension goes in as a column."""
    wanted = vectors.only(snapshot.passages["text_key"])
    for start in range(0, len(wanted.keys), _VECTORS_AT_ONCE):
        keys = wanted.keys[start : start + _VECTORS_AT_ONCE]
        matrix = wanted.take(np.arange(start, start + len(keys)))
        matrix /= np.linalg.norm(matrix, axis=1, keepdims=True)
        columns = {f"d{number}": column for number, column in enumerate(matrix.T.copy())}
        db.register("batch", columns | {"text_hash": keys})
        db.execute(f"INSERT INTO vectors SELECT ?, text_hash, [{', '.join(columns)}] FROM batch", [vectors.model.key])


def _columns(table: str) -> dict[str, str]:
    return dict(column.split() for column in TABLES[table].split(", "))


def _timestamp(seconds: float | None) -> str | None:
    return iso(seconds).removesuffix("Z") if seconds else None
