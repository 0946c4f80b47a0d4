"""Holding a goldset against its tracker: whole IDs, and labels that cannot count."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from bd_related.errors import UnknownTicketError
from bd_related.eval.goldset import GoldQuery, first_few
from bd_related.index.resolve import resolve
from bd_related.index.view import View


def with_whole_ids(view: View, queries: Sequence[GoldQuery]) -> list[GoldQuery]:
    """As on the command line. An ID with a known prefix stays as it is when it only begins a child's."""

    @cache
    def whole(id: str) -> str:
        with contextlib.suppress(UnknownTicketError):
            found = view.snapshot.id(resolve(view, id)) if id else id
            return found if found.count(".") == id.count(".") else id
        return id

    return [
        replace(
            gold,
            ticket=whole(gold.ticket),
            relevant={whole(id): grade for id, grade in gold.relevant.items()},
            exclude=tuple(map(whole, gold.exclude)),
            quotes={whole(id): quotes for id, quotes in gold.quotes.items()},
        )
        for gold in queries
    ]


def doubts_about(view: View, queries: Sequence[GoldQuery]) -> list[str]:
    too_early, too_late, with_hindsight = [], [], []
    for gold in queries:
        place, row = f"{gold.place}: " * bool(gold.place), view.snapshot.row_of(gold.ticket)
        if gold.as_of is None:
            if row >= 0 and view.closed[row]:
                with_hindsight.append(f"{place}{gold.ticket} is closed and has no as_of, so later tickets rank too")
        elif row >= 0 and view.created[row] > gold.as_of:
            too_early.append(f"{place}{gold.id} scores zero: its as_of is before {gold.ticket} was created")
        else:
            rows = {id: view.snapshot.row_of(id) for id, grade in gold.relevant.items() if grade}
            if later := [id for id, label in rows.items() if label >= 0 and view.created[label] > gold.as_of]:
                too_late.append(
                    f"{place}{', '.join(later)} was created after the as_of of {gold.id}, and cannot be found"
                )
    ungraded = sum(not gold.relevant and gold.kind in ("claim", "search") for gold in queries)
    unfinished = f"queries without any grade count as having no answer, and there are {ungraded:,}; see `eval label`"
    return [*first_few(too_early), *first_few(too_late), *first_few(with_hindsight), *[unfinished] * bool(ungraded)]
