"""What an answer says of work that is not done yet."""

import contextlib
import time
from pathlib import Path

from bd_related.files import read_state, write_state
from bd_related.index.snapshot import Snapshot

_FAILURE_FILE = "failure.json"
_RETRY_SECONDS = 120.0  # so that a machine without a network does not try the download on every query
_WORTH_SAYING = 0.9  # the share of vectors done; after a change a few are always on their way


def note_failure(cache: Path, model: str | None, message: str) -> None:
    """On disk, since a caller that answers in its own process says the same."""
    with contextlib.suppress(OSError):
        write_state(cache / _FAILURE_FILE, {"model": model, "message": message, "time": time.time()})


def clear_failure(cache: Path) -> None:
    (cache / _FAILURE_FILE).unlink(missing_ok=True)


def last_failure(cache: Path, model: str | None) -> tuple[str, bool]:
    """Why the background work last stopped short, if it did, and whether it is time to try again."""
    failure = read_state(cache / _FAILURE_FILE)
    if not failure or model is None or failure.get("model") != model:
        return "", True
    return str(failure.get("message")), abs(time.time() - float(failure.get("time", 0))) > _RETRY_SECONDS


def vector_note(cache: Path, model: str | None, snapshot: Snapshot, *, in_background: bool) -> str:
    """The warning for an answer that lacks many of its vectors."""
    if model is None or snapshot.embedded >= _WORTH_SAYING * len(snapshot.text_keys):
        return ""
    ready = "answered from words and graph"
    if snapshot.embedded:
        ready = f"{snapshot.embedded:,} of {len(snapshot.text_keys):,} vectors are ready"
    if failure := last_failure(cache, model)[0]:
        return f"{ready}, since {failure}; `bd-related index` tries again"
    return f"{ready}; vectors will follow {'in the background' if in_background else 'when you run `bd-related index`'}"
