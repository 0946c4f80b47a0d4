"""One line of an export to one document: a ticket or a memory."""

import contextlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bd_related import limits
from bd_related.document import (
    BLOCKS,
    CLOSED,
    IN_PROGRESS,
    OPEN,
    PARENT,
    PINNED,
    RECORDED,
    RELATED,
    Comment,
    Document,
    Kind,
    Link,
)
from bd_related.files import decode
from bd_related.times import parse_stored

Json = dict[str, Any]

_LINK_TYPES = {
    **dict.fromkeys(("parent", "child", "child-of"), PARENT),
    **dict.fromkeys(("blocked-by", "blocks-on", "depends-on", "waits-for", "conditional-blocks"), BLOCKS),
    **dict.fromkeys(("relates-to", "related-to"), RELATED),
}
_STATUSES = {"": OPEN, "hooked": IN_PROGRESS, **dict.fromkeys(("done", "completed", "resolved"), CLOSED)}
_INFRASTRUCTURE = {"agent", "rig", "role", "message"}  # `bd export` leaves these out too
# What bd and br write by themselves.
_NO_REASON = re.compile(r"(?:(?:batch|manual|cascade) )?deleted?|(?:closed issue |bd |admin )?clean-?up|gc|prune", re.I)
_METADATA_CHARS = 4000
_SURROGATE = re.compile("[\ud800-\udfff]")
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_BRACKET = re.compile(rb"[\[\]{}]")


class BadRecordError(ValueError):
    """A line that should be a ticket and cannot be read as one."""


@dataclass(frozen=True, slots=True)
class Record:
    """What a line says about an ID. `document` is None for a tombstone, a wisp or a template.

    `deleted_because` is a tombstone's reason, if somebody gave one.
    """

    id: str
    version: float
    document: Document | None
    problems: tuple[str, ...] = ()
    deleted_because: str = ""


def load_json(raw: bytes) -> Any:
    """Parse JSON of bounded depth."""
    if raw.count(b"[") + raw.count(b"{") > limits.NESTING:
        depth = 0
        for bracket in _BRACKET.finditer(_STRING.sub(b"", raw)):
            depth += 1 if bracket[0] in b"[{" else -1
            if depth > limits.NESTING:
                raise BadRecordError(f"nested deeper than the limit of {limits.NESTING} levels")
    try:
        return json.loads(decode(raw), strict=False)
    except json.JSONDecodeError as error:
        raise BadRecordError(f"cut off or not JSON: {error.msg.removesuffix(' at')} at column {error.colno}") from error
    except ValueError as error:
        raise BadRecordError("a number is too long") from error


def unwrap(value: Any) -> Any:
    """The payload of `bd --json` output, with or without its envelope."""
    return value["data"] if isinstance(value, dict) and "data" in value and "id" not in value else value


def parse_record(line: bytes, *, memories: bool = False) -> Record | None:
    """None for a line that is meant to be no ticket: a header, or a memory when those are off."""
    raw = load_json(line)
    if not isinstance(raw, dict):
        raise BadRecordError("not a JSON object")
    if raw.get("_type") == "memory" or ("id" not in raw and "key" in raw and "value" in raw):
        return _memory(raw) if memories else None
    if "_schema" in raw and "id" not in raw:
        return None
    id = _text(raw.get("id")).strip()
    if not id or "title" not in raw:
        raise BadRecordError(f"not a ticket: it has no {'title' if id else 'id'}")
    if len(id) > limits.ID_CHARS:
        raise BadRecordError(f"the id is longer than the limit of {limits.ID_CHARS} characters")
    fields = _Fields(raw)
    if not line.isascii() and b"\xef\xbf\xbd" not in line and "\ufffd" in decode(line):
        fields.problems.append("bytes that are not UTF-8 were replaced")
    ticket = _ticket(id, fields)
    hidden = ticket.status == "tombstone" or is_hidden(raw)
    version = max(ticket.updated, ticket.closed or 0.0, fields.time(raw, "deleted_at") or 0.0)
    reason = fields.text("delete_reason").strip() if ticket.status == "tombstone" else ""
    reason = "" if _NO_REASON.fullmatch(reason) else reason
    return Record(id, version, None if hidden else ticket, tuple(fields.problems), reason)


def is_hidden(raw: Json) -> bool:
    """Whether a record is a wisp, a template or part of an orchestrator, and so no ticket."""
    is_flagged = any(raw.get(flag) in (True, "1", "true") for flag in ("ephemeral", "wisp", "is_template"))
    return is_flagged or str(raw.get("issue_type")).lower() in _INFRASTRUCTURE


def normal_status(status: str) -> str:
    status = re.sub("[- ]", "_", status.strip().lower())
    return _STATUSES.get(status, status)


def _text(value: object) -> str:
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _values_in(value: object) -> Iterator[str]:
    """Without the keys, which every ticket has alike. bd keeps metadata as an object or as a string of JSON."""
    if isinstance(value, str) and value.startswith("{"):
        with contextlib.suppress(BadRecordError):
            value = load_json(value.encode(errors="replace"))
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _values_in(item)
    elif value and not isinstance(value, bool):
        yield _text(value)


def _memory(raw: Json) -> Record:
    key = _text(raw.get("key"))[: limits.ID_CHARS]
    text = _text(raw.get("value"))
    memory = Document(f"memory:{key}", key, design=text, status=RECORDED, type="memory", kind=Kind.MEMORY)
    return Record(memory.id, 0.0, memory)


class _Fields:
    """Reads loosely typed fields, and notes what it had to leave out."""

    def __init__(self, raw: Json) -> None:
        self.raw = raw
        self.problems: list[str] = []

    def text(self, key: str) -> str:
        return _text(self.raw.get(key))

    def time(self, holder: Json, key: str) -> float | None:
        value = holder.get(key)
        try:
            return parse_stored(_text(value or None))
        except (ValueError, OverflowError):
            self.problems.append(f"{key} {_text(value)[:40]!r} is not a time and was ignored")
            return None

    def objects(self, key: str) -> list[Json]:
        value = self.raw.get(key) or []
        objects = [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
        if not isinstance(value, list) or len(objects) < len(value):
            self.problems.append(f"{key} that are not a list of objects were ignored")
        return objects


def _ticket(id: str, fields: _Fields) -> Document:
    raw = fields.raw
    status = normal_status(fields.text("status"))
    status = PINNED if status == OPEN and raw.get("pinned") is True else status  # bd has both ways to say it
    created = fields.time(raw, "created_at") or 0.0
    updated = fields.time(raw, "updated_at") or created
    # Some versions leave the reason and the time behind when a ticket is reopened. Neither holds any more.
    closed = (fields.time(raw, "closed_at") or updated) if status == CLOSED else None
    labels = raw.get("labels") or []
    priority = raw.get("priority")
    comments = (
        Comment(_text(c.get("text")), _text(c.get("author")), fields.time(c, "created_at") or created)
        for c in fields.objects("comments")
    )
    links = (_link(edge, fields, created) for edge in fields.objects("dependencies"))
    return Document(
        id=id,
        title=fields.text("title"),
        description=fields.text("description"),
        design=fields.text("design"),
        acceptance_criteria=fields.text("acceptance_criteria"),
        notes=fields.text("notes"),
        close_reason=fields.text("close_reason") if status == CLOSED else "",
        status=status,
        type=fields.text("issue_type").lower() or "task",
        priority=priority if type(priority) is int and 0 <= priority < 100 else None,
        assignee=fields.text("assignee"),
        external_ref=fields.text("external_ref"),
        metadata=" ".join(_values_in([raw.get("spec_id"), raw.get("metadata")]))[:_METADATA_CHARS],
        created=created,
        updated=updated,
        started=fields.time(raw, "started_at"),
        closed=closed,
        deferred_until=fields.time(raw, "defer_until") if closed is None else None,
        compacted=level if type(level := raw.get("compaction_level")) is int and 0 < level < 100 else 0,
        labels=tuple(sorted({_text(label) for label in (labels if isinstance(labels, list) else [labels])})),
        comments=tuple(sorted(comments, key=lambda comment: (comment.created, comment.text))),
        links=tuple(
            sorted({k for k in links if k.target not in ("", id)}, key=lambda k: (k.target, k.type, k.created))
        ),
    )


def _link(edge: Json, fields: _Fields, created: float) -> Link:
    if "depends_on_id" in edge:
        target, type, since = edge["depends_on_id"], edge.get("type"), fields.time(edge, "created_at")
    else:  # `bd show --json` nests the whole other ticket
        target, type, since = edge.get("id"), edge.get("dependency_type"), None
    name = _text(type).strip().lower().replace("_", "-") or BLOCKS
    return Link(_text(target).strip(), _LINK_TYPES.get(name, name), since or created)
