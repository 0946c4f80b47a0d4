"""Keeps a snapshot in step with its source, without waiting for a writer or a model."""

from __future__ import annotations

import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bd_related.cache import prepare
from bd_related.document import Document, Kind
from bd_related.errors import BdRelatedError, first_line
from bd_related.files import version_of
from bd_related.index.arrays import Keys, contains
from bd_related.index.readings import NO_READINGS, READINGS_FILE, load_readings
from bd_related.index.snapshot import Part, Snapshot
from bd_related.index.snapshot_file import load_snapshot, save_snapshot
from bd_related.index.vectors import Vectors, load_vectors, vectors_path
from bd_related.index.view import View
from bd_related.locks import in_turn
from bd_related.sources.state import SourceState
from bd_related.sources.verdicts import NO_VERDICTS, VERDICTS_FILE, read_verdicts

if TYPE_CHECKING:  # a query on an unchanged tracker does not load what builds an index
    from bd_related.index.build import Progress
    from bd_related.index.history import History

SNAPSHOT_FILE = "snapshot.bin"
BUILT_AT_ONCE = 1_500_000  # bytes of an export, which take two or three seconds
OVERLAY_LIMIT = 200  # changed documents; tokenizing more on every query would cost more than publishing once
REWRITE_SECONDS = 10.0  # an export that has stood still for so long is complete
_FEWEST_LOST = 3  # tickets; fewer are as likely to have been deleted


class Follower:
    """Safe to share between threads. `model` is None for words and graph alone.

    `unsaved` says why the cache could not be written, if so.
    """

    def __init__(self, cache: Path, model: str | None) -> None:
        self._cache = cache
        self._snapshot_file = cache / SNAPSHOT_FILE
        self._vectors_file = vectors_path(cache, model) if model else None
        self._lock = threading.RLock()
        self._versions: dict[Path, str] = {}
        self._published: Snapshot | None = None
        self._latest: Snapshot | None = None
        self._vectors: Vectors | None = None
        self._readings, self._verdicts = NO_READINGS, NO_VERDICTS
        self._history: History | None = None
        self._views: dict[bool, View] = {}  # by whether they have the notes
        self._joint: tuple[list[object], View] | None = None
        self.unsaved = ""

    @property
    def has_snapshot(self) -> bool:
        """It does not wait for a first build by another thread."""
        if self._latest is None and self._lock.acquire(blocking=self._snapshot_file.exists()):
            try:
                self._load()
            finally:
                self._lock.release()
        return self._latest is not None

    @property
    def has_overlay(self) -> bool:
        """Whether the latest snapshot is ahead of the published one."""
        return self._latest is not None and self._published is not None and self._latest.stamp != self._published.stamp

    def view(self, state: SourceState, as_of: float | None = None, *, with_notes: bool = True) -> View:
        """The view of now is kept, with all that it has worked out."""
        with self._lock:
            snapshot = self.follow(state)
            with_notes = with_notes or not (snapshot.documents["kind"] == Kind.NOTE).any()
            if as_of is not None:
                return View(snapshot, as_of, with_notes=with_notes)
            self._views = {kind: view for kind, view in self._views.items() if view.snapshot is snapshot}
            if with_notes not in self._views:
                self._views[with_notes] = View(snapshot, with_notes=with_notes)
            return self._views[with_notes]

    def joint_view(self, view: View, others: Sequence[Part]) -> View:
        """One of its views together with other trackers. The last is kept, as long as none of them changes."""
        from bd_related.index.joint import joint_snapshot

        made_of: list[object] = [view, *((id(part.snapshot), *part[1:]) for part in others)]
        with self._lock:
            if self._joint is None or self._joint[0] != made_of:
                snapshot = joint_snapshot(view.snapshot, others)
                self._joint = made_of, View(snapshot, view.as_of, with_notes=view.with_notes)
            return self._joint[1]

    def follow(self, state: SourceState, progress: Progress | None = None) -> Snapshot:
        """The result has another export's stamp than `state` while the export is being rewritten."""
        with self._lock:
            self._load()
            if self._latest is None:
                with in_turn(self._cache):  # of several callers, one builds
                    self._load()
                    latest = self._update(state, progress)
            else:
                latest = self._update(state, progress)
            if self._vectors_file and self._was_replaced(self._vectors_file):
                self._vectors = load_vectors(self._vectors_file)
            if self._was_replaced(self._cache / READINGS_FILE):
                self._readings = load_readings(self._cache)
            if state.home and self._was_replaced(state.home / VERDICTS_FILE):
                self._verdicts = read_verdicts(state.home / VERDICTS_FILE)
            beside: dict[str, Any] = {"vectors": self._vectors, "readings": self._readings, "verdicts": self._verdicts}
            if any(getattr(latest, name) is not value for name, value in beside.items()):
                latest = replace(latest, **beside)
            self._latest = latest
            return latest

    def history(self) -> History | None:
        """As the writer last read it."""
        from bd_related.index.history import HISTORY_FILE, History, load_history

        with self._lock:
            if self._was_replaced(self._cache / HISTORY_FILE):
                self._history = load_history(self._cache)
            if self._history and self._history.snapshot.verdicts is not self._verdicts:
                self._history = History(replace(self._history.snapshot, verdicts=self._verdicts))
            return self._history

    def _load(self) -> None:
        if self._was_replaced(self._snapshot_file) and (loaded := load_snapshot(self._snapshot_file)):
            self._published = self._latest = loaded

    def _update(self, state: SourceState, progress: Progress | None) -> Snapshot:
        """Publishes when all had to be built, or when the overlay has grown large."""
        last = self._latest
        if last and last.stamp == state.stamp:
            return last
        from bd_related.index.archived import UNREAD
        from bd_related.index.changes import updated

        try:
            new = updated(self._published, state, self._joined if state.stamp.commits else list, progress)
        except BdRelatedError:
            if last and _just_rewritten(last, state):
                return last
            raise
        if last and _just_rewritten(last, state) and _seems_unfinished(last, new):
            return last
        if new.unkept and state.home:
            new = _kept(new, state.home)
        old = self._published
        built_anew = old is None or new.segments[0] is not old.segments[0]
        has_read_archive = old and new.stamp.archive not in (old.stamp.archive, UNREAD)  # which is slow to do again
        if built_anew or has_read_archive or new.overlay_size > OVERLAY_LIMIT:
            new = self._published = new.compacted()
            self._save(new)
        return new

    def _joined(self, documents: Sequence[Document]) -> list[Document]:
        history = self.history() if documents else None
        return [history.joined(document) if history else document for document in documents]

    def _save(self, snapshot: Snapshot) -> None:
        try:
            prepare(self._cache)
            save_snapshot(snapshot, self._snapshot_file)
            self.unsaved = ""
        except OSError as error:
            self.unsaved = f"the cache in {self._cache} cannot be written ({first_line(error)}), so answers are slower"

    def _was_replaced(self, path: Path) -> bool:
        """Since the last call for this path."""
        version = version_of(path)
        replaced = self._versions.get(path, "") != version
        self._versions[path] = version
        return replaced


def _kept(snapshot: Snapshot, home: Path) -> Snapshot:
    """What cannot be kept now is still in the snapshot, from where the writer takes it."""
    from bd_related.store.archive import Archive

    try:
        Archive(home).keep(snapshot.unkept)
    except OSError as error:
        if any(entry.erased for entry in snapshot.unkept) or snapshot.documents["archived"].any():
            warning = f"the archive in {home} cannot be written ({first_line(error)}); only the cache has what left"
            snapshot = replace(snapshot, warnings=(*snapshot.warnings, warning))
    return replace(snapshot, unkept=())


def _just_rewritten(last: Snapshot, state: SourceState) -> bool:
    """In place: a file that took another's place by a rename is whole. A file's stamp begins with its inode."""
    same_file = last.stamp.export.partition(":")[0] == state.stamp.export.partition(":")[0]
    return state.kind == "file" and same_file and abs(time.time() - state.dated) < REWRITE_SECONDS


def _tickets(snapshot: Snapshot) -> Keys:
    keys: Keys = snapshot.documents["key"][
        snapshot.alive & (snapshot.documents["kind"] == Kind.TICKET) & ~snapshot.documents["archived"]
    ]
    return keys


def _seems_unfinished(last: Snapshot, new: Snapshot) -> bool:
    """Most tickets are gone; or several are, and a line cannot be read."""
    before, after = _tickets(last), _tickets(new)
    lost = len(before) - int(contains(before, after).sum())
    return lost >= _FEWEST_LOST and (lost > len(after) or bool(new.skipped))
