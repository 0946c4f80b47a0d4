"""Asking once for each clause: the tickets that bear on one part of a claim, whatever they are about.

Two models give each pair of a clause and a statement its chance to be the one that matters, against the chance that
none is. `side` looks for a ticket about something else; `near`, for one on the subject that just missed the results.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bd_related.index.arrays import Floats, sum_by
from bd_related.index.view import View
from bd_related.retrieval.pairs import Pairs
from bd_related.retrieval.ranker import Weights, weighted_sum
from bd_related.retrieval.reversals import latest_first

MODELS = ("side", "near")  # their chances count equally, which did best with each tracker left out in turn
_MOST_BEARINGS = 6
_DIGITS = 4  # rounding hides the noise that the order of rows puts into a sum


@dataclass(frozen=True)
class Bearing:
    """The ticket in `row` bears on a clause. It may have reversed what the row `overturns` decided."""

    row: int
    clause: int
    chance: float
    strong: bool
    overturns: int | None = None


def profile_of(model: str, pairs: Pairs) -> str:
    return model if pairs.with_vectors else f"{model}_without_vectors"


def bearings_of(view: View, pairs: Pairs, weights: Mapping[str, Weights]) -> list[Bearing]:
    """The likeliest first."""
    chances = chances_of(pairs, weights)
    rows = view.snapshot.statement_rows[pairs.statement]
    totals = np.round(sum_by(rows, chances, view.size), _DIGITS)
    likely = np.flatnonzero(totals > 0)
    best = likely[np.lexsort((view.snapshot.documents["key"][likely], -totals[likely]))][:_MOST_BEARINGS]
    threshold = weights[profile_of("side", pairs)].confidence["chance"]
    bearings = []
    for row, overturns in latest_first(view, best.tolist(), totals):
        chance = float(max(totals[row], totals[row if overturns is None else overturns]))
        clause = int(np.argmax(sum_by(pairs.clause[rows == row], chances[rows == row], 1)))
        bearings.append(Bearing(row, clause, chance, chance >= threshold, overturns))
    return bearings


def chances_of(pairs: Pairs, weights: Mapping[str, Weights]) -> Floats:
    chances = np.zeros(len(pairs.statement))
    for model in MODELS:
        odds = np.exp(weighted_sum(weights[profile_of(model, pairs)].signals, pairs.features))
        chances += odds / (1 + odds.sum())
    return chances
