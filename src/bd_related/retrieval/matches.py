"""Where a query's terms occur, and the lexical scores that follow from that."""

from collections.abc import Sequence

import numpy as np

from bd_related.index.arrays import Flags, Floats, run_starts, sum_by
from bd_related.index.snapshot import Postings
from bd_related.index.view import View
from bd_related.text.everyday import everydayness
from bd_related.text.passages import Field
from bd_related.text.rarity import idf

FIELD_WEIGHTS = np.array([3.0 if field == Field.TITLE else 1.0 for field in Field])  # chosen on the goldsets
_K1, _B = 1.2, 0.75  # the usual values: Robertson and Zaragoza, "BM25 and Beyond", 2009
_LENGTH_FLOOR = 10  # terms added to every length, so that a title alone does not win by being short


class Matches:
    """A use is a term in a statement, a hit is a term in a passage, and a pair is a term in a row.

    Uses are all that is visible. Hits and pairs, from which a row is scored, are those in the `counted` passages.
    """

    def __init__(self, view: View, postings: Postings, terms: Sequence[bytes], counted: Flags) -> None:
        self._view = view
        passages = view.snapshot.statement_passages[postings.statement]
        seen = view.visible[passages]
        self.use_term, self.use_statement = postings.term[seen], postings.statement[seen]
        seen &= counted[passages]
        term, passages = postings.term[seen], passages[seen]
        starts = run_starts(term * np.int64(len(counted)) + passages)
        self.hit_term = term[starts]
        self.hit_passage = passages[starts]
        self.hit_count: Floats = np.add.reduceat(postings.count[seen].astype(np.float64), starts)
        self.hit_row = view.snapshot.passage_rows[self.hit_passage]
        self.hit_field = view.field[self.hit_passage]
        starts = run_starts(self.hit_term * np.int64(view.size) + self.hit_row)
        self.term = self.hit_term[starts]
        self.row = self.hit_row[starts]
        self.frequency: Floats = np.add.reduceat(self.hit_count * FIELD_WEIGHTS[self.hit_field], starts)
        self.rows_with = np.bincount(self.term, minlength=len(terms))
        self.any: Flags = np.bincount(self.row, minlength=view.size) > 0
        self.passage_lengths: Floats = view.snapshot.passages["length"].astype(np.float64)
        self.lengths = view.per_row(self.passage_lengths * FIELD_WEIGHTS[view.field] * counted)
        self.everydayness = everydayness(terms)
        self.idf = idf(self.everydayness, self.rows_with, view.count)

    def weigh_among(self, rows: Flags) -> None:
        """From now on a term is as rare as it is in these rows, whatever unrelated trackers make of it."""
        self.rows_with = np.bincount(self.term[rows[self.row]], minlength=len(self.rows_with))
        self.idf = idf(self.everydayness, self.rows_with, int(rows.sum()))

    def per_row(self, pair_values: Floats) -> Floats:
        return sum_by(self.row, pair_values, self._view.size)

    def per_passage(self, hit_values: Floats) -> Floats:
        return sum_by(self.hit_passage, hit_values, len(self._view.field))

    def tf_idf(self, weights: Floats, length_power: float = 0.5) -> Floats:
        """A TF-IDF cosine with a ticket's length standing in for its norm, which needs no pass over all postings."""
        products = self.per_row((weights * self.idf**2)[self.term] * (1 + np.log(self.frequency)))
        return products / (self.lengths + _LENGTH_FLOOR) ** length_power

    def bm25(self, weights: Floats) -> Floats:
        average = max(float(self.lengths.sum()), 1.0) / max(self._view.count, 1)
        damping = _K1 * (1 - _B + _B * self.lengths / average)
        return self.per_row((weights * self.idf)[self.term] * self.frequency / (self.frequency + damping[self.row]))


def relative(values: Floats, allowed: Flags) -> Floats:
    """As a share of the best allowed row's value."""
    best = values[allowed].max(initial=0.0)
    return np.minimum(values / best, 1.0) if best > 0 else np.zeros(len(values))
