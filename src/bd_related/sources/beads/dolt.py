"""Dolt's own files: a sign of change that needs no bd, and a copy that bd can read without locking anybody out."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bd_related.cache import key_of
from bd_related.errors import first_line
from bd_related.sources.beads.client import BdError
from bd_related.sources.workspace import Workspace

_JOURNAL = "v" * 32
_EMBEDDED = "embeddeddolt"
_SETTINGS = ("metadata.json", "config.yaml", ".local_version")
_MOST_COPIED = 256 * 1024**2  # bytes, which take about as long to copy as bd takes to answer


def dolt_stamp(workspace: Workspace) -> str:
    """Changes with every write to the database, and with no read; empty where its files are not here.

    A read renews the times of these files. A running server adds to the journal and leaves the manifest alone.
    """
    try:
        parts = [
            f"{manifest} {manifest.read_text('ascii')} {_size(manifest.with_name(_JOURNAL))}"
            for manifest in _manifests(workspace)
        ]
    except (OSError, ValueError):
        return ""
    return f"{key_of(' '.join(parts)):x}" if parts else ""


def can_be_copied(workspace: Workspace) -> bool:
    return workspace.dolt_mode == "embedded" and bool(_manifests(workspace))


def is_quickly_copied(workspace: Workspace) -> bool:
    return can_be_copied(workspace) and sum(map(_size, (workspace.beads / _EMBEDDED).rglob("*"))) <= _MOST_COPIED


@contextlib.contextmanager
def scratch_copy(workspace: Workspace, cache: Path) -> Iterator[Path]:
    """A `.beads` folder with a copy of the embedded database. Under any other name, bd would open the real one."""
    with contextlib.ExitStack() as stack:
        try:
            scratch = tempfile.TemporaryDirectory(".tmp", dir=cache, ignore_cleanup_errors=True)
            copy = Path(stack.enter_context(scratch), ".beads")
            copy.mkdir(0o700)
            # In the order of their names the journal comes after its index and the manifest, which point into it.
            for path in (*(workspace.beads / name for name in _SETTINGS), *_database_files(workspace)):
                target = copy / path.relative_to(workspace.beads)
                with contextlib.suppress(FileNotFoundError):
                    target.mkdir() if path.is_dir() else shutil.copyfile(path, target)
        except OSError as error:
            raise BdError(f"bd's database cannot be copied into {cache}: {first_line(error)}") from error
        yield copy


def _database_files(workspace: Workspace) -> list[Path]:
    folder = workspace.beads / _EMBEDDED
    return [folder, *sorted(folder.rglob("*"))]


def _manifests(workspace: Workspace) -> list[Path]:
    """A server's files count only while bd runs it from here: they stay behind when a tracker moves to another."""
    if workspace.dolt_mode == "embedded":
        return sorted(workspace.beads.glob(f"{_EMBEDDED}/*/.dolt/noms/manifest"))
    if (workspace.beads / "dolt-server.pid").exists() and not workspace.names_another_server:
        return sorted(workspace.beads.glob("dolt/*/.dolt/noms/manifest"))
    return []


def _size(path: Path) -> int:
    with contextlib.suppress(FileNotFoundError):
        return path.stat().st_size
    return 0
