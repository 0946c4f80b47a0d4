"""Why a ticket was chosen, in a few words."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from bd_related.index.segment import Edge
from bd_related.retrieval.claim import Claim
from bd_related.retrieval.excerpts import merged
from bd_related.retrieval.query import Query
from bd_related.retrieval.ranker import Ranked
from bd_related.retrieval.search import Search
from bd_related.store.times import HOUR

TermSpans = Sequence[tuple[int, int, bytes]]
_MOST_WORDS = 4
_LONGEST_WORD = 32
_SAYS_LITTLE = re.compile(r"[a-z]{1,2}|\w|\d\d|20\d\d(?:-\d\d)*")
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


def reasons(query: Query, result: Ranked, spans: TermSpans) -> list[str]:
    """`spans` places the query's terms in its text."""
    view, row = query.view, result.row
    why = []
    if row in view.replaced_by:
        new, how = view.replaced_by[row]
        why.append(f"{'duplicate of' if how == Edge.DUPLICATES else 'superseded by'} {view.snapshot.id(new)}")
    if result.replaces is not None:
        why.append(f"replaces {view.snapshot.id(result.replaces)}")
    if view.in_progress[row]:
        why.append("being worked on now")
    if isinstance(query, Claim):
        why += list(_ties(query, row))[:1]
    elif isinstance(query, Search) and query.asked_for[row]:
        why.append("the ticket asked for")
    if words := _shared_words(query, row, spans):
        why.append(f"shares: {', '.join(words)}")
    if len(words) < 2 and query.signal("meaning")[row] > 0.4:
        why.append("close in meaning")
    if isinstance(query, Claim) and len(why) < 2:
        why += list(_circumstances(query, row))[:1]
    if result.copies:
        why.append(f"stands for {result.copies:,} more like it")
    return why or ["a loose match"]


def _ties(claim: Claim, row: int) -> Iterator[str]:
    ties = claim.ties
    outgoing = set(ties.type[(ties.source == claim.row) & (ties.target == row)].tolist())
    incoming = set(ties.type[(ties.source == row) & (ties.target == claim.row)].tolist())
    yield from (words for edge, words in _FROM_THE_CLAIM.items() if edge in outgoing)
    yield from (words for edge, words in _TO_THE_CLAIM.items() if edge in incoming)
    if claim.siblings[row]:
        yield "same parent"


def _circumstances(claim: Claim, row: int) -> Iterator[str]:
    view, filed = claim.view, claim.view.created[claim.row]
    if claim.signal("neighbours")[row] > 0.25:
        yield "linked to similar tickets"
    if filed and abs(view.created[row] - filed) < 300:
        yield "filed together"
    if view.closed[row] and 0 <= filed - view.last_active[row] < 2 * HOUR:
        yield "closed just before this one was filed"


def _shared_words(query: Query, row: int, spans: TermSpans) -> list[str]:
    """As the query spells them. An identifier hides its parts, and neighbouring CJK bigrams join up."""
    m = query.matches
    pairs = np.flatnonzero(m.ticket == row)
    numbers = m.term[pairs]
    merits = (query.term_weights * m.idf**2)[numbers] * (1 + np.log(m.frequency[pairs]))
    best = sorted(zip(np.round(-merits, 5).tolist(), numbers.tolist(), strict=True))[:40]
    shared = {query.terms[number]: -merit for merit, number in best if number < len(query.terms)}
    named = (
        [query.ids[n - len(query.terms)] for _, n in best if n >= len(query.terms)] if isinstance(query, Search) else []
    )
    hits = [span for span in spans if span[2] in shared]
    phrases: dict[frozenset[bytes], str] = {}
    place = 0
    hits.sort()
    for start, end in merged([(a, b) for a, b, _ in hits]):
        first = place
        while place < len(hits) and hits[place][0] < end:
            place += 1
        phrases.setdefault(frozenset(term for _, _, term in hits[first:place]), query.text[start:end])
    words: list[str] = []
    covered: set[bytes] = set()
    for terms in sorted(phrases, key=lambda terms: (-max(map(shared.__getitem__, terms)), -len(terms), phrases[terms])):
        if not terms & covered and len(phrases[terms].encode()) <= _LONGEST_WORD * (2 if not words else 1):
            words.append(phrases[terms].lower() if phrases[terms].istitle() and len(terms) == 1 else phrases[terms])
            covered |= terms
    telling = [word for word in words if isinstance(query, Search) or not _SAYS_LITTLE.fullmatch(word)]
    return ([] if query.asked_for[row] else named) + (telling or words)[:_MOST_WORDS]
