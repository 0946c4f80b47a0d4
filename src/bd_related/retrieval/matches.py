"""Where a query's terms occur, and the lexical scores that follow from that."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from bd_related.index.arrays import Floats, Mask, run_starts, sum_by
from bd_related.index.passages import Field
from bd_related.index.snapshot import Postings
from bd_related.index.tokens import count_terms
from bd_related.retrieval.view import View

FIELD_WEIGHTS = np.array([3.0 if field == Field.TITLE else 1.0 for field in Field])
_K1, _B = 1.2, 0.75
_SMALLEST_TRACKER = 30
_WORKADAY = count_terms("add change create fix implement improve make need new remove support task test update use")


class Matches:
    """Hits are (term, passage); pairs are (term, ticket). Both hold visible text only."""

    def __init__(self, view: View, postings: Postings, terms: Sequence[bytes]) -> None:
        self.view = view
        seen = view.visible[postings.passage]
        self.hit_term = postings.term[seen]
        self.hit_passage = postings.passage[seen]
        self.hit_count = postings.count[seen].astype(np.float64)
        self.hit_ticket = view.snapshot.passage_ticket[self.hit_passage]
        self.hit_field = view.field[self.hit_passage]
        starts = run_starts(self.hit_term * np.int64(view.size) + self.hit_ticket)
        self.term = self.hit_term[starts]
        self.ticket = self.hit_ticket[starts]
        self.frequency: Floats = np.add.reduceat(self.hit_count * FIELD_WEIGHTS[self.hit_field], starts)
        self.tickets_with = np.bincount(self.term, minlength=len(terms))
        # A handful of tickets cannot tell rare words from common ones: they count as the start of a larger tracker.
        size = max(view.count, _SMALLEST_TRACKER)
        expected = np.maximum(
            self.tickets_with, [max(size / 6, _SMALLEST_TRACKER / 2) * (term in _WORKADAY) for term in terms]
        )
        # Positive even for a term in every ticket, so that a match always beats a non-match.
        self.idf: Floats = np.log((size + 1) / (expected + 0.5))

    @cached_property
    def any(self) -> Mask:
        return np.bincount(self.ticket, minlength=self.view.size) > 0

    @cached_property
    def passage_lengths(self) -> Floats:
        return self.view.snapshot.passages["length"].astype(np.float64)

    @cached_property
    def lengths(self) -> Floats:
        return self.view.per_ticket(self.passage_lengths * FIELD_WEIGHTS[self.view.field])

    def per_ticket(self, pair_values: Floats) -> Floats:
        return sum_by(self.ticket, pair_values, self.view.size)

    def per_passage(self, hit_values: Floats) -> Floats:
        return sum_by(self.hit_passage, hit_values, len(self.view.field))

    def tf_idf(self, weights: Floats, length_power: float = 0.5) -> Floats:
        """A TF-IDF cosine with a ticket's length standing in for its norm, which needs no pass over all postings."""
        products = self.per_ticket((weights * self.idf**2)[self.term] * (1 + np.log(self.frequency)))
        return products / (self.lengths + 10) ** length_power

    def bm25(self, weights: Floats) -> Floats:
        average = max(float(self.lengths.sum()), 1.0) / max(self.view.count, 1)
        damping = _K1 * (1 - _B + _B * self.lengths / average)
        return self.per_ticket(
            (weights * self.idf)[self.term] * self.frequency / (self.frequency + damping[self.ticket])
        )
