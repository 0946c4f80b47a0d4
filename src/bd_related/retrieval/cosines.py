"""Similarity of vectors, and what to assume for a ticket whose vector is not there yet."""

from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from bd_related.index.arrays import Flags, Floats, Ints, Table, positions
from bd_related.index.vectors import BLOCK, Matrix
from bd_related.index.view import View
from bd_related.text.passages import Field

_ENOUGH = 20  # vectors from which a line can be fitted
_PRIOR = 10  # zero vectors that are counted into the mean


def enough(known: Flags, among: Flags) -> bool:
    """Whether there are vectors enough to say what a missing one is likely to be."""
    return bool(known.sum() >= max(min(_ENOUGH, among.sum() / 2), 1))


@dataclass(frozen=True)
class _Tasks:
    """The vectors of a view's tasks, then of its close reasons, with what every claim needs of them.

    What all tasks share, `mean`, is taken out of each. `along_mean` and `lengths` let one product do that.
    """

    known: Flags
    rows: Ints
    codes: Table
    scales: Floats
    along_mean: Floats
    mean_squared: float
    lengths: Floats


_TASKS: WeakKeyDictionary[View, _Tasks | None] = WeakKeyDictionary()


def task_cosines(view: View, row: int) -> tuple[Floats, Flags] | None:
    """How close each ticket's task, or else its close reason, is to the task of `row`; and where that is known."""
    if view not in _TASKS:
        _TASKS[view] = _tasks_of(view)
    tasks = _TASKS[view]
    if tasks is None or not tasks.known[row]:
        return None
    own, count = int(tasks.known[:row].sum()), int(tasks.known.sum())
    # Sums of products of bytes are exact in single precision, so a row gives the same result wherever it stands.
    asking = tasks.codes[own].astype(np.float32)
    products = np.concatenate([block @ asking for block in _blocks(tasks.codes)]) * tasks.scales * tasks.scales[own]
    centred = products - tasks.along_mean - tasks.along_mean[own] + tasks.mean_squared
    found = centred / (tasks.lengths * tasks.lengths[own])
    cosines = np.zeros(view.size)
    cosines[tasks.known] = found[:count]
    np.maximum.at(cosines, tasks.rows[count:], found[count:])
    return cosines, tasks.known


def _tasks_of(view: View) -> _Tasks | None:
    snapshot, vectors = view.snapshot, view.snapshot.vectors
    if vectors is None:
        return None
    tasks = vectors.rows_of(snapshot.documents["task_key"])
    known = (tasks >= 0) & view.exists
    if not enough(known, view.exists):
        return None
    is_reason = view.visible & (view.field == Field.CLOSE_REASON) & snapshot.passages["first"]
    reasons = np.flatnonzero(is_reason & (snapshot.passage_vectors >= 0))
    places = np.concatenate((tasks[known], snapshot.passage_vectors[reasons]))
    codes, scales, count = vectors.codes[places], vectors.scales[places].astype(np.float64), int(known.sum())
    # In a small tracker the mean is mostly the tickets themselves, so less of it is taken out.
    mean = np.einsum("i,ij->j", scales[:count], codes[:count]) / (count + _PRIOR)
    short_mean = mean.astype(np.float32)
    # einsum, unlike BLAS, gives a row the same result wherever it stands.
    sums = [(np.einsum("ij,j->i", b, short_mean), np.einsum("ij,ij->i", b, b)) for b in _blocks(codes)]
    along_mean, squares = (np.concatenate(parts) * scales for parts in zip(*sums, strict=True))
    lengths = np.sqrt(np.maximum(squares * scales - 2 * along_mean + mean @ mean, 1e-12))
    rows = np.concatenate((np.flatnonzero(known), snapshot.passage_rows[reasons]))
    return _Tasks(known, rows, codes, scales, along_mean, float(mean @ mean), lengths)


def _blocks(codes: Table) -> Iterator[Matrix]:
    return (codes[start : start + BLOCK].astype(np.float32) for start in range(0, len(codes), BLOCK))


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
    rank = (positions(x, lexical) + positions(x, lexical, "right")) // 2
    blend: Floats = (np.minimum(line, y[-1]) + y[np.minimum(rank, len(y) - 1)]) / 2
    return blend
