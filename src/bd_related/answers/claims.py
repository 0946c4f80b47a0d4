"""The answer to a claim: its results, what bears on its single clauses, and the numbers that are taken."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bd_related.answers.holders import highest_holder, numbers_of
from bd_related.answers.quotes import Offer, Quoted, offer_of, quotes_of, quotes_within, telling_statements
from bd_related.answers.reasons import bearing_reasons, claim_reasons, clause_in_brief
from bd_related.answers.render import budget_for, pointer_chars, render_answer
from bd_related.answers.results import AnyResult, Draft, unexplained, unquoted_result
from bd_related.answers.types import Also, Answer, Numbers, Result
from bd_related.index.arrays import Flags, contains
from bd_related.index.view import View
from bd_related.retrieval.candidates import Candidates
from bd_related.retrieval.clauses import Bearing, bearings_of
from bd_related.retrieval.overlap import ClauseWords, clause_words
from bd_related.retrieval.pairs import Pairs, pairs_of
from bd_related.retrieval.query import Claim
from bd_related.retrieval.ranker import PLACES, Ranked, Weights, scores_of, shipped_weights, weighted_sum
from bd_related.retrieval.series.finding import series_of
from bd_related.retrieval.worth import quote_features
from bd_related.text.tokens import term_spans

MOST_ALSO = 2
_FAINTEST_ALSO = 0.02  # the chance below which an "Also" line is not worth even its own length
# How often a must-read ticket stands in each place, roughly; the budget is shared out by these.
_IMPORTANCE, _ALSO_IMPORTANCE = (1.0, 0.6, 0.45), 0.45
_STRONG_CHARS, _WEAK_CHARS, _ALSO_CHARS = 800, 200, 420
_FEWEST_CHARS = 110  # for each ticket's quotes; with less room, a ticket is dropped instead


@dataclass(frozen=True)
class Brief:
    """An answer whose quotes are not chosen yet, since several claims may have to share one budget.

    It `is_worth_asking` when the agent's own searches could find more.
    """

    query: dict[str, str]
    results: list[Draft[Result]]
    also: list[Draft[Also]]
    numbers: Numbers | None
    warnings: list[str] = field(default_factory=list)
    is_worth_asking: bool = False

    @property
    def offers(self) -> list[Offer]:
        return [draft.offer for draft in self.results] + [draft.offer for draft in self.also]


def brief_of(
    view: View,
    claim: Claim,
    candidates: Candidates,
    ranking: Sequence[Ranked],
    *,
    explain: bool = False,
    weights: Mapping[str, Weights] | None = None,
) -> Brief:
    weights = weights or shipped_weights()
    words = clause_words(view, claim)
    bearings = bearings_of(view, pairs_for(view, claim, candidates, words, ranking, weights), weights)
    series = series_of(view, claim, words)
    drafter = Drafter(view, claim, candidates, words, weights["quote"])
    clauses = {bearing.row: bearing.clause for bearing in bearings if bearing.strong}
    results = [drafter.result(ranked, place, clauses.get(ranked.row), explain) for place, ranked in enumerate(ranking)]

    used = {row for ranked in ranking for row in (ranked.row, *ranked.folded)}
    if series:  # its clause is answered, and the holders of its earlier numbers add nothing to that
        used |= {holding.row for holding in series.holdings}
        bearings = [b for b in bearings if b.clause != series.clause or (b.strong and b.row not in series.rows)]
    wanted = [bearing for bearing in bearings if bearing.row not in used and bearing.chance >= _FAINTEST_ALSO]
    also = [drafter.also(bearing) for bearing in wanted[: MOST_ALSO - bool(series)]]
    query = {"id": claim.ticket.id, "title": claim.ticket.title}
    return Brief(query, results, also, numbers_of(view, claim, words, series) if series else None)


def pairs_for(
    view: View,
    claim: Claim,
    candidates: Candidates,
    words: ClauseWords,
    ranking: Sequence[Ranked],
    weights: Mapping[str, Weights],
) -> Pairs:
    """The strong ones among the first three results cover the clauses that they match, and need no other line."""
    first = ranking[:PLACES]
    covering = np.zeros(view.size, bool)
    covering[[row for ranked in first if ranked.strong for row in (ranked.row, *ranked.folded)]] = True
    scores = scores_of(candidates, weights[candidates.profile])
    lag = np.minimum(scores - min((ranked.score for ranked in first), default=0.0), 0)
    return pairs_of(view, claim, words, lag, covering)


def answer_of(brief: Brief, budget: int | None = None) -> Answer:
    def render(answers: list[Answer]) -> str:
        return render_answer(answers[0].with_results(unexplained(answers[0].ranked)))

    return answers_within([brief], budget or budget_for(len(brief.results)), render)[0]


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
    also = [*highest_holder(brief.numbers, results), *also]
    return Answer(
        query=brief.query, results=[], also=also, numbers=brief.numbers, warnings=brief.warnings
    ).with_results(results)


def _shorter(brief: Brief, one_of_several: bool) -> Brief | None:
    """Without its least important part. A claim by itself keeps its results and its numbers."""
    if brief.also:
        return replace(brief, also=brief.also[:-1])
    if one_of_several and len(brief.results) > 1:
        return replace(brief, results=brief.results[:-1])
    if brief.numbers and (quoted := [holder for holder in brief.numbers.holders if holder.quote]):
        holders = [replace(holder, quote=None) if holder is quoted[0] else holder for holder in brief.numbers.holders]
        return replace(brief, numbers=replace(brief.numbers, holders=holders))
    if one_of_several and (brief.results or brief.numbers):
        return replace(brief, results=[]) if brief.results else replace(brief, numbers=None)
    return None


class Drafter:
    """Makes the drafts of one claim."""

    def __init__(self, view: View, claim: Claim, candidates: Candidates, words: ClauseWords, weights: Weights) -> None:
        self._view, self._claim, self._candidates, self._words, self._weights = view, claim, candidates, words, weights
        keys = view.snapshot.statements["text_key"][[clause.statement for clause in claim.clauses]]
        self._own_keys = keys[keys > 0]
        self._spans = list(term_spans(claim.text))

    def result(
        self,
        ranked: Ranked,
        place: int,
        clause: int | None = None,
        explain: bool = False,
        *,
        among: Flags | None = None,
    ) -> Draft[Result]:
        """A result that bears on a `clause` is strong for that alone. Only statements `among` these are quoted."""
        offer = self._offer(ranked.row, clause, keep_ending=ranked.strong, among=among)
        if ranked.strong:
            offer = replace(offer, importance=_IMPORTANCE[min(place, PLACES - 1)], most_chars=_STRONG_CHARS)
        elif clause is not None and self._candidates.has_substance(ranked.row):
            ranked = replace(ranked, strong=True)
        why = claim_reasons(self._view, self._claim, self._candidates, ranked, self._spans)
        result = unquoted_result(self._view, self._candidates, ranked, offer.document, why, explain=explain)
        return _off_budget_if_weak(Draft(result, offer))

    def also(self, bearing: Bearing) -> Draft[Also]:
        offer = self._offer(bearing.row, bearing.clause, keep_ending=False)
        ranked = Ranked(bearing.row, bearing.chance, 0.0, bearing.strong, (), None, bearing.overturns)
        why = bearing_reasons(self._view, ranked)
        result = unquoted_result(self._view, self._candidates, ranked, offer.document, why)
        brief = clause_in_brief(self._view, self._claim, self._words, bearing.clause, ranked.row)
        return _off_budget_if_weak(Draft(Also(**vars(result), clause=brief), offer))

    def _offer(self, row: int, clause: int | None, *, keep_ending: bool, among: Flags | None = None) -> Offer:
        statements = telling_statements(self._view, row)
        statements = statements if among is None else statements[among[statements]]
        is_news = ~contains(self._own_keys, self._view.snapshot.statements["text_key"][statements])
        statements = statements[is_news] if is_news.any() else statements  # the claimer has the rest already
        merits = np.zeros(0)
        if len(statements):
            features = quote_features(self._view, self._claim, self._words, statements, clause)
            merits = weighted_sum(self._weights.signals, features)
        offer = offer_of(self._view, row, statements, merits, keep_ending=keep_ending)
        return replace(offer, importance=_ALSO_IMPORTANCE, most_chars=_ALSO_CHARS)


def _off_budget_if_weak(draft: Draft[AnyResult]) -> Draft[AnyResult]:
    """The text gives a weak ticket one line. Its short quote is for the JSON and the page."""
    if draft.result.confidence == "strong":
        return draft
    quoted = quotes_of(replace(draft.offer, most_chars=_WEAK_CHARS))
    return Draft(draft.finished(quoted), replace(draft.offer, statements=[]))
