"""Keeps a snapshot in step with its source, without waiting for a writer or a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from bd_related.cache import prepare
from bd_related.document import Document
from bd_related.errors import first_line
from bd_related.files import version_of
from bd_related.index.snapshot import Snapshot, load_snapshot, save_snapshot
from bd_related.index.vectors import Vectors, load_vectors, vectors_path
from bd_related.sources.state import SourceState

if TYPE_CHECKING:  # a query on an unchanged tracker does not load what builds an index
    from bd_related.index.build import Progress
    from bd_related.index.history import History

SNAPSHOT_FILE = "snapshot.bin"
OVERLAY_LIMIT = 200  # changed documents; tokenizing more on every query would cost more than publishing once


class Follower:
    """`model` is None for words and graph alone. `unsaved` says why the cache could not be written, if so."""

    def __init__(self, cache: Path, model: str | None) -> None:
        self._cache = cache
        self._snapshot_file = cache / SNAPSHOT_FILE
        self._vectors_file = vectors_path(cache, model) if model else None
        self._versions: dict[Path, str] = {}
        self._published: Snapshot | None = None
        self._latest: Snapshot | None = None
        self._vectors: Vectors | None = None
        self._history: History | None = None
        self.unsaved = ""

    @property
    def has_overlay(self) -> bool:
        """Whether the latest snapshot is ahead of the published one."""
        return self._latest is not None and self._published is not None and self._latest.stamp != self._published.stamp

    def follow(self, state: SourceState, *, publish: bool = False, progress: Progress | None = None) -> Snapshot:
        """Publishes when told to, when there is no snapshot, or when the overlay has grown large.

        Only the writer tells it to, and only then is git asked for new commits.
        """
        if self._was_replaced(self._snapshot_file) and (loaded := load_snapshot(self._snapshot_file)):
            self._published = self._latest = loaded
        if self._latest is None or self._latest.stamp != state.stamp:
            from bd_related.index.changes import updated

            self._latest = updated(self._published, state, self._joined if state.stamp.commits else list, progress)
        built_anew = self._published is None or self._latest.segments[0] is not self._published.segments[0]
        reads_git = publish and self._latest.history != state.git_stamp
        if reads_git:
            from bd_related.index.changes import rejoined
            from bd_related.index.history import read_history

            self._latest = rejoined(self._latest, read_history(self._cache, state, self._latest), progress)
        if built_anew or reads_git or self._latest.overlay_size > OVERLAY_LIMIT or (publish and self.has_overlay):
            self._published = self._latest = self._latest.compacted()
            self._save(self._latest, must=publish)
        if self._vectors_file and self._was_replaced(self._vectors_file):
            self._vectors = load_vectors(self._vectors_file)
        if self._latest.vectors is not self._vectors:
            self._latest = replace(self._latest, vectors=self._vectors)
        return self._latest

    def history(self) -> History | None:
        """As the writer last read it."""
        from bd_related.index.history import HISTORY_FILE, load_history

        if self._was_replaced(self._cache / HISTORY_FILE):
            self._history = load_history(self._cache)
        return self._history

    def _joined(self, documents: Sequence[Document]) -> list[Document]:
        history = self.history() if documents else None
        return [history.joined(document) if history else document for document in documents]

    def _save(self, snapshot: Snapshot, *, must: bool) -> None:
        try:
            prepare(self._cache)
            save_snapshot(snapshot, self._snapshot_file)
            self.unsaved = ""
        except OSError as error:
            if must:
                raise
            self.unsaved = f"the cache in {self._cache} cannot be written ({first_line(error)}), so answers are slower"

    def _was_replaced(self, path: Path) -> bool:
        """Since the last call for this path."""
        version = version_of(path)
        replaced = self._versions.get(path, "") != version
        self._versions[path] = version
        return replaced
