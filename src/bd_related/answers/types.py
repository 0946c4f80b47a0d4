"""What a query returns. `to_dict()` is the JSON of the CLI, the MCP tools and the HTTP routes."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Literal, Self

from bd_related.document import RECORDED, Document
from bd_related.text.spans import Span
from bd_related.times import iso_or_none

SCHEMA_VERSION = 1
Confidence = Literal["strong", "weak"]


@dataclass(frozen=True)
class Excerpt:
    """A quote. `text` is verbatim but for masked secrets, and `highlights` count code points in it.

    The flags tell whether the field goes on. `commit` is the short hash of a commit that is quoted.
    What is `erased` is no longer on the ticket. Only a comment has an `author`.
    """

    field: str
    text: str
    date: str | None
    more_before: bool
    more_after: bool
    highlights: list[Span]
    commit: str | None = None
    erased: bool = False
    author: str | None = None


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
    archived: bool

    @property
    def is_ticket(self) -> bool:
        return self.file is None and (self.type, self.status) not in (("memory", RECORDED), ("commit", RECORDED))

    @staticmethod
    def of(document: Document) -> "Summary":
        names = document.id, document.title, document.status, document.type
        times = iso_or_none(document.created), iso_or_none(document.closed)
        return Summary(*names, document.assignee or None, document.file or None, *times, document.archived)


@dataclass(frozen=True)
class OtherSide(Summary):
    """A document that seems to say the opposite, in its `quote`. It is `judged` so if the user's model said it."""

    quote: Excerpt
    judged: bool


@dataclass(frozen=True)
class Ruling:
    """A verdict on the document or commit `id`. `agent` is the harness that it was made in, unless a person made it."""

    verdict: Literal["pin", "retract", "mute"]
    id: str
    by: str | None
    at: str | None
    because: str | None
    agent: str | None
    statement: str | None
    paths: list[str]
    when: list[str]


@dataclass(frozen=True)
class Stale:
    """The commit that removed the last of a ticket's code."""

    commit: str
    date: str | None


@dataclass(frozen=True, kw_only=True)
class Fate:
    """What has become of a document since it was written."""

    conflicts: list[OtherSide] = field(default_factory=list)
    verdict: Ruling | None = None
    stale: Stale | None = None


@dataclass(frozen=True)
class Result(Fate, Summary):
    """`excerpt` is the best of the `quotes`, or else the title. `folded` are the near-copies that it stands for.

    `signals` holds each signal's share of the score, when that was asked for. `tracker` is the folder of the other
    tracker that it is from.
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
    tracker: str | None = field(default=None, kw_only=True)

    @property
    def identity(self) -> tuple[str | None, str]:
        """Two trackers may use one ID."""
        return self.tracker, self.id


@dataclass(frozen=True)
class Also(Result):
    """A ticket that bears on one `clause` of the claimed ticket."""

    clause: str


@dataclass(frozen=True)
class Apart(Result):
    """A result that is no longer in the tracker, or is from another. `rank` is its place among all results, from 1."""

    rank: int


@dataclass(frozen=True)
class Asked(Result):
    """A result of the search `asked`."""

    asked: str


@dataclass(frozen=True)
class ApartAsked(Apart):
    asked: str


@dataclass(frozen=True)
class Holder:
    """Who has a number: a ticket with the statement that says so, a file, or both.

    A reserved number is `held` if the hook offered it to that ticket. `worktree` is where alone the file is.
    """

    number: str
    state: Literal["taken", "reserved"]
    ticket: Summary | None
    quote: Excerpt | None
    file: str | None
    held: bool = False
    worktree: str | None = None


@dataclass(frozen=True)
class Numbers:
    """The series of which `clause` needs a number. `next` is one that nobody else is known to have.

    Unless it is `held` for the claimed ticket, another agent may be offered it too.
    """

    clause: str
    name: str | None
    planned: str | None
    planned_is_taken: bool
    next: str
    holders: list[Holder]
    held: bool = False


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
    """`hidden` counts the matches that a search's filters left out. Only a claim has `also` and `numbers`.

    `corrections` gives each word of a search that was read as another. It is `judged` if the user's model picked.
    """

    query: dict[str, str]
    results: list[Result]
    archived: list[Apart] = field(default_factory=list)
    elsewhere: list[Apart] = field(default_factory=list)
    also: list[Also] = field(default_factory=list)
    numbers: Numbers | None = None
    more_numbers: list[Numbers] = field(default_factory=list)
    hidden: int = 0
    corrections: dict[str, str] = field(default_factory=dict)
    judged: bool = False

    @property
    def ranked(self) -> list[Result]:
        """With the archived results, and those of other trackers, in their places."""
        ranked = list(self.results)
        for result in sorted([*self.archived, *self.elsewhere], key=lambda result: result.rank):
            ranked.insert(result.rank - 1, result)
        return ranked

    @property
    def every_series(self) -> list[Numbers]:
        return [self.numbers, *self.more_numbers] if self.numbers else []

    def with_series(self, series: Sequence[Numbers]) -> Self:
        return replace(self, numbers=series[0] if series else None, more_numbers=list(series[1:]))

    def with_results(self, ranked: Sequence[Result]) -> Self:
        """Those that are archived or of another tracker stand apart, since scripts pass `results` to `bd show`."""
        apart = [
            self._apart(result, rank) for rank, result in enumerate(ranked, 1) if result.archived or result.tracker
        ]
        return replace(
            self,
            results=[result for result in ranked if not result.archived and not result.tracker],
            archived=[result for result in apart if not result.tracker],
            elsewhere=[result for result in apart if result.tracker],
        )

    @staticmethod
    def _apart(result: Result, rank: int) -> Apart:
        return Apart(**{f.name: getattr(result, f.name) for f in fields(Result)}, rank=rank)


@dataclass(frozen=True, kw_only=True)
class Asks(Answer):
    """The answer to an agent's own `searches` for its claim. Each result says which of them it answers."""

    results: list[Asked]  # type: ignore[assignment]
    archived: list[ApartAsked] = field(default_factory=list)  # type: ignore[assignment]
    elsewhere: list[ApartAsked] = field(default_factory=list)  # type: ignore[assignment]
    searches: list[str]

    @staticmethod
    def _apart(result: Result, rank: int) -> Apart:
        return ApartAsked(**vars(result), rank=rank)

    def results_of(self, search: str) -> list[Result]:
        return [r for r in self.ranked if isinstance(r, Asked | ApartAsked) and r.asked == search]


def _plain(value: object) -> object:
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
