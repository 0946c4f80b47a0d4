"""Signals from vectors. A query without vectors has none of them."""

import numpy as np

from bd_related.index.arrays import Flags, Floats, max_by
from bd_related.index.view import View
from bd_related.retrieval.cosines import estimate
from bd_related.retrieval.matches import relative
from bd_related.retrieval.query import Claim, Search
from bd_related.retrieval.signals.words import search_passage
from bd_related.text.passages import Field


def claim_meaning(view: View, claim: Claim) -> Floats:
    return np.zeros(view.size) if claim.cosines is None else relative(np.maximum(claim.cosines, 0), claim.allowed)


def search_meaning(view: View, search: Search) -> Floats:
    return _closest(view, search, view.field >= Field.TITLE)


def search_task_meaning(view: View, search: Search) -> Floats:
    return _closest(view, search, view.field <= Field.DESCRIPTION)


def search_decision_meaning(view: View, search: Search) -> Floats:
    return _closest(view, search, view.field >= Field.DESIGN)


def _closest(view: View, search: Search, among: Flags) -> Floats:
    """The best of each row's passages in `among`. Where one has no vector yet, the words speak for it."""
    if search.closeness is None:
        return np.zeros(view.size)
    wanted = among & (view.snapshot.passages["text_key"] > 0)
    best = max_by(view.snapshot.passage_rows, search.closeness * wanted, view.size)
    waiting = view.per_row(wanted & ~search.embedded) > 0
    if not waiting.any():
        return best
    complete = (view.per_row(wanted) > 0) & ~waiting
    guess = estimate(best, complete, search.bm25 + search_passage(view, search))
    return np.where(waiting, np.maximum(best, guess), best)
