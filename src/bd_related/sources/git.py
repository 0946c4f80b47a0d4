"""The commits of the local branches and of every worktree. Git is only ever read, and never reaches a network."""

import os
import re
import subprocess
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from bd_related import limits
from bd_related.document import Commit
from bd_related.errors import BdRelatedError, first_line
from bd_related.files import decode, read_text

MOST_COMMITS = 20_000  # the newest; a tracker is seldom older than that
MOST_VERSIONS = 3000  # of an export, the newest; each has to be read whole
_MESSAGE_CHARS = 8000  # more is a squashed branch or a changelog
_MOST_FILES = 60  # more is an import or a reformatting, which says nothing of any one file
_MOST_ADDED = 500
_SECONDS = 300.0
_SETTINGS = (
    *("-c", "log.showSignature=false"),
    *("-c", "protocol.allow=never"),
    *("-c", "log.showRoot=true"),
    *("-c", "core.fsmonitor=false"),
)
# The most that this clone can tell. Renames need the files' contents, and names need trees.
_DETAILS = (("--name-status", "--no-relative", "-M", "-l100"), ("--name-status", "--no-relative", "-M100%"), ())
_FORMAT = "--format=%x00%x00%H %at %ct%n%B"  # two zero bytes occur nowhere else in the output
# Attribution, or a label whose value is no prose but an ID or an address. "Follow-up: retries are not done" is neither.
_TRAILER = re.compile(
    r"(?i:[a-z-]+-(?:by|with): .*)$|[A-Za-z]+(?:-[A-Za-z]+)+:(?:(?: (?=\S*[-\d@#/])\S++)++| .*<\S+@\S+>)$"
    r"|(?:\W*Generated (?:with|by) .*|\(cherry picked from .*\)|# Conflicts:|#\t.*|-{3,})$"
)
_CLOSING = re.compile(r"(?i:closes?|fixes|resolves|refs?|see|beads?|issues?|tickets?|tasks?)\b:? ")
_TRACKER_FILE = re.compile(r"(?:^|/)\.beads/")


class GitError(BdRelatedError):
    """`git` is missing or failed. Tickets are still read."""


def tips_of(root: Path) -> dict[str, str]:
    """The commit of each branch and of each worktree with a detached `HEAD`, by its name or folder."""
    branches = output_of(root, "for-each-ref", "--format=%(refname) %(objectname)", "refs/heads")
    worktrees = output_of(root, "worktree", "list", "--porcelain")
    detached = re.findall(r"^worktree (.*)\nHEAD (\w+)\ndetached$", worktrees, re.MULTILINE)
    return dict([*re.findall(r"(\S+) (\w+)", branches), *detached])


def reachable(root: Path, tips: Iterable[str], but_from: Iterable[str] = ()) -> list[str]:
    """The hashes, newest first."""
    given = "\n".join([*tips, *(f"^{tip}" for tip in but_from)])
    return output_of(
        root, "rev-list", f"--max-count={MOST_COMMITS}", "--ignore-missing", "--stdin", given=given
    ).split()


def files_at_head(root: Path) -> set[str]:
    """None before the first commit, or in a clone without trees, which knows of no deletion either."""
    try:
        return set(output_of(root, "ls-tree", "-rz", "--name-only", "--full-tree", "HEAD").split("\0"))
    except GitError:
        return set()


def has_landed(root: Path, gone: str, tips: Collection[str]) -> bool:
    """Whether a file as the commit `gone` left it was later committed on one of the `tips`, as by a squash."""
    own = "\n".join([gone, *(f"^{tip}" for tip in tips)])
    log = ["log", "--ignore-missing", "--stdin", "--no-renames"]
    changes = output_of(root, *log, "--format=", "--raw", "--no-abbrev", given=own)
    versions = re.findall(r"^:\d+ 100\d+ \w+ (\w+) \w+\t(.*)", changes, re.MULTILINE)
    latest = {path: blob for blob, path in reversed(versions) if not _TRACKER_FILE.search(path)}
    blobs = [f"--find-object={blob}" for blob in list(latest.values())[:_MOST_FILES]]
    return bool(
        blobs and output_of(root, *log, "-1", "--format=%H", "-s", *blobs, given="\n".join([*tips, f"^{gone}"]))
    )


def read_commits(root: Path, hashes: Sequence[str]) -> Iterator[tuple[Commit, str]]:
    """Each with its trailers, which can name a ticket. One that only saves the tracker has no message and no files."""
    if not hashes:
        return
    log, wanted = (
        ["log", "--no-walk=unsorted", "--ignore-missing", "--stdin", "--no-notes", "--encoding=UTF-8", "-z", _FORMAT],
        "\n".join(hashes),
    )
    for details in _DETAILS:
        try:
            output = output_of(root, *log, *details, given=wanted)
            break
        except GitError:
            if not details:
                raise
    shallow = root / output_of(root, "rev-parse", "--git-path", "shallow").strip()
    cut_off = read_text(shallow).split() if shallow.is_file() else []
    for entry in re.split("\0\0+(?=[0-9a-f]{40,64} )", output)[1:]:
        text, *changes = entry.split("\0")
        header, _, message = text.partition("\n")
        hash, *times = header.split()
        commit, trailers = _commit(hash, max(map(float, times), default=0.0), message, changes)
        # The oldest commit of a shallow clone seems to add every file. They exist, but it did not touch them.
        yield replace(commit, files=()) if hash in cut_off else commit, trailers


def _commit(hash: str, time: float, message: str, changes: list[str]) -> tuple[Commit, str]:
    """`changes` holds a status and a path in turn; for a rename, two paths."""
    touched: dict[str, str] = {}
    renamed = []
    rest = iter(changes)
    for status in rest:
        if (path := next(rest, "")) and status.strip().startswith("R"):
            renamed.append((path, new := next(rest, "")))
            touched |= {path: "D", new: "A"}
        elif path:
            touched[path] = status.strip()
    files = [path for path in touched if not _TRACKER_FILE.search(path)]
    if touched and not files:
        return Commit(hash, time, ""), ""
    subject, *body = message.strip().splitlines() or [""]
    trailers = []
    while body and (not body[-1].strip() or _is_trailer(body[-1].strip())):
        trailers.append(body.pop())
    # Of too many, those with a digit are kept, since they may be of a series.
    added = sorted((path for path in files if touched[path] == "A"), key=lambda path: bool(re.search(r"\d", path)))
    moved = {old for old, _ in renamed}
    deleted = tuple(path for path in files if touched[path] == "D" and path not in moved)[:_MOST_ADDED]
    kept = tuple(files) if len(files) <= _MOST_FILES else ()
    message = "\n".join([subject, *body])[:_MESSAGE_CHARS]
    commit = Commit(hash, time, message, kept, tuple(added[-_MOST_ADDED:]), tuple(renamed[:_MOST_ADDED]), deleted)
    return commit, "\n".join(trailers)


def _is_trailer(line: str) -> bool:
    """Also "Closes shop-17, shop-18", where nothing but references follows."""
    closing = _CLOSING.match(line)
    if closing and all(re.search(r"[-#\d]", word) for word in line[closing.end() :].split()):
        return True
    return _TRAILER.match(line) is not None


def versions_of(files: Sequence[Path]) -> Iterator[bytes]:
    """What some files of one folder have held on the way to `HEAD`, the oldest first; as far as this clone has it."""
    folder, names = files[0].parent, [file.name for file in files]
    log = ["log", "--format=", "--raw", "--no-abbrev", "--no-renames", "--full-history", "--topo-order", "-m"]
    changes = output_of(folder, *log, f"--max-count={MOST_VERSIONS}", "--ignore-missing", "HEAD", "--", *names)
    newest_first = dict.fromkeys(re.findall(r"^:\d+ 100\d+ \w+ (\w+) ", changes, re.MULTILINE))
    for blob in reversed(newest_first):
        if (content := _content(folder, blob)) is not None:
            yield content


def _content(root: Path, blob: str) -> bytes | None:
    """None where a partial clone lacks it."""
    command, quiet = _command(root, "cat-file", "blob", blob), subprocess.DEVNULL
    with subprocess.Popen(command, stdin=quiet, stdout=subprocess.PIPE, stderr=quiet, env=_environment()) as reader:
        content = reader.stdout.read(limits.FILE_BYTES) if reader.stdout else b""
    return None if reader.returncode else content


def output_of(root: Path, *arguments: str, given: str = "", seconds: float = _SECONDS) -> str:
    try:
        done = subprocess.run(
            _command(root, *arguments),
            input=given.encode(),
            capture_output=True,
            env=_environment(),
            timeout=seconds,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitError(f"git cannot be run: {first_line(error)}") from error
    if done.returncode:
        raise GitError(f"git {arguments[0]} failed: {' '.join(decode(done.stderr).split())[:160]}")
    return done.stdout.decode(errors="replace")


def _command(root: Path, *arguments: str) -> list[str]:
    return ["git", "-C", str(root), *_SETTINGS, *arguments]


def _environment() -> dict[str, str]:
    """A hook can be run from within git, whose variables would then name another repository."""
    environment = {name: value for name, value in os.environ.items() if not re.match("GIT_(?!CONFIG|EXEC)", name)}
    return environment | {"GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
