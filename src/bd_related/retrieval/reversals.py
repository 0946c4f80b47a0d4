"""A later ticket can reverse a decision without any edge to say so. Then the later one has to lead."""

from collections.abc import Sequence
from functools import cache, partial

from bd_related.index.arrays import Floats
from bd_related.index.view import View
from bd_related.judge.reversal import LIKELY, SURE, announces_change, reversal_chance
from bd_related.text.passages import Field

_MOST_CHECKED = 3  # rows whose decision may have been reversed; later ones are not shown anyway
_LEAST_SCORE = 0.35  # of the earlier ticket's: a later one that is not shown must itself have to do with the query
_MOST_READ = 6  # statements of a ticket


def latest_first(view: View, rows: Sequence[int], scores: Floats) -> list[tuple[int, int | None]]:
    """The rows in their new order, each with the row whose decision it seems to reverse.

    It takes more where the later one would push another ticket out than where it is shown anyway.
    """
    order: dict[int, int | None] = {}
    shown, last_words = rows[:_MOST_CHECKED], cache(partial(_last_words, view))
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
            for other in later:
                changes = list(filter(announces_change, last_words(other)))
                subject = view.snapshot.document(other).title if changes else ""
                chances = (reversal_chance(new, old, subject) for new in changes for old in last_words(row))
                if max(chances, default=0.0) >= (LIKELY if other in shown else SURE):
                    order[other] = row
        order.setdefault(row, None)
    return list(order.items())


def _last_words(view: View, row: int) -> list[str]:
    """The last statements of a ticket's outcome, without its commits and without IDs."""
    snapshot, numbers = view.snapshot, view.statements_in(row, view.outcome)
    numbers = numbers[view.field[snapshot.statement_passages[numbers]] != Field.COMMIT]
    return [snapshot.mentions.take(text)[0] for text in snapshot.texts_of(row, numbers[-_MOST_READ:])]
