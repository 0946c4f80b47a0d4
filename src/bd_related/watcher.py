"""Looking at a source, and saying how current the view of it is."""

from __future__ import annotations

import threading
import time
from typing import TYPE_CHECKING

from bd_related.cache import prepare
from bd_related.errors import BdRelatedError
from bd_related.host import Host
from bd_related.index import notes
from bd_related.index.view import View
from bd_related.locks import is_held
from bd_related.sources.source import Source
from bd_related.sources.state import Look, SourceState
from bd_related.times import When, to_seconds

if TYPE_CHECKING:
    from bd_related.index.history import History
    from bd_related.index.snapshot import Snapshot
    from bd_related.retrieval.search import Embed

_BUILT_AT_ONCE = 1_500_000  # bytes of an export, which take two or three seconds
_REWRITING = (
    "many tickets have just vanished from the export, as when it is being rewritten; its last good state answers"
)


class Watcher:
    """Every view shows the source as it is then. Safe to share between threads.

    `model` is None for words and graph alone. A live bd is asked at most once in `bd_interval` seconds.
    `stale` is what the warnings of the last view said of an old or partial copy.
    """

    def __init__(self, source: Source, model: str | None, host: Host) -> None:
        self.source = source
        self.model = model
        self.bd_interval = 0.0
        self.stale = ""
        self._host = host
        self._follower = host.follower(source, model)
        self._lock = threading.RLock()
        self._state: SourceState | None = None
        self._polled = float("-inf")

    def view(self, as_of: When = None, *, unattended: bool = False, asked: str = "") -> tuple[View, list[str]]:
        """The tracker now or at `as_of`, with the warnings that an answer from it should carry.

        An `unattended` look, which nobody asked for, never risks locking out an agent's bd. `asked` is the ID or the
        search, for which a hurried caller gets a partial view while the first index is being built.
        """
        until, with_notes = to_seconds(as_of), not self._host.caller.unasked
        with self._lock:
            if self._must_poll(unattended):
                self._poll(Look.FOR_CHANGES)
            state = self.state
            if asked and (partial := self._first_look(asked)):
                self.stale = state.stale or partial.warnings[0]
                return View(partial, until, with_notes=with_notes), [*state.warnings, *partial.warnings]
            view = self._follower.view(state, until, with_notes=with_notes)
            snapshot, cache = view.snapshot, self.source.cache
            self._host.attend(self.source, self.model, behind=self._is_behind(view))
            in_background = self._host.works_in_background(self.source)
            note = self._follower.unsaved or notes.vector_note(cache, self.model, snapshot, in_background=in_background)
            rewriting = _REWRITING * (snapshot.stamp.export != state.stamp.export)
            self.stale = rewriting or state.stale
            remarks = filter(None, [snapshot.archive_warning, rewriting, note])
            return view, [*state.warnings, *snapshot.warnings, *remarks]

    def fresh_view(self) -> View:
        """However lately a live bd was asked."""
        self._polled = float("-inf")
        return self.view()[0]

    @property
    def state(self) -> SourceState:
        """Of the source, at the last look."""
        self._state = self._state or self.source.poll()
        return self._state

    def embedder(self, view: View, warnings: list[str]) -> Embed:
        """Uses the very model that made the view's vectors, and never a connection. A failure becomes a warning."""
        from bd_related.embed.loading import embed_query

        vectors = view.snapshot.vectors
        return lambda text: embed_query(vectors.model, text, warnings) if vectors else None

    def _history_view(self, view: View) -> View | None:
        history = self._history()
        if history is None:
            return None
        return history.view if view.as_of is None else View(history.snapshot, view.as_of)

    def _history(self) -> History | None:
        return self._follower.history() if self.state.stamp.commits else None

    def _poll(self, look: Look) -> None:
        try:
            self._state, self._polled = self.source.poll(look), time.monotonic()
        except BdRelatedError:
            if self.source.live:  # an export that is too long for a query may well end in the background
                self._host.attend(self.source, self.model, behind=True)
            raise

    def _must_poll(self, unattended: bool) -> bool:
        if self._state is None or not self.source.live:
            return True
        return time.monotonic() - self._polled >= self.bd_interval and not (unattended and self._state.exclusive)

    def _first_look(self, asked: str) -> Snapshot | None:
        """None when there is an index, when one is quickly built, or when nobody else would build it."""
        if not self._host.hurried or self._follower.has_snapshot:
            return None
        if not self._host.works_in_background(self.source) and not is_held(self.source.cache):
            return None
        self._host.attend(self.source, self.model, behind=True)
        export = self.state.read_export()
        if sum(map(len, export.lines)) <= _BUILT_AT_ONCE or not prepare(self.source.cache):
            return None
        from bd_related.index.first_look import first_look

        return first_look(self.state, export, asked)

    def _is_behind(self, view: View) -> bool:
        if self._follower.unsaved:
            return False
        if self._follower.has_overlay or self.state.export_due or view.snapshot.history != self.state.git_stamp:
            return True
        return (
            bool(self.model) and view.snapshot.needs_embedding and notes.last_failure(self.source.cache, self.model)[1]
        )
