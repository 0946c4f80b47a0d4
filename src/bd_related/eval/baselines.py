"""The simple rankers that ours has to beat. They see the same visible text and the same candidates."""

import re
from functools import cached_property

import numpy as np
from rank_bm25 import BM25Okapi

from bd_related.index.arrays import Floats, max_by
from bd_related.index.passages import passages_of
from bd_related.index.snapshot import Snapshot
from bd_related.retrieval.claim import Claim
from bd_related.retrieval.query import Query
from bd_related.retrieval.search import Search

BASELINES = ("links", "bm25", "vectors", "rrf")
_FUSION_K = 60


def plain_words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


class Baselines:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._last: tuple[Query, Floats] | None = None
        self._okapi: tuple[bytes, BM25Okapi] | None = None

    def rank(self, name: str, query: Query, n: int) -> list[int]:
        if name == "rrf":
            scores = sum(1 / (_FUSION_K + _places(query, part)) for part in (self.bm25(query), _cosines(query)))
        else:
            scores = self.bm25(query) if name == "bm25" else _links(query) if name == "links" else _cosines(query)
        rows = np.argsort(_places(query, np.asarray(scores)))[:n]
        return [] if name == "links" and isinstance(query, Search) else rows[query.allowed[rows]].tolist()

    def bm25(self, query: Query) -> Floats:
        """rank-bm25 on lower-cased words. It keeps no index, so it is built again for each moment in time."""
        if self._last is None or self._last[0] is not query:
            view, scores = query.view, np.zeros(query.view.size)
            rows, shown = np.flatnonzero(view.exists), view.visible.tobytes()
            if self._okapi is None or self._okapi[0] != shown:
                corpus: dict[int, list[str]] = {row: [""] for row in rows.tolist()}  # it divides by a text's length
                for number in np.flatnonzero(view.visible).tolist():
                    corpus[self._snapshot.passage_ticket[number]] += self._words[number]
                self._okapi = (shown, BM25Okapi(list(corpus.values()))) if corpus else None
            words, counts = np.unique(plain_words(query.text), return_counts=True)
            for count in set(counts.tolist()) if self._okapi else ():
                scores[rows] += count * self._okapi[1].get_scores(words[counts == count].tolist())  # type: ignore[index]
            self._last = query, scores
        return self._last[1]

    @cached_property
    def _words(self) -> list[list[str]]:
        tickets = map(self._snapshot.ticket, range(len(self._snapshot.alive)))
        return [plain_words(self._snapshot.mentions.take(p.text)[0]) for ticket in tickets for p in passages_of(ticket)]


def _links(query: Query) -> Floats:
    """Linked tickets, then the nearest in creation time."""
    if not isinstance(query, Claim):
        return np.zeros(query.view.size)
    scores: Floats = query.linked * 1e12 - np.abs(query.view.created - query.view.created[query.row])
    return scores


def _cosines(query: Query) -> Floats:
    """Task against task for a claim; the best passage for a search."""
    view, vectors = query.view, query.view.index.vectors
    if isinstance(query, Search) and query.closeness:
        return max_by(view.snapshot.passage_ticket, query.closeness[0], view.size)
    if isinstance(query, Claim) and vectors and len(vectors.keys):
        places = vectors.rows_of(view.snapshot.tickets["head"])
        tasks = vectors.take(places) * (places >= 0)[:, None]
        return np.asarray(tasks @ tasks[query.row], np.float64)
    return np.zeros(view.size)


def _places(query: Query, scores: Floats) -> Floats:
    places = np.empty(len(scores))
    places[np.lexsort((query.view.snapshot.tickets["key"], -scores, ~query.allowed))] = np.arange(1, len(scores) + 1)
    return places
