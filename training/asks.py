"""Fitting the weights of an ask: which ticket answers an agent's search, and what to quote of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bd_related.eval.delivery import must_read
from bd_related.eval.goldset import GoldQuery
from bd_related.eval.runs import Bench
from bd_related.index.arrays import Flags, Floats
from bd_related.judge.bearing import ASK, ASK_QUOTE, SEARCH_QUOTE
from bd_related.judge.weights import Weights
from bd_related.retrieval.asking import Ask
from bd_related.retrieval.inquiry import Inquiry
from bd_related.retrieval.quoting import OF_THE_CLAIM
from training.quotes import QuoteSample, fit_quotes, labelled_statements
from training.solvers import fit_any_of

_SHORTLIST = 40  # tickets of one search
_RIDGE = 1e-3  # chosen with each tracker left out in turn
_KEPT = 0.95  # the share of must-read tickets that count as answering the search which suits them best


@dataclass(frozen=True)
class AskSample:
    """One must-read ticket among the candidates of all searches of a claim; `wanted` flags it under each search.

    No label says which search was meant to find it. `coverage` is the most of one that it has.
    """

    tracker: str
    signals: Mapping[str, Floats]
    wanted: Flags
    coverage: float


def collect_asks(benches: Sequence[Bench]) -> tuple[list[AskSample], list[QuoteSample]]:
    samples: list[AskSample] = []
    quote_samples: list[QuoteSample] = []
    for bench in benches:
        for gold in (gold for gold in bench.queries if gold.asks):
            if (asked := bench.ask(gold, vectors=False)) and asked.inquiry:
                own, own_quotes = _samples(bench.name, gold, asked.inquiry)
                samples += own
                quote_samples += own_quotes
    return samples, quote_samples


def _samples(tracker: str, gold: GoldQuery, inquiry: Inquiry) -> tuple[list[AskSample], list[QuoteSample]]:
    view, asks = inquiry.view, list(map(inquiry.ask, gold.asks))
    must_be_read = view.rows(must_read(gold))
    samples, quote_samples = [], []
    for row in np.flatnonzero(must_be_read).tolist():
        samples.append(_sample(tracker, asks, row, ~must_be_read | view.only(row)))
        if len(needed := labelled_statements(view, gold, row)):
            statements, best = view.statements_in(row), max(asks, key=lambda ask: _by_words(ask)[row])
            features = inquiry.ask_features(best, statements)
            quote_samples.append(QuoteSample(tracker, features, np.isin(statements, needed)))
    return [sample for sample in samples if sample.wanted.any()], quote_samples


def fit_asks(samples: Sequence[AskSample], quotes: Sequence[QuoteSample], left_out: str = "") -> dict[str, Weights]:
    used = [sample for sample in samples if sample.tracker != left_out]
    quotes = [sample for sample in quotes if sample.tracker != left_out]
    names = list(used[0].signals)
    lists = [np.stack(list(sample.signals.values()), axis=1) for sample in used]
    wanted = [sample.wanted.astype(float) for sample in used]
    weights = fit_any_of(lists, wanted, np.full(len(names), _RIDGE), np.zeros(len(names)))
    least = round(float(np.quantile([sample.coverage for sample in used], 1 - _KEPT)), 3)
    return {
        ASK: Weights(dict(zip(names, weights.round(3).tolist(), strict=True)), {"coverage": 1.0, "bias": -least}),
        ASK_QUOTE: fit_quotes(quotes),
        SEARCH_QUOTE: fit_quotes(quotes, without=OF_THE_CLAIM),
    }


def _by_words(ask: Ask) -> Floats:
    return ask.candidates.signals["passage"] + ask.candidates.evidence["coverage"]


def _sample(tracker: str, asks: Sequence[Ask], row: int, among: Flags) -> AskSample:
    shortlists = []
    for ask in asks:
        rows = np.flatnonzero(among & ask.search.allowed & ask.candidates.matched)
        shortlists.append(rows[np.argsort(-_by_words(ask)[rows], kind="stable")[:_SHORTLIST]])
    pairs = list(zip(asks, shortlists, strict=True))
    signals = {
        name: np.concatenate([ask.candidates.signals[name][rows] for ask, rows in pairs])
        for name in asks[0].candidates.signals
    }
    coverage = max(float(ask.candidates.evidence["coverage"][row]) for ask in asks)
    return AskSample(tracker, signals, np.concatenate(shortlists) == row, coverage)
