"""Background work that failed: why, when to try it again, and the log of it all.

It is kept on disk, since `status`, or a caller that answers in its own process, has to say the same.
"""

import contextlib
import time
from pathlib import Path

from bd_related.files import read_state, write_state
from bd_related.locks import RESIDENT_LOCK, is_held
from bd_related.text.harmless import single_line
from bd_related.times import iso

ERROR_LOG = "errors.log"
GIT, ARCHIVE, EXPORT, CACHE, RESIDENT = "git", "archive", "export", "cache", "resident"  # jobs; a model is one too
_FILE = "failure.json"
_RETRY_SECONDS = {GIT: 5.0, ARCHIVE: 5.0, EXPORT: 60.0, CACHE: 0.0, RESIDENT: 0.0}
_MODEL_RETRY_SECONDS = 120.0  # so that a machine without a network does not try the download on every query
_LOG_BYTES = 32_000  # past which the older half goes


def note_failure(cache: Path, job: str, message: str) -> None:
    """The same failure again is not logged again."""
    failures = _failures(cache)
    with contextlib.suppress(OSError):
        write_state(cache / _FILE, failures | {job: (message, time.time())})
        if failures.get(job, [""])[0] != message:
            log_error(cache, f"{job}: {single_line(message)}")


def clear_failure(cache: Path, job: str) -> None:
    failures = _failures(cache)
    if failures.pop(job, None):
        with contextlib.suppress(OSError):
            write_state(cache / _FILE, failures)


def failure_of(cache: Path, job: str) -> str:
    return _failures(cache).get(job, ("", 0.0))[0]


def standing_failures(cache: Path, model: str | None) -> dict[str, str]:
    """The message of each job that is failing."""
    return {job: message for job, (message, _) in _failures(cache).items() if job in _RETRY_SECONDS or job == model}


def unnoted_crash(cache: Path) -> str:
    """A resident process that leaves in good order takes its number out of its lock."""
    with contextlib.suppress(OSError, ValueError):
        if not is_held(cache / RESIDENT_LOCK):
            return crash_of(int((cache / RESIDENT_LOCK).read_bytes()), cache)
    return ""


def crash_of(process: int, cache: Path) -> str:
    return f"the resident process {process} was killed or crashed; any last words are in {cache / ERROR_LOG}"


def may_try(cache: Path, job: str) -> bool:
    failed = _failures(cache).get(job, ("", 0.0))[1]
    return abs(time.time() - failed) > _RETRY_SECONDS.get(job, _MODEL_RETRY_SECONDS)


def log_error(cache: Path, text: str) -> None:
    """In place, since the resident process has the file open as its standard error."""
    with contextlib.suppress(OSError), (cache / ERROR_LOG).open("a+b") as log:
        if log.tell() > _LOG_BYTES:
            log.seek(-_LOG_BYTES // 2, 2)
            later = log.read().partition(b"\n")[2]
            log.truncate(0)
            log.write(later)
        log.write(f"{iso(int(time.time()))} {text.rstrip()}\n".encode(errors="replace"))


def _failures(cache: Path) -> dict[str, tuple[str, float]]:
    stored = read_state(cache / _FILE).items()
    return {job: (str(entry[0]), float(entry[1])) for job, entry in stored if isinstance(entry, list)}
