"""Keeps a query's snapshot current without waiting for a writer, a database or a model."""

import threading
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from bd_related.errors import first_line
from bd_related.index import background
from bd_related.index.arrays import Ints, Keys, contains, distinct
from bd_related.index.changes import Progress, updated
from bd_related.index.snapshot import Snapshot, load_snapshot, save_snapshot
from bd_related.index.vectors import Vectors, load_vectors, vectors_path
from bd_related.store.cache import prepare
from bd_related.store.files import read_state
from bd_related.store.reading import Reading
from bd_related.store.source import Source

SNAPSHOT_FILE = "snapshot.bin"
STORED_FILE = "stored.json"
OVERLAY_LIMIT = 200
_WORTH_SAYING = 0.9  # after a change a few vectors are always on their way


@dataclass(frozen=True)
class Index:
    """The tracker at one moment."""

    snapshot: Snapshot
    vectors: Vectors | None

    @cached_property
    def texts(self) -> Keys:
        """The key of every distinct text that should have a vector."""
        keys = self.snapshot.passages["text"][self.snapshot.alive[self.snapshot.passage_ticket]]
        return distinct(keys[keys > 0])

    @cached_property
    def embedded(self) -> int:
        return int(contains(self.texts, self.vectors.keys).sum()) if self.vectors else 0

    @property
    def needs_embedding(self) -> bool:
        """Some text has no vector, or the files of the model that made the vectors are gone."""
        return self.embedded < len(self.texts) or (self.vectors is not None and not self.vectors.model.present)

    @cached_property
    def passage_vectors(self) -> Ints:
        """Each passage's row among the vectors, or -1."""
        keys = self.snapshot.passages["text"]
        return self.vectors.rows_of(keys) if self.vectors else np.full(len(keys), -1)


@dataclass(frozen=True)
class Current:
    index: Index
    reading: Reading
    warnings: tuple[str, ...]


class Follower:
    """`model` is None for words and graph alone. Safe to share between threads."""

    def __init__(self, source: Source, model: str | None) -> None:
        self.source = source
        self.model = model
        self._lock = threading.Lock()
        self._versions: dict[Path, object] = {}
        self._base: Snapshot | None = None
        self._index: Index | None = None
        self._unsaved = ""
        self._started = 0.0

    def current(self, *, hand_over: bool = True) -> Current:
        """The index as of now. Whatever is left to do is handed to a background writer."""
        with self._lock:
            reading = self.source.poll()
            index = self.follow(reading)
            failure, retry = background.last_failure(self.source.cache, self.model)
            if hand_over:
                self._hand_over(index, reading, embed=retry)
            notes = (self._unsaved or self._vector_note(index, failure),)
            return Current(index, reading, (*reading.warnings, *index.snapshot.warnings, *filter(None, notes)))

    def follow(self, reading: Reading, *, publish: bool = False, progress: Progress | None = None) -> Index:
        """Publishes when told to, when there is no snapshot, or when the overlay has grown large."""
        path = self.source.cache / SNAPSHOT_FILE
        snapshot = self._index.snapshot if self._index else None
        vectors = self._index.vectors if self._index else None
        if self._replaced(path) and (loaded := load_snapshot(path)):
            self._base, snapshot = loaded, None
        if snapshot is None or (snapshot.stamp, snapshot.memories) != (reading.stamp, reading.memories):
            snapshot = updated(self._base, reading, progress)
        rebuilt = self._base is None or snapshot.segments[0] is not self._base.segments[0]
        if rebuilt or snapshot.overlay_size > OVERLAY_LIMIT or (publish and snapshot is not self._base):
            self._base = snapshot = snapshot.compacted()
            self._publish(snapshot, path, must=publish)
        if self.model and self._replaced(path := vectors_path(self.source.cache, self.model)):
            vectors = load_vectors(path)
        if self._index is None or self._index.snapshot is not snapshot or self._index.vectors is not vectors:
            self._index = Index(snapshot, vectors)
        return self._index

    def _publish(self, snapshot: Snapshot, path: Path, *, must: bool) -> None:
        try:
            prepare(path.parent)
            save_snapshot(snapshot, path)
            self._unsaved = ""
        except OSError as error:
            if must:
                raise
            self._unsaved = f"the cache in {path.parent} cannot be written ({first_line(error)}), so answers are slower"

    def _replaced(self, path: Path) -> bool:
        try:
            status = path.stat()
            version: object = status.st_ino, status.st_mtime_ns, status.st_size
        except OSError:
            version = None
        replaced = self._versions.get(path) != version
        self._versions[path] = version
        return replaced

    def _hand_over(self, index: Index, reading: Reading, *, embed: bool) -> None:
        if self._unsaved or not background.allowed() or time.monotonic() - self._started < 2.0:
            return
        model = self.model if embed else None
        behind = read_state(self.source.cache / STORED_FILE).get("stamp") != index.snapshot.stamp
        behind = behind or index.snapshot is not self._base or reading.export_due
        if behind or (model and index.needs_embedding):
            self._started = time.monotonic()
            background.start_writer(self.source.arguments, self.source.cache, model)

    def _vector_note(self, index: Index, failure: str) -> str:
        if self.model is None or index.embedded >= _WORTH_SAYING * len(index.texts):
            return ""
        ready = f"{index.embedded:,} of {len(index.texts):,} vectors are ready" if index.embedded else ""
        ready = ready or "answered from words and graph"
        if failure:
            return f"{ready}, since {failure}; `bd-related index` tries again"
        if background.allowed() and self.source.arguments:
            return f"{ready}; vectors will follow in the background"
        return f"{ready}; vectors will follow when you run `bd-related index`"
