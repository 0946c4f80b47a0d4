"""The one writer of a cache: text first, then vectors in small batches."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from bd_related.cache import key_of, prepare
from bd_related.embed.encoder import Encoder
from bd_related.embed.loading import load_encoder, prepare_model
from bd_related.embed.models import CHOICE_FILE, ModelFiles, choose_model
from bd_related.errors import BdRelatedError, ModelError, first_line
from bd_related.index import background
from bd_related.index.arrays import Keys, contains
from bd_related.index.build import Progress
from bd_related.index.follower import Follower
from bd_related.index.snapshot import Snapshot
from bd_related.index.vectors import Matrix, Vectors, save_vectors, vectors_path
from bd_related.sources.beads.client import BdError, BdMissingError
from bd_related.sources.source import Source
from bd_related.text.passages import model_text, passages_of, without_ids

_MOST_THREADS = 4  # a small model gains nothing from more
_DRAFT_SECONDS = 60.0  # a draft that has not grown for this long was left by a killed process
_BATCH_SECONDS = 3.0  # the most work that a killed writer loses
_SAVING_SHARE = 10  # a batch takes at least so many times as long as saving the whole file did
_AT_ONCE = 128  # texts given to the model together; among so many, several have the same length
_KEPT_ON_REBUILD = (".gitignore", CHOICE_FILE, background.WRITER_LOCK, background.FOREGROUND_LOCK)


def write_now(
    source: Source,
    model: str | None,
    *,
    rebuild: bool = False,
    progress: Progress | None = None,
    then: Callable[[Snapshot, Path, Progress | None], None] | None = None,
) -> int:
    """Bring the cache up to date and wait for it. Returns how many texts were embedded.

    `then` runs last, while the cache is still locked, and also when the model cannot be had.
    """
    cache = source.cache
    prepare(cache)
    no_model = None
    try:
        # A background writer sees the first lock taken, and leaves after its batch.
        with FileLock(cache / background.FOREGROUND_LOCK), FileLock(cache / background.WRITER_LOCK):
            if rebuild:
                for path in cache.iterdir():
                    if path.name not in _KEPT_ON_REBUILD and path.is_file():
                        path.unlink(missing_ok=True)
            failure = _export_or_fall_back(source)
            writer = _Writer(source, model, min(os.cpu_count() or 1, _MOST_THREADS), progress)
            try:
                embedded = writer.run(lambda: False)
            except ModelError as error:
                no_model = error
            if then:
                then(writer.catch_up(), cache, progress)
    except OSError as error:
        raise BdRelatedError(f"cannot write the cache in {cache}: {first_line(error)}") from error
    if no_model:
        raise no_model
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
        self._follower = Follower(source.cache, model)
        self._encoder: Encoder | None = None
        self._count = 0

    def run(self, give_way: Callable[[], bool]) -> int:
        for draft in self._source.cache.glob("*.tmp"):
            with contextlib.suppress(OSError):
                if time.time() - draft.stat().st_mtime > _DRAFT_SECONDS:
                    draft.unlink()
        snapshot = self.catch_up()
        files = prepare_model(self._model) if self._model and len(snapshot.text_keys) else None
        while not give_way():
            if files:
                background.clear_failure(self._source.cache)
                for _ in self._embed(snapshot, files):
                    if give_way() or self.catch_up().stamp != snapshot.stamp:
                        break
            before, snapshot = snapshot, self.catch_up()
            if (snapshot.stamp, snapshot.history) == (before.stamp, before.history):
                break
        return self._count

    def catch_up(self) -> Snapshot:
        if self._detached:
            with contextlib.suppress(BdError):
                self._source.export(background=True)
        return self._follower.follow(self._source.poll(ask_bd=False), publish=True, progress=self._progress)

    def _embed(self, snapshot: Snapshot, files: ModelFiles) -> Iterator[None]:
        """Drops the vectors that nothing needs, adds the missing ones, and yields after saving each batch."""
        path = vectors_path(self._source.cache, files.name)
        old, wanted = snapshot.vectors, snapshot.text_keys
        usable = old is not None and old.model.key == files.key
        vectors = replace(old, model=files).only(wanted) if old and usable else Vectors.empty(files)
        if old is None or old.model != files or len(old.keys) != len(vectors.keys):
            save_vectors(vectors, path)
        missing = wanted[~contains(vectors.keys, wanted)]
        saving = 0.0
        texts = most_useful_first(snapshot, missing)
        while batch := self._batch(
            texts, files, max(_BATCH_SECONDS, _SAVING_SHARE * saving), len(wanted), len(vectors.keys)
        ):
            started = time.monotonic()
            vectors = vectors.plus(np.array(list(batch), np.uint64), np.stack(list(batch.values())))
            save_vectors(vectors, path)
            saving = time.monotonic() - started
            yield

    def _batch(
        self, texts: Iterator[str], files: ModelFiles, seconds: float, total: int, done: int
    ) -> dict[int, Matrix]:
        """As many of `texts` as take about `seconds`, by their keys."""
        batch: dict[int, Matrix] = {}
        end = time.monotonic() + seconds
        while time.monotonic() < end and (some := list(islice(texts, _AT_ONCE))):
            self._encoder = self._encoder or load_encoder(files, self._threads)
            batch.update(zip(map(key_of, some), self._encoder.encode(some), strict=True))
            self._count += len(some)
            if self._progress:
                self._progress("Vectors", done + len(batch), total)
        return batch


def most_useful_first(snapshot: Snapshot, keys: Keys) -> Iterator[str]:
    """The texts with these keys, each once.

    First all of the open tickets, which can be claimed; then the passages of the others, then their statements.
    """
    left = set(keys.tolist())
    is_open = np.isinf(snapshot.documents["closed"])
    lacks_passage = np.bincount(
        snapshot.passage_rows[contains(keys, snapshot.passages["text_key"])], None, len(is_open)
    )
    lacks_statement = np.bincount(
        snapshot.statement_rows[contains(keys, snapshot.statements["text_key"])], None, len(is_open)
    )
    for rows in (is_open, ~is_open):
        for lacking, texts_of in ((lacks_passage, _passage_texts), (lacks_statement, _statement_texts)):
            order = snapshot.by_recency
            for row in order[(rows & (lacking > 0))[order]].tolist():
                for text in texts_of(snapshot, row):
                    if (key := key_of(text)) in left:
                        left.remove(key)
                        yield text


def _passage_texts(snapshot: Snapshot, row: int) -> list[str]:
    document = snapshot.document(row)
    return [model_text(document, passage, snapshot.mentions) for passage in passages_of(document)]


def _statement_texts(snapshot: Snapshot, row: int) -> list[str]:
    texts = snapshot.texts_of(row, np.arange(*snapshot.statement_starts[row : row + 2]))
    return [without_ids(text, snapshot.mentions) for text in texts]
