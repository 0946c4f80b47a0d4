"""What the ranker sees of a claim or a search: which rows can be results, and each one's signals."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from bd_related.index.arrays import Flags, Floats, max_by
from bd_related.index.view import View
from bd_related.judge.bearing import model_name
from bd_related.retrieval.query import Claim, Query, Search
from bd_related.retrieval.signals import graph, meaning, time, words
from bd_related.retrieval.substance import claim_has_substance, search_has_substance

GROUPS = {"words": words, "vectors": meaning, "graph": graph, "time": time}
_CLOSE_IN_MEANING = 0.35  # a cosine that few unrelated tickets reach, once the tracker's mean is taken out
_MOST_BY_MEANING = 20  # results of a search that need no shared word


@dataclass(frozen=True)
class Candidates:
    """`profile` names the weights that fit the query.

    `matched` flags the rows that have something to do with it: being recent is not enough to be a result.
    `evidence` is what confidence rests on besides the score. Unlike a signal, it is not relative to the best match.
    """

    query: Query
    profile: str
    matched: Flags
    asked_for: Flags
    signals: Mapping[str, Floats]
    evidence: Mapping[str, Floats]
    has_substance: Callable[[int], bool]


def signals_of(kind: str, group: str) -> dict[str, Callable[[View, Any], Floats]]:
    """The signals of one group for a `claim` or a `search`, by name."""
    module, prefix = GROUPS[group], f"{kind}_"
    functions = {name: function for name, function in vars(module).items() if name.startswith(prefix)}
    return {name.removeprefix(prefix): f for name, f in functions.items() if f.__module__ == module.__name__}


def claim_candidates(view: View, claim: Claim) -> Candidates:
    own = max(float(claim.tf_idf[claim.row]), 1e-9)
    evidence = {"overlap": np.sqrt(np.minimum(claim.tf_idf / own, 1.0)), "tied": claim.tied.astype(float)}
    matched = claim.matches.any | claim.tied
    if claim.cosines is not None:
        evidence["cosine"] = claim.cosines
        matched |= claim.cosines >= _CLOSE_IN_MEANING
    profile, signals = _signals("claim", view, claim, vectors=claim.cosines is not None)
    asked_for = claim.tied & view.elsewhere & view.closed  # nothing else would show an agent how that one ended
    return Candidates(claim, profile, matched, asked_for, signals, evidence, partial(claim_has_substance, view, claim))


def search_candidates(view: View, search: Search) -> Candidates:
    profile, signals = _signals("search", view, search, vectors=search.closeness is not None)
    # A long ticket has most words somewhere. An answer has them in one passage.
    together = max_by(view.snapshot.passage_rows, search.passage_words, view.size) / max(search.matches.idf.sum(), 1e-9)
    evidence = {"coverage": signals["coverage"], "together": together}
    matched = search.matches.any | search.asked_for
    if search.closeness is not None:
        closeness = signals["meaning"] * search.allowed
        matched |= (closeness > 0) & (closeness >= np.sort(closeness)[-_MOST_BY_MEANING:][0])
    if search.with_the_name is not None:
        matched = search.with_the_name | search.asked_for
    return Candidates(
        search,
        profile,
        matched,
        search.asked_for,
        signals,
        evidence,
        partial(search_has_substance, search),
    )


def _signals(kind: str, view: View, query: Query, *, vectors: bool) -> tuple[str, dict[str, Floats]]:
    groups = [group for group in GROUPS if vectors or group != "vectors"]
    values = {name: signal(view, query) for group in groups for name, signal in signals_of(kind, group).items()}
    return model_name(kind, vectors=vectors), values
