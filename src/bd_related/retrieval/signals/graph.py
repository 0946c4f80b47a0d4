"""Signals from links and mentions."""

import numpy as np

from bd_related.index.arrays import Floats, sum_by
from bd_related.index.view import View
from bd_related.retrieval.query import Claim, Search
from bd_related.times import HOUR

_SHARPNESS = 3  # a match half as good as the best passes on an eighth as much
_MOST_RECEIVED = 1.5
_CITATION_SPAN = 4 * HOUR  # about one working session
_MOST_CITATIONS = 3


def claim_link(view: View, claim: Claim) -> Floats:
    return claim.tied * claim.doubt


def claim_builds_on(view: View, claim: Claim) -> Floats:
    """The claimed ticket points to it, rather than the other way round."""
    return claim.ties.step(view.only(claim.row)).astype(float)


def claim_sibling(view: View, claim: Claim) -> Floats:
    shares: Floats = claim.siblings / np.sqrt(max(claim.siblings.sum(), 1))
    return shares


def claim_neighbours(view: View, claim: Claim) -> Floats:
    """Linked to the best text matches, which a hub passes on less of."""
    received = claim.graph.spread((claim.similarity * claim.allowed) ** _SHARPNESS)
    return np.minimum(received, _MOST_RECEIVED) / _MOST_RECEIVED


def claim_much_cited(view: View, claim: Claim) -> Floats:
    """Tickets pointed to it in the hours around the claim."""
    nearness = np.exp(-np.abs(claim.moment - claim.ties.since) / _CITATION_SPAN)
    return np.minimum(sum_by(claim.ties.target, nearness, view.size), _MOST_CITATIONS) / _MOST_CITATIONS


def search_neighbours(view: View, search: Search) -> Floats:
    return np.minimum(search.graph.spread(search.bm25**_SHARPNESS), 1)
