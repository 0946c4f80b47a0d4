"""From a path as it was typed to the path that git knows."""

import os
from pathlib import Path

from bd_related import limits
from bd_related.errors import BdRelatedError
from bd_related.sources.workspace import checkout_of


def path_in_project(typed: str, directory: Path, root: Path | None) -> str:
    """`typed` starts at `directory`; `root` is the project's folder. It need not exist: it may have been deleted."""
    if not typed.strip() or "\0" in typed or len(typed) > limits.PATH_CHARS:
        raise BdRelatedError(f"{typed[:60]!r} is no path of at most {limits.PATH_CHARS:,} characters")
    start = Path(os.path.realpath(directory))
    written = Path(os.path.normpath(start / typed.encode(errors="replace").decode().replace("\\", "/")))
    path = Path(os.path.realpath(written.parent)) / written.name
    # The checkout that the caller stands in, which may be a worktree beside the tracker's own.
    tops = [top for folder in (start, root) if folder and (top := checkout_of(folder))]
    for top in (*tops, *([root] if root else []), start):
        if path.is_relative_to(top) and path != top:
            return path.relative_to(top).as_posix()
    raise BdRelatedError(f"{typed[:200]} is not a file or folder inside this project; for all of it, see `decisions`")
