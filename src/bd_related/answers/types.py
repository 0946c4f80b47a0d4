"""What a query returns. `to_dict()` is the JSON of the CLI, the MCP tools and the HTTP routes."""

from dataclasses import asdict, dataclass, fields
from typing import Any, Literal

from bd_related.document import Document
from bd_related.times import iso_or_none

SCHEMA_VERSION = 1
Span = tuple[int, int]


@dataclass(frozen=True)
class Excerpt:
    """`text` is verbatim. The flags tell whether the field goes on; `highlights` count code points in `text`."""

    field: str
    text: str
    date: str | None
    more_before: bool
    more_after: bool
    highlights: list[Span]


@dataclass(frozen=True)
class Summary:
    """A ticket in brief. `file` is set for a Markdown section, whose `title` is its heading."""

    id: str
    title: str
    status: str
    type: str
    assignee: str | None
    file: str | None
    created_at: str | None
    closed_at: str | None

    @property
    def is_ticket(self) -> bool:
        return self.file is None and self.type != "memory"

    @staticmethod
    def of(ticket: Document) -> "Summary":
        names = ticket.id, ticket.title, ticket.status, ticket.type, ticket.assignee or None, ticket.file or None
        return Summary(*names, iso_or_none(ticket.created), iso_or_none(ticket.closed))


@dataclass(frozen=True)
class Result(Summary):
    """`signals` holds each signal's share of the score, when that was asked for."""

    score: float
    confidence: Literal["strong", "weak"]
    excerpt: Excerpt
    why: list[str]
    superseded_by: str | None
    linked: bool
    title_highlights: list[Span]
    signals: dict[str, float] | None


@dataclass(frozen=True, kw_only=True)
class Report:
    schema_version: int = SCHEMA_VERSION
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values, with the warnings last."""
        values = asdict(self, dict_factory=lambda pairs: {key: _plain(value) for key, value in pairs})
        return {f.name: values[f.name] for f in sorted(fields(self), key=lambda f: f.name == "warnings")}


@dataclass(frozen=True, kw_only=True)
class Answer(Report):
    """`hidden` counts the matches that a search's filters left out."""

    query: dict[str, str]
    results: list[Result]
    hidden: int = 0


def _plain(value: object) -> object:
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
