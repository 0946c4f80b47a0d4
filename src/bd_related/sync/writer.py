"""The one writer of a cache: text first, then vectors in small batches."""

import contextlib
import os
import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from filelock import FileLock

from bd_related.cache import key_of, prepare
from bd_related.embed.encoder import Encoder
from bd_related.embed.loading import load_encoder, prepare_model
from bd_related.embed.models import CHOICE_FILE, ModelFiles
from bd_related.errors import BdRelatedError, ModelError, first_line
from bd_related.index.arrays import Keys, contains, flagged
from bd_related.index.build import Progress
from bd_related.index.changes import rejoined
from bd_related.index.history import read_history
from bd_related.index.readings import READINGS_FILE
from bd_related.index.snapshot import Snapshot
from bd_related.index.snapshot_file import save_snapshot
from bd_related.index.vectors import Matrix, Vectors, save_vectors, vectors_path
from bd_related.locks import RESIDENT_LOCK, WRITER_LOCK
from bd_related.sources.beads.client import BdError, BdMissingError
from bd_related.sources.git import GitError, files_at_head
from bd_related.sources.source import CODE_FILE, Source
from bd_related.sources.state import Look, SourceState
from bd_related.store.faults import ArchiveError
from bd_related.sync import failures
from bd_related.sync.due import what_is_due
from bd_related.sync.follower import SNAPSHOT_FILE, Follower
from bd_related.text.passages import model_text, passages_of

_MOST_THREADS = 4  # a small model gains nothing from more
_DRAFT_SECONDS = 60.0  # a draft that has not grown for this long was left by a killed process
_COPY_DRAFTS = 11  # times as long
_BATCH_SECONDS = 3.0  # the most work that a killed writer loses
_SAVING_SHARE = 10  # a batch takes at least so many times as long as saving the whole file did
_AT_ONCE = 32  # texts between two looks at the clock
_KEPT_ON_REBUILD = (
    ".gitignore",
    CHOICE_FILE,
    WRITER_LOCK,
    RESIDENT_LOCK,
    failures.ERROR_LOG,
    "live-export.txt",
    "branches-",
    CODE_FILE,
    READINGS_FILE,  # which cost calls
)


def write_now(
    source: Source,
    model: str | None,
    *,
    rebuild: bool = False,
    progress: Progress | None = None,
    then: Callable[[Snapshot, Path, Progress | None], None] | None = None,
) -> tuple[int, list[str]]:
    """Bring the cache and the archive up to date and wait for it. Returns how many texts were embedded, and warnings.

    `then` runs last, while the cache is still locked, and also when the model cannot be had.
    """
    cache = source.cache
    prepare(cache)
    no_model = None
    try:
        with FileLock(cache / WRITER_LOCK):  # the resident process lets go of it after each step
            for job in (failures.GIT, failures.EXPORT, failures.CACHE, failures.RESIDENT):
                failures.clear_failure(cache, job)
            failure = _export_or_fall_back(source)
            if rebuild:
                _start_over(source)
            writer = Writer(Follower(cache, model), min(os.cpu_count() or 1, _MOST_THREADS), progress)
            remove_drafts(cache)
            warnings = archive_now(_settled(writer, source), source.poll(Look.AT_COPY), cache)
            try:
                while writer.embed_some(_settled(writer, source), cache, model):
                    pass
            except ModelError as error:
                no_model = error
            if then:
                then(_settled(writer, source), cache, progress)
    except OSError as error:
        raise BdRelatedError(f"cannot write the cache in {cache}: {first_line(error)}") from error
    if no_model:
        raise no_model
    if failure:
        raise BdRelatedError(f"{failure}; an older copy was indexed instead")
    return writer.embedded, warnings


def remove_drafts(folder: Path, older_than: float = _DRAFT_SECONDS) -> None:
    """Also the copies of bd's database, which an export can use for ten minutes."""
    for draft in folder.glob("*.tmp"):
        with contextlib.suppress(OSError):
            age = time.time() - draft.stat().st_mtime
            if draft.is_dir() and age > _COPY_DRAFTS * older_than:
                shutil.rmtree(draft)
            elif age > older_than:
                draft.unlink()


def _start_over(source: Source) -> None:
    """The old snapshot may be the last to hold a ticket that has just left."""
    follower = Follower(source.cache, None)
    if follower.has_snapshot:
        follower.follow(source.poll(Look.AT_COPY))
    for path in source.cache.iterdir():
        if not path.name.startswith(_KEPT_ON_REBUILD) and path.is_file():
            path.unlink(missing_ok=True)


def archive_now(snapshot: Snapshot, state: SourceState, cache: Path) -> list[str]:
    """Returns why it failed, if it did."""
    from bd_related.index.archiving import update_archive

    try:
        update_archive(snapshot, state)
    except ArchiveError as error:
        failures.note_failure(cache, failures.ARCHIVE, str(error))
        return [str(error)]
    failures.clear_failure(cache, failures.ARCHIVE)
    return []


def _settled(writer: "Writer", source: Source) -> Snapshot:
    """Waits while the export is being rewritten."""
    while True:
        state = source.poll(Look.AT_COPY)
        snapshot = writer.catch_up(state, source.cache)
        if snapshot.stamp.export == state.stamp.export:
            return snapshot
        time.sleep(0.2)


def _export_or_fall_back(source: Source) -> BdError | None:
    """Raises only when there is nothing else to index. Where bd is not installed, the export is all there is."""
    try:
        source.export(background=False)
    except BdError as error:
        try:
            source.poll(Look.AT_COPY)
        except BdRelatedError:
            raise error from None
        return None if isinstance(error, BdMissingError) else error
    return None


class Writer:
    """Its caller holds the writer's lock during each step. `embedded` counts the texts that it has embedded."""

    def __init__(self, follower: Follower, threads: int, progress: Progress | None = None) -> None:
        self._follower = follower
        self._threads = threads
        self._progress = progress
        self._files: ModelFiles | None = None
        self._encoder: Encoder | None = None
        self._saving_seconds = 0.0
        self.embedded = 0

    def catch_up(self, state: SourceState, cache: Path, *, only_if_due: bool = False) -> Snapshot:
        """Reads new commits, and publishes what has changed."""
        snapshot = self._follower.follow(state, self._progress)
        due = what_is_due(snapshot, state, cache, None)
        is_ahead = self._follower.has_overlay and (due.publishing or not only_if_due)
        if due.commits:
            try:
                history = read_history(cache, state, snapshot)
                present = {path for root in state.repositories for path in files_at_head(root)}
                snapshot = rejoined(snapshot, history, present, self._progress)
                failures.clear_failure(cache, failures.GIT)
            except GitError as error:
                failures.note_failure(cache, failures.GIT, f"{error}; new commits are missing")
        elif not is_ahead and not self._follower.unsaved:
            return snapshot
        save_snapshot(snapshot, cache / SNAPSHOT_FILE)
        self._follower.unsaved = ""
        return self._follower.follow(state)

    def embed_some(self, snapshot: Snapshot, cache: Path, model: str | None) -> bool:
        """Drops the vectors that nothing needs, and adds one batch of the missing ones. False when none was."""
        old, wanted = snapshot.vectors, snapshot.text_keys
        if model is None or not len(wanted):
            return False
        if self._files is None or not self._files.present:
            self._files = prepare_model(model)
        files, path = self._files, vectors_path(cache, model)
        failures.clear_failure(cache, model)
        usable = old is not None and old.model.key == files.key
        vectors = replace(old, model=files).only(wanted) if old and usable else Vectors.empty(files)
        texts = most_useful_first(snapshot, wanted[~contains(vectors.keys, wanted)])
        batch = self._batch(texts, files, len(wanted), len(vectors.keys))
        started = time.monotonic()
        if batch:
            vectors = vectors.plus(np.array(list(batch), np.uint64), np.stack(list(batch.values())))
        if batch or old is None or old.model != files or len(old.keys) != len(vectors.keys):
            save_vectors(vectors, path)
        self._saving_seconds = time.monotonic() - started
        return bool(batch)

    def _batch(self, texts: Iterator[str], files: ModelFiles, total: int, done: int) -> dict[int, Matrix]:
        """As many of `texts` as there is time for, by their keys."""
        batch: dict[int, Matrix] = {}
        end = time.monotonic() + max(_BATCH_SECONDS, _SAVING_SHARE * self._saving_seconds)
        while time.monotonic() < end and (some := list(islice(texts, _AT_ONCE))):
            self._encoder = self._encoder or load_encoder(files, self._threads)
            batch.update(zip(map(key_of, some), self._encoder.encode(some), strict=True))
            self.embedded += len(some)
            if self._progress:
                self._progress("Vectors", done + len(batch), total)
        return batch


def most_useful_first(snapshot: Snapshot, keys: Keys) -> Iterator[str]:
    """The texts with these keys, each once: those of the open tickets, which can be claimed, and then the latest."""
    left, order = set(keys.tolist()), snapshot.by_recency
    lacking = flagged(snapshot.passage_rows[contains(keys, snapshot.passages["text_key"])], len(snapshot.alive))
    for document in map(snapshot.document, order[lacking[order]].tolist()):
        for text in (model_text(document, passage, snapshot.mentions) for passage in passages_of(document)):
            if (key := key_of(text)) in left:
                left.remove(key)
                yield text
