"""Starting the one detached writer, and the notes it leaves for queries."""

import contextlib
import os
import sys
import time
from pathlib import Path

from bd_related.files import read_state, write_state
from bd_related.index.snapshot import Snapshot
from bd_related.sources.source import Source

WRITER_LOCK = "writer.lock"
FOREGROUND_LOCK = "foreground.lock"
_RETRY_SECONDS = 120.0  # so that a machine without a network does not try the download on every query
_WORTH_SAYING = 0.9  # the share of vectors done; after a change a few are always on their way


def allowed() -> bool:
    return os.environ.get("BD_RELATED_BACKGROUND", "1").strip().lower() not in ("0", "false", "no", "off")


def is_held(lock: Path) -> bool:
    """A probe that costs no import of filelock, which takes the same kind of lock."""
    if sys.platform == "win32":
        return False  # a second writer finds the lock taken and leaves
    import fcntl

    try:
        with lock.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def start_writer(source: list[str], cache: Path, model: str | None) -> None:
    if not source or not allowed() or is_held(cache / WRITER_LOCK):
        return
    import subprocess
    import threading

    quiet = subprocess.DEVNULL
    # -P: the project this runs in may have modules named like ours or our libraries'.
    command = [sys.executable, "-P", "-m", "bd_related.index.detached", *source, model or ""]
    with contextlib.suppress(OSError):
        process = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
        threading.Thread(target=process.wait, daemon=True).start()  # a server must not collect zombies


def note_failure(cache: Path, model: str | None, message: str) -> None:
    with contextlib.suppress(OSError):
        write_state(cache / "failure.json", {"model": model, "message": message, "time": time.time()})


def clear_failure(cache: Path) -> None:
    (cache / "failure.json").unlink(missing_ok=True)


def last_failure(cache: Path, model: str | None) -> tuple[str, bool]:
    """Why the last writer stopped short, if it did, and whether it is time to try again."""
    failure = read_state(cache / "failure.json")
    if not failure or model is None or failure.get("model") != model:
        return "", True
    return str(failure.get("message")), time.time() - float(failure.get("time", 0)) > _RETRY_SECONDS


def vector_note(source: Source, model: str | None, snapshot: Snapshot) -> str:
    """The warning for an answer that lacks many of its vectors."""
    if model is None or snapshot.embedded >= _WORTH_SAYING * len(snapshot.text_keys):
        return ""
    ready = "answered from words and graph"
    if snapshot.embedded:
        ready = f"{snapshot.embedded:,} of {len(snapshot.text_keys):,} vectors are ready"
    if failure := last_failure(source.cache, model)[0]:
        return f"{ready}, since {failure}; `bd-related index` tries again"
    if allowed() and source.arguments:
        return f"{ready}; vectors will follow in the background"
    return f"{ready}; vectors will follow when you run `bd-related index`"
