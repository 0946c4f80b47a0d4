"""A series of numbers as an answer: who holds which, and the next that is free."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bd_related.answers.quotes import offer_of, quotes_within
from bd_related.answers.reasons import clause_in_brief
from bd_related.answers.types import Also, Excerpt, Holder, Numbers, Result, Summary
from bd_related.index.arrays import Ints
from bd_related.index.view import View
from bd_related.judge.roles import Role
from bd_related.retrieval.inquiry import Inquiry
from bd_related.team.series.finding import Series
from bd_related.team.series.known import Holding
from bd_related.text.tokens import count_terms

_QUOTE_CHARS = 230  # a statement that takes a number is seldom longer


def numbers_of(inquiry: Inquiry, series: Series) -> Numbers:
    holdings = series.holdings
    top = series.highest.value if series.highest else -1
    planned = series.planned
    return Numbers(
        clause=clause_in_brief(inquiry, series.clause, around=planned.written if planned else series.name),
        name=series.name or None,
        planned=planned.written if planned else None,
        planned_is_taken=planned is not None and (series.clash is not None or planned.value <= top),
        next=_written_like(holdings[-1].written, holdings[-1].value + 1),
        holders=[_holder(inquiry.view, holding, reserved=holding.value > top) for holding in holdings],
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


def _holder(view: View, holding: Holding, *, reserved: bool) -> Holder:
    ticket = Summary.of(view.document(holding.row)) if holding.row >= 0 else None
    quote = None
    if holding.statement >= 0:
        statements = _with_its_rule(view, holding.statement)
        offer = offer_of(view, holding.row, statements, np.exp(-np.arange(len(statements))), keep_ending=False)
        quote = quotes_within([replace(offer, terms=count_terms(holding.written))], _QUOTE_CHARS)[0].best
    file = view.snapshot.numbered_files[holding.file].path if holding.file >= 0 else None
    return Holder(holding.written, "reserved" if reserved else "taken", ticket, quote, file)


def _with_its_rule(view: View, statement: int) -> Ints:
    """The statement, and the next one of its field if that is a rule or a warning."""
    table = view.snapshot.statements[statement : statement + 2]
    binds = len(table) > 1 and table["start"][1] >= table["end"][0] and table["role"][1] > Role.PLAIN
    return np.arange(statement, statement + 1 + bool(binds and view.telling[statement + 1]))


def _written_like(example: str, value: int) -> str:
    """With the example's letters in front, its base and its width."""
    prefix, digits = re.split(r"(?=\d)", example, maxsplit=1)
    if digits[:2].lower() == "0x":
        return f"{prefix}0x{value:0{len(digits) - 2}X}"
    return f"{prefix}{value:0{len(digits)}}"
