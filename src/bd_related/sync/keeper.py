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

from bd_related.caller import Caller
from bd_related.errors import BdRelatedError, ModelError, first_line
from bd_related.index.view import View
from bd_related.locks import WRITER_LOCK
from bd_related.retrieval.claim import claim_of
from bd_related.retrieval.inquiry import Inquiry
from bd_related.sources.source import Source
from bd_related.sources.state import Look, SourceState
from bd_related.sync import failures, judging
from bd_related.sync.due import ArchiveClock, Due, what_is_due
from bd_related.sync.follower import Follower
from bd_related.sync.others import approved_sources
from bd_related.sync.writer import Writer, archive_now, remove_drafts

_LOOK_SECONDS = 2.0
_IDLE_SHARE = 200  # it rests so many times as long as a look took, which keeps it at half a percent of a core
_BETWEEN_STEPS = 0.15  # `bd-related index` tries the lock every 0.05 s
_MOST_PAUSES = 8  # for calls, so that a stream of them cannot stop the work
_MOST_FOLLOWERS = 3  # words and graph alone, and two models
_NICENESS = 10


class Keeper:
    """Works with the source and the model that were last asked for. `busy` is false once nothing is left to do.

    The keeper of another tracker has no thread. The project's own takes its steps, so one process serves them all.
    """

    def __init__(self, source: Source, model: str | None, *, is_own: bool = True) -> None:
        self._source, self._model, self._is_own = source, model, is_own
        self._others: dict[Path, Keeper] = {}
        self._followers: dict[str | None, Follower] = {}
        self._lock = threading.Lock()
        self._asked = threading.Event()
        self._writer: tuple[Follower, Writer] | None = None
        self._may_export = True
        self._warmed: WeakSet[View] = WeakSet()
        self._archive, self._asked_at = ArchiveClock(), time.monotonic()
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

    def beside(self, other: Source) -> "Keeper":
        with self._lock:
            return self._others.setdefault(other.cache, Keeper(other, None, is_own=False))

    def attend(self, source: Source, model: str | None, *, behind: bool) -> None:
        self._source, self._model, self._may_export = source, model or self._model, True
        self._asked_at = time.monotonic()
        for other in list(self._others.values()):
            other._may_export = True
        if behind:
            self._asked.set()

    def run(self) -> None:
        if sys.platform == "linux":  # where a priority belongs to one thread
            with contextlib.suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), _NICENESS)
        remove_drafts(self._source.cache)
        while True:
            self._asked.clear()
            started = time.thread_time()
            self.busy = sum(keeper.step() for keeper in (self, *self._named_keepers())) > 0
            if not self.busy:
                self._asked.wait(max(_LOOK_SECONDS, _IDLE_SHARE * (time.thread_time() - started)))
            for _ in range(_MOST_PAUSES):
                time.sleep(_BETWEEN_STEPS)
                if not self._calls:
                    break

    def step(self) -> bool:
        """Whether it did anything."""
        source, model = self._source, self._model
        try:
            is_busy = self._step(source, model)
        except Timeout:  # `bd-related index` is at work
            return False
        except (BdRelatedError, OSError) as error:
            if isinstance(error, ModelError | OSError):  # a query reports what is wrong with the tracker
                job = model if model and isinstance(error, ModelError) else failures.CACHE
                failures.note_failure(source.cache, job, first_line(error))
            return False
        failures.clear_failure(source.cache, failures.CACHE)
        return is_busy

    def _named_keepers(self) -> list["Keeper"]:
        try:
            return list(map(self.beside, approved_sources(self._source)))
        except (BdRelatedError, OSError):  # which a query reports
            return []

    def _step(self, source: Source, model: str | None) -> bool:
        state, follower = self._state(source), self.follower(model)
        view = follower.view(state)
        snapshot = view.snapshot
        due = what_is_due(snapshot, state, source.cache, model)
        if self._archives(due, state, source.cache):
            self._archive.written = time.monotonic()
            archive_now(snapshot, state, source.cache)
            return True
        if not (due.commits or due.publishing) and self._is_own and self._reads(view, source):
            return True
        if not (due.commits or due.publishing or due.vectors):
            self._writer = None  # with the model's memory
            return self._is_own and self._warm(view)
        if self._writer is None or self._writer[0] is not follower:
            self._writer = follower, Writer(follower, 1)
        with FileLock(source.cache / WRITER_LOCK, timeout=0):
            snapshot = self._writer[1].catch_up(state, source.cache, only_if_due=True)
            embedded = due.vectors and self._writer[1].embed_some(snapshot, source.cache, model)
        return embedded or due.commits or due.publishing

    def _reads(self, view: View, source: Source) -> bool:
        """Whether the judge has read some tickets. Its ledger counts a failure, and pauses it after a few."""
        rows, caller = judging.newly_closed(view, source), Caller(source.path)
        if not rows or not judging.may_read(source, caller):
            return False
        with FileLock(source.cache / WRITER_LOCK, timeout=0), contextlib.suppress(BdRelatedError):
            return judging.read_some(view, rows, source, caller) > 0
        return False

    def _archives(self, due: Due, state: SourceState, cache: Path) -> bool:
        """A failed write is tried again only when somebody has asked since."""
        if state.home is None or not state.stamp.archive:
            return False
        if failures.failure_of(cache, failures.ARCHIVE):
            return due.archive_again and self._asked_at > self._archive.written
        return self._archive.is_due(state.home)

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
        inquiry = Inquiry(view, claim_of(view, int(view.tickets.argmax())))
        inquiry.bearings(inquiry.ranking())
        return True
