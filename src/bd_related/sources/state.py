"""The state of a source: what one cheap look at it tells."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from bd_related.document import Document
from bd_related.files import readable, stamp_of
from bd_related.sources.lines import Lines, check_size, read_lines


class Look(Enum):
    """How much trouble to take with a live tracker."""

    AT_COPY = auto()  # bd is not asked
    ASIDE = auto()  # for changes, in a way that delays no agent
    FOR_CHANGES = auto()
    CLOSELY = auto()  # a ticket is missing


class Stamp(NamedTuple):
    """While a part of it stays the same, so does what is read for that part."""

    export: str
    markdown: str = ""
    memories: bool = False
    commits: bool = False
    archive: str = ""  # empty where there is none


@dataclass(frozen=True)
class SourceState:
    """`kind` is `file`, `stream` or `live`.

    `dated` is when the file was written, or when the last full export of a live tracker began.
    `stale` is what the warnings say of an old copy that stands in for the tracker.
    `unreachable` means that bd failed just now.
    `exclusive` means that asking bd can lock out an agent's own bd.
    `home` is the `.beads` folder that holds the archive.
    `repositories` are where commits are read. `git_stamp` stands apart from `stamp`, since no query waits for them.
    """

    kind: str
    name: str
    dated: float
    stamp: Stamp
    read_export: Callable[[], Lines]
    warnings: tuple[str, ...] = ()
    read_markdown: Callable[[], Sequence[Document]] = tuple
    stale: str = ""
    unreachable: bool = False
    export_due: bool = False
    exclusive: bool = False
    repositories: tuple[Path, ...] = ()
    git_stamp: str = ""
    home: Path | None = None


def read_file(path: Path) -> SourceState:
    def read_export() -> Lines:
        with readable(path), path.open("rb") as file:
            return read_lines(file, path.name)

    with readable(path):
        status = path.stat()
        check_size(status.st_size, str(path))
        return SourceState("file", str(path), status.st_mtime, Stamp(stamp_of(path)), read_export)
