"""Similarity of vectors, and what to assume for a ticket whose vector is not there yet."""

import numpy as np

from bd_related.index.arrays import Flags, Floats, Ints
from bd_related.index.view import View
from bd_related.text.passages import Field

_ENOUGH = 20  # vectors from which a line can be fitted
_PRIOR = 10  # zero vectors that are counted into the mean


def enough(known: Flags, among: Flags) -> bool:
    """Whether there are vectors enough to say what a missing one is likely to be."""
    return bool(known.sum() >= max(min(_ENOUGH, among.sum() / 2), 1))


def task_cosines(view: View, row: int) -> tuple[Floats, Flags] | None:
    """How close each ticket's task, or else its close reason, is to the task of `row`; and where that is known."""
    vectors, passages = view.snapshot.vectors, view.snapshot.passages
    if vectors is None:
        return None
    places = vectors.rows_of(view.snapshot.documents["task_key"])
    known = (places >= 0) & view.exists
    if not known[row] or not enough(known, view.exists):
        return None
    # What all tasks share is taken out. In a small tracker that is mostly the tickets themselves, so less of it is.
    total = sum(block.sum(axis=0, dtype=np.float64) for block in vectors.blocks(places[known]))
    mean = np.asarray(total / (known.sum() + _PRIOR), np.float32)
    own = vectors.take(places[[row]])[0] - mean

    def cosines_of(rows: Ints) -> Floats:
        parts = [np.empty(0)]
        for block in vectors.blocks(rows):
            block -= mean
            # einsum, unlike BLAS, gives a row the same result wherever it stands.
            parts.append(np.einsum("ij,j->i", block, own) / np.sqrt(np.einsum("ij,ij->i", block, block) * (own @ own)))
        return np.concatenate(parts)

    cosines = np.zeros(view.size)
    cosines[known] = cosines_of(places[known])
    reasons = np.flatnonzero(view.visible & (view.field == Field.CLOSE_REASON) & passages["first"])
    places = vectors.rows_of(passages["text_key"][reasons])
    np.maximum.at(cosines, view.snapshot.passage_rows[reasons[places >= 0]], cosines_of(places[places >= 0]))
    return cosines, known


def estimate(values: Floats, known: Flags, lexical: Floats) -> Floats:
    """A value for every ticket from its lexical score, on the scale of the known ones.

    A fitted line is too timid at the top, and giving the best lexical match the best known value is too bold.
    Their mean leaves tickets with and without vectors about level among the results.
    """
    if not known.any():
        return np.zeros(len(values))
    x, y = lexical[known], values[known]
    slope = max(float(((x - x.mean()) * (y - y.mean())).sum()), 0.0) / (float(((x - x.mean()) ** 2).sum()) + 1e-9)
    line = y.mean() + slope * (lexical - x.mean())
    x, y = np.sort(x), np.sort(y)
    rank = (np.searchsorted(x, lexical) + np.searchsorted(x, lexical, "right")) // 2
    blend: Floats = (np.minimum(line, y[-1]) + y[np.minimum(rank, len(y) - 1)]) / 2
    return blend
