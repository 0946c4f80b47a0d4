"""Writing a call of the hook into the log."""

import contextlib
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bd_related.agents.hook.deadline import DeadlineError
from bd_related.agents.hook.events import Events
from bd_related.agents.hook.payload import Payload
from bd_related.agents.hook.session import Session
from bd_related.caller import Caller
from bd_related.errors import BdRelatedError, first_line
from bd_related.sources.workspace import checkout_of, find_workspace
from bd_related.store.hook_log import Call, Ending, add_call
from bd_related.text.harmless import single_line

_MOST_EVENTS, _EVENT_CHARS, _PROBLEM_CHARS = 8, 200, 400


@dataclass
class Course:
    """How a call went. `home` is that of the first tracker that it opened, and `whole_ids` are by the IDs as typed."""

    home: Path | None = None
    failure: BaseException | None = None
    remarks: list[str] = field(default_factory=list)
    whole_ids: dict[str, str] = field(default_factory=dict)


def log_call(payload: Payload, harness: str, caller: Caller, events: Events, course: Course, text: str = "") -> None:
    """Outside any Beads project there is no log."""
    home = course.home or _home_of(payload, caller)
    if home is None:
        return
    outcome: Ending = "told" if text else "silent"
    if course.failure and not text:
        outcome = "timeout" if isinstance(course.failure, DeadlineError) else "failed"
    problems = [first_line(course.failure)] if course.failure else []
    claimed = Session(payload).claimed or next(iter(events.claimed), "")
    call = Call(
        time=time.time(),
        harness=harness,
        agent=single_line(payload.agent, _EVENT_CHARS),
        ticket=course.whole_ids.get(claimed, single_line(claimed, _EVENT_CHARS)),
        events=[single_line(event, _EVENT_CHARS) for event in _named(events, course.whole_ids)[:_MOST_EVENTS]],
        outcome=outcome,
        problem=single_line("; ".join([*problems, *course.remarks]), _PROBLEM_CHARS),
        text=text,
        told=_told_in(text),
    )
    add_call(home, call)


def _named(events: Events, whole_ids: dict[str, str]) -> Sequence[str]:
    decided = [written.id for _, written in events.decided if written.id not in events.created]
    return [
        *(f"claim {whole_ids.get(id, id)}" for id in events.claimed),
        *(f"create {id}" for id in events.created),
        *(f"write {id}" for id in dict.fromkeys([*decided, *events.closed_silently])),
        *(f"edit {os.path.relpath(path, checkout_of(Path(path)) or os.path.dirname(path))}" for path in events.edited),
    ]


def _told_in(text: str) -> list[str]:
    if "  " not in text:
        return []
    from bd_related.answers.render import names_in  # which a call that quotes nothing has not loaded

    return names_in(text)


def _home_of(payload: Payload, caller: Caller) -> Path | None:
    with contextlib.suppress(BdRelatedError):
        return find_workspace(Path(payload.folder), caller).home
    return None
