"""The typed document that every other part works with. Times are seconds since 1970, UTC."""

import json
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

PARENT = "parent-child"
BLOCKS = "blocks"
DISCOVERED = "discovered-from"
RELATED = "related"
DUPLICATES = "duplicates"
SUPERSEDES = "supersedes"
CAUSED_BY = "caused-by"

OPEN = "open"
IN_PROGRESS = "in_progress"
CLOSED = "closed"
PINNED = "pinned"  # a ticket that is kept as standing context, and is no work
RECORDED = "recorded"  # the status that output gives a document which is no ticket
SHORT_HASH = 7  # the least that git prints, and so the least that a ticket names


class Kind(IntEnum):
    """Only a ticket is work that can be claimed and closed."""

    TICKET = 0
    MARKDOWN = 1
    MEMORY = 2
    COMMIT = 3
    NOTE = 4  # a line of the Markdown memory, which no hook quotes


@dataclass(frozen=True, slots=True)
class Comment:
    text: str
    author: str
    created: float


@dataclass(frozen=True, slots=True)
class Link:
    """An outgoing edge: this document is a child of, waits for, or is replaced by `target`."""

    target: str
    type: str
    created: float


@dataclass(frozen=True, slots=True)
class Commit:
    """`message` is without trailers. `added` are those of the `files` that the commit brought into being.

    `renamed` holds old and new paths. What is `deleted` was not renamed.
    """

    hash: str
    time: float
    message: str
    files: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    renamed: tuple[tuple[str, str], ...] = ()
    deleted: tuple[str, ...] = ()

    @property
    def short_hash(self) -> str:
        return self.hash[:SHORT_HASH]


@dataclass(frozen=True, slots=True)
class Erased:
    """What a `field` held until compaction or reopening took it away. `dated` is when the ticket closed with it."""

    field: str
    text: str
    dated: float


@dataclass(frozen=True, slots=True)
class Document:
    """Anything that can be a result. `created` is 0 when unknown.

    The text of a Markdown record or a memory is in `design`; a record's `description` is found but never quoted.
    An `archived` ticket is no longer in the tracker. `compacted` counts how often bd has summarised it.
    In the index its secrets are masked, and `unmasked` then holds the packed document as it was written.
    """

    id: str
    title: str = ""
    description: str = ""
    design: str = ""
    acceptance_criteria: str = ""
    notes: str = ""
    close_reason: str = ""
    status: str = OPEN
    type: str = "task"
    priority: int | None = None
    assignee: str = ""
    external_ref: str = ""
    metadata: str = ""  # its values, and the spec's ID
    file: str = ""
    created: float = 0.0
    updated: float = 0.0
    started: float | None = None
    closed: float | None = None
    deferred_until: float | None = None
    compacted: int = 0
    archived: bool = False
    unmasked: str = ""
    kind: Kind = Kind.TICKET
    labels: tuple[str, ...] = ()
    comments: tuple[Comment, ...] = ()
    links: tuple[Link, ...] = ()
    commits: tuple[Commit, ...] = ()
    erased: tuple[Erased, ...] = ()

    @property
    def is_ticket(self) -> bool:
        return self.kind == Kind.TICKET

    @property
    def as_written(self) -> "Document":
        """With its secrets: for the archive and for an edit, which must lose nothing."""
        return Document.unpack(self.unmasked.encode()) if self.unmasked else self

    def pack(self) -> bytes:
        """The compact form kept in a snapshot: a JSON array of the fields, in order."""
        return json.dumps(_values(self), default=_values, ensure_ascii=False, separators=(",", ":")).encode()

    @staticmethod
    def unpack(packed: bytes) -> "Document":
        *plain, kind, labels, comments, links, commits, erased = json.loads(packed)
        plain += [Kind(kind), tuple(labels), tuple(Comment(*c) for c in comments), tuple(Link(*k) for k in links)]
        plain.append(tuple(Commit(*commit[:3], *map(_tuples, commit[3:])) for commit in commits))
        plain.append(tuple(Erased(*item) for item in erased))
        return Document(*plain)


def _tuples(values: list[Any]) -> tuple[Any, ...]:
    return tuple(tuple(value) if isinstance(value, list) else value for value in values)


def _values(item: Document | Comment | Link | Commit | Erased) -> list[object]:
    return [getattr(item, name) for name in item.__slots__]
