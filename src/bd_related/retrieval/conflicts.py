"""The conflicts that nothing has settled: both statements still stand, and no link says which of the two holds."""

from functools import lru_cache
from typing import NamedTuple

from bd_related.cache import key_of
from bd_related.index.view import View


class Side(NamedTuple):
    row: int
    statement: int


class Unsettled(NamedTuple):
    later: Side
    earlier: Side


@lru_cache(maxsize=2)
def unsettled_in(view: View) -> list[Unsettled]:
    found = []
    for conflict in view.snapshot.readings.conflicts:
        later = _side(view, conflict.later, conflict.later_key)
        if later and (earlier := _side(view, conflict.earlier, conflict.earlier_key)):
            found.append(Unsettled(later, earlier))
    return found


def _side(view: View, id: str, key: int) -> Side | None:
    row = view.snapshot.row_of(id)
    if row < 0 or row in view.replaced_by:
        return None
    numbers = view.statements_in(row, view.visible_statements)
    texts = zip(numbers.tolist(), view.snapshot.texts_of(row, numbers), strict=True)
    return next((Side(row, number) for number, text in texts if key_of(text) == key), None)
