"""The answer to a claim: its results, what bears on its single clauses, and the numbers that are taken."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from bd_related.answers.holders import highest_holder, numbers_of, with_less
from bd_related.answers.quotes import Offer, Quoted, offer_of, picked_offer, quotes_of, quotes_within
from bd_related.answers.reasons import TermSpans, bearing_reasons, claim_reasons, clause_in_brief, standing_of
from bd_related.answers.render import budget_for, pointer_chars, render_answer
from bd_related.answers.results import AnyResult, Draft, unexplained, unquoted_result
from bd_related.answers.types import Also, Answer, Numbers, Result
from bd_related.index.arrays import Flags
from bd_related.retrieval.bearings import Bearing
from bd_related.retrieval.inquiry import Inquiry
from bd_related.retrieval.pool import Pick, led_by
from bd_related.retrieval.ranker import PLACES, Ranked
from bd_related.team.series.finding import Series
from bd_related.team.unasked import Unasked, unasked_of
from bd_related.text.tokens import term_spans

MOST_ALSO = 2
_FAINTEST_ALSO = 0.02  # the chance below which an "Also" line is not worth even its own length
# How often a must-read ticket stands in each place, roughly; the budget is shared out by these.
_IMPORTANCE, _ALSO_IMPORTANCE = (1.0, 0.6, 0.45), 0.45
_STRONG_CHARS, _WEAK_CHARS, _ALSO_CHARS, _OUTCOME_CHARS = 800, 200, 420, 480
_FEWEST_CHARS = 110  # for each ticket's quotes; with less room, a ticket is dropped instead


@dataclass(frozen=True)
class Brief:
    """An answer whose quotes are not chosen yet, since several claims may have to share one budget.

    It `is_worth_asking` when the agent's own searches could find more.
    """

    query: dict[str, str]
    results: list[Draft[Result]]
    also: list[Draft[Also]]
    numbers: list[Numbers]
    warnings: list[str] = field(default_factory=list)
    is_worth_asking: bool = False
    judged: bool = False
    pins: int = 0  # the first so many results

    @property
    def offers(self) -> list[Offer]:
        return [draft.offer for draft in self.results] + [draft.offer for draft in self.also]


def brief_of(inquiry: Inquiry, ranking: Sequence[Ranked], series: list[Series], *, explain: bool = False) -> Brief:
    """The brief of a claim that was asked by hand."""
    bearings, drafter = inquiry.bearings(ranking), Drafter(inquiry)
    clauses = {bearing.row: bearing.clause for bearing in bearings if bearing.strong}
    results = [drafter.result(ranked, place, clauses.get(ranked.row), explain) for place, ranked in enumerate(ranking)]

    used = {row for ranked in ranking for row in (ranked.row, *ranked.folded)}
    for each in series:  # its clause is answered, and the holders of its earlier numbers add nothing to that
        used |= {holding.row for holding in each.holdings}
        bearings = [b for b in bearings if b.clause != each.clause or (b.strong and b.row not in each.rows)]
    wanted = [bearing for bearing in bearings if bearing.row not in used and bearing.chance >= _FAINTEST_ALSO]
    also = [drafter.also(bearing) for bearing in wanted[: MOST_ALSO - bool(series)]]
    return Brief(query_of(inquiry), results, also, [numbers_of(inquiry, each) for each in series])


def unasked_brief(inquiry: Inquiry, unasked: Unasked) -> Brief:
    """The brief of the hook: an outcome is quoted, and any other ticket gets one line."""
    drafter = Drafter(inquiry)
    drafts = [drafter.unasked(*entry, among=inquiry.view.outcome) for entry in unasked.entries]
    numbers = [numbers_of(inquiry, each) for each in unasked.series]
    return Brief(query_of(inquiry), drafts, [], numbers, is_worth_asking=unasked.is_worth_asking)


def picked_brief(inquiry: Inquiry, picks: Sequence[Pick], series: list[Series], n: int | None = None) -> Brief:
    """The brief of what the user's model picked. By hand there are `n` places, and the ranking fills the rest.

    A tracker that the model may not be shown has its say as without it.
    """
    drafter, shown = Drafter(inquiry), inquiry.view.for_the_judge
    drafts = [drafter.picked(pick, place) for place, pick in enumerate(picks[:n])]
    unshown = [] if shown.all() else [e for e in unasked_of(inquiry).entries if not shown[e.ranked.row]]
    drafts += (drafter.unasked(*entry, among=inquiry.view.outcome) for entry in unshown)
    rest = [r for r in led_by(picks, inquiry.ranking(n))[len(picks) :] if shown[r.row]] if n else []
    drafts += (drafter.result(ranked, place, None, False) for place, ranked in enumerate(rest, len(drafts)))
    numbers, is_worth_asking = [numbers_of(inquiry, each) for each in series], (inquiry.claim.in_reach & ~shown).any()
    return Brief(query_of(inquiry), drafts[:n], [], numbers, is_worth_asking=bool(is_worth_asking), judged=True)


def query_of(inquiry: Inquiry) -> dict[str, str]:
    return {"id": inquiry.claim.ticket.id, "title": inquiry.claim.ticket.title}


def answer_of(brief: Brief, budget: int | None = None) -> Answer:
    def render(answers: list[Answer]) -> str:
        return render_answer(answers[0].with_results(unexplained(answers[0].ranked)))

    return answers_within([brief], budget or budget_for(len(brief.results) - brief.pins), render)[0]


def answers_within(briefs: Sequence[Brief], budget: int, render: Callable[[list[Answer]], str]) -> list[Answer]:
    """The quotes fill what `render` leaves of the budget. Where that is too little, the least important tickets go."""
    briefs = list(briefs)
    while True:
        bare = [_answer(brief, itertools.repeat(None)) for brief in briefs]
        offers = [offer for brief in briefs for offer in brief.offers]
        room = budget - len(render(bare)) - pointer_chars(bare, erased=any(offer.document.erased for offer in offers))
        shorter = {place: less for place, brief in enumerate(briefs) if (less := _shorter(brief, len(briefs) > 1))}
        if room >= _FEWEST_CHARS * sum(bool(offer.statements) for offer in offers) or not shorter:
            break
        fullest = max(shorter, key=lambda place: (len(briefs[place].offers), place))
        briefs[fullest] = shorter[fullest]
    quoted = iter(quotes_within(offers, room))
    return [_answer(brief, quoted) for brief in briefs]


def _answer(brief: Brief, quoted: Iterator[Quoted | None]) -> Answer:
    """Takes the next of `quoted` for each of its tickets."""
    results = [draft.finished(next(quoted)) for draft in brief.results]
    also = [draft.finished(next(quoted)) for draft in brief.also]
    holder = highest_holder(next(iter(brief.numbers), None), [result for result in results if not result.tracker])
    results, also = [*results, *(a for a in also if a.tracker)], [*holder, *(a for a in also if not a.tracker)]
    answer = Answer(query=brief.query, results=[], also=also, judged=brief.judged, warnings=brief.warnings)
    return answer.with_results(results).with_series(brief.numbers)


def _shorter(brief: Brief, one_of_several: bool) -> Brief | None:
    """Without its least important part. A claim by itself keeps its numbers, and its results but for pins."""
    if brief.also:
        return replace(brief, also=brief.also[:-1])
    if (one_of_several or brief.pins) and len(brief.results) > 1:
        return replace(brief, results=brief.results[:-1])
    if fewer := with_less(brief.numbers):
        return replace(brief, numbers=fewer)
    if one_of_several and (brief.results or brief.numbers):
        return replace(brief, results=[]) if brief.results else replace(brief, numbers=[])
    return None


class Drafter:
    """Makes the drafts of one claim."""

    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry, self._view, self._candidates = inquiry, inquiry.view, inquiry.candidates

    @cached_property
    def _spans(self) -> TermSpans:
        return list(term_spans(self._inquiry.claim.text))

    def result(self, ranked: Ranked, place: int, clause: int | None, explain: bool) -> Draft[Result]:
        """A result that bears on a `clause` is strong for that alone."""
        offer = self._offer(ranked.row, clause, keep_ending=ranked.strong)
        if ranked.strong:
            offer = replace(offer, importance=_IMPORTANCE[min(place, PLACES - 1)], most_chars=_STRONG_CHARS)
        elif clause is not None and self._candidates.has_substance(ranked.row):
            ranked = replace(ranked, strong=True)
        why = claim_reasons(self._inquiry, ranked, self._spans)
        result = unquoted_result(self._view, self._candidates, ranked, offer.document, why, explain=explain)
        return _off_budget_if_weak(Draft(result, offer))

    def unasked(self, ranked: Ranked, place: int = 0, note: str = "", among: Flags | None = None) -> Draft[Result]:
        """A result for the hook, without the reasons that tell an agent nothing. It quotes only `among` these."""
        offer = self._offer(ranked.row, None, keep_ending=True, among=among)
        why = [note] if note else standing_of(self._view, ranked)
        result = unquoted_result(self._view, self._candidates, ranked, offer.document, why)
        return Draft(result, replace(offer, importance=_IMPORTANCE[min(place, PLACES - 1)], most_chars=_OUTCOME_CHARS))

    def picked(self, pick: Pick, place: int) -> Draft[Result]:
        offer, why = picked_offer(self._view, pick.ranked.row, pick.statements), standing_of(self._view, pick.ranked)
        result = unquoted_result(self._view, self._candidates, pick.ranked, offer.document, why)
        return Draft(result, replace(offer, importance=_IMPORTANCE[min(place, PLACES - 1)]))

    def also(self, bearing: Bearing) -> Draft[Also]:
        offer = self._offer(bearing.row, bearing.clause, keep_ending=False)
        ranked = Ranked(bearing.row, bearing.chance, 0.0, bearing.strong, (), None, bearing.overturns)
        why = bearing_reasons(self._view, ranked)
        result = unquoted_result(self._view, self._candidates, ranked, offer.document, why)
        brief = clause_in_brief(self._inquiry, bearing.clause, ranked.row)
        return _off_budget_if_weak(Draft(Also(**vars(result), clause=brief), offer))

    def _offer(self, row: int, clause: int | None, *, keep_ending: bool, among: Flags | None = None) -> Offer:
        offer = offer_of(self._view, row, *self._inquiry.judged(row, clause, among), keep_ending=keep_ending)
        return replace(offer, importance=_ALSO_IMPORTANCE, most_chars=_ALSO_CHARS)


def _off_budget_if_weak(draft: Draft[AnyResult]) -> Draft[AnyResult]:
    """The text gives a weak ticket one line. Its short quote is for the JSON and the page."""
    if draft.result.confidence == "strong":
        return draft
    quoted = quotes_of(replace(draft.offer, most_chars=_WEAK_CHARS))
    return Draft(draft.finished(quoted), replace(draft.offer, statements=[]))
