"""The **pool**: the tickets and statements that the user's model is shown, and the **picks** that it makes of them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bd_related.index.arrays import Flags, Ints
from bd_related.index.view import View
from bd_related.judge import prompts
from bd_related.judge.bearing import ASK
from bd_related.judge.prompts import STATEMENT_CHARS, Candidate, Judge, Occasion
from bd_related.retrieval.candidates import Candidates, search_candidates
from bd_related.retrieval.inquiry import Inquiry
from bd_related.retrieval.query import Search
from bd_related.retrieval.quoting import Judged, judged_for_search
from bd_related.retrieval.ranker import Ranked, rank
from bd_related.retrieval.search import search_of
from bd_related.text.harmless import single_line

# With the briefs, the two prompts of a claim stay under 20,000 characters.
_MOST_CHARS = 18_100
_TASK_CHARS, _TITLE_CHARS, _LINE_CHARS = 2400, 100, 6
# These held the most labelled quotes in that room.
_OF_THE_RANKING, _OF_A_SEARCH = 12, 6
_FIRST_STATEMENTS, _MOST_STATEMENTS = 1, 8
_RANK_OFFSET, _SEARCH_WEIGHT = 2.0, 0.8


class Pick(NamedTuple):
    """`statements` are the most important first."""

    ranked: Ranked
    statements: Ints


class _Found(NamedTuple):
    """A ticket as the ranking or one search found it. `weight` says how much of the room it deserves for that."""

    ranked: Ranked
    judged: Judged
    weight: float


def picked_for_claim(inquiry: Inquiry, judge: Judge) -> list[Pick] | None:
    """None when the model gave no usable reply."""
    view, ranking = inquiry.view, inquiry.ranking(_OF_THE_RANKING, inquiry.view.for_the_judge)
    if not inquiry.claim.allowed.any():
        return []
    task = _shortened(inquiry.claim.text)
    if (searches := prompts.searches_for(judge, prompts.CLAIM, task)) is None:
        return None
    found = [_Found(ranked, inquiry.judged(ranked.row), _weight(place)) for place, ranked in enumerate(ranking)]
    only = inquiry.unmuted & view.for_the_judge
    for ask in map(inquiry.ask, searches):
        hits = rank(view, ask.candidates, _OF_A_SEARCH, inquiry.models[ASK], only=only, keep_place=False)
        for place, ranked in enumerate(hits):
            as_result = replace(ranked, score=float(inquiry.scores[ranked.row]), lift=0.0)
            found.append(_Found(as_result, inquiry.judged_for(ask, ranked.row), _SEARCH_WEIGHT * _weight(place)))
    return _picked(view, judge, prompts.CLAIM, task, found)


def picked_for_search(
    view: View, search: Search, candidates: Candidates, only: Flags, judge: Judge
) -> list[Pick] | None:
    """The model's own searches keep to what the typed one allows, and to the filters in `only`."""
    from bd_related.text.secrets import masked  # which is slow to load, and no claim needs it

    question = _shortened(masked(search.text)) or " ".join(search.ids)
    if (others := prompts.searches_for(judge, prompts.SEARCH, question)) is None:
        return None
    only = only & view.for_the_judge
    ranking = rank(view, candidates, _OF_THE_RANKING, only=only)
    found = [_Found(r, judged_for_search(view, search, r.row), _weight(place)) for place, r in enumerate(ranking)]
    for other in (search_of(view, text) for text in others):
        hits = rank(view, search_candidates(view, other), _OF_A_SEARCH, only=only & search.allowed)
        for place, ranked in enumerate(hits):
            found.append(_Found(ranked, judged_for_search(view, other, ranked.row), _SEARCH_WEIGHT * _weight(place)))
    return _picked(view, judge, prompts.SEARCH, question, found)


def led_by(picks: Sequence[Pick], ranking: Iterable[Ranked]) -> list[Ranked]:
    """The picks, and then the rest of the ranking as weak results."""
    picked = {pick.ranked.row for pick in picks}
    return [pick.ranked for pick in picks] + [replace(r, strong=False) for r in ranking if r.row not in picked]


def heading_of(view: View, row: int) -> str:
    """A document as the model is told of it."""
    document = view.document(row)
    state = "superseded" if row in view.replaced_by else document.status if document.is_ticket else document.type
    return f"[{single_line(state, _TITLE_CHARS).replace('_', ' ')}] {single_line(document.title, _TITLE_CHARS)}"


def _weight(place: int) -> float:
    return 1 / (place + _RANK_OFFSET)


def _shortened(text: str) -> str:
    """The start and the end, since what is mentioned in passing often comes last."""
    half = _TASK_CHARS // 2
    return text if len(text) <= _TASK_CHARS else f"{text[:half]} … {text[-half:]}"


def _picked(view: View, judge: Judge, occasion: Occasion, text: str, found: Sequence[_Found]) -> list[Pick] | None:
    tickets: dict[int, Ranked] = {}
    for each in found:
        tickets.setdefault(each.ranked.row, each.ranked)
    headings = {row: heading_of(view, row) for row in tickets}
    room = _MOST_CHARS - 2 * len(text) - sum(len(heading) + _LINE_CHARS for heading in headings.values())
    shown = _statements_within(view, occasion, found, room)
    rows = list(tickets)
    picks = prompts.picks_among(judge, occasion, text, [Candidate(headings[r], [*shown[r].values()]) for r in rows])
    if picks is None:
        return None
    return [
        Pick(replace(tickets[rows[place]], strong=True), np.array(list(shown[rows[place]]), int)[statements])
        for place, statements in picks.items()
    ]


def _statements_within(view: View, occasion: Occasion, found: Sequence[_Found], room: int) -> dict[int, dict[int, str]]:
    """By row, the texts of its statements by their numbers, in the ticket's order. Each ticket's best come first."""
    worth: dict[int, dict[int, float]] = {each.ranked.row: {} for each in found}
    for ranked, (statements, chances), weight in found:
        for statement, chance in zip(statements.tolist(), chances.tolist(), strict=True):
            if occasion is prompts.SEARCH or not view.muted[statement]:
                worth[ranked.row][statement] = worth[ranked.row].get(statement, 0.0) + weight * chance
    offered = []
    for row, own in worth.items():
        best = sorted(own, key=lambda statement: -round(own[statement], 6))[:_MOST_STATEMENTS]
        texts = view.snapshot.texts_of(row, np.array(best, int))
        for place, (statement, text) in enumerate(zip(best, texts, strict=True)):
            if text not in texts[:place]:  # a commit often repeats the close reason
                offered.append((min(place, _FIRST_STATEMENTS), -round(own[statement], 6), row, statement, text))
    shown: dict[int, dict[int, str]] = {row: {} for row in worth}
    for _, _, row, statement, text in sorted(offered, key=lambda entry: entry[:2]):
        if (chars := min(len(text), STATEMENT_CHARS) + _LINE_CHARS) <= room:
            shown[row][statement] = text
            room -= chars
    return {row: dict(sorted(own.items())) for row, own in shown.items()}
