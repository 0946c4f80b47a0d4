"""The answer to an agent's own searches: for each the best one or two tickets, beyond what the hook has told."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from bd_related.answers.claims import query_of
from bd_related.answers.findings import is_in
from bd_related.answers.holders import numbers_of, with_less
from bd_related.answers.quotes import Offer, highlights_in, offer_of, quotes_within
from bd_related.answers.reasons import standing_of
from bd_related.answers.render import BUDGET, pointer_chars, render_asks
from bd_related.answers.results import Draft, unquoted_result
from bd_related.answers.types import Asked, Asks
from bd_related.retrieval.asking import Ask
from bd_related.retrieval.inquiry import Inquiry
from bd_related.retrieval.ranker import Ranked
from bd_related.team.series.finding import Series

_LOOKED_AT, _MOST_EACH = 6, 2  # results of one search
# These were chosen with each tracker left out in turn.
_FEWEST_CHARS = 230  # for each ticket's quotes; with less room, a search's second ticket is dropped instead
_MOST_CHARS = 800
_FAR_BEHIND = 4.0  # in the logarithm of odds; a second ticket that is so far behind the first is not worth its lines


@dataclass(frozen=True)
class _Pick:
    """`place` is that among the picks of its search, from 0."""

    ask: Ask
    ranked: Ranked
    offer: Offer
    place: int = 0


def asks_answer(inquiry: Inquiry, asks: Sequence[Ask], told: str, series: Sequence[Series] = ()) -> Asks:
    """`told` is the hook's text for this claim."""
    searches = [ask.typed for ask in asks]
    picks = _picks({ask.typed: _untold(inquiry, ask, told) for ask in asks})
    empty = Asks(
        query=query_of(inquiry),
        results=[],
        searches=list(searches),
        corrections={typed: meant for ask in asks for typed, meant in ask.search.corrections.items()},
        warnings=[warning for ask in asks for warning in ask.search.warnings],
    ).with_series([numbers_of(inquiry, each) for each in series])
    while len(render_asks(empty)) > BUDGET // 2 and (fewer := with_less(empty.every_series)):
        empty = empty.with_series(fewer)
    best = max((pick.ranked.score for pick in picks), default=0.0)
    drafts = [_draft(inquiry, pick, math.exp(pick.ranked.score - best)) for pick in picks]
    while (room := _room(empty, drafts)) < _FEWEST_CHARS * len(drafts) and picks and picks[-1].place:
        del picks[-1], drafts[-1]
    results = list(map(Draft.finished, drafts, quotes_within([draft.offer for draft in drafts], room)))
    return empty.with_results(sorted(results, key=lambda result: searches.index(result.asked)))


def _untold(inquiry: Inquiry, ask: Ask, told: str) -> Iterator[_Pick]:
    """The tickets that answer a search, the best first. One whose best statement was told has had its say."""
    for ranked in inquiry.answering(ask, _LOOKED_AT):
        offer = offer_of(inquiry.view, ranked.row, *inquiry.judged_for(ask, ranked.row), keep_ending=False)
        untold = [statement for statement in offer.statements if not is_in(statement, told)]
        if untold[:1] == list(offer.statements[:1]):
            yield _Pick(ask, ranked, replace(offer, statements=untold))


def _picks(found: Mapping[str, Iterator[_Pick]]) -> list[_Pick]:
    """Each ticket once: every search's first, and then the second ones from the best down."""
    picks: dict[int, _Pick] = {}
    firsts: dict[str, float] = {}
    for place in range(_MOST_EACH):
        waiting = [pick for candidates in found.values() if (pick := next(candidates, None))]
        while waiting:
            waiting.sort(key=lambda pick: pick.ranked.score)
            pick = waiting.pop()
            search, score = pick.ask.typed, pick.ranked.score
            if pick.ranked.row in picks:
                waiting += filter(None, [next(found[search], None)])
            elif score >= firsts.setdefault(search, score) - _FAR_BEHIND:
                picks[pick.ranked.row] = replace(pick, place=place)
    return list(picks.values())


def _draft(inquiry: Inquiry, pick: _Pick, importance: float) -> Draft[Asked]:
    view, claim, search, ranked = inquiry.view, inquiry.claim, pick.ask.search, pick.ranked
    terms = {*search.terms, *search.stand_ins}
    offer = replace(pick.offer, importance=importance, most_chars=_MOST_CHARS, terms=terms, ids=search.names)
    result = unquoted_result(view, pick.ask.candidates, ranked, offer.document, standing_of(view, ranked))
    result = replace(result, linked=bool(claim.linked[ranked.row]), title_highlights=highlights_in(result.title, terms))
    return Draft(Asked(**vars(result), asked=pick.ask.typed), offer)


def _room(empty: Asks, drafts: Sequence[Draft[Asked]]) -> int:
    """What the headings leave for the quotes."""
    bare = empty.with_results([draft.result for draft in drafts])
    erased = any(draft.offer.document.erased for draft in drafts)
    return BUDGET - len(render_asks(bare)) - pointer_chars([bare], erased=erased)
