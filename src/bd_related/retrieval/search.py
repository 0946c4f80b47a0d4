"""Free text as a query."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property

import numpy as np

from bd_related import limits
from bd_related.errors import BdRelatedError
from bd_related.index.arrays import Floats, Mask, run_starts
from bd_related.index.segment import Edge
from bd_related.index.snapshot import Postings
from bd_related.index.tokens import count_terms, spelled_terms, words_of
from bd_related.index.vectors import Matrix
from bd_related.retrieval.matches import Matches
from bd_related.retrieval.meaning import enough
from bd_related.retrieval.query import Query
from bd_related.retrieval.search_signals import SIGNALS
from bd_related.retrieval.view import View
from bd_related.store.cache import key_of

Embed = Callable[[str], Matrix | None]
_BY_MEANING = 20
_SHORTEST_PREFIX = 3  # in bytes, so one CJK character is enough
_ENDINGS = ("d", "g", "n", "ng", "on")  # "migrati" is no prefix of the stem "migrat"
_MOST_COMPLETIONS = 50


class Search(Query):
    """`embed` is called only when there are vectors to compare with, and may give None."""

    signals = SIGNALS

    def __init__(self, view: View, text: str, embed: Embed | None = None, *, exclude: Collection[str] = ()) -> None:
        if not text.strip():
            raise BdRelatedError("the search is empty; give a few words")
        if len(text) > limits.QUERY_CHARS:
            raise BdRelatedError(f"the search is longer than the limit of {limits.QUERY_CHARS:,} characters")
        self.view, self.graph, self._embed = view, view.graph, embed
        self.allowed = view.exists & ~self.rows(exclude)
        self.linked = np.zeros(view.size, bool)
        self.text, self.ids = view.snapshot.mentions.take(text.encode(errors="replace").decode())
        self.terms = sorted(count_terms(self.text))
        postings = view.snapshot.postings(self.terms)
        self.completions, completed = self._completed(postings)
        named = (*self._id_shaped_names(), *enumerate(self.ids, len(self.terms)))
        naming = {id: self._naming(number, id) for number, id in named}
        self.names = [id for id, found in naming.items() if len(found.term)]
        parts = [postings, completed, *naming.values()]
        term, passage, count = (
            np.concatenate([getattr(p, name) for p in parts]) for name in ("term", "passage", "count")
        )
        order = np.lexsort((passage, term))
        joined = Postings(term[order], passage[order], count[order])
        self.term_weights = np.ones(len(self.terms) + len(self.ids))
        self.matches = Matches(view, joined, [*self.terms, *map(str.encode, self.ids)])

    @property
    def profile(self) -> str:
        return "search_without_vectors" if self.closeness is None else "search"

    def evidence(self) -> dict[str, Floats]:
        return {"coverage": self.signal("coverage")}

    @cached_property
    def asked_for(self) -> Mask:
        hashes = [word for word in self.text.split() if len(word) > 2 and not word.isalpha() and not word.isdigit()]
        return self.rows(
            [*self.ids, *(f"{p}-{word}" for p in self.view.snapshot.mentions.prefixes for word in hashes[:5])]
        )

    @cached_property
    def matched(self) -> Mask:
        if self.closeness is None:
            return self.matches.any | self.asked_for
        meaning = self.signal("meaning") * self.allowed
        close: Mask = (meaning > 0) & (meaning >= np.sort(meaning)[-_BY_MEANING:][0])
        return self.matches.any | self.asked_for | close

    @cached_property
    def passage_words(self) -> Floats:
        """BM25 within one passage, where words that stand together count."""
        m = self.matches
        damping = 0.3 + 0.3 * m.passage_lengths[m.hit_passage] / 80
        return m.per_passage(m.idf[m.hit_term] * m.hit_count / (m.hit_count + damping))

    @cached_property
    def passage_scores(self) -> Floats:
        words = self.passage_words / max(float(self.passage_words.max(initial=0)), 1e-9)
        return words if self.closeness is None else words + 0.5 * np.maximum(self.closeness[0], 0)

    @cached_property
    def closeness(self) -> tuple[Floats, Mask] | None:
        """Each passage's cosine with the text, and where it is known.

        The unit is five standard deviations above the mean, so that one set of weights serves every model.
        """
        view, vectors = self.view, self.view.index.vectors
        if vectors is None or self._embed is None or not words_of(self.text):
            return None
        places = view.index.passage_vectors
        known = (places >= 0) & view.visible
        if not enough(known, view.visible & (view.snapshot.passages["text"] > 0)):
            return None
        vector = self._embed(" ".join(self.text.split()))
        if vector is None:
            return None
        cosines = vectors.dot(vector)[places].astype(np.float64)
        return np.where(known, (cosines - cosines[known].mean()) / (5 * max(cosines[known].std(), 1e-3)), 0.0), known

    def _completed(self, found: Postings) -> tuple[list[bytes], Postings]:
        """A last word that occurs nowhere may be half typed: the words it begins stand in for it."""
        snapshot, visible = self.view.snapshot, self.view.visible
        last = "".join(words_of(self.text)[-1:])
        term = spelled_terms(last)[0][0] if last.isalpha() and len(spelled_terms(last)) == 1 else b""
        if len(term) < _SHORTEST_PREFIX or visible[found.passage[found.term == self.terms.index(term)]].any():
            return [], snapshot.postings([])
        longer = sorted(
            {*snapshot.terms_from(term), *(t for end in _ENDINGS for t, _ in spelled_terms(last + end)[:1])}
        )
        postings = snapshot.postings(longer)
        seen = visible[postings.passage]
        common = np.argsort(-np.bincount(postings.term[seen], minlength=len(longer)), kind="stable")
        passages = np.sort(postings.passage[seen])
        passages = passages[run_starts(passages)]
        merged = Postings(np.full(len(passages), self.terms.index(term)), passages, np.ones(len(passages), np.uint8))
        return [longer[number] for number in common[:_MOST_COMPLETIONS]], merged

    def _id_shaped_names(self) -> Iterator[tuple[int, str]]:
        """In a tracker called shop, `shop-auth` was taken for an ID. If it is none, the word "auth" still finds it."""
        for word in words_of(self.text)[:20]:
            if word.isascii() and word.isalpha() and (spelled := spelled_terms(word.lower())):
                for prefix in self.view.snapshot.mentions.prefixes[-3:]:
                    name = f"{prefix}-{word.lower()}"
                    if spelled[0][0] in self.terms and not self.rows([name]).any():
                        yield self.terms.index(spelled[0][0]), name

    def _naming(self, number: int, id: str) -> Postings:
        """An ID counts as a word of its own ticket and of those that name it, whether or not it exists."""
        view, edges = self.view, self.view.snapshot.edges
        names = (edges["target"] == key_of(id)) & (edges["type"] == Edge.MENTION) & (edges["visible"] <= view.until)
        rows = self.rows([id])
        rows[edges["ticket"][names]] = True
        titles = view.snapshot.passage_starts[:-1][rows]
        return Postings(np.full(len(titles), number), titles, np.ones(len(titles), np.uint8))
