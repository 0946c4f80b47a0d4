"""What the hook tells an agent after a claim or a close."""

import contextlib
import json
import os
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from bd_related.agents.hook.deadline import DEADLINE_SECONDS, DeadlineError
from bd_related.agents.hook.events import Events, read_events
from bd_related.agents.hook.payload import Payload
from bd_related.answers.claims import Brief
from bd_related.answers.findings import findings
from bd_related.errors import BdRelatedError, UnknownTicketError
from bd_related.host import Host
from bd_related.text.harmless import single_line
from bd_related.tracker import open_tracker

_MOST_CLAIMS = 8
_PATIENCE = DEADLINE_SECONDS - 1  # for bd; the rest is for the answer


def reply_to(harness: str, raw: bytes, host: Host, errors: TextIO, *, vectors: bool) -> bytes:
    """What the harness reads; empty when there is nothing to say."""
    sent = json.loads(raw)
    payload = Payload(sent, str(host.caller.folder))
    host.caller = replace(host.caller, patience=_PATIENCE)
    context = _compose(read_events(payload, host.caller.environment), payload.folder, host, errors, vectors=vectors)
    if not context:
        return b""
    event = sent.get("hook_event_name") or ("AfterTool" if harness == "gemini" else "PostToolUse")
    nested = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}
    reply = {"additional_context": context} if harness == "cursor" else nested
    return json.dumps(reply, ensure_ascii=False).encode(errors="replace") + b"\n"


def _compose(events: Events, harness_folder: str, host: Host, errors: TextIO, *, vectors: bool) -> str:
    request = _request(events.closed_silently)
    places: dict[tuple[str, str], list[str]] = {}
    for id, (folder, beads_dir) in list(events.claimed.items())[:_MOST_CLAIMS]:
        # A path may hold a variable of the agent's shell, or the harness may report the folder after its `cd`.
        place = folder if os.path.isdir(folder) else harness_folder, beads_dir if os.path.isdir(beads_dir) else ""
        places.setdefault(place, []).append(id)
    briefs: list[Brief] = []
    stale = ""
    for (folder, beads_dir), ids in places.items():
        try:
            tracker = open_tracker(Path(folder), vectors=vectors, beads_dir=beads_dir, host=host)
            tracker.bd_interval = float("inf")  # one catch-up serves every claim
            for id in ids:
                with contextlib.suppress(UnknownTicketError):
                    briefs.append(tracker.brief(id, strong_only=True))
                    stale = tracker.stale or stale
        except (BdRelatedError, DeadlineError) as error:  # what is there by now is still worth saying
            print(f"bd-related hook: {error}", file=errors)
            if isinstance(error, DeadlineError):
                break
    return findings(briefs, stale, request)[0] if briefs else request


def _request(ids: list[str]) -> str:
    if not ids:
        return ""
    names = [single_line(id, 40) for id in ids[:3]]
    listed = ", ".join(names) + (f" and {len(ids) - 3} more" if len(ids) > 3 else "")
    return (
        f"The close reason of {listed} records no decision. The next agent will need what was decided and what stays "
        f'open, as a comment: bd comments add {names[0]} "Decided: ... Still open: ..."'
    )
