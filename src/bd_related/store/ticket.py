"""The typed ticket that every other part works with. Times are seconds since 1970, UTC."""

import json
from dataclasses import dataclass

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
RECORDED = "recorded"  # a Markdown section or a memory: there is no work to finish


@dataclass(frozen=True, slots=True)
class Comment:
    text: str
    author: str
    created: float


@dataclass(frozen=True, slots=True)
class Link:
    """An outgoing edge: this ticket is a child of, waits for, or is replaced by `target`."""

    target: str
    type: str
    created: float


@dataclass(frozen=True, slots=True)
class Ticket:
    """A ticket, or a Markdown section or memory in the shape of one. `created` is 0 when unknown."""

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
    file: str = ""
    created: float = 0.0
    updated: float = 0.0
    started: float | None = None
    closed: float | None = None
    labels: tuple[str, ...] = ()
    comments: tuple[Comment, ...] = ()
    links: tuple[Link, ...] = ()

    def pack(self) -> bytes:
        """The compact form kept in a snapshot."""
        *plain, comments, links = (getattr(self, name) for name in self.__slots__)
        nested = [[c.text, c.author, c.created] for c in comments], [[k.target, k.type, k.created] for k in links]
        return json.dumps([plain, *nested], ensure_ascii=False, separators=(",", ":")).encode()

    @staticmethod
    def unpack(packed: bytes) -> "Ticket":
        (*plain, labels), comments, links = json.loads(packed)
        plain += [tuple(labels), tuple(Comment(*c) for c in comments), tuple(Link(*k) for k in links)]
        return Ticket(*plain)
