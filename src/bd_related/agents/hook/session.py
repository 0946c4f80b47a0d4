"""What one agent of one harness session has been told, so that nothing is said twice.

Each thing is an empty file. Making one succeeds only once, so of two hooks that run at once only one speaks.
"""

import contextlib
import os
import shutil
import time
from collections.abc import Iterable
from pathlib import Path

from bd_related.agents.hook.payload import Payload
from bd_related.cache import key_of, shared_cache

_KEPT_SECONDS = 14 * 86400
_SUBAGENT = "subagent"  # a file that is there while one without an ID is at work


class Session:
    """A payload without a session's ID is told everything every time."""

    def __init__(self, payload: Payload) -> None:
        self._folder = _folder_of(payload.agent) if payload.agent else None
        with contextlib.suppress(OSError, ValueError):
            if self._folder:
                self._folder = _folder_of(f"{payload.agent} {(self._folder / _SUBAGENT).read_text('ascii')}")

    def has(self, thing: str) -> bool:
        return self._folder is not None and _file(self._folder, thing).exists()

    def take(self, thing: str) -> bool:
        """Whether it is this hook's turn to say it."""
        if self._folder is None:
            return True
        try:
            _prepare(self._folder)
            _file(self._folder, thing).touch(exist_ok=False)
        except OSError as error:
            return not isinstance(error, FileExistsError)
        return True

    def give_back(self, thing: str) -> None:
        if self._folder:
            with contextlib.suppress(OSError):
                _file(self._folder, thing).unlink()

    def take_all(self, things: Iterable[str]) -> None:
        for thing in things:
            self.take(thing)

    @property
    def claimed(self) -> str:
        """The ticket that this agent claimed last."""
        with contextlib.suppress(OSError, ValueError):
            return (self._folder / "claimed").read_text("utf-8") if self._folder else ""
        return ""

    def note_claim(self, id: str) -> None:
        with contextlib.suppress(OSError):
            if self._folder:
                _prepare(self._folder)
                (self._folder / "claimed").write_text(id, "utf-8", "replace")


def patient_thing(payload: Payload) -> str:
    """That a hook with a long timeout is answering this very call, so that the plugin's hook need not."""
    return f"patient {payload.raw}"


def note_context(payload: Payload) -> None:
    """After a compaction the agent has lost what it was told, but still has its ticket."""
    folder = _folder_of(payload.agent)
    if payload.starts_afresh:
        for file in folder.glob("*.said"):
            file.unlink(missing_ok=True)
    elif payload.event == "BeforeTool":
        _prepare(folder)
        (folder / _SUBAGENT).write_text(os.urandom(8).hex())
    else:
        (folder / _SUBAGENT).unlink(missing_ok=True)


def _folder_of(agent: str) -> Path:
    return shared_cache() / "sessions" / f"{key_of(agent):016x}"


def _file(folder: Path, thing: str) -> Path:
    return folder / f"{key_of(thing):016x}.said"


def _prepare(folder: Path) -> None:
    if folder.is_dir():
        return
    folder.mkdir(0o700, parents=True, exist_ok=True)
    for other in folder.parent.iterdir():
        with contextlib.suppress(OSError):
            if time.time() - other.stat().st_mtime > _KEPT_SECONDS:
                shutil.rmtree(other)
