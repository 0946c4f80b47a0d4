"""The listwise regressions, which scikit-learn lacks, by Newton's method."""

from collections.abc import Sequence

import numpy as np

from bd_related.index.arrays import Floats

_MOST_STEPS = 40
_LONGEST_STEP = 2.0  # a full step from far away can overshoot
_SETTLED = 1e-3
_DAMPING = 1e-6  # keeps a step defined where the softmax is flat
_ROUNDS = 5


def fit_softmax(
    lists: Sequence[Floats], targets: Sequence[Floats], say: Floats, ridge: float | Floats, start: Floats | None = None
) -> Floats:
    """Weights under which each list's softmax is nearest to its target (ListNet: Cao and others, 2007).

    A list has a row of features for each candidate, its target adds up to 1, and `say` weighs the lists.
    """
    say = say / say.sum()
    owner = np.repeat(np.arange(len(lists)), [len(rows) for rows in lists])
    starts = np.searchsorted(owner, np.arange(len(lists)))
    features, target = np.concatenate(lists), np.concatenate(targets)
    weights = np.zeros(features.shape[1]) if start is None else start.copy()
    for _ in range(_MOST_STEPS):
        odds = np.exp(features @ weights)
        chance = odds / np.add.reduceat(odds, starts)[owner]
        means = np.add.reduceat(features * chance[:, None], starts)
        gradient = features.T @ ((chance - target) * say[owner]) + 2 * ridge * weights
        spread = (features.T * (chance * say[owner])) @ features - (means.T * say) @ means
        step = np.linalg.solve(spread + np.eye(len(weights)) * (2 * ridge + _DAMPING), gradient)
        weights -= step / max(1, np.abs(step).max() / _LONGEST_STEP)
        if np.abs(step).max() < _SETTLED:
            break
    return weights


def fit_any_of(lists: Sequence[Floats], wanted: Sequence[Floats], ridge: Floats, start: Floats) -> Floats:
    """Weights under which each list's softmax falls on its wanted candidates, no matter on which of them.

    By expectation and maximisation: a list's target is its own softmax, kept to the wanted ones.
    """
    weights = start
    for _ in range(_ROUNDS):
        odds = [np.exp(rows @ weights) * liking for rows, liking in zip(lists, wanted, strict=True)]
        weights = fit_softmax(lists, [row / row.sum() for row in odds], np.ones(len(lists)), ridge, weights)
    return weights
