"""A ticket's whole text, with what the tracker has lost of it."""

from collections.abc import Iterator
from dataclasses import dataclass

from bd_related.answers.results import fate_of
from bd_related.answers.types import Fate, Report, Summary
from bd_related.document import Document
from bd_related.index.readings import Readings
from bd_related.index.view import View
from bd_related.judge.roles import Said, Written, judged
from bd_related.times import iso_or_none

_FIELDS = ("close_reason", "description", "design", "acceptance_criteria", "notes")


@dataclass(frozen=True)
class Section:
    """A field, a comment or a commit, whose `author` is its hash. What is `erased` is no longer on the ticket."""

    field: str
    text: str
    author: str | None = None
    date: str | None = None
    erased: bool = False


@dataclass(frozen=True)
class Stated:
    text: str
    role: str


@dataclass(frozen=True, kw_only=True)
class JudgedSection(Section):
    statements: list[Stated]


@dataclass(frozen=True, kw_only=True)
class Shown(Fate, Report):
    ticket: Summary
    labels: list[str]
    superseded_by: str | None
    sections: list[JudgedSection]


def shown_of(view: View, row: int, warnings: list[str]) -> Shown:
    ticket = view.document(row)
    return Shown(
        ticket=Summary.of(ticket),
        labels=list(ticket.labels),
        superseded_by=view.successor(row),
        **vars(fate_of(view, row)),
        sections=_with_roles(list(sections_of(ticket)), view.snapshot.readings),
        warnings=warnings,
    )


def sections_of(ticket: Document) -> Iterator[Section]:
    texts = {field: getattr(ticket, field) for field in _FIELDS}
    if not ticket.is_ticket:
        texts = {ticket.type: ticket.design, "background": ticket.description}
    yield from (Section(field, text) for field, text in texts.items() if text.strip())
    for item in ticket.erased:
        field = "former_close_reason" if item.field == "close_reason" else item.field
        yield Section(field, item.text, None, iso_or_none(item.dated), erased=True)
    yield from (Section("comment", c.text, c.author or None, iso_or_none(c.created)) for c in ticket.comments)
    yield from (Section("commit", c.message, c.short_hash, iso_or_none(c.time)) for c in ticket.commits)


def _with_roles(sections: list[Section], readings: Readings) -> list[JudgedSection]:
    def stated(text: str, said: Said) -> Stated:
        return Stated(text[said.start : said.end], readings.role_of(text, said).name.lower())

    texts = [Written(section.text, section.field, section.author or "") for section in sections]
    return [
        JudgedSection(**vars(section), statements=[stated(section.text, each) for each in said])
        for section, said in zip(sections, judged(texts), strict=True)
    ]
