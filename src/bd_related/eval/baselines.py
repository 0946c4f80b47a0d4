"""The simple rankers that ours has to beat. They see the same visible text and the same candidates."""

import re
from functools import cached_property

import numpy as np
from rank_bm25 import BM25Okapi

from bd_related.index.arrays import Floats, max_by
from bd_related.index.snapshot import Snapshot
from bd_related.index.view import View
from bd_related.retrieval.query import Claim, Query, Search
from bd_related.text.passages import passages_of

BASELINES = ("links", "bm25", "vectors", "rrf")
_FUSION_K = 60  # Cormack, Clarke and Büttcher, "Reciprocal Rank Fusion", 2009


def plain_words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def claim_scores(view: View, claim: Claim) -> dict[str, Floats]:
    """`links` puts linked tickets first, then the nearest in creation time. `vectors` holds task against task."""
    gaps = np.abs(view.created - view.created[claim.row])
    scores = {"links": claim.linked * 1e12 - gaps, "vectors": np.zeros(view.size)}
    if (vectors := view.snapshot.vectors) and len(vectors.keys):
        places = vectors.rows_of(view.snapshot.documents["task_key"])
        tasks = vectors.take(places) * (places >= 0)[:, None]
        scores["vectors"] = np.asarray(tasks @ tasks[claim.row], np.float64)
    return scores


def search_scores(view: View, search: Search) -> dict[str, Floats]:
    """`vectors` takes the best passage. A search has no links."""
    if search.closeness is None:
        return {"vectors": np.zeros(view.size)}
    return {"vectors": max_by(view.snapshot.passage_rows, search.closeness, view.size)}


class Baselines:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._last: tuple[Query, Floats] | None = None
        self._okapi: tuple[bytes, BM25Okapi] | None = None

    def rank(self, name: str, view: View, query: Query, scores: dict[str, Floats], n: int) -> list[int]:
        """`scores` is what `claim_scores` or `search_scores` gave."""
        if name == "rrf":
            parts = self._bm25(view, query), scores["vectors"]
            values = np.sum([1 / (_FUSION_K + _places(view, query, part)) for part in parts], axis=0)
        elif name == "bm25":
            values = self._bm25(view, query)
        elif name in scores:
            values = scores[name]
        else:
            return []
        rows = np.argsort(_places(view, query, values))[:n]
        allowed: list[int] = rows[query.allowed[rows]].tolist()
        return allowed

    def _bm25(self, view: View, query: Query) -> Floats:
        """rank-bm25 on lower-cased words."""
        if self._last is None or self._last[0] is not query:
            scores = np.zeros(view.size)
            words, counts = np.unique(plain_words(query.text), return_counts=True)
            for count in set(counts.tolist()) if view.count else ():
                scores[view.exists] += count * self._index(view).get_scores(words[counts == count].tolist())
            self._last = query, scores
        return self._last[1]

    def _index(self, view: View) -> BM25Okapi:
        """It cannot hide text, so it is built again for each moment in time."""
        shown = view.visible.tobytes()
        if self._okapi is None or self._okapi[0] != shown:
            corpus = {row: [""] for row in np.flatnonzero(view.exists).tolist()}  # it divides by a text's length
            for number in np.flatnonzero(view.visible).tolist():
                corpus[self._snapshot.passage_rows[number]] += self._words[number]
            self._okapi = shown, BM25Okapi(list(corpus.values()))
        return self._okapi[1]

    @cached_property
    def _words(self) -> list[list[str]]:
        take = self._snapshot.mentions.take
        documents = map(self._snapshot.document, range(len(self._snapshot.alive)))
        return [plain_words(take(passage.text)[0]) for document in documents for passage in passages_of(document)]


def _places(view: View, query: Query, scores: Floats) -> Floats:
    places = np.empty(len(scores))
    places[np.lexsort((view.snapshot.documents["key"], -scores, ~query.allowed))] = np.arange(1, len(scores) + 1)
    return places
