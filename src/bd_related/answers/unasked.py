"""What the hook volunteers at a claim: the outcomes that are likely to matter, work in the way, and numbers.

Graded blind, most of anything else was useless: weak results, open tickets, and what bears on a single clause.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from bd_related.answers.claims import Brief, Drafter
from bd_related.answers.duplicates import is_same_matter, of_one_plan
from bd_related.answers.holders import numbers_of
from bd_related.answers.quotes import Offer
from bd_related.answers.reasons import standing_of
from bd_related.answers.results import Draft
from bd_related.answers.types import Result
from bd_related.index.view import View
from bd_related.retrieval.candidates import Candidates
from bd_related.retrieval.collisions import collisions_among
from bd_related.retrieval.overlap import ClauseWords, clause_words, likeness, terms_in
from bd_related.retrieval.query import Claim
from bd_related.retrieval.ranker import PLACES, Ranked, Weights, rank, shipped_weights
from bd_related.retrieval.series.finding import series_of
from bd_related.text.judgement import Role

FEWEST_CLOSED = 5  # tickets; with fewer, a search would find nothing that the claim has not
_LOOKED_AT = 5
# An outcome is likely to matter when its ticket's sureness and its own likeness to a clause add up to enough. Of 323
# model-graded outcomes of strong results, 29% of those that pass were useless, and 56% of the others.
_LIKENESS_WEIGHT, _ENOUGH, _ENOUGH_FOR_THE_FIRST = 5.0, 4.7, 2.7
_LIKELY_QUOTED = 3  # statements
_OUTCOME_CHARS = 480


def unasked_brief(
    view: View,
    claim: Claim,
    candidates: Candidates,
    ranking: Sequence[Ranked] | None = None,
    weights: Mapping[str, Weights] | None = None,
) -> Brief:
    """An evaluation brings a `ranking` of its own."""
    words = clause_words(view, claim)
    drafter = Drafter(view, claim, candidates, words, (weights or shipped_weights())["quote"])
    drafts: list[Draft[Result]] = []
    for place, ranked in enumerate(rank(view, candidates, _LOOKED_AT) if ranking is None else ranking[:_LOOKED_AT]):
        if ranked.strong and len(drafts) < PLACES:
            drafts += filter(None, [_entry(view, claim, words, drafter, ranked, place)])
    series = series_of(view, claim, words)
    return Brief(
        {"id": claim.ticket.id, "title": claim.ticket.title},
        drafts,
        [],
        numbers_of(view, claim, words, series) if series else None,
        is_worth_asking=int(view.closed.sum()) >= FEWEST_CLOSED,
    )


def _entry(
    view: View, claim: Claim, words: ClauseWords, drafter: Drafter, ranked: Ranked, place: int
) -> Draft[Result] | None:
    """An outcome is quoted. A ticket that has none gets a line if it is the same work, or in the way."""
    row = ranked.row
    if row in view.replaced_by:
        return None
    if view.has_outcome(row):
        result, offer = drafter.result(ranked, place, among=view.outcome)
        if not _is_likely_to_matter(view, claim, words, ranked, offer, is_first=place == 0):
            return None
        return Draft(replace(result, why=standing_of(view, ranked)), replace(offer, most_chars=_OUTCOME_CHARS))
    if not of_one_plan(view, claim)[row] and is_same_matter(view, claim, row):
        return _line(drafter.result(ranked, place), "may be the same work")
    if view.in_progress[row]:
        shared = [why for _, _, why in collisions_among(view, [claim.row, row])]
        if shared or place == 0:
            return _line(drafter.result(ranked, place), f"may collide{''.join(f': {why}' for why in shared)}")
    return None


def _is_likely_to_matter(
    view: View, claim: Claim, words: ClauseWords, ranked: Ranked, offer: Offer, *, is_first: bool
) -> bool:
    """A decision of the first result counts in any words."""
    quoted = np.array([statement.number for statement in offer.statements[:_LIKELY_QUOTED]])
    if is_first and (view.snapshot.statements["role"][quoted] > Role.PLAIN).any():
        return True
    alike = likeness(view, words, quoted, terms_in(claim, claim.matches.use_statement, quoted)).max()
    return bool(ranked.sureness + _LIKENESS_WEIGHT * alike >= (_ENOUGH_FOR_THE_FIRST if is_first else _ENOUGH))


def _line(draft: Draft[Result], note: str) -> Draft[Result]:
    return Draft(replace(draft.result, why=[note]), Offer(draft.offer.document, []))
