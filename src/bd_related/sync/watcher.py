"""Looking at a source, and saying how current the view of it is."""

from __future__ import annotations

import threading
import time
from typing import TYPE_CHECKING

from bd_related.cache import prepare
from bd_related.errors import BdRelatedError
from bd_related.index.view import View
from bd_related.locks import is_held
from bd_related.sources.source import Source, WorkspaceSource
from bd_related.sources.state import Look, SourceState
from bd_related.sync import failures
from bd_related.sync.due import what_is_due
from bd_related.sync.follower import BUILT_AT_ONCE
from bd_related.sync.host import Host
from bd_related.sync.others import Glance, Others
from bd_related.times import When, to_seconds

if TYPE_CHECKING:
    from bd_related.index.history import History
    from bd_related.index.snapshot import Part, Snapshot
    from bd_related.retrieval.search import Embed

_SHARE_AFTER_BD = 0.25  # of what is built at once, since a live bd has used up some of the caller's time
_REST = 10  # times as long as a look took, before one that nobody asked for
_WORTH_SAYING = 0.9  # the share of vectors done; after a change a few are always on their way
_REWRITING = (
    "many tickets have just vanished from the export, as when it is being rewritten; its last good state answers"
)


class Watcher:
    """Every view shows the source as it is then. Safe to share between threads.

    `model` is None for words and graph alone. A live bd gets a `look` at most once in `bd_interval` seconds.
    `stale` is what the warnings of the last view said of an old or partial copy, and `unreached` what those of the last
    joint view said of other trackers.
    """

    def __init__(self, source: Source, model: str | None, host: Host) -> None:
        self.source = source
        self.model = model
        self.look, self.bd_interval = Look.FOR_CHANGES, 0.0
        self.stale, self.unreached = "", list[str]()
        self._host = host
        self._others = Others(source.workspace, host) if isinstance(source, WorkspaceSource) else None
        self._follower = host.follower(source, model)
        self._lock = threading.RLock()
        self._state: SourceState | None = None
        self._polled, self._poll_seconds = float("-inf"), 0.0

    def view(self, as_of: When = None, *, unattended: bool = False, asked: str = "") -> tuple[View, list[str]]:
        """The tracker now or at `as_of`, with the warnings that an answer from it should carry.

        An `unattended` look, which nobody asked for, never risks locking out an agent's bd. `asked` is the ID or the
        search, for which a hurried caller gets a partial view while the first index is being built.
        """
        until, with_notes = to_seconds(as_of), not self._host.caller.unasked
        with self._lock:
            if self._must_poll(unattended):
                self._poll(self.look)
            state = self.state
            if asked and (partial := self._first_look(asked)):
                self.stale = state.stale or partial.warnings[0]
                return View(partial, until, with_notes=with_notes), [*state.warnings, *partial.warnings]
            view = self._follower.view(state, until, with_notes=with_notes)
            snapshot = view.snapshot
            self._host.attend(self.source, self.model, behind=self._is_behind(view))
            note = self._follower.unsaved or self._vector_note(snapshot)
            rewriting = _REWRITING * (snapshot.stamp.export != state.stamp.export)
            self.stale = rewriting or state.stale
            remarks = filter(None, [snapshot.archive_warning, rewriting, note])
            return view, [*state.warnings, *snapshot.warnings, *snapshot.verdicts.warnings, *remarks]

    def glances(self) -> list[Glance]:
        """Starts the looks at the other trackers, which go on beside the one at this."""
        return self._others.named() if self._others else []

    def joint_view(self, view: View, glances: list[Glance], warnings: list[str], claimed: int = -1) -> View:
        """With the other trackers, and those that the ticket in the row `claimed` leads to by a route."""
        if self._others is None:
            return view
        routed = self._others.routed(view, claimed, glances) if claimed >= 0 else []
        parts = self.other_parts([*glances, *routed], warnings)
        return self._follower.joint_view(view, parts) if parts else view

    def other_parts(self, glances: list[Glance], warnings: list[str]) -> list[Part]:
        """Each tracker by itself, as far as these looks have reached it."""
        if self._others is None:
            return []
        with self._lock:
            parts, self.unreached = self._others.parts(glances)
            warnings += self.unreached
            if self._others.is_behind:
                self._host.attend(self.source, self.model, behind=True)
        return parts

    def view_of_copy(self, asked: str) -> View:
        """Without asking a live bd, now or later."""
        self._poll(Look.AT_COPY)
        self.bd_interval = float("inf")
        return self.view(asked=asked)[0]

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

    def history_view(self, view: View) -> View | None:
        history = self._history()
        if history is None:
            return None
        return history.view if view.as_of is None else View(history.snapshot, view.as_of)

    def _history(self) -> History | None:
        return self._follower.history() if self.state.stamp.commits else None

    def _poll(self, look: Look) -> None:
        started = time.monotonic()
        try:
            self._state, self._polled = self.source.poll(look), time.monotonic()
            self._poll_seconds = self._polled - started
        except BdRelatedError:
            if self.source.live:  # an export that is too long for a query may well end in the background
                self._host.attend(self.source, self.model, behind=True)
            raise

    def _must_poll(self, unattended: bool) -> bool:
        if self._state is None or not self.source.live:
            return True
        if unattended and self._state.exclusive:
            return False
        return time.monotonic() - self._polled >= max(self.bd_interval, unattended * _REST * self._poll_seconds)

    def _first_look(self, asked: str) -> Snapshot | None:
        """None when there is an index, when one is quickly built, or when nobody else would build it."""
        if not self._host.hurried or self._follower.has_snapshot:
            return None
        if not self._host.works_in_background(self.source) and not is_held(self.source.cache):
            return None
        self._host.attend(self.source, self.model, behind=True)
        export = self.state.read_export()
        most = BUILT_AT_ONCE * (_SHARE_AFTER_BD if self.source.live else 1)
        if sum(map(len, export.lines)) <= most or not prepare(self.source.cache):
            return None
        from bd_related.sync.first_look import first_look

        return first_look(self.state, export, asked)

    def _is_behind(self, view: View) -> bool:
        """An overlay is no work by itself, but a resident process spares each query tokenizing it again."""
        due = what_is_due(view.snapshot, self.state, self.source.cache, self.model)
        return not self._follower.unsaved and (self._follower.has_overlay or any(due))

    def _vector_note(self, snapshot: Snapshot) -> str:
        """The warning for an answer that lacks many of its vectors."""
        if self.model is None or snapshot.embedded >= _WORTH_SAYING * len(snapshot.text_keys):
            return ""
        ready = "answered from words and graph"
        if snapshot.embedded:
            ready = f"{snapshot.embedded:,} of {len(snapshot.text_keys):,} vectors are ready"
        if failure := failures.failure_of(self.source.cache, self.model):
            return f"{ready}, since {failure}; `bd-related index` tries again"
        when = "in the background" if self._host.works_in_background(self.source) else "when you run `bd-related index`"
        return f"{ready}; vectors will follow {when}"
