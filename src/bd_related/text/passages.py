"""A document as passages: short verbatim pieces, each with the time it became visible."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from bd_related.document import Commit, Document
from bd_related.text.mentions import Mentions
from bd_related.text.spans import short_spans
from bd_related.text.stock import is_stock

# In UTF-8 bytes, which follow a model's token count across scripts. With its title a passage fits in 256 tokens.
PASSAGE_BYTES = 800
_TITLE_CHARS = 200
_BREAKS = [re.compile(p) for p in (r"\n\s*\n|\n(?=#)", r"\n|\\n", r"[.!?;]\s|[。！？；]", r"\s|[，、]")]


class Field(IntEnum):
    TITLE = 0
    LABELS = 1  # with the external reference
    METADATA = 2  # only a search looks here
    FILES = 3  # of a commit, with its hash
    STOCK_REASON = 4  # only its commit, version or PR number is indexed
    DESCRIPTION = 5  # from here on, a passage is prose
    ACCEPTANCE_CRITERIA = 6
    FORMER_CLOSE_REASON = 7  # from before the ticket was reopened
    DESIGN = 8  # from here on, it can tell a decision that holds
    NOTES = 9
    COMMENT = 10
    CLOSE_REASON = 11
    COMMIT = 12

    @property
    def key(self) -> str:
        return "close_reason" if self == Field.STOCK_REASON else self.name.lower()

    @property
    def from_git(self) -> bool:
        return self in (Field.COMMIT, Field.FILES)


@dataclass(frozen=True, slots=True)
class Passage:
    """`whole[start:end]`, where `whole` is a field, a comment or a commit's message. `by` is an author or a hash."""

    field: Field
    whole: str
    start: int
    end: int
    visible: float
    by: str = ""
    erased: bool = False

    @property
    def text(self) -> str:
        return self.whole[self.start : self.end]

    @property
    def from_git(self) -> bool:
        return self.field.from_git


def passages_of(document: Document) -> list[Passage]:
    """The title, even an empty one, always comes first."""
    return [passage for field in fields_of(document) for passage in field]


def fields_of(document: Document) -> Iterator[list[Passage]]:
    """The passages of each field, comment or commit that has any."""
    closed = float("inf") if document.closed is None else document.closed
    reason = Field.STOCK_REASON if is_stock(document.close_reason) else Field.CLOSE_REASON
    fields = [
        (Field.DESCRIPTION, document.description, document.created, ""),
        (Field.ACCEPTANCE_CRITERIA, document.acceptance_criteria, document.created, ""),
        (Field.DESIGN, document.design, document.created, ""),
        (Field.LABELS, " ".join((*document.labels, document.external_ref)), document.created, ""),
        (Field.METADATA, document.metadata, document.created, ""),
        (Field.NOTES, document.notes, min(closed, document.updated), ""),
        *((Field.COMMENT, comment.text, comment.created, comment.author) for comment in document.comments),
        (reason, document.close_reason, closed, ""),
        *((Field.COMMIT, commit.message, commit.time, commit.hash) for commit in document.commits),
        *((Field.FILES, _files_of(c), c.time, c.hash) for c in document.commits),
    ]
    yield [Passage(Field.TITLE, document.title, 0, len(document.title), document.created)]
    for field, whole, visible, by in fields:
        if whole and (spans := list(short_spans(whole, (0, len(whole)), PASSAGE_BYTES, _BREAKS))):
            yield [Passage(field, whole, start, end, max(visible, document.created), by) for start, end in spans]
    for item in document.erased:
        field = Field.FORMER_CLOSE_REASON if item.field == "close_reason" else Field[item.field.upper()]
        is_task = item.field in ("description", "acceptance_criteria", "design")
        visible = document.created if is_task else max(item.dated, document.created)
        pieces = short_spans(item.text, (0, len(item.text)), PASSAGE_BYTES, _BREAKS)
        yield [Passage(field, item.text, start, end, visible, erased=True) for start, end in pieces]


def _files_of(commit: Commit) -> str:
    return "\n".join(dict.fromkeys((commit.short_hash, *commit.files, *(new for _, new in commit.renamed))))


def model_text(document: Document, passage: Passage, mentions: Mentions) -> str:
    """What is embedded for a passage; empty for none. The title goes first, or "Kept the old one" means nothing."""
    if Field.TITLE < passage.field < Field.DESCRIPTION:
        return ""
    body = "" if passage.field == Field.TITLE else passage.text
    return without_ids(f"{document.title[:_TITLE_CHARS]}\n{body}", mentions)


def without_ids(text: str, mentions: Mentions) -> str:
    """As a model is given it."""
    return " ".join(mentions.take(text)[0].split())
