"""The one writer of a cache: text first, then DuckDB, then vectors in small batches."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator

import numpy as np
from filelock import FileLock, Timeout

from bd_related.errors import BdRelatedError, first_line
from bd_related.index import background
from bd_related.index.arrays import FORMAT, Keys, contains
from bd_related.index.changes import Progress
from bd_related.index.encoder import Encoder, ModelFiles, load_encoder
from bd_related.index.follower import STORED_FILE, Follower, Index
from bd_related.index.models import CHOICE_FILE, choose_model, prepare_model
from bd_related.index.passages import model_text, passages_of
from bd_related.index.snapshot import Snapshot
from bd_related.index.stored import store_tickets
from bd_related.index.vectors import Matrix, Vectors, save_vectors, vectors_path
from bd_related.store.bd import BdError, BdMissingError
from bd_related.store.cache import key_of, prepare
from bd_related.store.database import Database
from bd_related.store.files import read_state, write_state
from bd_related.store.source import Source

_BATCH_SECONDS = 3.0  # the most work that a killed writer loses
_KEPT_ON_REBUILD = (".gitignore", CHOICE_FILE, background.WRITER_LOCK, background.FOREGROUND_LOCK)


def write_now(source: Source, model: str | None, *, rebuild: bool = False, progress: Progress | None = None) -> int:
    """Bring everything up to date and wait for it. Returns how many texts were embedded."""
    cache = source.cache
    prepare(cache)
    try:
        # A background writer sees the first lock taken, and leaves after its batch.
        with FileLock(cache / background.FOREGROUND_LOCK), FileLock(cache / background.WRITER_LOCK):
            if rebuild:
                for path in cache.iterdir():
                    if path.name not in _KEPT_ON_REBUILD and path.is_file():
                        path.unlink(missing_ok=True)
            failure = _export_or_fall_back(source)
            embedded = _Writer(source, model, min(os.cpu_count() or 1, 4), progress).run(lambda: False)
    except OSError as error:
        raise BdRelatedError(f"cannot write the cache in {cache}: {first_line(error)}") from error
    if failure:
        raise BdRelatedError(f"{failure}; an older copy was indexed instead")
    return embedded


def write_in_background(source: Source, model: str | None) -> None:
    """Gives way to `bd-related index`, and stops when another model is chosen."""
    cache = source.cache
    chosen = choose_model(None, cache)

    def give_way() -> bool:
        return background.is_held(cache / background.FOREGROUND_LOCK) or choose_model(None, cache) != chosen

    with contextlib.suppress(Timeout), FileLock(cache / background.WRITER_LOCK, timeout=0.3):
        try:
            _Writer(source, model, 1, None, detached=True).run(give_way)
        except (BdRelatedError, OSError) as error:
            background.note_failure(cache, model, first_line(error))


def _export_or_fall_back(source: Source) -> BdError | None:
    """Raises only when there is nothing else to index. Where bd is not installed, the export is all there is."""
    try:
        source.export(background=False)
    except BdError as error:
        try:
            source.poll(ask_bd=False)
        except BdRelatedError:
            raise error from None
        return None if isinstance(error, BdMissingError) else error
    return None


class _Writer:
    def __init__(
        self, source: Source, model: str | None, threads: int, progress: Progress | None, *, detached: bool = False
    ) -> None:
        self._source = source
        self._model = model
        self._threads = threads
        self._progress = progress
        self._detached = detached
        self._follower = Follower(source, model)
        self._database = Database(source.cache)
        self._encoder: Encoder | None = None
        self._stored: Snapshot | None = None
        self._count = 0

    def run(self, give_way: Callable[[], bool]) -> int:
        for draft in self._source.cache.glob("*.tmp"):  # left by a killed process
            with contextlib.suppress(OSError):
                if time.time() - draft.stat().st_mtime > 60:
                    draft.unlink()
        index = self._catch_up()
        files = prepare_model(self._model) if self._model and len(index.texts) else None
        while not give_way():
            if files:
                background.clear_failure(self._source.cache)
                for _ in self._embed(index, files):
                    if give_way() or self._catch_up().snapshot.stamp != index.snapshot.stamp:
                        break
            before, index = index, self._catch_up()
            if index.snapshot.stamp == before.snapshot.stamp:
                break
        return self._count

    def _catch_up(self) -> Index:
        if self._detached:
            with contextlib.suppress(BdError):
                self._source.export(background=True)
        index = self._follower.follow(self._source.poll(ask_bd=False), publish=True, progress=self._progress)
        snapshot, note = index.snapshot, self._source.cache / STORED_FILE
        if self._stored is None or self._stored.stamp != snapshot.stamp:
            recipe = [FORMAT, *snapshot.mentions.prefixes]
            store_tickets(
                snapshot, self._database, every=read_state(note).get("recipe") != recipe, progress=self._progress
            )
            write_state(note, {"stamp": snapshot.stamp, "recipe": recipe})
            self._stored = snapshot
        return index

    def _embed(self, index: Index, files: ModelFiles) -> Iterator[None]:
        """Yields after each batch, with the database closed."""
        path = vectors_path(self._source.cache, files.name)
        vectors = Vectors.empty(files)
        if (old := index.vectors) and old.model.key == files.key:
            vectors = Vectors(files, old.keys, old.scales, old.codes).only(index.texts)
        stored = contains(self._database.embedded(files.key), index.texts)
        if len(unpublished := index.texts[stored & ~contains(vectors.keys, index.texts)]):
            vectors = vectors.plus(*self._database.vectors(files.key, unpublished))
        if old is None or old.model != files or not np.array_equal(old.keys, vectors.keys):
            save_vectors(vectors, path)
        for keys, matrix in self._batches(index, files, index.texts[~stored]):
            self._database.add_vectors(files.key, keys, matrix)
            vectors = vectors.plus(keys, matrix)
            save_vectors(vectors, path)
            yield

    def _batches(self, index: Index, files: ModelFiles, missing: Keys) -> Iterator[tuple[Keys, Matrix]]:
        batch: dict[int, Matrix] = {}
        started = time.monotonic()
        for done, text in enumerate(most_useful_first(index.snapshot, missing), 1):
            self._encoder = self._encoder or load_encoder(files, self._threads)
            batch[key_of(text)] = self._encoder.encode([text])[0]
            self._count += 1
            if self._progress:
                self._progress("Vectors", len(index.texts) - len(missing) + done, len(index.texts))
            if done == len(missing) or time.monotonic() - started > _BATCH_SECONDS:
                yield np.array(list(batch), np.uint64), np.stack(list(batch.values()))
                batch, started = {}, time.monotonic()


def most_useful_first(snapshot: Snapshot, keys: Keys) -> Iterator[str]:
    """The texts with these keys, each once: open tickets, then the latest closed."""
    tickets, left = snapshot.tickets, set(keys.tolist())
    wanted = np.bincount(snapshot.passage_ticket[contains(keys, snapshot.passages["text"])], minlength=len(tickets))
    order = np.lexsort((-tickets["created"], -tickets["closed"]))
    for row in order[(wanted > 0)[order]].tolist():
        ticket = snapshot.ticket(row)
        for passage in passages_of(ticket):
            text = model_text(ticket, passage, snapshot.mentions)
            if (key := key_of(text)) in left:
                left.remove(key)
                yield text
