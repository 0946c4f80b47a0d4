"""What a finished tool call did: the tickets it claimed, filed or closed without a word, and the files it edited."""

import os
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from bd_related.agents.hook import output as printed
from bd_related.agents.hook.call import Call
from bd_related.agents.hook.payload import Payload
from bd_related.document import CLOSED, IN_PROGRESS
from bd_related.files import decode
from bd_related.sources.beads.seen import Written
from bd_related.text.harmless import harmless
from bd_related.times import iso

_BATCH_CLAIM = re.compile(rf"\bupdate\s+({printed.ID})\s[^\n]*?status=['\"]?in_progress")
_BATCH_FILE = re.compile(r"\bbatch\b[^\n;|<]*(?:<|-f)\s*([^\s<;&|]+)|\bcat\s+([^\s<]+)\s*\|")
_BATCH_BYTES = 1024**2
_POINTER = re.compile(
    r"\b(?:dup|supersed|(?:covered|see|handled|moved|folded|tracked)\W+(?:\w+ )?\w+-\w)", re.IGNORECASE
)
_MCP_TOOL = re.compile(r"(?:^|[_:./])(claim|update|close|create)(?:_issue)?$")
Place = tuple[str, str]  # the folder and the BEADS_DIR of a call


@dataclass(frozen=True)
class Events:
    """`written` is text that bd surely stored so. In `decided`, a text that only the shell knew is empty."""

    claimed: dict[str, Place] = field(default_factory=dict)
    closed_silently: list[str] = field(default_factory=list)
    created: dict[str, Place] = field(default_factory=dict)
    edited: list[str] = field(default_factory=list)
    written: list[tuple[Place, Written]] = field(default_factory=list)
    decided: list[tuple[Place, Written]] = field(default_factory=list)


def read_events(payload: Payload, variables: Mapping[str, str]) -> Events:
    if payload.edited:
        return Events(edited=[] if payload.failed else [os.path.join(payload.folder, file) for file in payload.edited])
    return _shell_events(payload, variables) if payload.command else _mcp_events(payload)


def _mcp_events(payload: Payload) -> Events:
    tool, id, status = (
        _MCP_TOOL.search(payload.tool),
        payload.arguments.get("issue_id"),
        payload.arguments.get("status"),
    )
    if tool and tool[1] == "create" and "title" in payload.arguments and not payload.failed:
        ids, place = printed.created(payload.output, quiet=False), (payload.folder, "")
        texts = {name: str(payload.arguments.get(name) or "") for name in ("title", "description")}
        return Events(created=dict.fromkeys(ids, place), decided=[(place, Written(id, texts)) for id in ids[:1]])
    if not tool or not isinstance(id, str) or payload.failed:
        return Events()
    if tool[1] == "claim" or (tool[1] == "update" and status == "in_progress"):
        return Events(claimed={id: (payload.folder, "")})
    if tool[1] != "close" and status != "closed":
        return Events()
    if _says_nothing(reason := str(payload.arguments.get("reason") or "")):
        return Events(closed_silently=[id])
    return Events(decided=[((payload.folder, ""), Written(id, {"close_reason": reason}))])


def _shell_events(payload: Payload, variables: Mapping[str, str]) -> Events:
    from bd_related.agents.hook.shell import bd_calls

    calls = [call for call in bd_calls(payload.command, payload.folder, variables) if not call.has("--help", "-h")]
    output = harmless(payload.output) if calls else ""  # which also takes the colours out
    claimed = {
        id: (call.folder, call.beads_dir) for call in calls for id in _claimed(call, calls, payload.command, output)
    }
    closed = dict.fromkeys(id for call in calls for id in _closed_silently(call, calls, output))
    created = {id: (call.folder, call.beads_dir) for call in calls for id in _created(call, output)}
    explained = [id for call in calls for id in _written_to(call)]
    writes = [((call.folder, call.beads_dir), each) for call in calls for each in _writes(call, calls, output)]
    written = [(place, each) for place, each in writes if _is_literal(_text_of(each))]
    written += [(place, Written(id, {"status": IN_PROGRESS})) for id, place in claimed.items()]
    silent = [id for id in closed if not _is_named(id, explained)]
    decided = [
        (place, each if _is_literal(_text_of(each)) else Written(each.id, dict.fromkeys(each.fields, "")))
        for place, each in writes
        if each.comment or each.id not in closed
    ]
    return Events(claimed, silent, created, written=written, decided=decided)


def _text_of(written: Written) -> str:
    return " ".join([written.comment, *written.fields.values()])


def _writes(call: Call, calls: list[Call], output: str) -> list[Written]:
    """New tickets, closes and comments that bd has confirmed, with their text as it stands in the command."""
    now, words = iso(int(time.time())), call.words[call.words[:1] == ["add"] :]
    found = []
    if call.verb in ("comment", "comments") and words[1:]:
        ids = [id for id in printed.commented(output) if _is_named(id, words[:1])]
        found = [Written(id, comment=" ".join(words[1:])) for id in ids[:1]]
    elif call.verb in ("close", "done"):
        ids = _reported_for(call, calls, list(printed.close_reasons(output)))
        found = [Written(id, {"status": CLOSED, "closed_at": now, "close_reason": _reason_for(call, id)}) for id in ids]
    elif len(ids := _created(call, output)) == 1:
        texts = {"title": call.value("--title") or " ".join(words), "description": call.value("-d", "--description")}
        found = [Written(ids[0], texts | {"created_at": now})]
    return found


def _is_literal(text: str) -> bool:
    """Whether the shell surely passed it on as it is."""
    return "$" not in text and "`" not in text


def _claimed(call: Call, calls: list[Call], command: str, output: str) -> list[str]:
    if call.verb == "update" and (call.has("--claim") or call.value("--status", "-s") == "in_progress"):
        return _changed(call, calls, printed.updated(output, "in_progress", as_json=call.has("--json")), output)
    if call.verb == "ready" and call.has("--claim"):
        return printed.taken_from_ready(output)
    if call.verb == "batch" and not call.has("--dry-run") and not printed.complaints(output):
        return _BATCH_CLAIM.findall(command.replace("\\n", "\n") + "\n" + _batch_file(call, command))
    if call.verb in ("close", "done") and call.has("--claim-next", "--continue"):
        return printed.taken_after_close(output)
    return []


def _created(call: Call, output: str) -> list[str]:
    if call.verb not in ("create", "new", "q") or call.has("--dry-run"):
        return []
    return printed.created(output, quiet=call.verb == "q" or call.has("--silent"))


def _closed_silently(call: Call, calls: list[Call], output: str) -> list[str]:
    if call.verb == "update" and call.value("--status", "-s") == "closed":
        return _changed(call, calls, printed.updated(output, "closed", as_json=call.has("--json")), output)
    if call.verb not in ("close", "done"):
        return []
    stored = printed.close_reasons(output)

    def is_silent(id: str) -> bool:
        reason = _reason_for(call, id)
        if not _is_literal(reason) or call.has("--reason-file"):  # only the output knows what that became
            return id in stored and _says_nothing(stored[id])
        return _says_nothing(reason)

    return list(filter(is_silent, _changed(call, calls, list(stored), output)))


def _reason_for(call: Call, id: str) -> str:
    """Repeated reasons go to the IDs in turn."""
    if call.verb == "done" and len(call.words) > 1 and " " in call.words[-1]:  # bd done ID "what was done"
        return call.words[-1]
    in_turn = zip(call.words, call.reasons, strict=True) if len(call.words) == len(call.reasons) else ()
    return next((reason for word, reason in in_turn if _is_named(id, [word])), "".join(call.reasons[-1:]))


def _written_to(call: Call) -> list[str]:
    """The tickets to which this call adds a comment or a note."""
    if call.verb in ("comment", "note") or (call.verb == "comments" and call.words[:1] == ["add"]):
        return [word for word in call.words if word != "add"][:1]
    return call.words if call.has("--notes", "--append-notes") else []


def _changed(call: Call, calls: list[Call], reported: list[str], output: str) -> list[str]:
    """The tickets that this call changed: those that bd reported for it, or else those that it names."""
    if own := _reported_for(call, calls, reported):
        return own
    silenced = call.diverted or call.has("-q", "--quiet")
    was_passed_over = bool(reported) or (call.conditional and bool(output.strip()))
    if (was_passed_over and not silenced) or printed.bd_failed(output):
        return []
    # Its output was thrown away, or is in a form that we do not know.
    complaints = printed.complaints(output)
    return [id for id in _literal_ids(call) if id not in complaints]


def _reported_for(call: Call, calls: list[Call], reported: list[str]) -> list[str]:
    """Which of the success lines are this call's, when one command line holds several calls of its verb."""
    alike = [other for other in calls if other.verb == call.verb]
    named = _literal_ids(call)
    if not named or named != call.words:  # an ID came from a variable or was left out: it has what no other call names
        named_by_others = [word for other in alike if other is not call for word in other.words]
        return [id for id in reported if _is_meant(id, named, reported) or not _is_meant(id, named_by_others, reported)]
    earlier = [other for other in alike[: alike.index(call)] if not other.diverted]

    def has_a_line_left(id: str) -> bool:
        return reported.count(id) > sum(_is_meant(id, other.words, reported) for other in earlier)

    is_anothers = {word for other in alike if other is not call for word in other.words} - set(named)
    return [id for id in reported if _is_meant(id, named, reported) and id not in is_anothers and has_a_line_left(id)]


def _literal_ids(call: Call) -> list[str]:
    return [word for word in call.words if re.fullmatch(printed.ID, word)]


def _is_named(id: str, words: list[str]) -> bool:
    """bd takes any part of the hash. A child is not named by its parent."""
    hash = id.rpartition("-")[2]
    return any(word == id or (word.rpartition("-")[2] in hash and word.count(".") == id.count(".")) for word in words)


def _is_meant(id: str, words: list[str], reported: list[str]) -> bool:
    """A word that is the whole ID or hash of a reported ticket names no other."""
    whole = {form: other for other in reported for form in (other, other.rpartition("-")[2])}
    return _is_named(id, [word for word in words if whole.get(word, id) == id])


def _says_nothing(reason: str) -> bool:
    """A pointer to another ticket tells where the decision is."""
    from bd_related.judge.roles import tells_something

    return not tells_something(reason) and not _POINTER.search(reason)


def _batch_file(call: Call, command: str) -> str:
    piped = _BATCH_FILE.search(command)
    path = os.path.join(call.folder, call.value("--file") or (piped[1] or piped[2] if piped else ""))
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        return decode(file.read(_BATCH_BYTES))
