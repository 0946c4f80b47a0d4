"""What a finished tool call did to the tracker: which tickets it claimed, and which it closed without a word."""

import json
import os
import re
from collections.abc import Iterator

from bd_related.agents.shell import Call, bd_calls
from bd_related.index.stock import is_stock

_ID = r"[^\s:\"'`$;|&<>()]+"
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_UPDATED = re.compile(rf"^\W*(?:Output: \W*)?Updated (?:issue: )?({_ID})(?=:|\s|$)", re.MULTILINE)
_TAKEN = re.compile(rf"(?:Auto-claimed next ready|Claimed) issue: ({_ID})")
_NEXT_STEP = re.compile(rf"Next ready in molecule:\s+({_ID})[^\n]*\s+\W*Marked in_progress")
_CLOSED = re.compile(rf"^\W*(?:Output: \W*)?Closed ({_ID})(.*(?:\n(?!\W*Closed |✓).*)*)", re.MULTILINE)
_FAILED = re.compile(r"\berror\b|already claimed|not claimable|not found|cannot close|\bfailed\b", re.IGNORECASE)
_BD_FAILED = re.compile(r"^(?:Error:? (?!\(none\))|.*\bb[dr]: .*not found)", re.MULTILINE)
_BATCH_CLAIM = re.compile(rf"\bupdate\s+({_ID})\s[^\n]*?status=['\"]?in_progress")
_JSON_START = re.compile(r"^(?:Output: )?([\[{])", re.MULTILINE)
_POINTER = re.compile(r"\b(?:dup|supersed)", re.IGNORECASE)
_MCP_TOOL = re.compile(r"(?:^|[_:./])(claim|update|close)(?:_issue)?$")


class Events:
    """`places` gives the folder and the BEADS_DIR of each claim on a command line."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.places: dict[str, tuple[str, str]] = {}
        self.claimed: list[str] = []
        self.closed_silently: list[str] = []


def read_events(payload: dict[str, object]) -> Events:
    arguments = _object(payload.get("tool_input"))
    keys = ("workdir", "dir_path", "directory", "working_directory", "workspace_root")
    events = Events(os.path.join(str(payload.get("cwd") or "."), *(str(arguments.get(key) or "") for key in keys)))
    results = [payload.get(key) for key in ("tool_response", "tool_output", "error")]
    command = arguments.get("command")
    if isinstance(command, list):
        command = " ".join("'" + str(word).replace("'", "'\\''") + "'" for word in command)
    if isinstance(command, str):
        calls = [c for c in bd_calls(command, events.folder) if c.words and not c.has("--help") and not c.has("-h")]
        if calls:
            _read_calls(events, calls, command, _COLOUR.sub("", "\n".join(_texts(results))))
    elif (tool := _MCP_TOOL.search(str(payload.get("tool_name")))) and isinstance(arguments.get("issue_id"), str):
        _read_mcp(events, tool[1], arguments, results)
    events.claimed = list(dict.fromkeys(events.claimed))
    events.closed_silently = list(dict.fromkeys(events.closed_silently))
    return events


def _read_calls(events: Events, calls: list[Call], command: str, output: str) -> None:
    for call in calls:
        verb, status = call.words[0], call.value("--status", "-s")
        claimed: list[str] = []
        if verb == "update" and (call.has("--claim") or status == "in_progress"):
            claimed = _confirmed(call, calls, _updated(call, "in_progress", output), output)
        elif verb == "update" and status == "closed":
            events.closed_silently += _confirmed(call, calls, _updated(call, "closed", output), output)
        elif verb == "ready" and call.has("--claim"):
            claimed = _TAKEN.findall(output) or _ids(_documents(output))
        elif verb == "batch" and not call.has("--dry-run") and not _FAILED.search(output):
            claimed = _BATCH_CLAIM.findall(command.replace("\\n", "\n") + _batch_file(call, command))
        elif verb in ("close", "done"):
            events.closed_silently += _closed_silently(call, calls, output)
            claimed = _claimed_next(output) if call.has("--claim-next") or call.has("--continue") else []
        events.claimed += claimed
        events.places |= dict.fromkeys(claimed, (call.folder, call.beads_dir))
    explained = [id for call in calls for id in _written_to(call)]
    events.closed_silently = [id for id in events.closed_silently if not _is_named(id, explained)]


def _written_to(call: Call) -> list[str]:
    """The tickets to which this call adds a comment or a note."""
    if call.words[0] in ("comment", "note") or call.words[:2] == ["comments", "add"]:
        return [word for word in call.words[1:] if word != "add"][:1]
    return call.words[1:] if call.has("--notes") or call.has("--append-notes") else []


def _read_mcp(events: Events, tool: str, arguments: dict[str, object], results: list[object]) -> None:
    id, status = str(arguments["issue_id"]), arguments.get("status")
    response = _object(results[0] or results[1])
    said = "\n".join(_texts(results)).lstrip()
    if results[2] or response.get("isError") or response.get("error") or said.lower().startswith("error"):
        return
    if tool == "claim" or (tool == "update" and status == "in_progress"):
        events.claimed.append(id)
    elif (tool == "close" or status == "closed") and _says_nothing(str(arguments.get("reason") or "")):
        events.closed_silently.append(id)


def _confirmed(call: Call, calls: list[Call], reported: list[str], output: str) -> list[str]:
    """The IDs that this call changed. bd's success line is the same for every update, so it is matched to the call."""
    named = [word for word in call.words[1:] if re.fullmatch(_ID, word)]
    alike = [other for other in calls if other.words[0] == call.words[0]]
    if named and len(named) == len(call.words) - 1:
        earlier = [other.words[1:] for other in alike[: alike.index(call)] if not other.diverted]
        found = [
            id
            for id in reported
            if _is_named(id, named) and reported.count(id) > sum(_is_named(id, words) for words in earlier)
        ]
    else:
        others = [word for other in alike if other is not call for word in other.words[1:]]
        found = [id for id in reported if _is_named(id, named) or not _is_named(id, others)]
    silenced = call.diverted or call.has("-q") or call.has("--quiet")
    if found or (not silenced and (reported or (call.conditional and output.strip()))):
        return found
    # Its output was thrown away, or is in a form we do not know.
    complaints = " ".join(filter(_FAILED.search, output.splitlines()))
    return [] if _BD_FAILED.search(output) else [id for id in named if id not in complaints]


def _is_named(id: str, words: list[str]) -> bool:
    """bd takes any part of the hash. A child is not named by its parent."""
    hash = id.rpartition("-")[2]
    return any(word == id or (word.rpartition("-")[2] in hash and word.count(".") == id.count(".")) for word in words)


def _updated(call: Call, status: str, output: str) -> list[str]:
    if not call.has("--json"):
        return _UPDATED.findall(output)
    tickets = (ticket for document in _documents(output) for ticket in _tickets(document))
    return [str(ticket["id"]) for ticket in tickets if ticket.get("status", status) == status]


def _claimed_next(output: str) -> list[str]:
    found = _TAKEN.findall(output) + _NEXT_STEP.findall(output)
    for document in map(_object, _documents(output)):
        step = _object(document.get("continue"))
        found += _ids([document.get("claimed"), step.get("next_step") if step.get("auto_advanced") else None])
    return found


def _closed_silently(call: Call, calls: list[Call], output: str) -> list[str]:
    reason = call.value("--reason", "-r", "--resolution", "--message", "-m", "--comment")
    if call.words[0] == "done" and len(call.words) > 2 and " " in call.words[-1]:  # bd done ID "what was done"
        reason = call.words[-1]
    # A colon in the title makes the reason look longer than it is, which errs on the side of silence.
    stored = {id: rest.partition(": ")[2] for id, rest in _CLOSED.findall(output)}
    for document in _documents(output):
        for ticket in _tickets(_object(document).get("closed", document)):
            stored[str(ticket["id"])] = str(ticket.get("close_reason") or "")
    ids = _confirmed(call, calls, list(stored), output)
    if "$" in reason or "`" in reason or call.has("--reason-file"):  # only the output knows what that became
        return [id for id in ids if id in stored and _says_nothing(stored[id])]
    return ids if _says_nothing(reason) else []


def _says_nothing(reason: str) -> bool:
    return is_stock(reason) and not _POINTER.search(reason)


def _batch_file(call: Call, command: str) -> str:
    piped = re.search(r"\bbatch\b[^\n;|<]*(?:<|-f)\s*([^\s<;&|]+)|\bcat\s+([^\s<]+)\s*\|", command)
    path = os.path.join(call.folder, call.value("--file") or (piped[1] or piped[2] if piped else ""))
    if not os.path.isfile(path):
        return ""
    with open(path, errors="replace") as file:
        return "\n" + file.read(1024**2)


def _object(value: object) -> dict[str, object]:
    """Some harnesses pass an object as a string of JSON."""
    if isinstance(value, str) and value.startswith("{"):
        value = next(_documents(value), None)
    return value if isinstance(value, dict) else {}


def _texts(value: object) -> Iterator[str]:
    """Every string in a tool's response, whatever shape the harness gives it."""
    if isinstance(value, str) and not {"stdout", "output", "exitCode"} & _object(value).keys():
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    else:
        for item in _object(value).values():
            yield from _texts(item)


def _documents(output: str) -> Iterator[object]:
    """The JSON values that begin a line, without bd's envelope."""
    end = 0
    for start in _JSON_START.finditer(output):
        if start.start(1) >= end:
            try:
                value, end = json.JSONDecoder().raw_decode(output, start.start(1))
            except ValueError:
                continue
            yield value["data"] if isinstance(value, dict) and "data" in value else value


def _tickets(value: object) -> list[dict[str, object]]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict) and "id" in item]


def _ids(documents: Iterator[object] | list[object]) -> list[str]:
    return [str(ticket["id"]) for document in documents for ticket in _tickets(document)]
