"""The conflicts that nothing has settled: both statements still stand, and no link says which of the two holds."""

from functools import lru_cache
from typing import NamedTuple

from bd_related.cache import key_of
from bd_related.index.segment import Edge
from bd_related.index.view import View


class Side(NamedTuple):
    row: int
    statement: int


class Unsettled(NamedTuple):
    later: Side
    earlier: Side
    judged: bool


def unsettled_in(view: View) -> list[Unsettled]:
    return _unsettled(view) if view.snapshot.readings.conflicts else []


@lru_cache(maxsize=2)
def _unsettled(view: View) -> list[Unsettled]:
    found, links = [], view.graph.of(Edge.SUPERSEDES, Edge.REPLACES, Edge.DUPLICATES)
    for conflict in (conflict for conflict in view.snapshot.readings.conflicts if not conflict.settled):
        later, earlier = (
            _side(view, conflict.later, conflict.later_key),
            _side(view, conflict.earlier, conflict.earlier_key),
        )
        if later and earlier and not links.linked(later.row)[earlier.row]:
            found.append(Unsettled(later, earlier, conflict.judged))
    return found


def other_sides(view: View, row: int) -> list[tuple[Side, bool]]:
    """What a document is in conflict with, and whether the user's model said so; the latest first."""
    own = (each for each in reversed(unsettled_in(view)) if row in (each.later.row, each.earlier.row))
    return [(each.earlier if each.later.row == row else each.later, each.judged) for each in own]


def _side(view: View, id: str, key: int) -> Side | None:
    row = view.snapshot.row_of(id)
    if row < 0 or row in view.replaced_by or row in view.rulings.rows("retract"):
        return None
    numbers = view.statements_in(row, view.visible_statements)
    texts = zip(numbers.tolist(), view.snapshot.texts_of(row, numbers), strict=True)
    return next((Side(row, number) for number, text in texts if key_of(text) == key), None)
