"""The ranker: a weighted sum of signals, and three rules about what takes a place."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

from bd_related.index.arrays import Flags, Floats
from bd_related.index.segment import SKETCH_SIZE
from bd_related.index.view import View
from bd_related.retrieval.candidates import Candidates

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
PLACES = 3
_NEAR_COPY = 0.75  # the share of their words that two tickets from one template have in common
_CROWD = 4  # two or three alike may well be three versions of one decision
_DIGITS = 6  # rounding hides the noise that the order of rows puts into a sum
_JUST_AHEAD = 1e-4  # the least that shows in a result's score


@dataclass(frozen=True)
class Weights:
    """`confidence` weighs the score and the query's evidence; a result is strong from a sum of 0."""

    signals: Mapping[str, float]
    confidence: Mapping[str, float]


@dataclass(frozen=True)
class Ranked:
    """`lift` is the part of `score` that a rule added: the row was asked for, or it `replaces` a better match."""

    row: int
    score: float
    lift: float
    strong: bool
    copies: int
    replaces: int | None


@cache
def shipped_weights() -> dict[str, Weights]:
    """Written by `bd_related.eval.fitting`."""
    return {name: Weights(**weights) for name, weights in json.loads(WEIGHTS_FILE.read_bytes()).items()}


def rank(
    view: View,
    candidates: Candidates,
    n: int,
    weights: Weights | None = None,
    *,
    only: Flags | None = None,
    keep_place: bool = True,
) -> list[Ranked]:
    """A shorter ranking is always the start of a longer one. `only` filters results without changing a score."""
    weights = weights or shipped_weights()[candidates.profile]
    query, asked_for = candidates.query, candidates.asked_for
    earned = np.round(weighted_sum(weights.signals, candidates.signals), _DIGITS)
    evidence = {**candidates.evidence, "score": earned, "bias": np.ones(view.size)}
    strong = (weighted_sum(weights.confidence, evidence) >= 0) | asked_for
    scores = earned + asked_for * (1 + earned[query.allowed].max(initial=0))
    allowed = query.allowed if only is None else query.allowed & only
    eligible = allowed & candidates.matched

    replaces = {}
    for old, (new, _) in sorted(view.replaced_by.items(), key=lambda pair: scores[pair[0]]):
        if eligible[old] and allowed[new] and scores[old] >= scores[new] and not asked_for[old]:
            scores[new], eligible[new], replaces[new] = scores[old] + _JUST_AHEAD, True, old
            strong[new] |= strong[old]

    ranking = (
        Ranked(row, float(scores[row]), float(scores[row] - earned[row]), bool(strong[row]), copies, replaces.get(row))
        for row, copies in _without_crowds(view, scores, eligible)
    )
    return list(islice(_with_place_kept(query.linked, ranking) if keep_place else ranking, min(n, view.size)))


def weighted_sum(weights: Mapping[str, float], values: Mapping[str, Floats]) -> Floats:
    size = len(next(iter(values.values())))
    return sum((weight * values[name] for name, weight in weights.items()), np.zeros(size))


def _with_place_kept(linked: Flags, ranking: Iterator[Ranked]) -> Iterator[Ranked]:
    """The best unlinked ticket gets one of the three places if it is strong: nobody would have found it."""
    first = []
    for result in ranking:
        first.append(result)
        if not linked[result.row]:
            if len(first) > PLACES and result.strong:
                first.insert(PLACES - 1, first.pop())
            break
    yield from first
    yield from ranking


def _without_crowds(view: View, scores: Floats, eligible: Flags) -> Iterator[tuple[int, int]]:
    """Rows from the best down, each with how many near-copies it stands for. The newer ticket wins a tie."""
    documents = view.snapshot.documents
    rows = np.flatnonzero(eligible)
    rows = rows[np.lexsort((documents["key"][rows], -view.created[rows], -scores[rows]))]
    sketches = documents["task_sketch"][rows]
    sketches = np.where(view.has_reason[rows, None], np.minimum(sketches, documents["reason_sketch"][rows]), sketches)
    left = np.ones(len(rows), bool)
    for place, row in enumerate(rows.tolist()):
        if left[place]:
            alike = left & ((sketches == sketches[place]).sum(axis=1) >= _NEAR_COPY * SKETCH_SIZE)
            crowd = int(alike.sum()) if alike.sum() >= _CROWD else 1
            left[alike if crowd > 1 else place] = False
            yield row, crowd - 1
