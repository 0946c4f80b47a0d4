"""What the hook volunteers at a claim: the outcomes that are likely to matter, work in the way, and numbers.

Graded blind, most of anything else was useless: weak results, open tickets, and what bears on a single clause.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bd_related.judge.bearing import outcome_chance
from bd_related.judge.roles import Role
from bd_related.judge.weights import EVEN
from bd_related.retrieval.inquiry import Inquiry
from bd_related.retrieval.overlap import likeness, terms_in
from bd_related.retrieval.quoting import Judged
from bd_related.retrieval.ranker import PLACES, Ranked
from bd_related.team.collisions import collisions_among, have_one_assignee
from bd_related.team.duplicates import is_same_work, of_one_plan
from bd_related.team.series.finding import Series, series_of

_FEWEST_CLOSED = 5  # tickets; with fewer, a search would find nothing that the claim has not
_LOOKED_AT = 5
_LIKELY_QUOTED = 3  # statements


class Entry(NamedTuple):
    """A result that is told. One without an outcome has a `note` of why it is in the way."""

    ranked: Ranked
    place: int
    note: str


@dataclass(frozen=True)
class Unasked:
    """All that is volunteered. The claim `is_worth_asking` when the agent's own searches could find more."""

    entries: list[Entry]
    series: list[Series]
    is_worth_asking: bool


def unasked_of(inquiry: Inquiry, ranking: Sequence[Ranked] | None = None) -> Unasked:
    """An evaluation brings a `ranking` of its own."""
    view, entries = inquiry.view, []
    for place, ranked in enumerate(inquiry.ranking(_LOOKED_AT) if ranking is None else ranking[:_LOOKED_AT]):
        if not ranked.strong or ranked.row in view.replaced_by:
            continue
        outcome = inquiry.judged(ranked.row, among=view.outcome)
        if len(outcome.statements):
            entries += [Entry(ranked, place, "")] * _is_likely_to_matter(inquiry, ranked, outcome, is_first=place == 0)
        elif note := _why_in_the_way(inquiry, ranked.row, is_first=place == 0):
            entries.append(Entry(ranked, place, note))
    return Unasked(entries[:PLACES], series_of(inquiry), int(view.closed.sum()) >= _FEWEST_CLOSED)


def _is_likely_to_matter(inquiry: Inquiry, ranked: Ranked, outcome: Judged, *, is_first: bool) -> bool:
    """A decision of the first result counts in any words, and so does a tied ticket of another tracker."""
    view, claim = inquiry.view, inquiry.claim
    if inquiry.candidates.asked_for[ranked.row]:
        return True
    quoted = outcome.statements[np.argsort(-outcome.chances, kind="stable")[:_LIKELY_QUOTED]]
    if is_first and (view.snapshot.statements["role"][quoted] > Role.PLAIN).any():
        return True
    alike = likeness(view, inquiry.words, quoted, terms_in(claim, claim.matches.use_statement, quoted))
    return outcome_chance(ranked.chance, alike.max(), is_first=is_first) >= EVEN


def _why_in_the_way(inquiry: Inquiry, row: int, *, is_first: bool) -> str:
    if not of_one_plan(inquiry)[row] and is_same_work(inquiry, row):
        return "may be the same work"
    view = inquiry.view
    if not view.in_progress[row] or view.elsewhere[row] or have_one_assignee(inquiry.claim.ticket, view.document(row)):
        return ""
    shared = [why for _, _, why in collisions_among(view, [inquiry.claim.row, row])]
    return ": ".join(["may collide", *shared]) if shared or is_first else ""
