"""What a word of a search may stand for: other forms of it, longer words, and at last a correction."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from bd_related.index.view import View
from bd_related.text.everyday import everydayness
from bd_related.text.tokens import is_unspaced, spelled_terms, term_spans

_HASH = re.compile(r"[0-9a-f]{7,64}")
_SHORTEST_HASH, _KEPT_OF_LONG_TERM = 7, 24
_UMLAUTS = {"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"}
_ARTICLE = re.compile("^(?:[وفبك]?ال|لل|[ובלמשכ]?ה)(?=...)")  # Arabic and Hebrew join it to the word
_JOINS_ARTICLES = re.compile("[\u0590-\u06ff]")
_MOST_JOINED = 3  # letters in front: a conjunction, a preposition and the article
_SHORTEST_TAIL, _SHORTEST_HEAD, _LONGEST_ENDING = 5, 3, 2  # bytes of the parts of a compound, and of a plural after it
_SURE_TAIL = 8  # bytes from which a word is looked for in compounds although it also stands alone
_SHORTEST_PREFIX = 3  # in bytes, so one CJK character is enough
_ENDINGS = ("d", "g", "n", "ng", "on")  # "migrati" is no prefix of the stem "migrat"
_ONE_SWAP, _ONE_SLIP, _TWO_SLIPS = 4, 5, 9  # letters from which a word may have so many
_ANY_HEAD = "haupt"  # put before a word, to see how it is stemmed as the end of a compound
_LONGEST_SUFFIX = 6  # that stemming takes off
_MOST_TRIED = 12


@dataclass(frozen=True)
class Reading:
    """`stand_ins` count as the word's own term. `correction` is the word that was probably meant."""

    stand_ins: list[bytes]
    correction: str = ""


def reading_of(view: View, word: str, *, is_last: bool) -> Reading:
    """Only the last word can be half typed, and only one that occurs nowhere is corrected."""
    term = spelled_terms(word)[0][0]
    if _HASH.fullmatch(lower := word.lower()) and (not lower.isalpha() or not everydayness([term])[0]):
        return Reading(_in_use(view, _other_lengths(view, lower)))
    if is_unspaced(word):
        return Reading(_in_use(view, view.snapshot.terms_with(term)) if len(word) == 1 else [])
    if not word.isalpha():
        return Reading([])
    is_absent = not _in_use(view, [term])
    forms = [spelled_terms(form)[0][0] for form in _other_spellings(lower, is_absent=is_absent) if spelled_terms(form)]
    longer = [compound for form in (term, *forms) for compound in _compounds(view, form, is_absent=is_absent)]
    if (found := _in_use(view, [*forms, *longer])) or not is_absent:
        return Reading(found)
    if found := _compounds_stemmed_further(view, lower):
        return Reading(found)
    if is_last and len(term) >= _SHORTEST_PREFIX:
        stems = [stem for ending in _ENDINGS for stem, _ in spelled_terms(word + ending)[:1]]
        if found := _in_use(view, [*view.snapshot.terms_from(term), *stems]):
            return Reading(found)
    is_everyday = bool(everydayness([term])[0])
    return Reading([], _with_a_letter_doubled(view, lower) if is_everyday else _correction(view, lower, term))


def _with_a_letter_doubled(view: View, word: str) -> str:
    """An everyday word is meant as typed; but "adress" or "sesion" is everyday only in another language."""
    doubled = [word[: place + 1] + word[place:] for place in range(1, len(word))] if len(word) >= _ONE_SLIP else []
    return _first_spelled(view, doubled)


def _first_spelled(view: View, words: list[str]) -> str:
    """The commonest of them in the tracker; empty if it has none."""
    stems = _in_use(view, [term for word in words for term, _ in spelled_terms(word)])
    return next((form for stem in stems for form in _forms(view, stem) if form in words), "")


def _in_use(view: View, terms: Iterable[bytes]) -> list[bytes]:
    """The commonest first."""
    ordered = sorted(set(terms))
    postings = view.snapshot.postings(ordered)
    uses = np.bincount(postings.term[view.visible_statements[postings.statement]], minlength=len(ordered))
    return [ordered[place] for place in np.argsort(-uses, kind="stable").tolist() if uses[place]]


def _other_lengths(view: View, hash: str) -> list[bytes]:
    shorter = [spelled_terms(hash[:length])[0][0] for length in range(_SHORTEST_HASH, len(hash))]
    longer = view.snapshot.terms_from(hash[:_KEPT_OF_LONG_TERM].encode())
    return shorter + [term for term in longer if _HASH.fullmatch(term.decode(errors="replace"))]


def _other_spellings(word: str, *, is_absent: bool) -> Iterator[str]:
    """Terms have no accents, so "ue" for "ü" is found as "u". "Queue" is left alone while it occurs."""
    yield from {word.translate(str.maketrans(_UMLAUTS)), _ARTICLE.sub("", word)} - {word}
    if is_absent:
        pairs = list(re.finditer("[aou]e|aa", word))
        yield from (word[: pair.start() + 1] + word[pair.end() :] for pair in pairs)
        yield from [re.sub("([aou])e", r"\1", word)] * (len(pairs) > 1)


def _compounds(view: View, term: bytes, *, is_absent: bool) -> list[bytes]:
    """The terms that end with this one."""
    text = term.decode(errors="ignore")
    if _JOINS_ARTICLES.match(text):
        found = (longer for longer in view.snapshot.terms_with(term) if longer.endswith(term))
        return [longer for longer in found if len(longer.decode(errors="ignore")) - len(text) <= _MOST_JOINED]
    if len(term) < (_SHORTEST_TAIL if is_absent else _SURE_TAIL):
        return []
    parts = ((longer, *longer.rpartition(term)) for longer in view.snapshot.terms_with(term))
    return [
        longer for longer, head, _, ending in parts if len(head) >= _SHORTEST_HEAD and len(ending) <= _LONGEST_ENDING
    ]


def _compounds_stemmed_further(view: View, word: str) -> list[bytes]:
    """A long word loses endings that a short one keeps: "nummer" stays whole, but "hausnummer" is "hausnumm"."""
    tail = spelled_terms(_ANY_HEAD + word)[0][0].removeprefix(_ANY_HEAD.encode())
    if len(word) < _SHORTEST_TAIL or len(tail) <= _SHORTEST_HEAD:
        return []
    longer = _in_use(view, (term for term in view.snapshot.terms_with(tail) if term.endswith(tail)))[:_MOST_TRIED]
    return [term for term in longer if any(found[_SHORTEST_HEAD:].endswith(word) for found in _spellings(view, term))]


def _correction(view: View, word: str, term: bytes) -> str:
    """The index has stems, which only propose. The distance that counts is to a word as a ticket spells it."""
    if len(word) < _ONE_SLIP:
        swaps = [word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1)]
        return _first_spelled(view, swaps) if len(word) >= _ONE_SWAP else ""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    slips, typed = 1 + (len(word) >= _TWO_SLIPS), word.encode()
    vocabulary = [term for segment in view.snapshot.segments for term in segment.terms.tolist()]
    openings = {
        term,
        *(typed[:length] for length in range(max(len(typed) - _LONGEST_SUFFIX, _ONE_SLIP), len(typed) + 1)),
    }
    nearness: dict[bytes, tuple[int, int]] = {}  # the distance to an opening, and what that leaves of the word
    for opening in openings:
        for stem, distance, _ in process.extract(
            opening, vocabulary, scorer=OSA.distance, score_cutoff=slips + (not word.isascii()), limit=None
        ):
            nearness[stem] = min((distance, len(typed) - len(opening)), nearness.get(stem, (len(typed), 0)))
    stems = _in_use(view, sorted(nearness, key=lambda stem: (nearness[stem], stem))[:_MOST_TRIED])
    spellings = [spelling for stem in stems for spelling in _forms(view, stem)]
    best = process.extractOne(word, spellings, scorer=OSA.distance, score_cutoff=slips)
    return best[0] if best else ""


def _forms(view: View, stem: bytes) -> list[str]:
    """As the tickets spell it, and then in the other number: they may say "passwords" and never "password"."""
    spellings = _spellings(view, stem)
    others = (other for word in spellings for other in (word.removesuffix("s"), f"{word}s"))
    return [*spellings, *(other for other in others if stem in dict(spelled_terms(other)))]


def _spellings(view: View, stem: bytes) -> list[str]:
    snapshot = view.snapshot
    statements = snapshot.postings([stem]).statement
    found = []
    for statement in statements[view.visible_statements[statements]][:_MOST_TRIED].tolist():
        text = snapshot.texts_of(snapshot.statement_rows[statement], np.array([statement]))[0]
        found += [text[start:end].lower() for start, end, term in term_spans(text) if term == stem]
    return sorted(set(found))
