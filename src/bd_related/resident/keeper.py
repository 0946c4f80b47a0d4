"""The background work of a resident process: following the tracker and git, publishing, and embedding."""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from weakref import WeakSet

from filelock import FileLock, Timeout

from bd_related.answers.claims import brief_of
from bd_related.errors import BdRelatedError, ModelError, first_line
from bd_related.files import version_of
from bd_related.index import failures
from bd_related.index.follower import Follower
from bd_related.index.view import View
from bd_related.index.writer import Writer, archive_now, lacks_commits, remove_drafts
from bd_related.locks import WRITER_LOCK
from bd_related.retrieval.candidates import claim_candidates
from bd_related.retrieval.claim import claim_of
from bd_related.retrieval.ranker import PLACES, rank
from bd_related.sources.source import Source
from bd_related.sources.state import Look, SourceState
from bd_related.store.archive import Archive

_LOOK_SECONDS = 2.0
_IDLE_SHARE = 200  # it rests so many times as long as a look took, which keeps it at half a percent of a core
_BETWEEN_STEPS = 0.15  # `bd-related index` tries the lock every 0.05 s
_MOST_PAUSES = 8  # for calls, so that a stream of them cannot stop the work
_RETRY_SECONDS = 60.0
_OVERLAY = 25  # documents; publishing fewer costs more than tokenizing them again at each change
_MOST_FOLLOWERS = 3  # words and graph alone, and two models
_NICENESS = 10
_ARCHIVE_SECONDS, _MOST_PENDING = 600.0, 20


class Keeper:
    """Works with the source and the model that were last asked for. `busy` is false once nothing is left to do."""

    def __init__(self, source: Source, model: str | None) -> None:
        self._source, self._model = source, model
        self._followers: dict[str | None, Follower] = {}
        self._lock = threading.Lock()
        self._asked = threading.Event()
        self._writer: tuple[Follower, Writer] | None = None
        self._may_export = True
        self._warmed: WeakSet[View] = WeakSet()
        self._archived, self._asked_at = float("-inf"), time.monotonic()
        self._forgotten: str | None = None
        self._calls: set[int] = set()  # by their threads
        self.busy = True

    @contextlib.contextmanager
    def giving_way(self) -> Iterator[None]:
        """No step begins during this call, since the two would share one interpreter."""
        self._calls.add(threading.get_ident())
        try:
            yield
        finally:
            self._calls.remove(threading.get_ident())

    def follower(self, model: str | None) -> Follower:
        with self._lock:
            follower = self._followers.pop(model, None) or Follower(self._source.cache, model)
            self._followers = dict([*self._followers.items(), (model, follower)][-_MOST_FOLLOWERS:])
            return follower

    def attend(self, source: Source, model: str | None, *, behind: bool) -> None:
        self._source, self._model, self._may_export = source, model or self._model, True
        self._asked_at = time.monotonic()
        if behind:
            self._asked.set()

    def run(self) -> None:
        if sys.platform == "linux":  # where a priority belongs to one thread
            with contextlib.suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), _NICENESS)
        remove_drafts(self._source.cache)
        while True:
            self._asked.clear()
            started, source, model = time.thread_time(), self._source, self._model
            try:
                self.busy = self._step(source, model)
                failures.clear_failure(source.cache, failures.CACHE)
            except Timeout:  # `bd-related index` is at work
                self.busy = False
            except (BdRelatedError, OSError) as error:
                self.busy = False
                if isinstance(error, ModelError | OSError):  # a query reports what is wrong with the tracker
                    job = model if model and isinstance(error, ModelError) else failures.CACHE
                    failures.note_failure(source.cache, job, first_line(error))
            if not self.busy:
                self._asked.wait(max(_LOOK_SECONDS, _IDLE_SHARE * (time.thread_time() - started)))
            for _ in range(_MOST_PAUSES):
                time.sleep(_BETWEEN_STEPS)
                if not self._calls:
                    break

    def _step(self, source: Source, model: str | None) -> bool:
        """Whether it did anything."""
        state, follower = self._state(source), self.follower(model)
        view = follower.view(state)
        snapshot = view.snapshot
        embeds = model is not None and snapshot.needs_embedding and failures.may_try(source.cache, model)
        publishes = lacks_commits(snapshot, state, source.cache) or snapshot.overlay_size > _OVERLAY
        if self._archive_is_due(state, source.cache):
            self._archived = time.monotonic()
            archive_now(snapshot, state, source.cache)
            return True
        if not embeds and not publishes:
            self._writer = None  # with the model's memory
            return self._warm(view)
        if self._writer is None or self._writer[0] is not follower:
            self._writer = follower, Writer(follower, 1)
        with FileLock(source.cache / WRITER_LOCK, timeout=0):
            snapshot = self._writer[1].catch_up(state, source.cache, _OVERLAY)
            embedded = embeds and self._writer[1].embed_some(snapshot, source.cache, model)
        return embedded or publishes

    def _archive_is_due(self, state: SourceState, cache: Path) -> bool:
        """Pending files are safe where they are, so the database is written only now and then."""
        if state.home is None or not state.stamp.archive:
            return False
        if failures.failure_of(cache, failures.ARCHIVE):
            return self._asked_at > self._archived and failures.may_try(cache, failures.ARCHIVE)
        archive = Archive(state.home)
        forgotten, since = version_of(archive.forgotten_file), time.monotonic() - self._archived
        waiting = len(archive.pending_files())
        has_work = waiting >= _MOST_PENDING or not archive.file.exists()
        due = (
            forgotten != self._forgotten
            or (waiting and since > _ARCHIVE_SECONDS)
            or (has_work and since > _RETRY_SECONDS)
        )
        self._forgotten = forgotten
        return bool(due)

    def _state(self, source: Source) -> SourceState:
        """A live tracker is exported only when somebody has asked since the last time."""
        if source.live and self._may_export and failures.may_try(source.cache, failures.EXPORT):
            self._may_export = False
            try:
                source.export(background=True)
                failures.clear_failure(source.cache, failures.EXPORT)
            except BdRelatedError as error:
                failures.note_failure(source.cache, failures.EXPORT, f"the last export failed: {error}")
        return source.poll(Look.AT_COPY)

    def _warm(self, view: View) -> bool:
        """A first query of a view works out much that later ones use again."""
        if view in self._warmed or not view.tickets.any():
            return False
        self._warmed.add(view)
        claim = claim_of(view, int(view.tickets.argmax()))
        candidates = claim_candidates(view, claim)
        brief_of(view, claim, candidates, rank(view, candidates, PLACES))
        return True
