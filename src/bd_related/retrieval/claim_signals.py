"""The signals of a claim. Each is a pure function that gives every ticket a value, mostly from 0 to 1."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from bd_related.index.arrays import Floats, sum_by
from bd_related.index.passages import Field
from bd_related.store.times import HOUR

if TYPE_CHECKING:
    from bd_related.retrieval.claim import Claim

_RARE = 5


def words(claim: Claim) -> Floats:
    return np.sqrt(claim.similarity)


def bm25(claim: Claim) -> Floats:
    return np.sqrt(claim.relative(claim.matches.bm25(claim.term_weights)))


def title(claim: Claim) -> Floats:
    """The claimed ticket speaks of what the other one's title names."""
    m, view = claim.matches, claim.view
    hits = m.hit_field == Field.TITLE
    products = sum_by(m.hit_ticket[hits], (claim.term_weights * m.idf**2)[m.hit_term[hits]], view.size)
    return np.sqrt(claim.relative(products / np.sqrt(m.passage_lengths[view.snapshot.passage_starts[:-1]] + 2)))


def rare_words(claim: Claim) -> Floats:
    """Identifiers, paths and names that only a handful of tickets use."""
    m = claim.matches
    return np.sqrt(claim.relative(m.tf_idf(claim.term_weights * (m.tickets_with <= _RARE), 0.3)))


def meaning(claim: Claim) -> Floats:
    return np.zeros(claim.view.size) if claim.cosines is None else claim.relative(np.maximum(claim.cosines, 0))


def link(claim: Claim) -> Floats:
    return claim.tied * claim.doubt


def builds_on(claim: Claim) -> Floats:
    """The claimed ticket points to it, rather than the other way round."""
    return claim.ties.step(claim.view.only(claim.row)).astype(float)


def sibling(claim: Claim) -> Floats:
    shares: Floats = claim.siblings / np.sqrt(max(claim.siblings.sum(), 1))
    return shares


def neighbours(claim: Claim) -> Floats:
    """Linked to the best text matches, which a hub passes on less of."""
    return np.minimum(claim.graph.spread((claim.similarity * claim.allowed) ** 3), 1.5) / 1.5


def much_cited(claim: Claim) -> Floats:
    """Tickets pointed to it in the hours around the claim."""
    ties = claim.ties
    return np.minimum(sum_by(ties.target, np.exp(-np.abs(claim.moment - ties.since) / (4 * HOUR)), ties.size), 3) / 3


def fresh(claim: Claim) -> Floats:
    """Not long closed when the claimed ticket was filed."""
    view = claim.view
    idle = np.where(view.closed | view.recorded, np.maximum(view.created[claim.row] - view.last_active, 0), 0)
    return np.maximum(1 - np.log1p(idle / HOUR) / 9, 0) * claim.doubt


def filed_together(claim: Claim) -> Floats:
    return _nearness(claim, np.abs(claim.view.created - claim.view.created[claim.row])) * claim.doubt


def just_worked_on(claim: Claim) -> Floats:
    return _nearness(claim, np.abs(claim.view.last_active - claim.moment))


def open_when_filed(claim: Claim) -> Floats:
    view, filed = claim.view, claim.view.created[claim.row]
    return np.where((view.created < filed) & ~view.recorded & (~view.closed | (view.last_active > filed)), 1.0, 0.0)


def same_template(claim: Claim) -> Floats:
    """Its weight is negative: the usual false match is the same boilerplate about something else."""
    sketches = claim.view.snapshot.tickets["task_sketch"]
    shares: Floats = (sketches == sketches[claim.row]).mean(axis=1)
    return shares


def _nearness(claim: Claim, gaps: Floats) -> Floats:
    """By rank and not by the clock, since one tracker files in an hour what another does in a month."""
    nearer = np.searchsorted(np.sort(gaps[claim.allowed]), gaps, "right")
    return np.maximum(1 - np.log(np.maximum(nearer, 1)) / 7, 0)


_GROUPS: dict[str, list[Callable[[Claim], Floats]]] = {
    "words": [words, bm25, title, rare_words, same_template],
    "vectors": [meaning],
    "graph": [link, builds_on, sibling, neighbours, much_cited],
    "time": [fresh, filed_together, just_worked_on, open_when_filed],
}
SIGNALS = {signal.__name__: (group, signal) for group, signals in _GROUPS.items() for signal in signals}
