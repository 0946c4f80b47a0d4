"""The **log**: what the hook told each agent, and when it was silent or failed. It never leaves this machine."""

import contextlib
import json
import os
import re
import time
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from bd_related.cache import folder_name, shared_cache, user_cache
from bd_related.files import replacing
from bd_related.locks import in_turn
from bd_related.text.mentions import whole_id_pattern
from bd_related.times import DAY

Ending = Literal["told", "silent", "failed", "timeout"]
KEPT_DAYS, _MOST_BYTES = 30, 2 * 1024**2  # for each project
_LEFT_FULL = 0.75  # of that size, so that the next call does not trim it again
_FOLDER, _TRIMMED = "log", "trimmed"
_LOCK_SECONDS = 0.5


@dataclass(frozen=True)
class Call:
    """One call of the hook. `agent` is the harness's session, and `ticket` the one that this agent had claimed.

    `events` are such as "claim ID" and "edit PATH". `told` names the documents in `text`.
    """

    time: float
    harness: str
    agent: str
    ticket: str
    events: list[str]
    outcome: Ending
    problem: str = ""
    text: str = ""
    told: list[str] = field(default_factory=list)


def add_call(home: Path, call: Call) -> None:
    """Nothing depends on the log, so a failure to write it is none."""
    file = log_file(home)
    with contextlib.suppress(OSError):
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
        with in_turn(file.parent, _LOCK_SECONDS):
            with file.open("ab") as log:
                log.write(_line(call))
            stamp = file.with_name(_TRIMMED)
            if not stamp.exists() or time.time() - stamp.stat().st_mtime > DAY:
                stamp.touch()
                for each in file.parent.glob("*.jsonl"):
                    _rewrite(each, _calls_in(each))
            elif file.stat().st_size > _MOST_BYTES:
                _rewrite(file, _calls_in(file))


def calls_of(home: Path) -> list[Call]:
    """The oldest first."""
    return _calls_in(log_file(home))


def forget_calls(ids: Collection[str]) -> None:
    """All that name one of these tickets, in the logs of all projects, since any of them may draw on this tracker."""
    named = re.compile(whole_id_pattern(ids))
    for folder in {shared_cache() / _FOLDER, user_cache() / _FOLDER}:
        with in_turn(folder):
            for file in folder.glob("*.jsonl"):
                said = (
                    (call, " ".join([call.ticket, *call.events, call.problem, call.text])) for call in _calls_in(file)
                )
                _rewrite(file, [call for call, text in said if not named.search(text)])


def log_file(home: Path) -> Path:
    return shared_cache() / _FOLDER / f"{folder_name(os.fspath(home))}.jsonl"


def _line(call: Call) -> bytes:
    """It opens with a newline, so that half a line from a killed hook spoils no other."""
    return b"\n" + json.dumps(asdict(call), ensure_ascii=False).encode(errors="replace")


def _calls_in(file: Path) -> list[Call]:
    calls, oldest = [], time.time() - KEPT_DAYS * DAY
    with contextlib.suppress(OSError):
        for line in file.read_bytes().split(b"\n"):
            with contextlib.suppress(ValueError, TypeError):
                if (call := Call(**json.loads(line))).time >= oldest:
                    calls.append(call)
    return calls


def _rewrite(file: Path, calls: Iterable[Call]) -> None:
    """With the latest that fit."""
    lines = list(map(_line, calls))
    size, first = sum(map(len, lines)), 0
    while size > _LEFT_FULL * _MOST_BYTES:
        size, first = size - len(lines[first]), first + 1
    with replacing(file) as draft:
        draft.writelines(lines[first:])
    if not size:
        file.unlink()
