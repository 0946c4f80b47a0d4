"""Fitting the weights that choose statements: which ticket bears on a clause, and what to quote of a ticket."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bd_related.answers.claims import MOST_ALSO
from bd_related.eval.delivery import SHARE_KIND, is_one_of, must_read
from bd_related.eval.goldset import GoldQuery
from bd_related.eval.runs import Bench, quoted_kinds
from bd_related.index.arrays import Flags, Floats, Ints, distinct, sum_by
from bd_related.index.view import View
from bd_related.judge.bearing import QUOTE, clause_chances
from bd_related.judge.weights import Models, Weights
from bd_related.retrieval.inquiry import Inquiry
from bd_related.retrieval.pairs import Pairs
from bd_related.retrieval.quoting import quote_features
from training.solvers import fit_any_of, fit_softmax

# Chosen with each tracker left out in turn.
_RIDGE = 3e-3
_OTHER_STATEMENT = 0.15  # how much a must-read ticket's other statements are wanted, beside the labelled ones
_NEAR_FEATURES = (
    *("title_words", "best_for_clause", "words", "outcome", "commit", "length", "lag", "similarity", "tied", "age"),
    *("tracker_size", "bias", "clause_is_title", "settled"),
)
_NOT_FOR_SIDE = ("words", "similarity", "tied")
_FIRST_BIAS = -5.0  # among some 150 pairs, "none" then starts with an even chance
_NEEDLESS_LINES = 0.35  # strong "Also" lines for each claim that has no must-read ticket


@dataclass(frozen=True)
class ClauseSample:
    """One claim's pairs. `wanted` is above 0 for those of a must-read ticket, which the results may be `lacking`."""

    tracker: str
    gold: GoldQuery
    pairs: Pairs
    rows: Ints
    wanted: Floats
    lacking: bool


@dataclass(frozen=True)
class QuoteSample:
    """The statements of one must-read ticket, of which the `labelled` ones are needed."""

    tracker: str
    features: Mapping[str, Floats]
    labelled: Flags


def collect_statements(benches: Sequence[Bench]) -> tuple[list[ClauseSample], list[QuoteSample]]:
    """From the claims of the kinds that have quotes."""
    clause_samples: list[ClauseSample] = []
    quote_samples: list[QuoteSample] = []
    kinds = quoted_kinds(benches)
    for bench in benches:
        for gold in (gold for gold in bench.queries if gold.kind in kinds and not gold.kind.endswith("taken")):
            if (asked := bench.ask(gold, vectors=False)) and asked.inquiry:
                sample, labelled = _clause_sample(bench.name, gold, asked.inquiry)
                clause_samples.append(sample)
                quote_samples += _quote_samples(sample, asked.inquiry, labelled)
    return clause_samples, quote_samples


def fit_statements(
    clause_samples: Sequence[ClauseSample], quote_samples: Sequence[QuoteSample], left_out: str = ""
) -> dict[str, Weights]:
    fitted = {QUOTE: fit_quotes([sample for sample in quote_samples if sample.tracker != left_out])}
    samples = [sample for sample in clause_samples if sample.tracker != left_out]
    real = [sample for sample in samples if sample.gold.kind == SHARE_KIND]
    needless = [sample for sample in real if not must_read(sample.gold)]
    side = [sample for sample in samples if sample.gold.kind.endswith("side")] + needless
    fitted["side"] = _fit_pairs(side, [name for name in samples[0].pairs.features if name not in _NOT_FOR_SIDE])
    fitted["near"] = _fit_pairs(real, list(_NEAR_FEATURES))
    return fitted | {"side": Weights(fitted["side"].signals, {"chance": _threshold(needless, fitted)})}


def labelled_statements(view: View, gold: GoldQuery, row: int) -> Ints:
    statements, quotes = view.statements_in(row), gold.quotes.get(view.snapshot.id(row), ())
    texts = view.snapshot.texts_of(row, statements)
    labelled: Ints = statements[np.array([is_one_of(text, quotes) for text in texts], bool)]
    return labelled


def _clause_sample(tracker: str, gold: GoldQuery, inquiry: Inquiry) -> tuple[ClauseSample, dict[int, Ints]]:
    """Also the labelled statements of each must-read ticket's row."""
    view, ranking = inquiry.view, inquiry.ranking()
    pairs = inquiry.pairs(ranking)
    rows = view.snapshot.statement_rows[pairs.statement]
    labelled, wanted = {}, np.zeros(len(rows))
    for row in np.flatnonzero(view.rows(must_read(gold))).tolist():
        labelled[row] = labelled_statements(view, gold, row)
        wanted[rows == row] = np.where(np.isin(pairs.statement[rows == row], labelled[row]), 1.0, _OTHER_STATEMENT)
    lacking = bool(labelled.keys() - {ranked.row for ranked in ranking if ranked.strong})
    return ClauseSample(tracker, gold, pairs, rows, wanted, lacking), labelled


def _quote_samples(sample: ClauseSample, inquiry: Inquiry, labelled: Mapping[int, Ints]) -> list[QuoteSample]:
    """A side precedent is quoted for the clause that matches it best, and any other ticket for the whole claim."""
    view, pairs, samples = inquiry.view, sample.pairs, []
    for row, needed in labelled.items():
        own, clause = sample.rows == row, None
        if sample.gold.kind.endswith("side") and own.any():
            clause = int(pairs.clause[own][np.argmax(pairs.features["own_words"][own])])
        if len(needed):
            statements = view.statements_in(row)
            features = quote_features(view, inquiry.claim, inquiry.words, statements, clause)
            samples.append(QuoteSample(sample.tracker, features, np.isin(statements, needed)))
    return samples


def _fit_pairs(samples: Sequence[ClauseSample], names: list[str]) -> Weights:
    """Each list ends with a row of zeros, which stands for "none of them"."""
    samples = [sample for sample in samples if sample.wanted.any() or not sample.lacking]
    is_bias = np.array([name == "bias" for name in names])
    columns = ([np.append(sample.pairs.features[name], 0.0) for name in names] for sample in samples)
    lists = [np.stack(features, axis=1) for features in columns]
    wanted = [np.append(sample.wanted, not sample.lacking) for sample in samples]
    weights = fit_any_of(lists, wanted, _RIDGE * ~is_bias, _FIRST_BIAS * is_bias)
    return Weights(dict(zip(names, weights.round(3).tolist(), strict=True)), {})


def _threshold(needless: Sequence[ClauseSample], models: Models) -> float:
    chances: list[float] = []
    for sample in needless:
        each = clause_chances(models, sample.pairs.features)
        totals = sum_by(np.searchsorted(distinct(sample.rows), sample.rows), each, 0)
        chances += np.sort(totals)[-MOST_ALSO:].tolist()
    return round(sorted(chances, reverse=True)[int(_NEEDLESS_LINES * len(needless))], 3)


def fit_quotes(samples: Sequence[QuoteSample], without: Sequence[str] = ()) -> Weights:
    names = [name for name in samples[0].features if name not in without]
    lists = [np.stack([sample.features[name] for name in names], axis=1) for sample in samples]
    targets = [sample.labelled / sample.labelled.sum() for sample in samples]
    weights = fit_softmax(lists, targets, np.ones(len(lists)), _RIDGE)
    return Weights(dict(zip(names, weights.round(3).tolist(), strict=True)))
