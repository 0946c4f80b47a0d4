"""Pinned documents as results, ahead of all others."""

from collections.abc import Sequence
from dataclasses import replace

from bd_related.answers.claims import Brief
from bd_related.answers.quotes import offer_of
from bd_related.answers.results import Draft, plain_result
from bd_related.answers.types import Result
from bd_related.judge.bearing import opening_chances
from bd_related.team.pins import Pinned

_IMPORTANCE = 3.0  # of a budget, against 1 for the best result


def pin_draft(pinned: Pinned) -> Draft[Result]:
    view, row, statements, named = pinned
    offer = offer_of(view, row, statements, opening_chances(view.snapshot.statements["binding"][statements] / 100))
    offer = replace(offer, importance=_IMPORTANCE, required=len(offer.statements) if named else offer.required)
    return Draft(plain_result(view, row, offer.document, 1.0, [], strong=True), offer)


def with_pins(brief: Brief, pins: Sequence[Pinned]) -> Brief:
    drafts = list(map(pin_draft, pins))
    ids = {draft.result.identity for draft in drafts}
    others = [draft for draft in brief.results if draft.result.identity not in ids]
    also = [draft for draft in brief.also if draft.result.identity not in ids]
    return replace(brief, results=[*drafts, *others], also=also, pins=len(drafts))
