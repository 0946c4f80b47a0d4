"""Choosing whole statements to quote, and sharing out a budget of characters among several tickets."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from bd_related.answers.render import AUTHOR_CHARS
from bd_related.answers.types import Excerpt
from bd_related.document import SHORT_HASH, Document
from bd_related.index.arrays import Floats, Ints, flagged
from bd_related.index.view import View
from bd_related.judge.roles import Role
from bd_related.text.harmless import quotable
from bd_related.text.passages import Field, Passage, passages_of
from bd_related.text.spans import Span, merged
from bd_related.text.tokens import term_spans
from bd_related.times import iso_or_none

QUOTE_CHARS = 360  # of one ticket, where nothing else shares the budget: about three sentences
_SINGLE_CHARS, _PICKED_CHARS = 260, 900  # one long statement, and three
_MOST_OFFERED, _MOST_LOOKED_AT = 12, 60  # statements; some of those looked at are repeats
_FAINT = 0.012  # a statement with less of the best one's chance is padding
_JOINT_CHARS, _LABEL_CHARS = 3, 10  # what the text puts between two statements, and around those of one field
_ERASED_CHARS = len(" of 2026-01-01, since reopened")
_LEAD = 40  # characters before the matched words, where a long statement has to be cut at the front


@dataclass(frozen=True)
class Quotable:
    """The statement with this `number`, and its chance of being the one that the reader needs."""

    number: int
    passage: Passage
    span: Span
    chance: float

    @cached_property
    def text(self) -> str:
        return self.passage.whole[slice(*self.span)]

    @cached_property
    def chars(self) -> int:
        """How many it takes in an answer, without the label of its field."""
        return len(quotable(self.text)) + _JOINT_CHARS


@dataclass(frozen=True)
class Offer:
    """A document's statements, the best first. The first `required` are quoted whatever the others' chances.

    `importance` says how much of a budget it deserves, and `most_chars` how much at most.
    `terms` and `ids` are highlighted.
    """

    document: Document
    statements: Sequence[Quotable]
    required: int = 1
    importance: float = 1.0
    most_chars: int = QUOTE_CHARS
    terms: Collection[bytes] = ()
    ids: Collection[str] = ()


class Quoted(NamedTuple):
    """`best` is one of `quotes`, or the title where there are none."""

    best: Excerpt
    quotes: list[Excerpt]


def offer_of(view: View, row: int, numbers: Ints, chances: Floats, *, keep_ending: bool = True) -> Offer:
    """The offer of some of a row's statements. Of equal `chances`, the earlier statement is the better.

    What is retracted is never offered.

    With `keep_ending`, a close reason that ends with a warning or with what stays open keeps that ending.
    """
    document, snapshot = view.document(row), view.snapshot
    holds = ~view.retracted[numbers]
    numbers, chances = numbers[holds], chances[holds]
    if not len(numbers):
        return Offer(document, [])
    passages, first = passages_of(document), snapshot.passage_starts[row]
    odds = chances / chances.max()
    order = np.argsort(-np.round(odds, 5), kind="stable")
    ending = _ending(view, numbers) if keep_ending else None
    places = [int(order[0]), *([] if ending is None else [ending])]
    required = len(set(places))
    # However unlikely, what a close reason says last is worth the room that is left over.
    is_last_word = flagged(np.array(_last_words(view, numbers)[-1:], int), len(numbers)) & keep_ending
    places += order[((odds >= _FAINT) | is_last_word)[order]][:_MOST_LOOKED_AT].tolist()
    by_wording: dict[str, Quotable] = {}  # a commit often repeats the close reason
    spans, chances = snapshot.statements[numbers[places]][["passage", "start", "end"]].tolist(), odds / odds.sum()
    for place, (passage, start, end) in zip(places, spans, strict=True):
        found = Quotable(int(numbers[place]), passages[passage - first], (start, end), chances[place])
        by_wording.setdefault(re.sub(r"\W+", "", found.passage.whole[start:end].lower()), found)
        if len(by_wording) == _MOST_OFFERED:
            break
    return Offer(document, list(by_wording.values()), required)


def picked_offer(view: View, row: int, numbers: Ints) -> Offer:
    """The offer of the statements that the user's model picked, in its order."""
    offer = offer_of(view, row, numbers, 1 / (1 + np.arange(len(numbers))), keep_ending=False)
    return replace(offer, most_chars=_PICKED_CHARS)


def quotes_within(offers: Sequence[Offer], room: int) -> list[Quoted]:
    """Each offer's quotes. Their text, with what is put around it, takes `room` characters at most."""
    chosen = _required(offers, room)
    spent = [_cost(statements) for statements in chosen]
    others = [
        (place, statement) for place, offer in enumerate(offers) for statement in offer.statements[offer.required :]
    ]
    others.sort(key=lambda other: -offers[other[0]].importance * other[1].chance / _cost([other[1]]))
    for place, statement in others:
        cost = _cost([*chosen[place], statement])
        if sum(spent) - spent[place] + cost <= room and cost <= offers[place].most_chars:
            chosen[place].append(statement)
            spent[place] = cost
    return [_excerpts(offer, statements) for offer, statements in zip(offers, chosen, strict=True)]


def quotes_of(offer: Offer) -> Quoted:
    """For a document that shares its budget with no other."""
    return quotes_within([offer], 2 * offer.most_chars)[0]


def single_quote(view: View, row: int, statement: int) -> Excerpt:
    offer = offer_of(view, row, np.array([statement]), np.ones(1), keep_ending=False)
    return quotes_within([offer], _SINGLE_CHARS)[0].best


def title_excerpt(document: Document) -> Excerpt:
    return Excerpt("title", document.title[:QUOTE_CHARS], iso_or_none(document.created), False, False, [])


def highlights_in(text: str, terms: Collection[bytes], ids: Collection[str] = ()) -> list[Span]:
    spans = [(start, end) for start, end, term in term_spans(text) if term in terms] if terms else []
    return merged(spans + [found.span() for id in ids for found in re.finditer(re.escape(id), text, re.IGNORECASE)])


def _ending(view: View, numbers: Ints) -> int | None:
    """The place in `numbers` of a caveat or open point with which the close reason ends."""
    roles = view.snapshot.statements["role"][numbers]
    return next((place for place in reversed(_last_words(view, numbers)) if roles[place] >= Role.CAVEAT), None)


def _last_words(view: View, numbers: Ints) -> list[int]:
    """The places in `numbers` of the close reason's last two statements."""
    in_reason = view.field[view.snapshot.statement_passages[numbers]] == Field.CLOSE_REASON
    places: list[int] = np.flatnonzero(in_reason)[-2:].tolist()
    return places


def _required(offers: Sequence[Offer], room: int) -> list[list[Quotable]]:
    """Where they do not all fit, the longest are cut to one length."""
    required = [list(offer.statements[: offer.required]) for offer in offers]
    width = max((_cost([statement]) for statements in required for statement in statements), default=0)
    chosen = required
    while sum(map(_cost, chosen)) > room and width > _LEAD:
        width = width * 9 // 10
        chosen = [
            [_cut(s, width, offer) for s in statements] for offer, statements in zip(offers, required, strict=True)
        ]
    return chosen


def _cut(statement: Quotable, width: int, offer: Offer) -> Quotable:
    """At a space if there is one, and so that the first highlight stays."""
    start, end = statement.span
    whole = statement.passage.whole
    if end - start <= width:
        return statement
    first, last = next(iter(highlights_in(whole[start:end], offer.terms, offer.ids)), (0, 0))
    if last > width:
        start += max(first - _LEAD, 0)
    end = min(start + width, end)
    space = whole.rfind(" ", start + width // 2, end + 1)
    return replace(statement, span=(start, space if space > 0 else end))


def _cost(statements: Sequence[Quotable]) -> int:
    labels = {
        (s.passage.field, s.passage.whole): _label_chars(s.passage.field, s.passage.erased, s.passage.by)
        for s in statements
    }
    return sum(statement.chars for statement in statements) + sum(labels.values())


@lru_cache(maxsize=1024)
def _label_chars(field: Field, erased: bool, by: str) -> int:
    """The text of a record is labelled "document"."""
    signed = len(" of 2026-01-01 by ") + min(len(by), AUTHOR_CHARS) if field == Field.COMMENT else 0
    marks = SHORT_HASH * field.from_git + _ERASED_CHARS * erased + signed
    return max(len(field.key), len("document")) + marks + _LABEL_CHARS


def _excerpts(offer: Offer, statements: Sequence[Quotable]) -> Quoted:
    """In the order of the ticket's text but with its task last, and with neighbours joined."""
    stretches: list[Quotable] = []
    for statement in sorted(statements, key=lambda statement: statement.number):
        before = stretches[-1] if stretches else None
        if before and before.passage.whole is statement.passage.whole and _only_markers(before, statement):
            span = before.span[0], statement.span[1]
            stretches[-1] = replace(before, span=span, chance=max(before.chance, statement.chance))
        else:
            stretches.append(statement)
    if not stretches:
        return Quoted(title_excerpt(offer.document), [])
    stretches.sort(key=lambda stretch: stretch.passage.field <= Field.ACCEPTANCE_CRITERIA)
    quotes = [_excerpt(offer, stretch) for stretch in stretches]
    return Quoted(quotes[int(np.argmax([stretch.chance for stretch in stretches]))], quotes)


def _only_markers(before: Quotable, after: Quotable) -> bool:
    """Whether nothing but white space and a list's bullet stands between two statements."""
    between = after.passage.whole[before.span[1] : after.span[0]]
    if between.isspace() and "\n\n" in between and before.text[-1:] not in ".!?:;。！？：；":  # as a subject line
        return False
    return before.number < after.number and before.span[1] <= after.span[0] and between.strip() in ("", "-", "*")


def _excerpt(offer: Offer, stretch: Quotable) -> Excerpt:
    passage, (start, end), text = stretch.passage, stretch.span, stretch.text
    return Excerpt(
        field=passage.field.key if offer.document.is_ticket else offer.document.type,
        text=text,
        date=iso_or_none(passage.visible),
        more_before=bool(passage.whole[:start].strip(" \t\r\n-*")),
        more_after=bool(passage.whole[end:].strip()),
        highlights=highlights_in(text, offer.terms, offer.ids),
        commit=passage.by[:SHORT_HASH] if passage.from_git else None,
        erased=passage.erased,
        author=passage.by or None if passage.field == Field.COMMENT else None,
    )
