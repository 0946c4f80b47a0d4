"""What the hook volunteers at a claim: the outcomes that are likely to matter, work in the way, and numbers.

Graded blind, most of anything else was useless: weak results, open tickets, and what bears on a single clause.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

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
from bd_related.retrieval.overlap import clause_words
from bd_related.retrieval.query import Claim
from bd_related.retrieval.ranker import PLACES, Ranked, Weights, rank, shipped_weights
from bd_related.retrieval.series.finding import series_of

FEWEST_CLOSED = 5  # tickets; with fewer, a search would find nothing that the claim has not
_LOOKED_AT = 5
_SURE = 1.3  # in the logarithm of odds. Graded blind, 22% of outcomes above it were useless, and 43% of those below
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
            drafts += filter(None, [_entry(view, claim, drafter, ranked, place)])
    series = series_of(view, claim, words)
    return Brief(
        {"id": claim.ticket.id, "title": claim.ticket.title},
        drafts,
        [],
        numbers_of(view, claim, words, series) if series else None,
        is_worth_asking=int(view.closed.sum()) >= FEWEST_CLOSED,
    )


def _entry(view: View, claim: Claim, drafter: Drafter, ranked: Ranked, place: int) -> Draft[Result] | None:
    """An outcome is quoted. A ticket that has none gets a line if it is the same work, or in the way."""
    row, is_likely = ranked.row, place == 0 or ranked.sureness >= _SURE
    if view.has_outcome(row):
        if not is_likely or row in view.replaced_by:
            return None
        draft = drafter.result(ranked, place, among=view.outcome)
        result = replace(draft.result, why=standing_of(view, ranked))
        return Draft(result, replace(draft.offer, most_chars=_OUTCOME_CHARS))
    if row not in view.replaced_by and not of_one_plan(view, claim)[row] and is_same_matter(view, claim, row):
        return _line(drafter.result(ranked, place), "may be the same work")
    if view.in_progress[row] and is_likely:
        shared = [why for _, _, why in collisions_among(view, [claim.row, row])]
        if shared or place == 0:
            return _line(drafter.result(ranked, place), f"may collide{''.join(f': {why}' for why in shared)}")
    return None


def _line(draft: Draft[Result], note: str) -> Draft[Result]:
    return Draft(replace(draft.result, why=[note]), Offer(draft.offer.document, []))
