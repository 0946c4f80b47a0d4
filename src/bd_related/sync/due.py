"""What background work is due. A query asks this to know whether to wake the keeper, and the keeper to do it."""

import time
from pathlib import Path
from typing import NamedTuple

from bd_related.files import version_of
from bd_related.index.snapshot import Snapshot
from bd_related.sources.state import SourceState
from bd_related.sync import failures

_OVERLAY = 25  # documents; publishing fewer costs more than tokenizing them again at each change
_ARCHIVE_SECONDS, _RETRY_SECONDS, _MOST_PENDING = 600.0, 60.0, 20


class Due(NamedTuple):
    """The jobs that wait. One that has just failed is not due until its pause is over."""

    export: bool
    commits: bool
    publishing: bool
    vectors: bool
    archive_again: bool


def what_is_due(snapshot: Snapshot, state: SourceState, cache: Path, model: str | None) -> Due:
    return Due(
        export=state.export_due and failures.may_try(cache, failures.EXPORT),
        commits=snapshot.history != state.git_stamp and failures.may_try(cache, failures.GIT),
        publishing=snapshot.overlay_size > _OVERLAY,
        vectors=model is not None and snapshot.needs_embedding and failures.may_try(cache, model),
        archive_again=bool(failures.failure_of(cache, failures.ARCHIVE)) and failures.may_try(cache, failures.ARCHIVE),
    )


class ArchiveClock:
    """When the archive's database is due. Pending files are safe where they are, so that is only now and then."""

    def __init__(self) -> None:
        self.written = float("-inf")
        self._forgotten: str | None = None

    def is_due(self, home: Path) -> bool:
        from bd_related.store.archive import Archive

        archive = Archive(home)
        forgotten, since = version_of(archive.forgotten_file), time.monotonic() - self.written
        has_forgotten, self._forgotten = forgotten != self._forgotten, forgotten
        waiting = len(archive.pending_files())
        is_urgent = waiting >= _MOST_PENDING or not archive.file.exists()
        return has_forgotten or (waiting > 0 and since > _ARCHIVE_SECONDS) or (is_urgent and since > _RETRY_SECONDS)
