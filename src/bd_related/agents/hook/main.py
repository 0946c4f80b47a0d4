"""`bd-related hook HARNESS`. It runs after every shell command, so it imports next to nothing until it sees a claim."""

import json
import os
import re
import sys

from bd_related.agents.hook.deadline import clear_deadline, set_deadline

HARNESSES = ("claude", "codex", "gemini", "cursor")
_TELLTALES = (b"claim", b"in_progress", b"close", b"done", b"batch")  # every claim and every close has one
_NAMES_BD = re.compile(r"\b(?:bd|br|beads)(?![\w/-])")


def main(arguments: list[str]) -> int:
    """Exits 0 whatever happens: to a harness, a failing hook is a failing tool call."""
    try:
        if not arguments or arguments[0] not in HARNESSES:
            raise ValueError(f"name a harness: {', '.join(HARNESSES)}")
        if not os.environ.get("BD_RELATED_INSIDE"):  # set for every bd that we start
            set_deadline()
            _answer(arguments[0], arguments[1:])
    except BaseException as error:
        print(f"bd-related hook: {str(error) or 'interrupted'}", file=sys.stderr)
    clear_deadline()
    return 0


def _answer(harness: str, options: list[str]) -> None:
    raw = sys.stdin.buffer.read()
    if not any(word in raw for word in _TELLTALES):
        return
    from bd_related.agents.hook.payload import Payload

    sent = json.loads(raw)
    payload = Payload(sent)
    if not _NAMES_BD.search(payload.command) and "issue_id" not in payload.arguments:
        return
    from bd_related.agents.hook.events import read_events

    events = read_events(payload)
    if not events.claimed and not events.closed_silently:
        return
    from bd_related.agents.hook.reply import compose

    context = compose(events, payload.folder, vectors="--no-vectors" not in options)
    if not context:
        return
    event = sent.get("hook_event_name") or ("AfterTool" if harness == "gemini" else "PostToolUse")
    nested = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}
    reply = {"additional_context": context} if harness == "cursor" else nested
    os.write(sys.stdout.fileno(), json.dumps(reply, ensure_ascii=False).encode(errors="replace") + b"\n")
