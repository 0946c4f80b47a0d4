"""What the hook tells an agent. Only a call that is worth an answer loads the tracker."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from bd_related.agents.hook.deadline import DEADLINE_SECONDS, USUAL_TIMEOUT
from bd_related.agents.hook.events import Events, read_events
from bd_related.agents.hook.logbook import Course, log_call
from bd_related.agents.hook.options import Options
from bd_related.agents.hook.payload import Payload
from bd_related.agents.hook.session import Session, patient_thing
from bd_related.caller import Caller
from bd_related.errors import BdRelatedError
from bd_related.sources.beads.seen import note_seen
from bd_related.sources.workspace import find_workspace
from bd_related.text.harmless import single_line

if TYPE_CHECKING:
    from bd_related.sync.host import Host

_PATIENCE = DEADLINE_SECONDS - 1  # for bd; the rest is for the answer


def reply_to(raw: bytes, options: Options, caller: Caller, open_host: Callable[[], Host], errors: TextIO) -> bytes:
    """What the harness reads; empty when there is nothing to say."""
    payload = Payload(json.loads(raw), str(caller.folder))
    caller, session = replace(caller, patience=_PATIENCE, guest=options.guest, unasked=True), Session(payload)
    events = _new_events(read_events(payload, caller.environment), session)
    if options.guest and events.closed_silently and not _is_in_a_project(payload.folder, caller):
        events = replace(events, closed_silently=[])
    _note_writes(events, caller)
    findings = None
    if events.claimed or events.created or events.edited or events.decided:
        if options.timeout > USUAL_TIMEOUT:
            session.take(patient_thing(payload))
        from bd_related.agents.hook.telling import Teller

        host = open_host()
        host.caller = caller
        findings = Teller(host, session, payload, errors, options).gather(events)
    request = _request([id for id in events.closed_silently if session.take(f"close {id}")])
    context = findings.text(request) if findings else request
    if findings or context:
        log_call(payload, options.harness, caller, events, findings.course if findings else Course(), context)
    if not context:
        return b""
    event = payload.event or ("AfterTool" if options.harness == "gemini" else "PostToolUse")
    nested = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}
    reply = {"additional_context": context} if options.harness == "cursor" else nested
    return json.dumps(reply, ensure_ascii=False).encode(errors="replace") + b"\n"


def log_failure(payload: Payload, harness: str, failure: BaseException) -> None:
    """Of a call that came to no reply at all."""
    log_call(payload, harness, Caller(), read_events(payload, os.environ), Course(failure=failure))


def _new_events(events: Events, session: Session) -> Events:
    if events.claimed:
        session.note_claim(list(events.claimed)[-1])
    return replace(
        events,
        claimed={id: place for id, place in events.claimed.items() if not session.has(f"claim {id}")},
        edited=[path for path in map(os.path.normpath, events.edited) if not session.has(f"edit {path}")],
    )


def _note_writes(events: Events, caller: Caller) -> None:
    for (folder, beads_dir), written in events.written:
        with contextlib.suppress(BdRelatedError):
            workspace = find_workspace(Path(folder), caller, beads_dir)
            if workspace.dolt_mode:
                note_seen(workspace.cache, [written])


def _is_in_a_project(folder: str, caller: Caller) -> bool:
    try:
        find_workspace(Path(folder), caller)
    except BdRelatedError:
        return False
    return True


def _request(ids: list[str]) -> str:
    if not ids:
        return ""
    names = [single_line(id, 40) for id in ids[:3]]
    listed = ", ".join(names) + (f" and {len(ids) - 3} more" if len(ids) > 3 else "")
    return (
        f"The close reason of {listed} records no decision. The next agent will need what was decided and what stays "
        f'open, as a comment: bd comments add {names[0]} "Decided: ... Still open: ..."'
    )
