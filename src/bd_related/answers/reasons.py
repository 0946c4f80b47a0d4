"""Why a ticket was chosen, in a few words."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from bd_related.index.segment import Edge
from bd_related.index.view import View
from bd_related.retrieval.candidates import Candidates
from bd_related.retrieval.inquiry import Inquiry
from bd_related.retrieval.query import Claim, Query, Search
from bd_related.retrieval.ranker import Ranked
from bd_related.text.spans import merged
from bd_related.text.tokens import term_spans
from bd_related.times import HOUR

TermSpans = Sequence[tuple[int, int, bytes]]  # where the query's terms stand in its text
_MOST_WORDS, _WORDS_CHARS = 4, 32  # the quotes show the rest
_MOST_TERMS = 40  # enough to make those words from
_LONGEST_WORD = 32  # bytes; the first may be twice as long
_SAYS_LITTLE = re.compile(r"[a-z]{1,2}|\w|\d\d|20\d\d(?:-\d\d)*")
# From here on a signal or a time is worth a mention. These affect the wording only.
_CLOSE_IN_MEANING, _WELL_CONNECTED = 0.4, 0.25
_LEAST_COSINE = 0.35  # with the default model, a search about nothing in the tracker stays below it
_TOGETHER, _JUST_BEFORE = 300.0, 2 * HOUR
_CLAUSE_CHARS = 48
_CLAUSE_JOINT = re.compile(r"[,;:，；：、]\s*|\s[—–-]\s")
_REPLACED = {Edge.DUPLICATES: "duplicate of", Edge.SUPERSEDES: "superseded by", Edge.COVERED: "covered by"}
_FROM_THE_CLAIM = {
    Edge.BLOCKS: "this one depends on it",
    Edge.DISCOVERED: "this one was discovered from it",
    Edge.DUPLICATES: "this one duplicates it",
    Edge.SUPERSEDES: "replaces this one",
    Edge.OTHER: "linked",
    Edge.MENTION: "named in this one",
}
_TO_THE_CLAIM = {
    Edge.BLOCKS: "depends on this one",
    Edge.DISCOVERED: "discovered from this one",
    Edge.OTHER: "linked",
    Edge.MENTION: "names this one",
}


def claim_reasons(inquiry: Inquiry, result: Ranked, spans: TermSpans) -> list[str]:
    view, claim, candidates, row = inquiry.view, inquiry.claim, inquiry.candidates, result.row
    words = _shared_words(claim, row, spans)
    telling = [word for word in words if not _SAYS_LITTLE.fullmatch(word)] or words
    why = [*_standing(view, result), *list(_ties(claim, row))[:1], *_likeness(candidates, row, telling[:_MOST_WORDS])]
    if len(why) < 2:
        why += list(_circumstances(view, claim, candidates, row))[:1]
    return _finished(why, result)


def search_reasons(view: View, search: Search, candidates: Candidates, result: Ranked, spans: TermSpans) -> list[str]:
    row = result.row
    why = _standing(view, result)
    words = _shared_words(search, row, spans)[:_MOST_WORDS]
    if search.asked_for[row]:
        why.append("the ticket asked for")
    else:
        first_id = len(search.terms)
        words = [search.ids[n - first_id] for n in _term_merits(search, row) if n >= first_id] + words
    return _finished([*why, *_likeness(candidates, row, words, may_be_close=_may_be_close(view, search, row))], result)


def _may_be_close(view: View, search: Search, row: int) -> bool:
    """Among many tickets, some are the closest to any string of letters."""
    cosines = search.cosines[slice(*view.snapshot.passage_starts[row : row + 2])]
    has_real_words = search.matches.any.any() or search.matches.everydayness.any()
    return bool(has_real_words and (cosines >= _LEAST_COSINE).any())


def bearing_reasons(view: View, result: Ranked) -> list[str]:
    return [*standing_of(view, result), "bears on one clause"]


def clause_in_brief(inquiry: Inquiry, clause: int, row: int = -1, around: str = "") -> str:
    """The part of a clause that has the word `around`, or else the most in common with the ticket in `row`."""
    view, claim, words = inquiry.view, inquiry.claim, inquiry.words
    text = " ".join(claim.clauses[clause].text.split())
    if len(text) <= _CLAUSE_CHARS:
        return text
    matches = claim.matches
    first, after = view.snapshot.statement_starts[row : row + 2].tolist() if row >= 0 else (0, 0)
    shared = set(matches.use_term[(matches.use_statement >= first) & (matches.use_statement < after)].tolist())
    weights = {claim.terms[term]: words.own[clause, term] + words.weights[clause, term] for term in shared}
    hits = [(start, end, weights[term]) for start, end, term in term_spans(text) if term in weights]
    if around and around in text:
        hits = [(text.index(around), text.index(around) + len(around), 1.0)]

    def merit(start: int) -> float:
        return sum(weight for a, b, weight in hits if start <= a and b <= start + _CLAUSE_CHARS)

    joints = [0, *(found.end() for found in _CLAUSE_JOINT.finditer(text))]
    start = max([*joints[::-1], *(found.end() for found in re.finditer(" ", text))], key=merit) if hits else 0
    end = start + _CLAUSE_CHARS
    if end < len(text):
        end = max(text.rfind(" ", start + _CLAUSE_CHARS // 2, end + 1), 0) or end
    return "…" * (start > 0) + text[start:end].rstrip(",;:") + "…" * (end < len(text))


def standing_of(view: View, result: Ranked) -> list[str]:
    """What holds in its place, or in whose place it holds: all of its reasons that an agent cannot do without."""
    standing = []
    if result.row in view.replaced_by:
        new, how = view.replaced_by[result.row]
        standing.append(f"{_REPLACED[how]} {view.snapshot.id(new)}")
    if result.replaces is not None:
        standing.append(f"replaces {view.snapshot.id(result.replaces)}")
    if result.overturns is not None:
        standing.append(f"may reverse {view.snapshot.id(result.overturns)}")
    return standing


def _standing(view: View, result: Ranked) -> list[str]:
    return standing_of(view, result) + ["being worked on now"] * bool(view.in_progress[result.row])


def _likeness(candidates: Candidates, row: int, words: list[str], *, may_be_close: bool = True) -> Iterator[str]:
    if words:
        fitting = [word for count, word in enumerate(words, 1) if len(", ".join(words[:count])) <= _WORDS_CHARS]
        yield f"shares: {', '.join(fitting or words[:1])}"
    meaning = candidates.signals.get("meaning")
    if may_be_close and len(words) < 2 and meaning is not None and meaning[row] > _CLOSE_IN_MEANING:
        yield "close in meaning"


def _finished(why: list[str], result: Ranked) -> list[str]:
    crowd = [f"stands for {len(result.folded):,} more like it"] if result.folded else []
    return why + crowd or ["a loose match"]


def _ties(claim: Claim, row: int) -> Iterator[str]:
    ties = claim.ties
    outgoing = set(ties.type[(ties.source == claim.row) & (ties.target == row)].tolist())
    incoming = set(ties.type[(ties.source == row) & (ties.target == claim.row)].tolist())
    yield from (words for edge, words in _FROM_THE_CLAIM.items() if edge in outgoing)
    yield from (words for edge, words in _TO_THE_CLAIM.items() if edge in incoming)
    if claim.siblings[row]:
        yield "same parent"


def _circumstances(view: View, claim: Claim, candidates: Candidates, row: int) -> Iterator[str]:
    filed = view.created[claim.row]
    if candidates.signals["neighbours"][row] > _WELL_CONNECTED:
        yield "linked to similar tickets"
    if filed and abs(view.created[row] - filed) < _TOGETHER:
        yield "filed together"
    if view.closed[row] and 0 <= filed - view.last_active[row] < _JUST_BEFORE:
        yield "closed just before this one was filed"


def _term_merits(query: Query, row: int) -> dict[int, float]:
    """What each term that the row shares with the query adds to the match, by its number; the best first."""
    matches = query.matches
    pairs = np.flatnonzero(matches.row == row)
    numbers = matches.term[pairs]
    merits = (query.term_weights * matches.idf**2)[numbers] * (1 + np.log(matches.frequency[pairs]))
    best = sorted(zip(np.round(-merits, 5).tolist(), numbers.tolist(), strict=True))[:_MOST_TERMS]
    return {number: -merit for merit, number in best}


def _shared_words(query: Query, row: int, spans: TermSpans) -> list[str]:
    """As the query spells them. An identifier hides its parts, and neighbouring CJK bigrams join up."""
    merits = {query.terms[n]: merit for n, merit in _term_merits(query, row).items() if n < len(query.terms)}
    phrases = _phrases(query.text, sorted(span for span in spans if span[2] in merits))
    words: list[str] = []
    covered: set[bytes] = set()
    for terms in sorted(phrases, key=lambda terms: (-max(map(merits.__getitem__, terms)), -len(terms), phrases[terms])):
        phrase = phrases[terms]
        if not terms & covered and len(phrase.encode()) <= _LONGEST_WORD * (1 if words else 2):
            words.append(phrase.lower() if phrase.istitle() and len(terms) == 1 else phrase)
            covered |= terms
    return words


def _phrases(text: str, hits: TermSpans) -> dict[frozenset[bytes], str]:
    """The stretches that overlapping hits cover, by the terms in them."""
    phrases: dict[frozenset[bytes], str] = {}
    place = 0
    for start, end in merged([(start, end) for start, end, _ in hits]):
        first = place
        while place < len(hits) and hits[place][0] < end:
            place += 1
        phrases.setdefault(frozenset(term for _, _, term in hits[first:place]), text[start:end])
    return phrases
