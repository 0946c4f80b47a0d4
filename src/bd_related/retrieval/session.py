"""An open source with what is worth keeping between queries: its view and its model."""

import threading
import time
from pathlib import Path

from bd_related.errors import ModelError
from bd_related.index.encoder import Encoder, ModelFiles, load_encoder
from bd_related.index.follower import Current, Follower
from bd_related.index.models import check_model, choose_model, remember_model
from bd_related.index.vectors import Matrix
from bd_related.retrieval.search import Embed
from bd_related.retrieval.view import View
from bd_related.store.source import Source, open_source
from bd_related.store.times import When, to_seconds


class Session:
    """`model` is None for words and graph alone. A live bd is asked at most once in `bd_interval` seconds."""

    def __init__(self, source: Source, model: str | None) -> None:
        self.source = source
        self.model = model
        self.bd_interval = 0.0
        self._follower = Follower(source, model)
        self._last: tuple[float, Current] | None = None
        self._view: View | None = None
        self._encoder: tuple[ModelFiles, Encoder] | None = None
        self._polling, self._loading = threading.Lock(), threading.Lock()

    def current(self, *, unattended: bool = False, hand_over: bool = True) -> Current:
        """An `unattended` look, which nobody asked for, never risks locking out an agent's bd."""
        with self._polling:
            if self._last and self.source.live:
                asked, last = self._last
                if time.monotonic() - asked < self.bd_interval or (unattended and last.reading.exclusive):
                    return last
            current = self._follower.current(hand_over=hand_over)
            self._last = time.monotonic(), current
            return current

    def expire(self) -> None:
        """The next look asks bd, whatever `bd_interval` is."""
        with self._polling:
            self._last = self._last and (float("-inf"), self._last[1])

    def view(self, as_of: When = None, *, unattended: bool = False) -> tuple[View, list[str]]:
        """With the warnings that an answer from it should carry."""
        until = to_seconds(as_of)
        current = self.current(unattended=unattended)
        view = self._view
        if view is None or view.index is not current.index or view.as_of != until:
            view = self._view = View(current.index, until)
        return view, list(current.warnings)

    def embedder(self, view: View, warnings: list[str]) -> Embed:
        """Uses the very model that made the view's vectors, and never a connection. A failure becomes a warning."""

        def embed(text: str) -> Matrix | None:
            if view.index.vectors is None:
                return None
            try:
                encoder = self._load(view.index.vectors.model)
            except ModelError as error:
                warnings.append(f"answered from words and graph, since {error}; `bd-related index` fetches it again")
                return None
            vector: Matrix = encoder.encode([text], query=True)[0]
            return vector

        return embed

    def _load(self, files: ModelFiles) -> Encoder:
        with self._loading:
            if self._encoder is None or self._encoder[0] != files:
                self._encoder = files, load_encoder(files, for_queries=True)
            return self._encoder[1]


def open_session(
    directory: Path, tracker: Path | None, *, vectors: bool = True, model: str | None = None, remember: bool = True
) -> Session:
    source = open_source(directory, tracker)
    if not vectors:
        return Session(source, None)
    name = choose_model(model, source.cache)
    if model:
        check_model(name)
        if remember:
            remember_model(name, source.cache)
    return Session(source, name)
