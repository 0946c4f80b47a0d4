"""A later ticket can reverse a decision without any edge to say so. Then the later one has to lead."""

from collections.abc import Sequence

import numpy as np

from bd_related.index.arrays import Flags, Floats
from bd_related.index.view import View
from bd_related.text.everyday import everydayness
from bd_related.text.passages import Field
from bd_related.text.tokens import count_terms

_MOST_CHECKED = 3  # rows whose decision may have been reversed; later ones are not shown anyway
_LEAST_SCORE = 0.35  # of the earlier ticket's: a later one that is not shown must itself have to do with the query
_MOST_READ = 6  # statements of a ticket
_SAME_MATTER = 0.5  # the share of a decision's telling words that the reversal repeats
_SURELY_SAME = 0.7  # the same, for a reversal that would push another ticket out of the first three
_IN_REVERSAL = 0.8  # of those, the statement that reverses must have about one itself
_FEWEST_SHARED = 1.5  # telling words; an everyday word counts for less than one


def latest_first(view: View, rows: Sequence[int], scores: Floats) -> list[tuple[int, int | None]]:
    """The rows in their new order, each with the row whose decision it seems to reverse."""
    order: dict[int, int | None] = {}
    shown = rows[:_MOST_CHECKED]
    for place, row in enumerate(rows):
        if place < _MOST_CHECKED and row not in order and view.closed[row]:
            later = [
                other
                for other in rows[place + 1 :]
                if view.closed[other]
                and view.last_active[other] > view.last_active[row]
                and (other in shown or scores[other] >= _LEAST_SCORE * scores[row])
                and other not in order
            ]
            later.sort(key=lambda other: -view.last_active[other])
            order |= {other: row for other in later if reverses(view, other, row, is_shown=other in shown)}
        order.setdefault(row, None)
    return list(order.items())


def reverses(view: View, later: int, earlier: int, *, is_shown: bool) -> bool:
    """A statement in the outcome of `later` says that something holds no more, in the words of `earlier`'s outcome.

    It takes more where `later` would push another ticket out than where it `is_shown` anyway.
    """
    reversals = _outcome(view, later, view.snapshot.statements["reverses"])
    if not reversals:
        return False
    subject = set(count_terms(view.snapshot.document(later).title))
    for decision in _outcome(view, earlier, view.telling):
        for reversal in reversals:
            shared = _weight(decision & (reversal | subject))
            least = (
                _SAME_MATTER * min(_weight(decision), _weight(reversal))
                if is_shown
                else _SURELY_SAME * _weight(decision)
            )
            if _weight(decision & reversal) >= _IN_REVERSAL and shared >= max(_FEWEST_SHARED, least):
                return True
    return False


def _weight(terms: set[bytes]) -> float:
    return round(float((1 - everydayness(sorted(terms))).sum()), 3)


def _outcome(view: View, row: int, among: Flags) -> list[set[bytes]]:
    """The terms of some statements in a ticket's close reason, comments or notes, the latest first."""
    snapshot = view.snapshot
    numbers = np.arange(*snapshot.statement_starts[row : row + 2])
    fields = view.field[snapshot.statement_passages[numbers]]
    numbers = numbers[among[numbers] & view.telling[numbers] & (fields >= Field.NOTES) & (fields != Field.COMMIT)]
    return [set(count_terms(snapshot.mentions.take(text)[0])) for text in snapshot.texts_of(row, numbers[-_MOST_READ:])]
