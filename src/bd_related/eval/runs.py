"""Running rankers over goldsets, through the code that answers a user's query."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bd_related.answers.asks import asks_answer
from bd_related.answers.claims import answer_of, brief_of, picked_brief, unasked_brief
from bd_related.answers.findings import findings, request_for_searches
from bd_related.answers.render import render_answer, render_asks
from bd_related.answers.searches import search_results
from bd_related.answers.types import Answer
from bd_related.eval.baselines import BASELINES, Baselines, claim_scores, search_scores
from bd_related.eval.delivery import Shown, both, shown_in
from bd_related.eval.goldset import GoldQuery
from bd_related.index.arrays import Floats
from bd_related.index.build import Progress
from bd_related.index.snapshot import Snapshot
from bd_related.index.view import View
from bd_related.judge.prompts import Judge
from bd_related.judge.weights import Models, shipped_models
from bd_related.retrieval.candidates import GROUPS, Candidates, search_candidates, signals_of
from bd_related.retrieval.claim import claim_of
from bd_related.retrieval.inquiry import Inquiry
from bd_related.retrieval.pool import led_by, picked_for_claim, picked_for_search
from bd_related.retrieval.query import Search
from bd_related.retrieval.ranker import PLACES, Ranked, rank
from bd_related.retrieval.search import Embed, search_of
from bd_related.team.series.finding import series_asked, series_of
from bd_related.team.unasked import unasked_of

DEPTH = 10
TRACED_DEPTH = 100
RANKERS = ("ours", *BASELINES)
ABLATIONS = ("no-words", "no-vectors", "no-graph", "no-time", "no-own-vector", "no-kept-place", "no-clauses")
NEED_VECTORS = ("vectors", "rrf", "no-vectors", "no-own-vector")  # the last two are otherwise just ours


@dataclass(frozen=True)
class Asked:
    """A labelled query as it was put to the tracker."""

    view: View
    candidates: Candidates
    title: str
    baseline_scores: Callable[[], dict[str, Floats]]
    inquiry: Inquiry | None = None
    search: Search | None = None


@dataclass(frozen=True)
class Bench:
    """A tracker with its queries."""

    name: str
    snapshot: Snapshot
    queries: Sequence[GoldQuery]
    embed: Embed | None
    judge: Callable[[], Judge] | None = None  # gives the user's model for one query

    def ask(
        self, gold: GoldQuery, models: Models | None = None, *, vectors: bool = True, words: bool = True
    ) -> Asked | None:
        """None when the claimed ticket does not exist at the query's time."""
        view = View(self.snapshot, gold.as_of)
        if gold.text:
            search = search_of(view, gold.text, self.embed if vectors else None, exclude=gold.exclude)
            return Asked(
                view, search_candidates(view, search), gold.text, partial(search_scores, view, search), search=search
            )
        row = self.snapshot.row_of(gold.ticket)
        if row < 0 or not view.exists[row]:
            return None
        claim = claim_of(view, row, vectors=vectors, hide_links=gold.hide_links, exclude=gold.exclude)
        if not words:  # or links and timing would still favour the worst word matches
            claim = replace(claim, doubt=np.ones(view.size))
        inquiry = Inquiry(view, claim, models)
        return Asked(view, inquiry.candidates, claim.ticket.title, partial(claim_scores, view, claim), inquiry)


@dataclass(frozen=True)
class Outcome:
    """One ranker's answer to one query. A baseline has no confidence, so its `strong` is None.

    `text` and `hook` are what the command line and the hook show, where the labels of the kind have quotes or asks.
    `with_asks` is the hook's text and that of `ask` together.
    """

    gold: GoldQuery
    ranked: tuple[str, ...]
    strong: tuple[bool, ...] | None
    title: str = ""
    text: Shown | None = None
    hook: Shown | None = None
    with_asks: Shown | None = None
    further: tuple[str, ...] = ()  # the ranking beyond what is scored


def run(
    benches: Sequence[Bench], rankers: Sequence[str], progress: Progress | None = None, *, depth: int = DEPTH
) -> dict[str, list[Outcome]]:
    """Only `DEPTH` results are scored. A greater `depth` tells the ranks of the wanted tickets that come later."""
    outcomes: dict[str, list[Outcome]] = {name: [] for name in rankers}
    total = sum(len(bench.queries) for bench in benches)
    quoted = quoted_kinds(benches)
    for bench in benches:
        baselines = Baselines(bench.snapshot)
        for gold in bench.queries:
            for name, outcome in zip(
                rankers, _outcomes(bench, baselines, gold, rankers, gold.kind in quoted, depth), strict=True
            ):
                outcomes[name].append(outcome)
            if progress:
                progress("Queries", len(outcomes[rankers[0]]), total)
    return outcomes


def quoted_kinds(benches: Sequence[Bench]) -> set[str]:
    return {gold.kind for bench in benches for gold in bench.queries if gold.quotes or gold.asks}


def outcome_of(gold: GoldQuery, asked: Asked | None, ranking: Sequence[Ranked]) -> Outcome:
    if asked is None:
        return Outcome(gold, (), ())
    ids = tuple(asked.view.snapshot.id(result.row) for result in ranking)
    return Outcome(gold, ids[:DEPTH], tuple(r.strong for r in ranking[:DEPTH]), asked.title, further=ids[DEPTH:])


def with_texts(outcome: Outcome, asked: Asked | None, ranking: Sequence[Ranked], *, clauses: bool = True) -> Outcome:
    """Adds what a user gets for this ranking. Without `clauses`, that is the quoted results alone."""
    text, answer = "", Answer(query={"text": outcome.gold.text}, results=[], warnings=[])
    if asked is None or asked.inquiry is None:
        if asked and asked.search:
            answer = replace(answer, results=search_results(asked.view, asked.search, asked.candidates, ranking))
            text = render_answer(answer)
        nothing = shown_in("", answer)
        with_asks = nothing if outcome.gold.asks else None
        return replace(outcome, text=shown_in(text, answer), hook=nothing, with_asks=with_asks)
    inquiry, claim, searches = asked.inquiry, asked.inquiry.claim, outcome.gold.asks
    volunteered = unasked_of(inquiry, ranking)
    brief = brief_of(inquiry, ranking[:PLACES], volunteered.series)
    answer = answer_of(brief if clauses else replace(brief, also=[], numbers=[]))
    unasked = unasked_brief(inquiry, volunteered)
    request = request_for_searches([f'bd-related ask {claim.ticket.id} "WORDS" "WORDS"'] * unasked.is_worth_asking)
    hook_text, [hook_answer] = findings([unasked if clauses else replace(unasked, numbers=[])], request=request)
    hook, with_asks = shown_in(hook_text, hook_answer), None
    if searches:
        typed = list(map(inquiry.ask, searches))
        asks = asks_answer(inquiry, typed, hook_text, series_asked(inquiry, typed))
        with_asks = both(hook, shown_in(render_asks(asks), asks))
    return replace(outcome, text=shown_in(render_answer(answer), answer), hook=hook, with_asks=with_asks)


def _judged(gold: GoldQuery, asked: Asked, local: Outcome, ranking: Sequence[Ranked], judge: Judge) -> Outcome:
    """The outcome when the user's model picks; the `local` one where it gives no usable reply."""
    view, inquiry, search = asked.view, asked.inquiry, asked.search
    picks = picked_for_claim(inquiry, judge) if inquiry else None
    if search:
        picks = picked_for_search(view, search, asked.candidates, search.allowed, judge)
    if picks is None:
        return local
    outcome = outcome_of(gold, asked, led_by(picks, ranking))
    if local.text is None:
        return outcome
    if inquiry is None:
        results = (
            search_results(view, search, asked.candidates, led_by(picks, ranking)[:DEPTH], picks) if search else []
        )
        answer = Answer(query={"text": gold.text}, results=results, warnings=[])
        return replace(outcome, text=shown_in(render_answer(answer), answer), hook=local.hook)
    series = series_of(inquiry)
    answer = answer_of(picked_brief(inquiry, picks, series, PLACES))
    hook_text, [hook_answer] = findings([picked_brief(inquiry, picks, series)])
    hook = shown_in(hook_text, hook_answer)  # which asks for no searches
    return replace(outcome, text=shown_in(render_answer(answer), answer), hook=hook, with_asks=local.with_asks and hook)


def _outcomes(
    bench: Bench, baselines: Baselines, gold: GoldQuery, rankers: Sequence[str], quoted: bool, depth: int
) -> Iterator[Outcome]:
    whole = bench.ask(gold)
    scores = whole.baseline_scores() if whole and set(rankers) & set(BASELINES) else {}
    for name in rankers:
        # A claim without a vector of its own has nothing to compare; a search always embeds its text.
        vectors = name != "no-vectors" and (name != "no-own-vector" or bool(gold.text))
        words = name != "no-words"
        asked = whole if vectors and words else bench.ask(gold, vectors=vectors, words=words)
        if name in BASELINES:
            rows = baselines.rank(name, asked.view, asked.candidates.query, scores, depth) if asked else []
            ranking = [Ranked(row, 0.0, 0.0, True, (), None) for row in rows]
            outcome = replace(outcome_of(gold, asked, ranking), strong=None)
        else:
            ranking = _ours(asked, "search" if gold.text else "claim", name, depth) if asked else []
            outcome = outcome_of(gold, asked, ranking)
        if quoted:
            outcome = with_texts(outcome, asked, ranking[:DEPTH], clauses=name not in (*BASELINES, "no-clauses"))
        yield _judged(gold, asked, outcome, ranking, bench.judge()) if asked and bench.judge else outcome


def _ours(asked: Asked, kind: str, name: str, depth: int) -> list[Ranked]:
    weights = shipped_models()[asked.candidates.profile]
    group = name.removeprefix("no-")
    left_out = signals_of(kind, group) if group in GROUPS else {}
    kept = {signal: weight for signal, weight in weights.signals.items() if signal not in left_out}
    return rank(asked.view, asked.candidates, depth, replace(weights, signals=kept), keep_place=name != "no-kept-place")
