"""What bd printed about the tickets it changed, as text or as JSON."""

import json
import re
from collections.abc import Iterable, Iterator

from bd_related.agents.hook.payload import Json, as_object

ID = r"[^\s:\"'`$;|&<>()]+"
_LEAD = r"^[^\w\n]*(?:Output: [^\w\n]*)?"  # an icon, and Gemini's label
_UPDATED = re.compile(rf"{_LEAD}Updated (?:issue: )?({ID})(?=:|\s|$)", re.MULTILINE)
_CREATED = re.compile(rf"{_LEAD}Created (?:issue: )?(\w[\w.-]*-[\w.]*\w)", re.MULTILINE)
_COMMENTED = re.compile(rf"{_LEAD}Comment added to ({ID})", re.MULTILINE)
_BARE_ID = re.compile(r"^(?:Output: )?(\w[\w.-]*-[\w.]*\w)\r?$", re.MULTILINE)
_TAKEN = re.compile(rf"(?:Auto-claimed next ready|Claimed) issue: ({ID})")
_NEXT_STEP = re.compile(rf"Next ready in molecule:\s+({ID})[^\n]*\s+\W*Marked in_progress")
_CLOSED = re.compile(rf"{_LEAD}Closed ({ID})(.*(?:\n(?![^\w\n]*Closed |✓).*)*)", re.MULTILINE)
_COMPLAINT = re.compile(r"\berror\b|already claimed|not claimable|not found|cannot close|\bfailed\b", re.IGNORECASE)
_BD_FAILED = re.compile(r"^(?:Error:? (?!\(none\))|.*\bb[dr]: .*not found)", re.MULTILINE)
_JSON_START = re.compile(r"^(?:Output: )?([\[{])", re.MULTILINE)


def updated(output: str, status: str, *, as_json: bool) -> list[str]:
    """As text, the line is the same for every update, so `status` narrows down only JSON."""
    if not as_json:
        return _UPDATED.findall(output)
    return [str(ticket["id"]) for ticket in _tickets(_values(output)) if ticket.get("status", status) == status]


def created(output: str, *, quiet: bool) -> list[str]:
    """A `quiet` call prints nothing but the ID."""
    as_json = [str(value["id"]) for value in map(as_object, _values(output)) if "id" in value]
    return _CREATED.findall(output) or as_json or (_BARE_ID.findall(output) if quiet else [])


def commented(output: str) -> list[str]:
    as_json = [str(value["issue_id"]) for value in map(as_object, _values(output)) if "issue_id" in value]
    return _COMMENTED.findall(output) or as_json


def taken_from_ready(output: str) -> list[str]:
    return _TAKEN.findall(output) or [str(ticket["id"]) for ticket in _tickets(_values(output))]


def taken_after_close(output: str) -> list[str]:
    found = _TAKEN.findall(output) + _NEXT_STEP.findall(output)
    for value in map(as_object, _values(output)):
        step = as_object(value.get("continue"))
        taken = [value.get("claimed"), step.get("next_step") if step.get("auto_advanced") else None]
        found += [str(ticket["id"]) for ticket in _tickets(taken)]
    return found


def close_reasons(output: str) -> dict[str, str]:
    """By ID. A colon in the title makes the reason look longer than it is, which errs on the side of silence."""
    reasons = {id: rest.partition(": ")[2] for id, rest in _CLOSED.findall(output)}
    closed = _tickets(as_object(value).get("closed", value) for value in _values(output))
    return reasons | {str(ticket["id"]): str(ticket.get("close_reason") or "") for ticket in closed}


def complaints(output: str) -> str:
    """The lines that tell of a failure, bd's or another program's."""
    return " ".join(filter(_COMPLAINT.search, output.splitlines()))


def bd_failed(output: str) -> bool:
    return _BD_FAILED.search(output) is not None


def _values(output: str) -> Iterator[object]:
    """The JSON values that begin a line, without bd's envelope."""
    end = 0
    for start in _JSON_START.finditer(output):
        if start.start(1) >= end:
            try:
                value, end = json.JSONDecoder().raw_decode(output, start.start(1))
            except ValueError:
                continue
            yield value["data"] if isinstance(value, dict) and "data" in value else value


def _tickets(values: Iterable[object]) -> list[Json]:
    """Each value is a ticket, a list of them, or something else."""
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    return [item for item in items if isinstance(item, dict) and "id" in item]
