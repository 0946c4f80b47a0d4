"""The signals of a search. Each is a pure function that gives every ticket a value, mostly from 0 to 1."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from bd_related.index.arrays import Floats, max_by
from bd_related.index.passages import Field
from bd_related.retrieval.meaning import estimate

if TYPE_CHECKING:
    from bd_related.retrieval.search import Search


def bm25(search: Search) -> Floats:
    return search.relative(search.matches.bm25(search.term_weights))


def passage(search: Search) -> Floats:
    return search.relative(max_by(search.view.snapshot.passage_ticket, search.passage_words, search.view.size))


def coverage(search: Search) -> Floats:
    """The share of the search's words that the ticket has at all, the rare ones counting most."""
    m = search.matches
    return m.per_ticket(m.idf[m.term]) / max(float(m.idf.sum()), 1e-9)


def decided(search: Search) -> Floats:
    """How much the ticket records beyond its task."""
    view = search.view
    return np.minimum(np.log1p(view.per_ticket(search.matches.passage_lengths * (view.field >= Field.DESIGN))) / 6, 1)


def meaning(search: Search) -> Floats:
    return _closest(search, Field.TITLE)


def decision_meaning(search: Search) -> Floats:
    return _closest(search, Field.DESIGN)


def neighbours(search: Search) -> Floats:
    return np.minimum(search.graph.spread(search.signal("bm25") ** 3), 1)


def _closest(search: Search, first: Field) -> Floats:
    """The best passage from field `first` on. Where one has no vector yet, the words speak for it."""
    view = search.view
    if search.closeness is None:
        return np.zeros(view.size)
    closeness, known = search.closeness
    wanted = (view.field >= first) & (view.snapshot.passages["text"] > 0)
    best = max_by(view.snapshot.passage_ticket, closeness * wanted, view.size)
    waiting = view.per_ticket(wanted & ~known) > 0
    if not waiting.any():
        return best
    complete = (view.per_ticket(wanted) > 0) & ~waiting
    guess = estimate(best, complete, search.signal("bm25") + search.signal("passage"))
    return np.where(waiting, np.maximum(best, guess), best)


_GROUPS: dict[str, list[Callable[[Search], Floats]]] = {
    "words": [bm25, passage, coverage, decided],
    "vectors": [meaning, decision_meaning],
    "graph": [neighbours],
}
SIGNALS = {signal.__name__: (group, signal) for group, signals in _GROUPS.items() for signal in signals}
