"""One look at a source of tickets."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bd_related.store.files import readable, stamp_of
from bd_related.store.lines import Lines, check_size, read_lines


@dataclass(frozen=True)
class Reading:
    """A cheap look at a source. While `stamp` stays the same, so does what `load` returns.

    `dated` is when the file was written, or when the last full export of a live tracker began.
    `stale` is the one of its warnings that says an old copy stands in for bd.
    """

    kind: str
    name: str
    dated: float
    stamp: str
    load: Callable[[], Lines]
    warnings: tuple[str, ...] = ()
    stale: str = ""
    memories: bool = False
    export_due: bool = False
    exclusive: bool = False


def read_file(path: Path) -> Reading:
    def load() -> Lines:
        with readable(path), path.open("rb") as file:
            return read_lines(file, path.name)

    with readable(path):
        status = path.stat()
        check_size(status.st_size, str(path))
        return Reading("file", str(path), status.st_mtime, stamp_of(path), load)
