"""From free text to a query."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence

import numpy as np

from bd_related import limits
from bd_related.cache import key_of
from bd_related.errors import BdRelatedError
from bd_related.index.arrays import Flags, Floats, flagged
from bd_related.index.segment import Edge
from bd_related.index.snapshot import Postings
from bd_related.index.vectors import Matrix
from bd_related.index.view import View
from bd_related.retrieval.cosines import enough
from bd_related.retrieval.matches import Matches, relative
from bd_related.retrieval.query import Search
from bd_related.retrieval.spelling import Reading, reading_of
from bd_related.retrieval.syntax import rows_allowed_by, rows_asked_for, syntax_of
from bd_related.text.tokens import count_terms, is_unspaced, spelled_terms, words_of

Embed = Callable[[str], Matrix | None]
_MOST_READ, _MOST_HIGHLIGHTED = 30, 50  # words whose other forms are looked for, and such forms of one word
# Of the words that might be names, only the first few are looked up, and only under the shortest prefixes.
_MOST_NAMES, _MOST_PREFIXES = 20, 3
_PASSAGE_DAMPING, _USUAL_PASSAGE = 0.3, 80  # BM25 with k1 = 0.6 and b = 0.5, chosen on the goldsets; a length in terms
_CLOSENESS_UNIT = 5  # standard deviations above the mean, so that one set of weights serves every model


def search_of(
    view: View, typed: str, embed: Embed | None = None, *, exclude: Collection[str] = (), akin: Flags | None = None
) -> Search:
    """`embed` is called only when there are vectors to compare with, and may give None. `akin` is that of a claim."""
    if not typed.strip():
        raise BdRelatedError("the search is empty; give a few words")
    if len(typed) > limits.QUERY_CHARS:
        raise BdRelatedError(f"the search is longer than the limit of {limits.QUERY_CHARS:,} characters")
    syntax = syntax_of(typed.encode(errors="replace").decode())
    as_typed, ids = view.snapshot.mentions.take(syntax.text)
    is_known_word = bool(len(view.snapshot.postings(list(count_terms(as_typed))[:1]).term))
    asked_for, warnings = rows_asked_for(view, as_typed, ids, is_known_word=is_known_word)
    readings = {} if asked_for.any() and len(as_typed.split()) == 1 else _readings(view, as_typed)
    corrections = {word: reading.correction for word, reading in readings.items() if reading.correction}
    text = re.sub(r"\w+", lambda word: corrections.get(word[0], word[0]), as_typed)
    terms = sorted(count_terms(text))
    stand_ins = {
        spelled_terms(word)[0][0]: reading.stand_ins for word, reading in readings.items() if reading.stand_ins
    }
    postings = [_postings_of(view, number, [term, *stand_ins.get(term, ())]) for number, term in enumerate(terms)]
    numbered = (*_id_shaped_names(view, text, terms), *enumerate(ids, len(terms)))
    naming = {id: _naming(view, number, id) for number, id in numbered}
    every = _joined([view.snapshot.postings([]), *postings, *naming.values()])
    matches = Matches(view, every, [*terms, *map(str.encode, ids)], view.visible)
    if akin is not None and view.snapshot.parts:
        matches.weigh_among(akin)

    allowed, loosened = rows_allowed_by(view, syntax)
    allowed &= ~view.rows(exclude)
    term_weights = np.ones(len(terms) + len(ids))
    with_the_name = _with_the_name(view, text, terms, matches)
    vector = _vector_of(view, text, embed) if with_the_name is None else None  # to a model, a hash means nothing
    cosines, embedded = _cosines(view, vector)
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
        stand_ins=[term for others in stand_ins.values() for term in others[:_MOST_HIGHLIGHTED]],
        corrections=corrections,
        warnings=warnings + loosened,
        asked_for=asked_for & allowed,
        with_the_name=with_the_name,
        bm25=relative(matches.bm25(term_weights), allowed),
        passage_words=_passage_words(matches),
        cosines=cosines,
        closeness=_closeness(cosines, embedded) if embedded.any() else None,
        embedded=embedded,
    )


def _readings(view: View, text: str) -> dict[str, Reading]:
    words = words_of(text)
    telling = [word for word in dict.fromkeys(words) if spelled_terms(word)][:_MOST_READ]
    return {word: reading_of(view, word, is_last=word == words[-1]) for word in telling}


def _postings_of(view: View, number: int, alike: list[bytes]) -> Postings:
    """Of several terms that count as one."""
    found = view.snapshot.postings(alike)
    statements, first = np.unique(found.statement, return_index=True)
    return Postings(np.full(len(statements), number), statements, found.count[first])


def _with_the_name(view: View, text: str, terms: list[bytes], matches: Matches) -> Flags | None:
    """For a search of one name such as C#, a hash or a version: the rows that have it, if any do."""
    words = words_of(text)
    if len(words) != 1 or not terms or (words[0].isalpha() and len(words[0]) > 2) or is_unspaced(words[0]):
        return None
    if re.fullmatch(r"[^\W\d]+(?:[-./][^\W\d]+)*", words[0]) and len(words[0]) > 2:  # its parts say something too
        return None
    rows = matches.row[matches.term == terms.index(spelled_terms(words[0])[0][0])]
    return flagged(rows, view.size) if len(rows) else None


def _joined(parts: Sequence[Postings]) -> Postings:
    term, statement, count = (np.concatenate(column) for column in zip(*(vars(p).values() for p in parts), strict=True))
    order = np.lexsort((statement, term))
    return Postings(term[order], statement[order], count[order])


def _passage_words(matches: Matches) -> Floats:
    lengths = matches.passage_lengths[matches.hit_passage]
    damping = _PASSAGE_DAMPING + _PASSAGE_DAMPING * lengths / _USUAL_PASSAGE
    return matches.per_passage(matches.idf[matches.hit_term] * matches.hit_count / (matches.hit_count + damping))


def _vector_of(view: View, text: str, embed: Embed | None) -> Matrix | None:
    snapshot = view.snapshot
    if snapshot.vectors is None or embed is None or not words_of(text):
        return None
    if not enough((snapshot.passage_vectors >= 0) & view.visible, view.visible & (snapshot.passages["text_key"] > 0)):
        return None
    return embed(" ".join(text.split()))


def _cosines(view: View, vector: Matrix | None) -> tuple[Floats, Flags]:
    """Each passage's cosine with the text, and the passages for which it is known."""
    snapshot, cosines = view.snapshot, np.zeros(len(view.field))
    if snapshot.vectors is None or vector is None:
        return cosines, np.zeros(len(cosines), bool)
    known = (snapshot.passage_vectors >= 0) & view.visible
    cosines[known] = snapshot.vectors.dot(snapshot.passage_vectors[known], vector)
    return cosines, known


def _closeness(cosines: Floats, known: Flags) -> Floats:
    """How far each passage's cosine stands out from the others."""
    closeness: Floats = known * (cosines - cosines[known].mean()) / (_CLOSENESS_UNIT * max(cosines[known].std(), 1e-3))
    return closeness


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
