"""Choosing the few verbatim lines that tell what a ticket decided."""

import re
from collections.abc import Collection, Mapping, Sequence

from bd_related.answers.types import Excerpt, Span
from bd_related.document import Document
from bd_related.index.arrays import Floats
from bd_related.index.view import View
from bd_related.text.passages import Field, Passage
from bd_related.text.stock import is_stock
from bd_related.text.tokens import term_spans
from bd_related.times import iso_or_none

EXCERPT_CHARS = 320
_SENTENCE = re.compile(r"(?:[.!?]\s|[。！？；\n])\s*")
_DANGLING = re.compile(r"\n\s*(?:#[^\n]*|\d+\.|```\w*|-+)\s*\Z")  # a heading or list marker whose text is cut off
_LEAD = 60
_FINALISTS = 5
_CODE = re.compile(r"```|[{}|=<>;]|[│─┌└├]+|\w\(|\[[ x]\]|^(?: {4}|\t)", re.MULTILINE)
_DECIDING = re.compile(
    r"\b(?:decid|decision|chose|instead|because|rather than|root cause|rejected|kept|conclu)"
    "|决定|确认|根因|改为|方針|原因",
    re.IGNORECASE,
)


def decisions_among(view: View, passages: Mapping[int, Passage]) -> list[int]:
    """The passages that can tell a decision: from a usable close reason, a comment, the notes or the design."""
    return [n for n, p in passages.items() if p.field >= Field.DESIGN and not view.routine[n] and not is_stock(p.text)]


def best_decision(
    passages: Mapping[int, Passage], decisions: Sequence[int], scores: Floats | None, margin: float
) -> int:
    """The close reason, unless another matches `margin` times as well. Of equals: the start of the latest word."""

    def merit(number: int) -> tuple[float, Field, float, int]:
        passage = passages[number]
        favour = margin if passage.field == Field.CLOSE_REASON else _tells_a_decision(passage.text) ** (margin - 1)
        favour *= 1.2 if passage.start == 0 else 1.0
        return 0.0 if scores is None else round(scores[number] * favour, 5), passage.field, passage.visible, -number

    return max(decisions, key=merit)


def excerpt_of(
    ticket: Document, passage: Passage, weights: Mapping[bytes, float], ids: Collection[str] = ()
) -> Excerpt:
    """The stretch of the passage that holds most of the query's terms, from the start of a sentence if it can."""
    text = passage.text
    hits = [(start, end, term) for start, end, term in term_spans(text) if term in weights] if weights else []
    hits += [(found.start(), found.end(), b"") for id in ids for found in re.finditer(re.escape(id), text, re.I)]
    # A CJK character says about as much as two or three Latin ones.
    size = int(EXCERPT_CHARS * (len(text) / len(text.encode())) ** 0.6) if text else 0
    start = 0 if len(text) <= size else _best_start(text, size, hits, weights)
    end = len(text) if len(text) - start <= size else _clean_end(text, start, size, hits)
    dangling = _DANGLING.search(text, start, end) if passage.whole[passage.start + end :].strip() else None
    if dangling and not any(dangling.start() <= a < end for a, _, _ in hits):
        end = dangling.start()
    shown = text[start:end].rstrip()
    return Excerpt(
        field=passage.field.key if ticket.is_ticket else ticket.type,
        text=shown,
        date=iso_or_none(passage.visible),
        more_before=bool(passage.whole[: passage.start + start].strip()),
        more_after=bool(passage.whole[passage.start + end :].strip()),
        highlights=merged([(a - start, b - start) for a, b, _ in hits if start <= a and b <= start + len(shown)]),
    )


def merged(spans: Sequence[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start < joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def _tells_a_decision(text: str) -> float:
    """Above 1 for prose that gives a reason, and far below for code and tables, which share words but say little."""
    return (1.3 if _DECIDING.search(text) else 1.0) / (1 + 100 * len(_CODE.findall(text)) / max(len(text), 200))


def _best_start(text: str, size: int, hits: Sequence[tuple[int, int, bytes]], weights: Mapping[bytes, float]) -> int:
    favour = dict.fromkeys((max(text.find(" ", max(a - _LEAD, 0), a) + 1, a - _LEAD) for a, _, _ in hits), 0.5)
    favour |= dict.fromkeys((found.end() for found in _SENTENCE.finditer(text) if found.end() < len(text)), 1.0)
    favour[0] = 1.5  # writers put the decision first

    merits = {}
    for start in sorted(favour):
        last = len(text) if start + size >= len(text) else start + size - _LEAD  # leaves room to finish the thought
        terms = sorted({term for a, b, term in hits if start <= a and b <= last})
        merits[start] = favour[start] * sum(weights.get(term, 100.0) for term in terms)
    finalists = sorted(merits, key=lambda start: -merits[start])[:_FINALISTS]
    return max(finalists, key=lambda start: merits[start] * _tells_a_decision(text[start : start + size]) ** 0.5)


def _clean_end(text: str, start: int, size: int, hits: Sequence[tuple[int, int, bytes]]) -> int:
    limit = start + size
    first_hit = min((b for a, b, _ in hits if start <= a and b <= limit), default=0)
    earliest = max(start + size * 2 // 3, first_hit)
    sentences = [found.end() for found in _SENTENCE.finditer(text, earliest, limit)]
    space = text.rfind(" ", earliest, limit + 1)
    return sentences[-1] if sentences else space if space > 0 else limit
