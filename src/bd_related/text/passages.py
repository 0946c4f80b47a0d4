"""A document as passages: short verbatim pieces, each with the time it became visible."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from bd_related.document import Document
from bd_related.text.mentions import Mentions
from bd_related.text.stock import is_stock

# In UTF-8 bytes, which follow a model's token count across scripts. With its title a passage fits in 256 tokens.
PASSAGE_BYTES = 800
_TITLE_CHARS = 200
_BREAKS = [re.compile(p) for p in (r"\n\s*\n|\n(?=#)", r"\n|\\n", r"[.!?;]\s|[。！？；]", r"\s|[，、]")]


class Field(IntEnum):
    TITLE = 0
    LABELS = 1  # with the external reference
    STOCK_REASON = 2  # only its commit, version or PR number is indexed
    DESCRIPTION = 3
    ACCEPTANCE_CRITERIA = 4
    DESIGN = 5  # from here on, a passage can tell a decision
    NOTES = 6
    COMMENT = 7
    CLOSE_REASON = 8

    @property
    def key(self) -> str:
        return "close_reason" if self == Field.STOCK_REASON else self.name.lower()


@dataclass(frozen=True, slots=True)
class Passage:
    """`whole[start:end]`, where `whole` is a field or one comment."""

    field: Field
    whole: str
    start: int
    end: int
    visible: float

    @property
    def text(self) -> str:
        return self.whole[self.start : self.end]


def passages_of(document: Document) -> list[Passage]:
    """The title, even an empty one, always comes first."""
    closed = float("inf") if document.closed is None else document.closed
    fields = [
        (Field.DESCRIPTION, document.description, document.created),
        (Field.ACCEPTANCE_CRITERIA, document.acceptance_criteria, document.created),
        (Field.DESIGN, document.design, document.created),
        (Field.LABELS, " ".join((*document.labels, document.external_ref)), document.created),
        (Field.NOTES, document.notes, min(closed, document.updated)),
        *((Field.COMMENT, comment.text, comment.created) for comment in document.comments),
        (Field.STOCK_REASON if is_stock(document.close_reason) else Field.CLOSE_REASON, document.close_reason, closed),
    ]
    return [Passage(Field.TITLE, document.title, 0, len(document.title), document.created)] + [
        Passage(field, whole, start, end, max(visible, document.created))
        for field, whole, visible in fields
        for start, end in _spans(whole)
    ]


def model_text(document: Document, passage: Passage, mentions: Mentions) -> str:
    """What is embedded for a passage; empty for none. The title goes first, or "Kept the old one" means nothing."""
    if passage.field in (Field.LABELS, Field.STOCK_REASON):
        return ""
    body = "" if passage.field == Field.TITLE else passage.text
    return " ".join(mentions.take(f"{document.title[:_TITLE_CHARS]}\n{body}")[0].split())


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """Cuts from the front at the best break, so appending to a field leaves its earlier passages as they were."""
    start = 0
    while start < len(text):
        window = text[start : start + PASSAGE_BYTES].encode()[:PASSAGE_BYTES].decode(errors="ignore")
        size = len(window)
        if start + size < len(text):
            ends = ([found.end() for found in pattern.finditer(window, size // 2)] for pattern in _BREAKS)
            size = next((found[-1] for found in ends if found), size)
        piece = window[:size]
        if piece.strip():
            yield start + size - len(piece.lstrip()), start + len(piece.rstrip())
        start += size
