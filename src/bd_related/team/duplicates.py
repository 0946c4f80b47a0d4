"""Whether a ticket that was just filed repeats an earlier one, or asks for what a closed one has settled."""

from dataclasses import replace

import numpy as np

from bd_related.index.arrays import Flags
from bd_related.index.view import View
from bd_related.retrieval.inquiry import Inquiry
from bd_related.retrieval.ranker import Ranked
from bd_related.text.everyday import everydayness
from bd_related.text.tokens import count_terms

_LOOKED_AT = 5
_SAME_BATCH = 600.0  # seconds
_SAME_TITLE = 0.75  # the share of one title's weight that the other has too
_FEWEST_SHARED = 2


def repeated_by(inquiry: Inquiry) -> Ranked | None:
    """The ticket that a new one seems to repeat."""
    ranking = inquiry.ranking(_LOOKED_AT, only=~of_one_plan(inquiry))
    alike = (ranked for ranked in ranking if not ranked.folded and is_same_work(inquiry, ranked.row))
    return next((replace(ranked, strong=True) for ranked in alike), None)


def of_one_plan(inquiry: Inquiry) -> Flags:
    """The siblings that were filed with the claimed ticket: steps of the same work, however alike their titles."""
    created, claim = inquiry.view.created, inquiry.claim
    filed_with_it: Flags = np.abs(created - created[claim.row]) < _SAME_BATCH
    return claim.siblings & filed_with_it


def is_same_work(inquiry: Inquiry, row: int) -> bool:
    """Both titles must be mostly in the other ticket: two from one template each have a rare word of their own."""
    view, claim = inquiry.view, inquiry.claim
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
