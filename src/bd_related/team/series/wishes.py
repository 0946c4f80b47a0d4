"""The clauses of a claim that plan a number or need one, and the series that each may mean."""

import re
import string
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from bd_related.index.arrays import Flags, Ints, contains
from bd_related.index.segment import name_key
from bd_related.index.view import View
from bd_related.retrieval.overlap import ClauseWords
from bd_related.retrieval.query import Claim
from bd_related.team.series.known import STEP, KnownNumbers
from bd_related.text import cues
from bd_related.text.numbers import Number, numbers_in
from bd_related.text.tokens import is_unspaced, spelled_terms, term_spans

_TELLING = 0.08  # the weight of a word that ties a number to a clause
_NUMBERED = 0.2  # the share of the tickets that use a word which must have a number beside it
_CUE_REACH, _CUE_CHARS = 3, 60  # words and characters between "needs" or "see" and what it speaks of
_UNSPACED_REACH = 8  # the same in characters, for a script without spaces
_MOST_GUESSES = 2  # series tried for a planned number that does not name its own
_MOST_CITED = 2  # tickets for each number
_WORD = re.compile(r"(?<![\w./-])[^\W\d_]+(?![\w/-]|\.\w)")
_NEXT_WORD = re.compile(r" (\w+)")


class Wish(NamedTuple):
    """A clause that may want a number of the series that begins with `seeds`.

    `name` is the clause's word for the series, if it has one. `terms` are the clause's telling terms, and `naming`
    holds the term of the name.
    """

    clause: int
    name: str
    naming: list[int]
    terms: Ints
    planned: Number | None
    seeds: Flags


class _Need(NamedTuple):
    """A noun that a clause may ask for a new one of. `initials` are its own and those of the word before it."""

    clause: int
    word: str
    term: int
    initials: str
    surely: bool


def wishes_of(view: View, claim: Claim, words: ClauseWords, known: KnownNumbers) -> Iterator[Wish]:
    """Planned numbers come first. Lazily, since the first that holds is enough."""
    texts = [view.snapshot.mentions.take(clause.text)[0] for clause in claim.clauses]
    numbers = [list(numbers_in(text)) for text in texts]
    telling = [np.flatnonzero(weights >= _TELLING) for weights in words.weights]
    for clause, text in enumerate(texts):
        if numbers[clause] and not _is_cited(text, planned := numbers[clause][-1]):
            for name, naming, seeds in _plans(claim, known, text, telling[clause], planned):
                yield Wish(clause, name, naming, telling[clause], planned, seeds)
    needs = [need for c, text in enumerate(texts) if not numbers[c] for need in _things_needed(claim, c, text)]
    guesses = chain(
        ((need, _named_by(claim, known, need.term)) for need in needs),
        ((need, _abbreviated(known, need.initials)) for need in needs if need.initials),
        ((need, _held_with(claim, known, need.term)) for need in needs if need.surely),
    )
    for need, found in guesses:
        if found is not None:
            yield Wish(need.clause, need.word, [need.term], telling[need.clause], None, found)


def _is_cited(text: str, number: Number) -> bool:
    return cues.CITES.found_in(cues.plain_words(text.partition(number.written)[0][-_CUE_CHARS:])[-_CUE_REACH:])


def _plans(
    claim: Claim, known: KnownNumbers, text: str, terms: Ints, planned: Number
) -> Iterator[tuple[str, list[int], Flags]]:
    """A planned number belongs to the series of its name; else to one that is written like it or about the same."""
    if planned.label and (named := known.run(known.label == name_key(planned.label), planned)).any():
        label = planned.label.encode()
        name = next((text[start:end] for start, end, term in term_spans(text) if term == label), "")
        naming = [claim.terms.index(label)] if label in claim.terms else []
        yield name, naming, named
        if not planned.shape:
            return
    if planned.label and known.holders((known.label == name_key(planned.label)) & known.padded) > 1:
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


def _things_needed(claim: Claim, clause: int, text: str) -> Iterator[_Need]:
    """The nouns just after a word such as "new" or "a"."""
    if not any(cue.found_in(cues.plain_words(text)) for cue in (cues.NEEDS, cues.ANY_ONE)):
        return
    for start, end, term in term_spans(text) if not text.isascii() else ():
        before = [text[max(start - _UNSPACED_REACH, 0) : start]]
        if is_unspaced(text[start:end]) and cues.NEEDS.found_in(before) and term in claim.terms:
            yield _Need(clause, text[start:end], claim.terms.index(term), "", False)
    for word in _WORD.finditer(text):
        term = next((term for term, _ in spelled_terms(word[0])), b"")
        before = cues.plain_words(text[max(word.start() - _CUE_CHARS, 0) : word.start()])[-_CUE_REACH:] if term else []
        following = _NEXT_WORD.match(text, word.end())
        is_head = following is None or not spelled_terms(following[1])  # "a migration guide" is no migration
        is_needed = cues.NEEDS.found_in(before) and "the" not in before[-1:]
        if (is_needed or (is_head and cues.ANY_ONE.found_in(before))) and term in claim.terms:
            is_phrase = bool(before and spelled_terms(before[-1]))
            initials = (before[-1][0] + word[0][0]).lower() if is_phrase else ""
            yield _Need(clause, word[0], claim.terms.index(term), initials, is_needed and is_head)


def _named_by(claim: Claim, known: KnownNumbers, term: int) -> Flags | None:
    """The numbers that go by this word, if it mostly comes with one or numbered files are kept under it."""
    named = known.label == name_key(claim.terms[term].decode(errors="ignore"))
    if not named.any():
        return None
    seeds = known.run(named)
    if not seeds.any():
        return None
    numbered = seeds | (known.padded & known.beside([term]) & (known.value >= known.value[seeds].min()))
    return seeds if (known.file[seeds] >= 0).any() or _comes_numbered(claim, known, term, numbered) else None


def _held_with(claim: Claim, known: KnownNumbers, term: int) -> Flags | None:
    """The numbers whose holders keep using this word beside them, as "table" stands beside migrations."""
    if not known.padded.any():
        return None
    beside = known.beside([term]) & known.padded & (known.in_outcome | ~known.settled) & (known.file < 0)
    if known.holders(beside) < 2 or not _comes_numbered(claim, known, term, beside):
        return None
    names = Counter(filter(None, known.label[beside].tolist())).most_common(1)
    seeds = known.run(beside | (known.label == names[0][0]) if names else beside)
    is_cited_more_than_taken = known.tickets(seeds) > _MOST_CITED * known.holders(seeds)
    return None if is_cited_more_than_taken or known.holders(beside) < _NUMBERED * known.holders(seeds) else seeds


def _abbreviated(known: KnownNumbers, initials: str) -> Flags | None:
    """The numbers whose letters end with a phrase's initials, as "ADR-4" does with those of "decision record"."""
    letters = [f"{first}{initials}" for first in ("", *string.ascii_lowercase)]
    named = contains(np.array([name_key(name) for name in letters], np.uint64), known.label) & known.marked
    return known.run(named) if known.holders(named) > 1 else None


def _comes_numbered(claim: Claim, known: KnownNumbers, term: int, numbered: Flags) -> bool:
    return bool(known.holders(numbered) >= _NUMBERED * (claim.matches.rows_with[term] - 1))
