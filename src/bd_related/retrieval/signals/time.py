"""Signals from when tickets were filed, begun and closed."""

import numpy as np

from bd_related.index.arrays import Floats, positions
from bd_related.index.view import View
from bd_related.retrieval.query import Claim
from bd_related.times import HOUR

_STALE = 9  # the logarithm of about a year in hours
_FAR = 7  # the logarithm of about a thousand tickets in between


def claim_fresh(view: View, claim: Claim) -> Floats:
    """Not long closed when the claimed ticket was filed."""
    idle = np.where(view.closed | view.records, np.maximum(view.created[claim.row] - view.last_active, 0), 0)
    return np.maximum(1 - np.log1p(idle / HOUR) / _STALE, 0) * claim.doubt


def claim_filed_together(view: View, claim: Claim) -> Floats:
    return _nearness(claim, np.abs(view.created - view.created[claim.row])) * claim.doubt


def claim_just_worked_on(view: View, claim: Claim) -> Floats:
    return _nearness(claim, np.abs(view.last_active - claim.moment))


def claim_open_when_filed(view: View, claim: Claim) -> Floats:
    filed = view.created[claim.row]
    return np.where(view.tickets & (view.created < filed) & (~view.closed | (view.last_active > filed)), 1.0, 0.0)


def _nearness(claim: Claim, gaps: Floats) -> Floats:
    """By rank and not by the clock, since one tracker files in an hour what another does in a month."""
    nearer = positions(np.sort(gaps[claim.allowed]), gaps, "right")
    return np.maximum(1 - np.log(np.maximum(nearer, 1)) / _FAR, 0)
