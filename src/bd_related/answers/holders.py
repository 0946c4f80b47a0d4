"""A series of numbers as an answer: who holds which, and the next that is free."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from bd_related.answers.quotes import offer_of, quotes_within
from bd_related.answers.reasons import clause_in_brief
from bd_related.answers.types import Also, Excerpt, Holder, Numbers, Result, Summary
from bd_related.index.arrays import Ints
from bd_related.index.segment import name_key
from bd_related.index.view import View
from bd_related.judge.roles import Role
from bd_related.retrieval.inquiry import Inquiry
from bd_related.team.series.finding import Series
from bd_related.team.series.known import Holding
from bd_related.text.harmless import single_line
from bd_related.text.numbers import MIGRATION
from bd_related.text.tokens import count_terms

_QUOTE_CHARS = 230  # a statement that takes a number is seldom longer
_ASKED_CHARS, _FEWEST_HOLDERS = 44, 2


def numbers_of(inquiry: Inquiry, series: Series) -> Numbers:
    planned, around = series.planned, series.planned.written if series.planned else series.name
    return Numbers(
        clause=single_line(series.asked, _ASKED_CHARS) or clause_in_brief(inquiry, series.clause, around=around),
        name="migration" if name_key(MIGRATION) in series.marks else series.name or None,  # not "column"
        planned=planned.written if planned else None,
        planned_is_taken=series.is_plan_lost,
        next=series.written(series.offered),
        holders=[holder_of(inquiry.view, holding) for holding in series.holdings],
        held=series.held is not None,
    )


def highest_holder(numbers: Numbers | None, results: Sequence[Result]) -> list[Also]:
    """The ticket that took the highest number as an entry of `also`, unless it is a result."""
    if not numbers:
        return []
    taken = [holder for holder in numbers.holders if holder.state == "taken"]
    holder = (taken or numbers.holders)[-1]
    if not holder.ticket or holder.ticket.id in {result.id for result in results}:
        return []
    field, text = ("files", holder.file) if holder.file else ("title", holder.ticket.title)
    quote = holder.quote or Excerpt(field, text, None, False, False, [])
    also = Also(
        **vars(holder.ticket),
        score=1.0,
        confidence="strong",
        excerpt=quote,
        why=[f"holds {holder.number}"],
        superseded_by=None,
        linked=False,
        title_highlights=[],
        signals=None,
        quotes=[holder.quote] if holder.quote else [],
        folded=[],
        clause=numbers.clause,
    )
    return [also]


def with_less(series: Sequence[Numbers]) -> list[Numbers] | None:
    """Without one quote, from the last series on; and then without one holder of a series that has several."""
    for place, numbers in reversed(list(enumerate(series))):
        if quoted := next((holder for holder in numbers.holders if holder.quote), None):
            holders = [replace(holder, quote=None) if holder is quoted else holder for holder in numbers.holders]
            return [*series[:place], replace(numbers, holders=holders), *series[place + 1 :]]
    fullest = max(series, key=lambda numbers: len(numbers.holders), default=None)
    if fullest is None or len(fullest.holders) <= _FEWEST_HOLDERS:
        return None
    return [replace(each, holders=each.holders[1:]) if each is fullest else each for each in series]


def holder_of(view: View, holding: Holding) -> Holder:
    ticket = Summary.of(view.document(holding.row)) if holding.row >= 0 else None
    quote = None
    if holding.statement >= 0:
        statements = _with_its_rule(view, holding.statement)
        offer = offer_of(view, holding.row, statements, np.exp(-np.arange(len(statements))), keep_ending=False)
        quote = quotes_within([replace(offer, terms=count_terms(holding.written))], _QUOTE_CHARS)[0].best
    state: Literal["taken", "reserved"] = "reserved" if holding.reserved else "taken"
    return Holder(holding.written, state, ticket, quote, holding.path or None, holding.held, holding.worktree or None)


def _with_its_rule(view: View, statement: int) -> Ints:
    """The statement, and the next one of its field if that is a rule or a warning."""
    table = view.snapshot.statements[statement : statement + 2]
    binds = len(table) > 1 and table["start"][1] >= table["end"][0] and table["role"][1] > Role.PLAIN
    return np.arange(statement, statement + 1 + bool(binds and view.telling[statement + 1]))
