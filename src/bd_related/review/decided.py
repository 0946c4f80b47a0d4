"""Where a tracker records decisions: in close reasons, in last words, and in comments that announce one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from bd_related.cache import key_of
from bd_related.index.arrays import Flags, Ints, flagged
from bd_related.index.segment import Edge
from bd_related.index.view import View
from bd_related.judge.roles import Role
from bd_related.text.passages import Field, passages_of
from bd_related.times import HOUR

_ANNOUNCES = re.compile(r"\W*(?:decided|decision)\b", re.IGNORECASE)
_ORDERS = re.compile(r"^[\W\d]*(?:run|verify) (?!\d)", re.IGNORECASE | re.MULTILINE)
_SURELY_BINDING, _FEWEST_TERMS = 60, 3  # in percent; terms
_ASKS = re.compile(
    r"\W*(?:decision (?:is |still )*(?:needed|required|pending)|needs? (?:a )?decision|to be decided)", re.I
)


@dataclass(frozen=True)
class Decided:
    """One decision: the telling statements of one field or comment. `shared_with` are rows closed in the same words."""

    row: int
    statements: Ints
    time: float
    shared_with: tuple[int, ...] = ()


@lru_cache(maxsize=1)
def all_decided(view: View) -> list[Decided]:
    """The newest first. A reason that was pasted on many tickets stands once, for the last of them."""
    snapshot, table = view.snapshot, view.snapshot.passages
    pasted = view.exists[snapshot.passage_rows] & (table["visible"] <= view.until) & ~view.visible
    telling = view.telling | (pasted[snapshot.statement_passages] & (snapshot.statements["role"] >= Role.PLAIN))
    commented = flagged(snapshot.passage_rows[view.visible & (view.field == Field.COMMENT)], view.size)
    rows = np.flatnonzero(view.closed | view.records | commented).tolist()
    found = [decided for row in rows for decided in decided_in(view, row, telling)]
    found.sort(key=lambda decided: (-decided.time, snapshot.id(decided.row)))
    kept: dict[object, list[Decided]] = {}
    for decided in found:
        passage = snapshot.statement_passages[decided.statements[:1]]
        is_pasted = bool(pasted[passage].any())
        kept.setdefault(int(table["field_key"][passage[0]]) if is_pasted else (id(decided),), []).append(decided)
    return [replace(first, shared_with=tuple(other.row for other in rest)) for first, *rest in kept.values()]


def decided_in(view: View, row: int, telling: Flags) -> list[Decided]:
    """The oldest first. With no usable close reason, a closed ticket's notes or a comment stand in for one."""
    snapshot = view.snapshot
    numbers = view.statements_in(row, telling)
    passages = snapshot.passages[snapshot.statement_passages[numbers]]
    fields, keys = passages["field"], passages["field_key"]
    found = {key: Decided(row, numbers[keys == key], time) for key, time in _announced(view, row, numbers)}
    outcome = view.in_outcome[snapshot.statement_passages[numbers]] & (fields != Field.COMMIT)
    outcome &= view.records[row] | (fields >= Field.NOTES)  # the task of a `decision` is the last resort
    if (is_reason := outcome & (fields == Field.CLOSE_REASON)).any():
        found[keys[is_reason][0]] = Decided(row, numbers[is_reason], float(view.last_active[row]))
    elif outcome.any() and not found:
        stand_ins = [_stand_in(view, row, numbers[keys == key]) for key in dict.fromkeys(keys[outcome].tolist())]
        if last := max(reversed(list(filter(None, stand_ins))), key=partial(_weight, view), default=None):
            found[0] = last
    # bd closes a superseded ticket without a reason, and a ticket of type decision is its own record.
    if not found and view.closed[row] and _is_its_own_record(view, row):
        own = numbers[(fields != Field.COMMIT) & (fields != Field.FORMER_CLOSE_REASON)]
        return [Decided(row, own, float(view.last_active[row]))]
    return sorted(found.values(), key=lambda decided: decided.time)


def _stand_in(view: View, row: int, statements: Ints) -> Decided | None:
    """Notes or a comment as the decision. A question is none, and orders for the work hold only what surely binds."""
    snapshot = view.snapshot
    if _ASKS.match(snapshot.texts_of(row, statements[:1])[0]):
        return None
    passage = snapshot.statement_passages[statements[0]]
    if _ORDERS.search(passages_of(snapshot.document(row))[passage - snapshot.passage_starts[row]].whole):
        statements = statements[snapshot.statements["binding"][statements] >= _SURELY_BINDING]
    time = max(snapshot.passages["visible"][passage], view.last_active[row])
    return Decided(row, statements, time) if len(statements) else None


def _weight(view: View, decided: Decided) -> tuple[bool, bool]:
    """What was there at the close goes before a later or a mere remark, and what binds before what does not."""
    binds = (view.snapshot.statements["role"][decided.statements] > Role.PLAIN).any()
    is_substantial = view.snapshot.statements["length"][decided.statements].sum() >= _FEWEST_TERMS
    return bool(decided.time <= view.last_active[decided.row] + HOUR and is_substantial), bool(binds)


def _announced(view: View, row: int, numbers: Ints) -> Iterator[tuple[int, float]]:
    """The key and the time of each comment that opens with "Decided" or "Decision"."""
    snapshot = view.snapshot
    places = snapshot.statement_passages[numbers]
    comments = set(places[(view.field[places] == Field.COMMENT) & snapshot.passages["first"][places]].tolist())
    shown = view.shown_passages(row, snapshot.document(row)) if comments else {}
    for place in sorted(comments):
        if _ANNOUNCES.match(shown[place].whole) and not _ASKS.match(shown[place].whole):
            yield snapshot.passages["field_key"][place], shown[place].visible


def _is_its_own_record(view: View, row: int) -> bool:
    is_superseded = view.replaced_by.get(row, (0, None))[1] == Edge.SUPERSEDES
    return is_superseded or bool(view.snapshot.documents["type"][row] == key_of("decision"))
