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
            _answer(arguments)
    except BaseException as error:
        print(f"bd-related hook: {str(error) or 'interrupted'}", file=sys.stderr)
    clear_deadline()
    return 0


def _answer(arguments: list[str]) -> None:
    raw = sys.stdin.buffer.read()
    if not any(word in raw for word in _TELLTALES):
        return
    from bd_related.agents.hook.payload import Payload

    payload = Payload(json.loads(raw))
    if not _NAMES_BD.search(payload.command) and "issue_id" not in payload.arguments:
        return
    from bd_related.resident.client import forward, signpost_for

    vectors = "--no-vectors" not in arguments
    known = ["hook", arguments[0], *["--no-vectors"] * (not vectors)]
    if forward(known, raw, payload.folder) is None:
        from bd_related.agents.hook.reply import reply_to
        from bd_related.resident.control import OwnProcess

        host = OwnProcess(hurried=True, signpost=signpost_for(known, payload.folder))
        os.write(sys.stdout.fileno(), reply_to(arguments[0], raw, host, sys.stderr, vectors=vectors))
