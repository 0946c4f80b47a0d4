"""The ranker: a weighted sum of signals, and three rules about what takes a place."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

from bd_related.index.arrays import Floats, Mask
from bd_related.retrieval.query import Query

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
PLACES = 3
_NEAR_COPY = 0.75
_CROWD = 4  # two or three alike may well be three versions of one decision
_DIGITS = 6  # rounding hides the noise that the order of rows puts into a sum


@dataclass(frozen=True)
class Weights:
    """`confidence` weighs the score and the query's evidence; a result is strong from a sum of 0."""

    signals: Mapping[str, float]
    confidence: Mapping[str, float]


@dataclass(frozen=True)
class Ranked:
    row: int
    score: float
    strong: bool
    copies: int
    replaces: int | None


@cache
def shipped_weights() -> dict[str, Weights]:
    """Written by benchmarks/fit_weights.py."""
    return {name: Weights(**weights) for name, weights in json.loads(WEIGHTS_FILE.read_bytes()).items()}


def rank(
    query: Query, n: int, weights: Weights | None = None, *, only: Mask | None = None, keep_place: bool = True
) -> list[Ranked]:
    """A shorter ranking is always the start of a longer one. `only` filters results without changing a score."""
    weights = weights or shipped_weights()[query.profile]
    scores = score(query, weights)
    strong = (confidence(query, scores, weights) >= 0) | query.asked_for
    scores = scores + query.asked_for * (1 + scores[query.allowed].max(initial=0))
    allowed = query.allowed if only is None else query.allowed & only
    eligible = allowed & query.matched
    replaces = {}
    for old, (new, _) in sorted(query.view.replaced_by.items(), key=lambda pair: scores[pair[0]]):
        if eligible[old] and allowed[new] and scores[old] >= scores[new] and not query.asked_for[old]:
            scores[new], eligible[new], replaces[new] = scores[old] + 10**-4, True, old
            strong[new] |= strong[old]
    ranked = (Ranked(row, float(scores[row]), bool(strong[row]), copies, replaces.get(row))
              for row, copies in _without_crowds(query, scores, eligible))  # fmt: skip
    return list(islice(_with_place_kept(query, ranked) if keep_place else ranked, min(n, query.view.size)))


def score(query: Query, weights: Weights) -> Floats:
    parts = (weight * query.signal(name) for name, weight in weights.signals.items())
    return np.round(sum(parts, np.zeros(query.view.size)), _DIGITS)


def confidence(query: Query, scores: Floats, weights: Weights) -> Floats:
    evidence = query.evidence() | {"score": scores, "bias": np.ones(len(scores))}
    return sum((weight * evidence[name] for name, weight in weights.confidence.items()), np.zeros(len(scores)))


def _with_place_kept(query: Query, ranked: Iterator[Ranked]) -> Iterator[Ranked]:
    """The best unlinked ticket gets one of the three places if it is strong: nobody would have found it."""
    first = []
    for result in ranked:
        first.append(result)
        if not query.linked[result.row]:
            if len(first) > PLACES and result.strong:
                first.insert(PLACES - 1, first.pop())
            break
    yield from first
    yield from ranked


def _without_crowds(query: Query, scores: Floats, eligible: Mask) -> Iterator[tuple[int, int]]:
    """Rows from the best down, each with how many near-copies it stands for. The newer ticket wins a tie."""
    view, tickets = query.view, query.view.snapshot.tickets
    rows = np.flatnonzero(eligible)
    rows = rows[np.lexsort((tickets["key"][rows], -view.created[rows], -scores[rows]))]
    sketches = tickets["task_sketch"][rows]
    sketches = np.where(view.has_reason[rows, None], np.minimum(sketches, tickets["reason_sketch"][rows]), sketches)
    left = np.ones(len(rows), bool)
    for place, row in enumerate(rows.tolist()):
        if left[place]:
            alike = left & ((sketches == sketches[place]).sum(axis=1) >= _NEAR_COPY * sketches.shape[1])
            crowd = int(alike.sum()) if alike.sum() >= _CROWD else 1
            left[alike if crowd > 1 else place] = False
            yield row, crowd - 1
