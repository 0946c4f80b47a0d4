"""Ranking metrics for one query, and statistics over many."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

CUTOFFS = (1, 3, 10)
MEASURES = ("recall", "success", "ndcg", "mrr")
_RESAMPLES = 2000


def score_query(ranked: Sequence[str], relevant: Mapping[str, int], success_grade: int = 1) -> dict[str, float]:
    """An unjudged ticket counts as grade 0. The gain in nDCG is 2^grade - 1."""
    best = sorted(relevant.values(), reverse=True)
    wanted = sum(grade > 0 for grade in best)
    scores = {}
    for k in CUTOFFS:
        grades = [relevant.get(id, 0) for id in ranked[:k]]
        hits = [place for place, grade in enumerate(grades, 1) if grade > 0]
        scores[f"recall@{k}"] = len(hits) / wanted if wanted else 0.0
        scores[f"success@{k}"] = float(any(grade >= success_grade for grade in grades))
        scores[f"ndcg@{k}"] = _dcg(grades) / _dcg(best[:k]) if wanted else 0.0
        scores[f"mrr@{k}"] = 1 / hits[0] if hits else 0.0
    return scores


def _dcg(grades: Sequence[int]) -> float:
    return float(sum((2**grade - 1) / math.log2(place + 1) for place, grade in enumerate(grades, 1)))


def interval(values: Sequence[float]) -> tuple[float, float]:
    """The 95% bootstrap interval of the mean. Seeded, so a report can be reproduced."""
    levels, counts = np.unique(values, return_counts=True)
    means = np.random.default_rng(0).multinomial(len(values), counts / len(values), _RESAMPLES) @ levels / len(values)
    low, high = np.percentile(means, [2.5, 97.5])
    return float(low), float(high)


def paired_p_value(first: Sequence[float], second: Sequence[float]) -> float:
    """A two-sided randomisation test: how often swapping each query's two scores at random gives as large a gap."""
    gaps = np.subtract(first, second)
    sizes, counts = np.unique(np.abs(gaps), return_counts=True)
    rounds = 5 * _RESAMPLES
    sums = (2 * np.random.default_rng(0).binomial(counts, 0.5, (rounds, len(counts))) - counts) @ sizes
    return float(((np.abs(sums) >= abs(gaps.sum()) - 1e-9).sum() + 1) / (rounds + 1))
