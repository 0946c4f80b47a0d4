"""An **ask** is a search that an agent makes for the ticket it has claimed. The search leads; the claim breaks ties."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bd_related import limits
from bd_related.errors import BdRelatedError
from bd_related.index.arrays import Floats, max_by
from bd_related.index.view import View
from bd_related.judge.bearing import ASK
from bd_related.retrieval.candidates import Candidates, search_candidates
from bd_related.retrieval.elsewhere import answering_better
from bd_related.retrieval.matches import relative
from bd_related.retrieval.overlap import ClauseWords
from bd_related.retrieval.query import Claim, Search
from bd_related.retrieval.ranker import PLACES
from bd_related.retrieval.search import search_of
from bd_related.retrieval.signals.words import statement_shares

_OF_A_SEARCH = ("bm25", "passage", "title")  # its other signals added nothing, with each tracker left out in turn


@dataclass(frozen=True)
class Ask:
    """`clause` is that of the claim which the search seems to come from. `shares` has a value for each statement."""

    typed: str
    search: Search
    clause: int | None
    shares: Floats
    candidates: Candidates


def checked_searches(searches: str | Sequence[str]) -> list[str]:
    """Each once."""
    typed = [searches] if isinstance(searches, str) else list(searches)
    if not 0 < len(typed) <= limits.SEARCHES:
        raise BdRelatedError(f"give 1 to {limits.SEARCHES} searches, each in its own quotation marks, not {len(typed)}")
    for search in typed:
        if not isinstance(search, str) or not search.strip() or len(search) > limits.SEARCH_CHARS:
            raise BdRelatedError(f"a search must be a few words, of at most {limits.SEARCH_CHARS:,} characters")
    return list(dict.fromkeys(search.encode(errors="replace").decode().strip() for search in typed))


def ask_of(view: View, claim: Claim, words: ClauseWords, for_claim: Floats, typed: str) -> Ask:
    """`for_claim` holds each row's score for the claim. Vectors add next to nothing to searches that a model wrote."""
    search = search_of(view, typed, akin=claim.akin)
    search = replace(search, allowed=search.allowed & claim.in_reach, asked_for=search.asked_for & claim.in_reach)
    plain, shares = search_candidates(view, search), statement_shares(view, search)
    if (claim.in_reach & ~claim.allowed).any():
        better = answering_better(plain.evidence["together"], than=search.allowed & claim.allowed)
        allowed = search.allowed & (claim.allowed | search.asked_for | better)
        search = replace(search, allowed=allowed, bm25=relative(search.matches.bm25(search.term_weights), allowed))
        plain = search_candidates(view, search)
    in_outcome = np.flatnonzero((shares > 0) & view.outcome)
    leading = claim.allowed & (for_claim >= np.sort(for_claim[claim.allowed])[-PLACES:].min(initial=np.inf))
    signals = {name: plain.signals[name] for name in _OF_A_SEARCH} | {
        "together": plain.evidence["together"],
        "outcome": max_by(view.snapshot.statement_rows[in_outcome], shares[in_outcome], view.size),
        "claim_words": np.sqrt(claim.similarity),
        "claim": for_claim,
        "tied": claim.tied.astype(float),
        "leading": leading.astype(float),
        "leading_plan": (leading & ~view.closed).astype(float),  # which the hook leaves out
    }
    shared = words.weights @ np.array([term in search.terms for term in claim.terms], float)
    clause = int(np.argmax(shared)) if shared.any() else None
    return Ask(typed, search, clause, shares, replace(plain, profile=ASK, signals=signals))
