"""The worktrees of a repository, and the work in them that no commit on the main checkout has yet."""

import contextlib
import filecmp
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bd_related.errors import BdRelatedError
from bd_related.files import read_text
from bd_related.sources import git
from bd_related.sources.workspace import checkout_of, git_folders

_MOST_WORKTREES = 16  # the latest
_SECONDS = 1.5  # for each call of git, since an agent is waiting


def worktrees_of(folder: Path) -> list[Path]:
    """The main checkout first, if there is one; none outside a repository. It starts no git."""
    if (checkout := checkout_of(folder.resolve())) is None:
        return []
    common, linked = git_folders(checkout)[1].resolve(), {}
    for pointer in common.glob("worktrees/*/gitdir"):
        with contextlib.suppress(BdRelatedError, OSError):
            worktree = (pointer.parent / read_text(pointer).strip()).resolve().parent
            if git_folders(worktree)[0].resolve() == pointer.parent:  # a clone's own files could name any folder
                linked[worktree] = pointer.parent.stat().st_mtime
    main = [common.parent] if common.name == ".git" else []
    return list(dict.fromkeys([*main, *sorted(linked, key=linked.__getitem__)[-_MOST_WORKTREES:], checkout]))


def branch_of(worktree: Path) -> str:
    with contextlib.suppress(BdRelatedError):
        return read_text(git_folders(worktree)[0] / "HEAD").strip().partition("refs/heads/")[2]
    return ""


def files_with_digits(worktrees: list[Path]) -> dict[str, list[Path]]:
    """By path, the worktrees that have such a file, committed or not. One whose git fails has none."""
    found: dict[str, list[Path]] = {}
    with ThreadPoolExecutor(_MOST_WORKTREES) as pool:
        listings = pool.map(lambda worktree: _listed(worktree, "--cached", "--others"), worktrees)
        for worktree, paths in zip(worktrees, listings, strict=True):
            for path in paths:
                found.setdefault(path, []).append(worktree)
    return found


def untracked_with_digits(worktree: Path) -> list[str]:
    return _listed(worktree, "--others")


def _listed(worktree: Path, *kinds: str) -> list[str]:
    with contextlib.suppress(git.GitError):
        arguments = "ls-files", "-z", *kinds, "--exclude-standard", "--", ":(glob)**/*[0-9]*"
        paths = git.output_of(worktree, *arguments, seconds=_SECONDS).split("\0")
        return [path for path in dict.fromkeys(paths) if path and os.path.lexists(worktree / path)]
    return []


def has_unmerged(worktree: Path, path: str, own: Path, main: Path) -> bool:
    """Whether `worktree` has a change of this file that has reached neither the main checkout nor one's `own`."""
    with contextlib.suppress(OSError):  # a squash leaves no trace in the history, but the same bytes
        if worktree != main and filecmp.cmp(worktree / path, main / path, shallow=False):
            return False

    def output(*arguments: str) -> str:
        return git.output_of(worktree, "--literal-pathspecs", *arguments, seconds=_SECONDS).strip()

    try:
        base = output("merge-base", "HEAD", *(_head_of(other) for other in (own, main)))
        changed = output("diff", "--name-only", "--no-ext-diff", base, "--", path)
        return bool(changed or output("ls-files", "--others", "--exclude-standard", "--", path))
    except git.GitError:
        return False


def _head_of(worktree: Path) -> str:
    """As any worktree of the repository can name it."""
    own, common = git_folders(worktree)
    return "main-worktree/HEAD" if own == common else f"worktrees/{own.resolve().name}/HEAD"
