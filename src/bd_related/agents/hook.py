"""`bd-related hook HARNESS`. It runs after every shell command, so it imports next to nothing until it sees a claim."""

import json
import os
import signal
import sys

HARNESSES = ("claude", "codex", "gemini", "cursor")
DEADLINE_SECONDS = 5.0
_GRACE_SECONDS = 1.0


class DeadlineError(BaseException):
    """No `Exception`, so that nothing swallows it on its way out, while every `finally` still ends its bd."""


def main(arguments: list[str]) -> int:
    """Exits 0 whatever happens: to a harness, a failing hook is a failing tool call."""
    try:
        if not arguments or arguments[0] not in HARNESSES:
            raise ValueError(f"name a harness: {', '.join(HARNESSES)}")
        if not os.environ.get("BD_RELATED_INSIDE"):  # set for every bd that we start
            _set_deadline()
            _answer(arguments[0], arguments[1:])
    except BaseException as error:
        print(f"bd-related hook: {str(error) or 'interrupted'}", file=sys.stderr)
    if hasattr(signal, "SIGALRM"):
        signal.setitimer(signal.ITIMER_REAL, 0)
    return 0


def _answer(harness: str, options: list[str]) -> None:
    raw = sys.stdin.buffer.read()
    if not any(word in raw for word in (b"claim", b"in_progress", b"close", b"done", b"batch")):
        return
    from bd_related.agents.events import read_events

    payload = json.loads(raw)
    events = read_events(payload)
    if not events.claimed and not events.closed_silently:
        return
    from bd_related.agents.reply import compose

    context = compose(events, vectors="--no-vectors" not in options)
    if not context:
        return
    event = payload.get("hook_event_name") or ("AfterTool" if harness == "gemini" else "PostToolUse")
    nested = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}
    reply = {"additional_context": context} if harness == "cursor" else nested
    os.write(sys.stdout.fileno(), json.dumps(reply, ensure_ascii=False).encode(errors="replace") + b"\n")


def _set_deadline() -> None:
    def give_up(*_: object) -> None:
        signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
        raise DeadlineError(f"gave up after {DEADLINE_SECONDS:g} s")

    if hasattr(signal, "SIGALRM"):
        signal.signal(signal.SIGALRM, give_up)
        signal.setitimer(signal.ITIMER_REAL, DEADLINE_SECONDS, _GRACE_SECONDS)
    else:
        import threading

        timer = threading.Timer(DEADLINE_SECONDS, os._exit, [0])
        timer.daemon = True
        timer.start()
