"""Locks that cost a query no import. filelock takes the same kind; Windows has none of it."""

import contextlib
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

WRITER_LOCK = "writer.lock"
RESIDENT_LOCK = "resident.lock"  # holds the number of the process, until that leaves in good order
_TRY_SECONDS = 0.01


def is_held(path: Path) -> bool:
    if sys.platform == "win32":
        return False
    try:
        import fcntl

        with _opened(path) as descriptor:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
            return False
    except OSError as error:
        return isinstance(error, BlockingIOError)


@contextlib.contextmanager
def in_turn(path: Path, seconds: float | None = None) -> Iterator[None]:
    """Waits for whoever holds this file or folder, at most `seconds`. Without the lock, work is done twice."""
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                _take(stack.enter_context(_opened(path)), seconds)
        yield


def resident_of(cache: Path) -> int | None:
    """The number of this cache's resident process, if it has one."""
    with contextlib.suppress(OSError, ValueError):
        if is_held(cache / RESIDENT_LOCK):
            return int((cache / RESIDENT_LOCK).read_bytes())
    return None


def _take(descriptor: int, seconds: float | None) -> None:
    import fcntl

    if seconds is None:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        return
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        time.sleep(_TRY_SECONDS)


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
