"""`bd-related hook HARNESS`. It runs after every shell command, so it imports next to nothing until it has work."""

import json
import os
import re
import sys

from bd_related.agents.hook.deadline import USUAL_TIMEOUT, clear_deadline, set_deadline

TYPE_CHECKING = False  # importing `typing` would slow down every call
if TYPE_CHECKING:
    from bd_related.sync.host import Host

HARNESSES = ("claude", "codex", "gemini", "cursor", "opencode")
_OPTIONS = ("--no-vectors", "--user")
_TIMEOUT = re.compile(r"--timeout[= ](\d{1,4})")
# Every event that can matter has one of these.
_TELLTALES = re.compile(
    rb"claim|in_progress|close|done|batch|comment|[Cc]reate| new | q "
    rb"|(?:file|notebook)_path|filePath|patch|invoke_agent|Compact|SessionStart"
)
_BEADS_TOOL = re.compile(r"(?:claim|update|close|create)(?:_issue)?$")
_NAMES_BD = re.compile(r"\b(?:bd|br|beads)(?![\w/-])", re.IGNORECASE)


def main(arguments: list[str]) -> int:
    """Exits 0 whatever happens: to a harness, a failing hook is a failing tool call."""
    try:
        if not arguments or arguments[0] not in HARNESSES:
            raise ValueError(f"name a harness: {', '.join(HARNESSES)}")
        if not os.environ.get("BD_RELATED_INSIDE"):  # set for every bd and every model's command that we start
            set_deadline()
            _answer(arguments)
    except BaseException as error:
        print(f"bd-related hook: {str(error) or 'interrupted'}", file=sys.stderr)
    clear_deadline()
    return 0


def _answer(arguments: list[str]) -> None:
    raw = sys.stdin.buffer.read()
    if "--memory" in arguments[:-1]:
        from pathlib import Path

        from bd_related.agents.hook.payload import Payload
        from bd_related.agents.hook.turn import note_turn

        note_turn(Payload(json.loads(raw)), arguments[0], Path(arguments[arguments.index("--memory") + 1]))
    elif _TELLTALES.search(raw):
        _answer_call(raw, arguments)


def _answer_call(raw: bytes, arguments: list[str]) -> None:
    from bd_related.agents.hook.payload import Payload

    payload = Payload(json.loads(raw))
    if payload.starts_afresh or payload.brackets_subagent:
        from bd_related.agents.hook.session import note_context

        note_context(payload)
    if not (payload.edited or _NAMES_BD.search(payload.command) or _BEADS_TOOL.search(payload.tool)):
        return
    folder = os.path.dirname(os.path.join(payload.folder, payload.edited[0])) if payload.edited else payload.folder
    from bd_related.resident.client import nearest_project

    if payload.edited and not (
        nearest_project(folder) or nearest_project(payload.folder) or os.environ.get("BEADS_DIR")
    ):
        return
    try:
        _reply(raw, arguments, folder)
    except BaseException as error:
        from bd_related.agents.hook.reply import log_failure

        log_failure(payload, arguments[0], error)
        raise


def _reply(raw: bytes, arguments: list[str], folder: str) -> None:
    from bd_related.resident.client import forward, signpost_for

    timeout = _TIMEOUT.search(" ".join(arguments))
    seconds = int(timeout[1]) if timeout else USUAL_TIMEOUT
    known = ["hook", arguments[0], *(option for option in _OPTIONS if option in arguments), f"--timeout={seconds}"]
    if forward(known, raw, folder) is None:
        from bd_related.agents.hook.options import Options
        from bd_related.agents.hook.reply import reply_to
        from bd_related.caller import Caller

        def host() -> "Host":
            from bd_related.resident.control import OwnProcess

            return OwnProcess(hurried=True, signpost=signpost_for(known, folder))

        options = Options(arguments[0], vectors="--no-vectors" not in known, guest="--user" in known, timeout=seconds)
        os.write(sys.stdout.fileno(), reply_to(raw, options, Caller(), host, sys.stderr))
