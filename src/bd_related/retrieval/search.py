"""From free text to a query."""

from collections.abc import Callable, Collection, Iterator, Sequence

import numpy as np

from bd_related import limits
from bd_related.cache import key_of
from bd_related.errors import BdRelatedError
from bd_related.index.arrays import Flags, Floats, distinct
from bd_related.index.segment import Edge
from bd_related.index.snapshot import Postings
from bd_related.index.vectors import Matrix
from bd_related.index.view import View
from bd_related.retrieval.cosines import enough
from bd_related.retrieval.matches import Matches, relative
from bd_related.retrieval.query import Search
from bd_related.text.tokens import count_terms, spelled_terms, words_of

Embed = Callable[[str], Matrix | None]
_SHORTEST_PREFIX = 3  # in bytes, so one CJK character is enough
_ENDINGS = ("d", "g", "n", "ng", "on")  # "migrati" is no prefix of the stem "migrat"
_MOST_COMPLETIONS = 50
# Of the words that might be IDs, only the first few are looked up, and only under the shortest prefixes.
_MOST_HASHES, _MOST_NAMES, _MOST_PREFIXES = 5, 20, 3
_PASSAGE_DAMPING, _USUAL_PASSAGE = 0.3, 80  # BM25 with k1 = 0.6 and b = 0.5, chosen on the goldsets; a length in terms
_CLOSENESS_UNIT = 5  # standard deviations above the mean, so that one set of weights serves every model


def search_of(view: View, typed: str, embed: Embed | None = None, *, exclude: Collection[str] = ()) -> Search:
    """`embed` is called only when there are vectors to compare with, and may give None."""
    if not typed.strip():
        raise BdRelatedError("the search is empty; give a few words")
    if len(typed) > limits.QUERY_CHARS:
        raise BdRelatedError(f"the search is longer than the limit of {limits.QUERY_CHARS:,} characters")
    text, ids = view.snapshot.mentions.take(typed.encode(errors="replace").decode())
    terms = sorted(count_terms(text))
    postings = view.snapshot.postings(terms)
    completions, completed = _completed(view, text, terms, postings)
    numbered = (*_id_shaped_names(view, text, terms), *enumerate(ids, len(terms)))
    naming = {id: _naming(view, number, id) for number, id in numbered}
    matches = Matches(
        view, _joined([postings, completed, *naming.values()]), [*terms, *map(str.encode, ids)], view.visible
    )

    allowed = view.exists & ~view.rows(exclude)
    term_weights = np.ones(len(terms) + len(ids))
    closeness, embedded = _closeness(view, text, embed)
    return Search(
        text=text,
        terms=terms,
        term_weights=term_weights,
        matches=matches,
        graph=view.graph,
        allowed=allowed,
        linked=np.zeros(view.size, bool),
        ids=ids,
        names={id: int(found.term[0]) for id, found in naming.items() if len(found.term)},
        completions=completions,
        asked_for=_asked_for(view, text, ids),
        bm25=relative(matches.bm25(term_weights), allowed),
        passage_words=_passage_words(matches),
        closeness=closeness,
        embedded=embedded,
    )


def _joined(parts: Sequence[Postings]) -> Postings:
    term, statement, count = (np.concatenate(column) for column in zip(*(vars(p).values() for p in parts), strict=True))
    order = np.lexsort((statement, term))
    return Postings(term[order], statement[order], count[order])


def _asked_for(view: View, text: str, ids: list[str]) -> Flags:
    hashes = [word for word in text.split() if len(word) > 2 and not word.isalpha() and not word.isdigit()]
    prefixed = [f"{prefix}-{word}" for prefix in view.snapshot.mentions.prefixes for word in hashes[:_MOST_HASHES]]
    return view.rows([*ids, *prefixed])


def _passage_words(matches: Matches) -> Floats:
    lengths = matches.passage_lengths[matches.hit_passage]
    damping = _PASSAGE_DAMPING + _PASSAGE_DAMPING * lengths / _USUAL_PASSAGE
    return matches.per_passage(matches.idf[matches.hit_term] * matches.hit_count / (matches.hit_count + damping))


def _closeness(view: View, text: str, embed: Embed | None) -> tuple[Floats | None, Flags]:
    """Each passage's cosine with the text, and the passages for which it is known."""
    snapshot = view.snapshot
    nothing = None, np.zeros(len(view.field), bool)
    if snapshot.vectors is None or embed is None or not words_of(text):
        return nothing
    known = (snapshot.passage_vectors >= 0) & view.visible
    if not enough(known, view.visible & (snapshot.passages["text_key"] > 0)):
        return nothing
    vector = embed(" ".join(text.split()))
    if vector is None:
        return nothing
    cosines = np.zeros(len(known))
    cosines[known] = snapshot.vectors.dot(snapshot.passage_vectors[known], vector)
    unit = _CLOSENESS_UNIT * max(cosines[known].std(), 1e-3)
    return np.where(known, (cosines - cosines[known].mean()) / unit, 0.0), known


def _completed(view: View, text: str, terms: list[bytes], found: Postings) -> tuple[list[bytes], Postings]:
    """A last word that occurs nowhere may be half typed: the words it begins stand in for it."""
    snapshot = view.snapshot
    last = "".join(words_of(text)[-1:])
    term = spelled_terms(last)[0][0] if last.isalpha() and len(spelled_terms(last)) == 1 else b""
    if len(term) < _SHORTEST_PREFIX or view.visible_statements[found.statement[found.term == terms.index(term)]].any():
        return [], snapshot.postings([])
    stems = [stem for ending in _ENDINGS for stem, _ in spelled_terms(last + ending)[:1]]
    longer = sorted({*snapshot.terms_from(term), *stems})
    postings = snapshot.postings(longer)
    seen = view.visible_statements[postings.statement]
    commonest = np.argsort(-np.bincount(postings.term[seen], minlength=len(longer)), kind="stable")
    statements = distinct(postings.statement[seen])
    merged = Postings(np.full(len(statements), terms.index(term)), statements, np.ones(len(statements), np.uint8))
    return [longer[number] for number in commonest[:_MOST_COMPLETIONS]], merged


def _id_shaped_names(view: View, text: str, terms: list[bytes]) -> Iterator[tuple[int, str]]:
    """In a tracker called shop, `shop-auth` was taken for an ID. If it is none, the word "auth" still finds it."""
    for word in words_of(text)[:_MOST_NAMES]:
        if word.isascii() and word.isalpha() and (spelled := spelled_terms(word.lower())):
            for prefix in view.snapshot.mentions.prefixes[-_MOST_PREFIXES:]:
                name = f"{prefix}-{word.lower()}"
                if spelled[0][0] in terms and not view.rows([name]).any():
                    yield terms.index(spelled[0][0]), name


def _naming(view: View, number: int, id: str) -> Postings:
    """An ID counts as a word of its own ticket and of those that name it, whether or not it exists."""
    edges = view.snapshot.edges
    names = (edges["target"] == key_of(id)) & (edges["type"] == Edge.MENTION) & (edges["visible"] <= view.until)
    rows = view.rows([id])
    rows[edges["row"][names]] = True
    titles = view.snapshot.statement_starts[:-1][rows]
    return Postings(np.full(len(titles), number), titles, np.ones(len(titles), np.uint8))
