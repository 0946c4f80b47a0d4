"""The user's model as a `Judge`: within its time and its limits, and with each reply cached by its prompt."""

import contextlib
import json
import math
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from enum import Enum, auto
from pathlib import Path

from bd_related.borrowed.command import Command, CommandError
from bd_related.borrowed.ledger import Ledger
from bd_related.borrowed.settings import Choice, JudgeSettings, config_folder, load_judge_settings
from bd_related.cache import key_of
from bd_related.caller import Caller
from bd_related.errors import first_line
from bd_related.files import read_state, write_state
from bd_related.judge.prompts import Read
from bd_related.sources.source import Source
from bd_related.sources.workspace import checkout_of

_REPLIES = "replies"  # a folder in the cache
_ERROR_FILE, _ERROR_BYTES = "last-error.txt", 4000
_MOST_REPLIES = 5000
_SHORTEST_CALL = 0.2  # seconds; with less left, no call is worth its cost
_MOST_BRACES = 200  # tried as the start of a reply, the last ones


class Work(Enum):
    """`BACKGROUND` has half of the day's calls, and more time. An `EVALUATION` goes on after failures."""

    ANSWER = auto()
    BACKGROUND = auto()
    EVALUATION = auto()


_BACKGROUND_PATIENCE = 3  # times `seconds`, since its prompts hold several tickets and nobody waits


class Borrowed:
    """For one answer: all its calls together take `seconds` at most. `failure` says why the last gave nothing.

    `before_call` is told when a call is really about to be made, and returns the most seconds that it may take.
    """

    def __init__(
        self,
        source: Source,
        caller: Caller,
        work: Work = Work.ANSWER,
        before_call: Callable[[], float] = lambda: math.inf,
    ) -> None:
        projects = projects_of(source, caller)
        self.settings = settings_for(source, caller)
        self.command = Command(self.settings.command, config_folder(), projects, caller.environment)
        self.replies, self.failure, self._before_call = 0, "", before_call
        self._ledger, self._folder, self._work = Ledger(self.settings), source.cache / _REPLIES, work
        self._seconds_left = self.settings.seconds * (_BACKGROUND_PATIENCE if work == Work.BACKGROUND else 1)

    @property
    def warnings(self) -> list[str]:
        return [f"answered without the judge, since {self.failure}"] * bool(self.failure)

    def answer(self, prompt: str, read: Callable[[object], Read]) -> Read | None:
        file = self._folder / f"{key_of(repr((self.settings.command, prompt))):016x}.json"
        try:
            found = read(read_state(file))
        except ValueError:  # it is not cached
            try:
                reply = self._reply(prompt, read)
            except CommandError as error:
                self.failure = str(error)
                return None
            with contextlib.suppress(OSError):
                self._keep(file, reply)
            found = read(reply)
        self.replies += 1
        return found

    def _reply(self, prompt: str, read: Callable[[object], Read]) -> dict[str, object]:
        seconds, started = min(self._seconds_left, self._before_call()), time.monotonic()
        if seconds < min(_SHORTEST_CALL, self.settings.seconds):
            raise CommandError(self.failure or "no time was left for it")
        self._ledger.charge(len(prompt), background=self._work == Work.BACKGROUND, pauses=self._work != Work.EVALUATION)
        try:
            reply = _last_object(self._output(prompt, seconds))
            read(reply)
        except (CommandError, ValueError, OSError) as error:
            self._ledger.note_ending(first_line(error))
            raise CommandError(first_line(error)) from error
        finally:
            self._seconds_left -= time.monotonic() - started
        self._ledger.note_ending("")
        return reply

    def _output(self, prompt: str, seconds: float) -> str:
        """What a failing command says is for the person, so the message only names the file that has it."""
        with tempfile.TemporaryFile() as errors:
            try:
                return self.command.output(prompt, seconds, errors)
            except CommandError as error:
                errors.seek(max(errors.seek(0, os.SEEK_END) - _ERROR_BYTES, 0))
                with contextlib.suppress(OSError):
                    if said := errors.read():
                        self._folder.mkdir(exist_ok=True)
                        (self._folder / _ERROR_FILE).write_bytes(said)
                        raise CommandError(f"{error}; see {self._folder / _ERROR_FILE}") from error
                raise

    def _keep(self, file: Path, reply: dict[str, object]) -> None:
        file.parent.mkdir(exist_ok=True)
        write_state(file, reply)
        if len(kept := list(file.parent.iterdir())) > _MOST_REPLIES:
            for old in sorted(kept, key=lambda path: path.stat().st_mtime)[: _MOST_REPLIES // 2]:
                old.unlink()


def is_on(source: Source) -> bool:
    return source.root is not None and Choice(source.path).is_on


def settings_for(source: Source, caller: Caller) -> JudgeSettings:
    return load_judge_settings(Choice(source.path).harnesses if source.root else [], projects_of(source, caller))


def projects_of(source: Source, caller: Caller) -> list[Path]:
    """The folders whose contents may be a stranger's: the tracker's project, and the caller's worktree."""
    folders = source.root, source.root and checkout_of(source.root), checkout_of(caller.folder.resolve())
    return [folder for folder in folders if folder]


def forget_replies(cache: Path) -> None:
    """A search that the model wrote can repeat a ticket's words, and nothing says whose."""
    if (cache / _REPLIES).exists():
        shutil.rmtree(cache / _REPLIES)


def _last_object(output: str) -> dict[str, object]:
    """Models put fences, greetings and their thoughts around JSON."""
    starts = [place for place, character in enumerate(output) if character == "{"][-_MOST_BRACES:]
    found, end = None, 0
    for start in starts:
        with contextlib.suppress(ValueError, RecursionError):
            if start >= end:
                found, end = json.JSONDecoder().raw_decode(output, start)
    if found is None:
        raise ValueError("its reply holds no JSON object")
    return dict(found)
