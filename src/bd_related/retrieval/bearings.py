"""Asking once for each clause: the tickets that bear on one part of a claim, whatever they are about."""

from dataclasses import dataclass

import numpy as np

from bd_related.index.arrays import sum_by
from bd_related.index.view import View
from bd_related.judge.bearing import clause_chances, strong_bearing
from bd_related.judge.weights import Models
from bd_related.retrieval.pairs import Pairs
from bd_related.retrieval.reversals import latest_first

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


def bearings_of(view: View, pairs: Pairs, models: Models) -> list[Bearing]:
    """The likeliest first."""
    chances = clause_chances(models, pairs.features)
    rows = view.snapshot.statement_rows[pairs.statement]
    totals = np.round(sum_by(rows, chances, view.size), _DIGITS)
    likely = np.flatnonzero(totals > 0)
    best = likely[np.lexsort((view.snapshot.documents["key"][likely], -totals[likely]))][:_MOST_BEARINGS]
    threshold = strong_bearing(models)
    bearings = []
    for row, overturns in latest_first(view, best.tolist(), totals):
        chance = float(max(totals[row], totals[row if overturns is None else overturns]))
        clause = int(np.argmax(sum_by(pairs.clause[rows == row], chances[rows == row], 1)))
        bearings.append(Bearing(row, clause, chance, chance >= threshold, overturns))
    return bearings
