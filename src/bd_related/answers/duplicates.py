"""Whether a ticket that was just filed repeats an earlier one, or asks for what a closed one has settled."""

from dataclasses import replace

import numpy as np

from bd_related.answers.claims import Drafter
from bd_related.answers.results import Draft
from bd_related.answers.types import Result
from bd_related.index.arrays import Flags
from bd_related.index.view import View
from bd_related.retrieval.candidates import claim_candidates
from bd_related.retrieval.claim import claim_of
from bd_related.retrieval.overlap import clause_words
from bd_related.retrieval.query import Claim
from bd_related.retrieval.ranker import rank, shipped_weights
from bd_related.text.everyday import everydayness
from bd_related.text.tokens import count_terms

_LOOKED_AT = 5
_SAME_BATCH = 600.0  # seconds
_SAME_TITLE = 0.75  # the share of one title's weight that the other has too
_FEWEST_SHARED = 2


def repeated_by(view: View, row: int) -> list[Draft[Result]]:
    """At most one. A ticket that the new one links to or names is known to its author."""
    claim = claim_of(view, row, unlinked=True)
    candidates = claim_candidates(view, claim)
    ranking = rank(view, candidates, _LOOKED_AT, only=~of_one_plan(view, claim))
    alike = [ranked for ranked in ranking if not ranked.folded and is_same_matter(view, claim, ranked.row)]
    if not alike:
        return []
    drafter = Drafter(view, claim, candidates, clause_words(view, claim), shipped_weights()["quote"])
    return [drafter.result(replace(alike[0], strong=True), 0)]


def of_one_plan(view: View, claim: Claim) -> Flags:
    """The siblings that were filed with it: steps of the same work, however alike their titles."""
    filed_with_it: Flags = np.abs(view.created - view.created[claim.row]) < _SAME_BATCH
    return claim.siblings & filed_with_it


def is_same_matter(view: View, claim: Claim, row: int) -> bool:
    """Both titles must be mostly in the other ticket: two from one template each have a rare word of their own."""
    other = view.document(row)
    ours, theirs = (set(count_terms(view.snapshot.mentions.take(d.title)[0])) for d in (claim.ticket, other))
    outcome = set(count_terms(other.close_reason)) if view.closed[row] else set()
    if len(ours & (theirs | outcome)) < _FEWEST_SHARED:
        return False
    covered = _share(view, ours, theirs | outcome), _share(view, theirs, set(claim.terms))
    return (min(covered) >= _SAME_TITLE) or (
        covered[0] >= _SAME_TITLE and bool(ours & outcome) and covered[1] >= _SAME_TITLE / 2
    )


def _share(view: View, terms: set[bytes], found: set[bytes]) -> float:
    """By how rare the terms are."""
    ordered = sorted(terms)
    postings = view.snapshot.postings(ordered)
    uses = np.bincount(postings.term[view.visible_statements[postings.statement]], minlength=len(ordered))
    weights = np.log1p(view.count / (uses + 1)) * (1 - everydayness(ordered) / 2)
    return (
        round(float(weights[[term in found for term in ordered]].sum() / max(weights.sum(), 1e-9)), 6) if terms else 0.0
    )
