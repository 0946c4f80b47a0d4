"""The ranker: the judge's scores, and five rules about what takes a place."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from bd_related.index.arrays import Flags, Floats, Ints
from bd_related.index.segment import SKETCH_SIZE
from bd_related.index.view import View
from bd_related.judge.bearing import ticket_chances, ticket_scores
from bd_related.judge.weights import EVEN, Weights, shipped_models
from bd_related.retrieval.candidates import Candidates
from bd_related.retrieval.query import Search
from bd_related.retrieval.reversals import latest_first

PLACES = 3
_NEAR_COPY = 0.75  # the share of their words that two tickets from one template have in common
_CROWD = 4  # two or three alike may well be three versions of one decision
_AS_GOOD = 0.97  # a near-copy with this share of the best one's word match differs from it only in passing
_LOOKED_AT = 8  # results among which a reversal is looked for
# An epic's tickets after the first two keep so much of their score.
_FREE_PLACES, _EACH_FURTHER, _MOST_STEPS = 2, 0.8, 3
_WHEN_STALE = 0.85  # of its score, for a ticket whose code is gone; enough to stand behind an equal that holds
_SPREAD_AMONG = 300
_DIGITS = 6  # rounding hides the noise that the order of rows puts into a sum
_JUST_AHEAD = 1e-4  # the least that shows in a result's score


@dataclass(frozen=True)
class Ranked:
    """A row in its place, with the `chance` that it matters.

    `lift` is the part of `score` that a rule added: the row was asked for, or takes a better match's place.
    `folded` are the near-copies that it stands for. It seems to reverse what the row `overturns` decided.
    """

    row: int
    score: float
    lift: float
    strong: bool
    folded: tuple[int, ...]
    replaces: int | None
    overturns: int | None = None
    chance: float = 1.0


class _Place(NamedTuple):
    """`row` stands in the place that `earner` has earned: it is the same, its latest copy, or its reversal."""

    row: int
    earner: int
    folded: tuple[int, ...]
    overturns: int | None = None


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
    weights = weights or shipped_models()[candidates.profile]
    query, asked_for = candidates.query, candidates.asked_for
    earned = ticket_scores(weights, candidates.signals)
    chances = ticket_chances(weights, earned, candidates.evidence)
    scores = np.where(view.stale & (earned > 0), np.round(_WHEN_STALE * earned, _DIGITS), earned)
    scores = scores + asked_for * (1 + earned[query.allowed].max(initial=0))
    allowed = query.allowed if only is None else query.allowed & only
    eligible = allowed & candidates.matched

    if isinstance(query, Search):
        scores = _spread_over_epics(view, scores, query.allowed & candidates.matched & ~asked_for)
    replaces = {}
    for old, (new, _) in sorted(view.replaced_by.items(), key=lambda pair: scores[pair[0]]):
        if eligible[old] and allowed[new] and scores[old] >= scores[new] and not asked_for[old]:
            scores[new], eligible[new], replaces[new] = scores[old] + _JUST_AHEAD, True, old
            chances[new] = max(chances[new], chances[old])

    def ranked(place: _Place) -> Ranked:
        row, earner = place.row, place.earner
        holds = asked_for[earner] or (
            chances[earner] >= EVEN and candidates.has_substance(replaces.get(earner, earner))
        )
        score, lift = float(scores[earner]), float(scores[earner] - earned[row])
        return Ranked(row, score, lift, bool(holds), place.folded, replaces.get(row), place.overturns, chances[earner])

    places = _with_reversals_first(view, _without_crowds(view, candidates, scores, eligible), scores)
    ranking = map(ranked, places)
    return list(islice(_with_place_kept(query.linked, ranking) if keep_place else ranking, min(n, view.size)))


def _spread_over_epics(view: View, scores: Floats, among: Flags) -> Floats:
    """A large epic has many tickets on one subject, which would push an older answer off the list."""
    rows = np.flatnonzero(among & (scores >= np.sort(scores[among])[-_SPREAD_AMONG:].min(initial=np.inf)))
    rows = rows[np.lexsort((view.snapshot.documents["key"][rows], -scores[rows]))][:_SPREAD_AMONG]
    spread, seen = scores.copy(), Counter[int]()
    for row in rows.tolist():
        if (epic := view.epic_of(row)) >= 0:
            seen[epic] += 1
            spread[row] *= _EACH_FURTHER ** min(max(seen[epic] - _FREE_PLACES, 0), _MOST_STEPS)
    return np.round(spread, _DIGITS)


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


def _with_reversals_first(view: View, places: Iterator[_Place], scores: Floats) -> Iterator[_Place]:
    first = {place.row: place for place in islice(places, _LOOKED_AT)}
    for row, overturns in latest_first(view, list(first), scores):
        yield (
            first[row]
            if overturns is None
            else first[row]._replace(earner=first[overturns].earner, overturns=overturns)
        )
    yield from places


def _without_crowds(view: View, candidates: Candidates, scores: Floats, eligible: Flags) -> Iterator[_Place]:
    """Rows from the best down; the newer ticket wins a tie. A crowd of near-copies takes one place."""
    rows = view.newest_first[eligible[view.newest_first]]
    rows = rows[np.argsort(-scores[rows], kind="stable")]
    left = np.ones(len(rows), bool)
    for place, row in enumerate(rows.tolist()):
        if left[place]:
            in_common = (view.sketches == view.sketches[:, [row]]).sum(axis=0, dtype=np.uint8)
            alike = left & (in_common[rows] >= _NEAR_COPY * SKETCH_SIZE)
            if alike.sum() < _CROWD or candidates.asked_for[row]:
                left[place] = False
                yield _Place(row, row, ())
            else:
                left[alike] = False
                yield _crowd_place(view, candidates, row, rows[alike])


def _crowd_place(view: View, candidates: Candidates, best: int, crowd: Ints) -> _Place:
    """The latest holds, unless the query singles out another by a link or by its words."""
    words = candidates.signals["bm25"]
    as_good = crowd[
        (words[crowd] >= _AS_GOOD * words[best]) & (candidates.query.linked[crowd] >= candidates.query.linked[best])
    ]
    latest = int(as_good[np.argmax(view.last_active[as_good])])
    return _Place(latest, best, tuple(row for row in crowd.tolist() if row != latest))
