"""The clauses of a claim that plan a number or need one, and the series that each may mean."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from bd_related.index.arrays import Flags, Ints, contains
from bd_related.index.segment import name_key
from bd_related.index.view import View
from bd_related.retrieval.overlap import ClauseWords
from bd_related.retrieval.query import Claim, Query, Search
from bd_related.team.series.known import STEP, KnownNumbers
from bd_related.text import cues
from bd_related.text.numbers import DECISION_RECORD, LONG, MIGRATION, Number, numbers_in
from bd_related.text.tokens import is_unspaced, spelled_terms, term_spans

_TELLING = 0.08  # the weight of a word that ties a number to a clause
_NUMBERED = 0.2  # the share of the tickets that use a word which must have a number beside it
_CUE_REACH, _CUE_CHARS = 3, 60  # words and characters between "needs" or "see" and what it speaks of
_UNSPACED_REACH = 8  # the same in characters, for a script without spaces
_PLAN_REACH = 8  # words between "put" and its number: "put the history of each order in 0012"
_MOST_GUESSES = 2  # series tried for a planned number that does not name its own
_MOST_CITED = 2  # tickets for each number
_WORD = re.compile(r"(?<![\w./-])[^\W\d_]+(?![\w/-]|\.\w)")
_NEXT_WORD = re.compile(r" (\w+)")
_WITHOUT = cues.Cues("no, not, without, dont, doesnt, wont, never, nor, kein, keine, ohne, sin, sans, без")
_NOT_NEEDED = re.compile(r" (?:(?:is|are|will) not|isn.t|aren.t|won.t)(?: be)? (?:needed|required|necessary)")
_PART_ENDS, _REFUSAL_REACH = re.compile(r"[,;:(—]| (?:but|so|and) "), 5
# Wherever a database has migrations, a change of its schema takes one.
_NEED_A_MIGRATION = {"column", "columns", "table", "tables", "index", "constraint", "nullable", "schema"}
_OF_A_DATABASE = "", ".sql", "V"  # how its migrations are written, if not padded; Flyway has the letter


class Wish(NamedTuple):
    """A clause that may want a number of the series that begins with `seeds`.

    `name` is the clause's word for the series, if it has one. `terms` are the clause's telling terms, and `naming`
    holds the term of the name. It `is_guess` unless the clause names the series. A planned number `is_meant` as the
    ticket's own if the clause says so; any other may well be cited.
    """

    clause: int
    name: str
    naming: list[int]
    terms: Ints
    planned: Number | None
    seeds: Flags
    is_guess: bool = False
    is_meant: bool = False


class _Need(NamedTuple):
    """A noun that a clause may ask for a new one of, and the word `before` it.

    It `is_asked` after a word such as "new", and not after a mere "a"; `surely` if it also ends its phrase.
    """

    clause: int
    word: str
    term: int
    before: str = ""
    is_asked: bool = True
    surely: bool = False
    is_refused: bool = False


def wishes_of(view: View, claim: Claim, words: ClauseWords, known: KnownNumbers) -> Iterator[Wish]:
    """Planned numbers come first. Lazily, since the first that holds is enough."""
    texts = [view.snapshot.mentions.take(clause.text)[0] for clause in claim.clauses]
    numbers = [list(numbers_in(text)) for text in texts]
    telling = [np.flatnonzero(weights >= _TELLING) for weights in words.weights]
    for clause, text in enumerate(texts):
        for planned in {number.label: number for number in numbers[clause]}.values():
            if not _is_cited(text, planned):
                is_meant = _is_meant(text, planned)
                for name, naming, seeds in _plans(claim, known, text, telling[clause], planned):
                    yield Wish(clause, name, naming, telling[clause], planned, seeds, not naming, is_meant)
    needs = [need for clause, text in enumerate(texts) for need in _things_needed(claim, clause, text, numbers[clause])]
    refused = {claim.terms[need.term].decode(errors="ignore") for need in needs if need.is_refused}
    for need, found, is_guess in _guesses(claim, known, [need for need in needs if not need.is_refused], refused):
        yield Wish(need.clause, need.word, [need.term], telling[need.clause], None, found, is_guess)


def wishes_in(search: Search, known: KnownNumbers) -> Iterator[Wish]:
    """Any word of a search may name a series."""
    words = [(word, term) for word in _WORD.findall(search.text) for term, _ in spelled_terms(word)[:1]]
    needs = [
        _Need(0, word, search.terms.index(term), before.lower())
        for (before, _), (word, term) in pairwise([("", b""), *words])
        if term in search.terms
    ]
    for need, found, _ in _guesses(search, known, needs, set()):
        yield Wish(0, need.word, [need.term], np.arange(len(search.terms)), None, found)


def _guesses(
    query: Query, known: KnownNumbers, needs: list[_Need], refused: set[str]
) -> Iterator[tuple[_Need, Flags, bool]]:
    """The seeds for each need, the surest first, and whether they are a guess. Lazily."""
    implied = [need for need in needs if need.word.lower() in _NEED_A_MIGRATION and MIGRATION not in refused]
    records = [need for need in needs if (need.before, need.word.lower()) == ("decision", "record")]
    codes = [need for need in needs if need.word.lower() == "code" and need.before and need.surely]
    guesses = chain(
        ((need, _named_by(query, known, need), False) for need in needs),
        ((need, known.run(known.label == name_key(DECISION_RECORD)), False) for need in records),
        ((need, _lettered(known, need.before[0]), True) for need in codes),
        ((need, _migrations(known), False) for need in implied),
        (
            (need, _held_with(query, known, need.term), True)
            for need in needs
            if need.surely and MIGRATION not in refused
        ),
    )
    return ((need, found, is_guess) for need, found, is_guess in guesses if found is not None)


def _is_cited(text: str, number: Number) -> bool:
    return cues.CITES.found_in(cues.plain_words(text.partition(number.written)[0][-_CUE_CHARS:])[-_CUE_REACH:])


def _is_meant(text: str, number: Number) -> bool:
    """Whether a clause gives a number as its own. Most numbers in tickets are cited, but few migrations are."""
    before = cues.plain_words(text.partition(number.written)[0])[-_PLAN_REACH:]
    if cues.NEEDS.found_in(before) or cues.PLANS.found_in(before):
        return True
    is_migration = number.label == MIGRATION and (number.padded or number.shape in _OF_A_DATABASE)
    return is_migration and not cues.PAST.found_in(cues.plain_words(text))


def _plans(
    claim: Claim, known: KnownNumbers, text: str, terms: Ints, planned: Number
) -> Iterator[tuple[str, list[int], Flags]]:
    """A planned number belongs to the series of its name; else to one that is written like it or about the same."""
    of_its_name = (known.label == name_key(planned.label)) & bool(planned.label)
    named = known.run(of_its_name, planned)
    if not named.any() and planned.padded:  # the series may have gone far on since the plan was made
        named = known.run(of_its_name & known.padded & (known.value > planned.value))
    if named.any():
        label = planned.label.encode()
        name = next((text[start:end] for start, end, term in term_spans(text) if term == label), "")
        naming = [claim.terms.index(label)] if label in claim.terms else []
        yield name, naming, named
        if not planned.shape:
            return
    if known.holders(of_its_name & known.padded) > 1:
        return  # its name is that of a known series, so one that is merely written like it would mislead
    if planned.shape and not planned.padded:
        yield "", [], known.run(known.shape == name_key(planned.shape), planned, pure=False)
    elif planned.marked:
        on_topic = known.beside(terms)
        near = np.abs(known.value - planned.value) <= STEP
        near &= (known.padded if planned.padded else on_topic & (known.shape == 0)) & (known.label > 0)
        likeliest = np.flatnonzero(near)[np.lexsort((known.label[near], -known.value[near], ~on_topic[near]))]
        for label in list(dict.fromkeys(known.label[likeliest].tolist()))[:_MOST_GUESSES]:
            yield "", [], known.run(known.label == label, planned)


def _things_needed(claim: Claim, clause: int, text: str, numbers: list[Number]) -> Iterator[_Need]:
    """The nouns just after a word such as "new" or "a", but for those that the clause has a number of."""
    if not any(cue.found_in(cues.plain_words(text)) for cue in (cues.NEEDS, cues.ANY_ONE, _WITHOUT)):
        return
    numbered = {number.label.encode() for number in numbers}
    for start, end, term in term_spans(text) if not text.isascii() else ():
        before = [text[max(start - _UNSPACED_REACH, 0) : start]]
        if is_unspaced(text[start:end]) and cues.NEEDS.found_in(before) and term in claim.terms and not numbers:
            yield _Need(clause, text[start:end], claim.terms.index(term))
    for word in _WORD.finditer(text):
        term = next((term for term, _ in spelled_terms(word[0])), b"")
        before = cues.plain_words(text[max(word.start() - _CUE_CHARS, 0) : word.start()])[-_CUE_REACH:] if term else []
        following = _NEXT_WORD.match(text, word.end())
        is_head = following is None or not spelled_terms(following[1])  # "a migration guide" is no migration
        is_needed = cues.NEEDS.found_in(before) and "the" not in before[-1:]
        is_refused = bool(term) and _is_refused(text, word)
        is_one = (is_head or word[0].lower() in _NEED_A_MIGRATION) and cues.ANY_ONE.found_in(before)
        if (is_needed or is_refused or is_one) and term in claim.terms and term not in numbered:
            surely = is_needed and is_head and not numbers
            yield _Need(clause, word[0], claim.terms.index(term), "".join(before[-1:]), is_needed, surely, is_refused)


def _is_refused(text: str, word: re.Match[str]) -> bool:
    """As in "no new migration", "does not need a migration" and "a migration is not needed"."""
    before = cues.plain_words(_PART_ENDS.split(text[: word.start()])[-1])[-_REFUSAL_REACH:]
    return _WITHOUT.found_in(before) or _NOT_NEEDED.match(text, word.end()) is not None


def _named_by(query: Query, known: KnownNumbers, need: _Need) -> Flags | None:
    """The numbers that go by this word, if it mostly comes with one or numbered files are kept under it."""
    term, label = need.term, query.terms[need.term].decode(errors="ignore")
    named = known.label == name_key(label)
    if not named.any():
        return None
    seeds = known.run(named)
    if not seeds.any():
        return None
    if need.is_asked or label in (MIGRATION, DECISION_RECORD):
        numbered = seeds | (known.padded & known.beside([term]) & (known.value >= known.value[seeds].min()))
        is_name = (known.file[seeds] >= 0).any() or _comes_numbered(query, known, term, numbered)
    else:  # nearly any noun follows "a"
        is_name = known.holders(seeds) > 1 and _comes_numbered(query, known, term, seeds)
    return seeds if is_name else None


def _held_with(query: Query, known: KnownNumbers, term: int) -> Flags | None:
    """The numbers whose holders keep using this word beside them, as "table" stands beside migrations."""
    if not known.padded.any():
        return None
    beside = known.beside([term]) & known.padded & (known.in_outcome | ~known.settled) & (known.file < 0)
    if known.holders(beside) < 2 or not _comes_numbered(query, known, term, beside):
        return None
    names = Counter(filter(None, known.label[beside].tolist())).most_common(1)
    seeds = known.run(beside | (known.label == names[0][0]) if names else beside)
    is_cited_more_than_taken = known.tickets(seeds) > _MOST_CITED * known.holders(seeds)
    return None if is_cited_more_than_taken or known.holders(beside) < _NUMBERED * known.holders(seeds) else seeds


def _migrations(known: KnownNumbers) -> Flags:
    """Those of a database, and not the lettered rules of a guide to upgrading."""
    shapes = np.array([name_key(shape) for shape in _OF_A_DATABASE], np.uint64)
    return known.run((known.label == name_key(MIGRATION)) & (known.padded | contains(shapes, known.shape)), pure=False)


def _lettered(known: KnownNumbers, letter: str) -> Flags | None:
    """The long numbers that open with a phrase's first letter, as "E1042" does with that of "error code"."""
    lettered = (known.shape == name_key(letter.upper())) & (known.value >= LONG // 10)
    return known.run(lettered) if lettered.any() else None


def _comes_numbered(query: Query, known: KnownNumbers, term: int, numbered: Flags) -> bool:
    return bool(known.holders(numbered) >= _NUMBERED * (query.matches.rows_with[term] - 1))
