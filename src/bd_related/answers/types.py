"""What a query returns. `to_dict()` is the JSON of the CLI, the MCP tools and the HTTP routes."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal

from bd_related.document import RECORDED, Document
from bd_related.text.secrets import masked
from bd_related.text.spans import Span
from bd_related.times import iso_or_none

SCHEMA_VERSION = 1
Confidence = Literal["strong", "weak"]


@dataclass(frozen=True)
class Excerpt:
    """A quote. `text` is verbatim but for masked secrets, and `highlights` count code points in it.

    The flags tell whether the field goes on. `commit` is the short hash of a commit that is quoted.
    """

    field: str
    text: str
    date: str | None
    more_before: bool
    more_after: bool
    highlights: list[Span]
    commit: str | None = None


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
        return self.file is None and (self.type, self.status) not in (("memory", RECORDED), ("commit", RECORDED))

    @staticmethod
    def of(document: Document) -> "Summary":
        names = document.id, masked(document.title), document.status, document.type
        times = iso_or_none(document.created), iso_or_none(document.closed)
        return Summary(*names, document.assignee or None, document.file or None, *times)


@dataclass(frozen=True)
class Result(Summary):
    """`excerpt` is the best of the `quotes`, or else the title. `folded` are the near-copies that it stands for.

    `signals` holds each signal's share of the score, when that was asked for.
    """

    score: float
    confidence: Confidence
    excerpt: Excerpt
    why: list[str]
    superseded_by: str | None
    linked: bool
    title_highlights: list[Span]
    signals: dict[str, float] | None
    quotes: list[Excerpt]
    folded: list[str]


@dataclass(frozen=True)
class Also(Result):
    """A ticket that bears on one `clause` of the claimed ticket."""

    clause: str


@dataclass(frozen=True)
class Holder:
    """Who has a number: a ticket with the statement that says so, a file in git, or both."""

    number: str
    state: Literal["taken", "reserved"]
    ticket: Summary | None
    quote: Excerpt | None
    file: str | None


@dataclass(frozen=True)
class Numbers:
    """The series of which `clause` needs a number. `next` is the first that nobody is known to hold."""

    clause: str
    name: str | None
    planned: str | None
    planned_is_taken: bool
    next: str
    holders: list[Holder]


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
    """`hidden` counts the matches that a search's filters left out. Only a claim has `also` and `numbers`."""

    query: dict[str, str]
    results: list[Result]
    also: list[Also] = field(default_factory=list)
    numbers: Numbers | None = None
    hidden: int = 0


def _plain(value: object) -> object:
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
