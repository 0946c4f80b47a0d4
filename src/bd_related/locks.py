"""Locks that cost a query no import. filelock takes the same kind; Windows has none of it."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

WRITER_LOCK = "writer.lock"
RESIDENT_LOCK = "resident.lock"  # holds the number of the process


def is_held(path: Path) -> bool:
    if sys.platform == "win32":
        return False
    try:
        with _locked(path, wait=False):
            return False
    except OSError as error:
        return isinstance(error, BlockingIOError)


@contextlib.contextmanager
def in_turn(path: Path) -> Iterator[None]:
    """Waits for whoever holds this file or folder. Where it cannot be locked, the work is merely done twice."""
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                stack.enter_context(_locked(path, wait=True))
        yield


def resident_of(cache: Path) -> int | None:
    """The number of this cache's resident process, if it has one."""
    with contextlib.suppress(OSError, ValueError):
        if is_held(cache / RESIDENT_LOCK):
            return int((cache / RESIDENT_LOCK).read_bytes())
    return None


@contextlib.contextmanager
def _locked(path: Path, *, wait: bool) -> Iterator[None]:
    import fcntl

    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_SH | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
