"""The results of a search, each quoted where it was found."""

from collections.abc import Sequence
from dataclasses import replace

from bd_related.answers.quotes import highlights_in, offer_of, picked_offer, quotes_within
from bd_related.answers.reasons import search_reasons, standing_of
from bd_related.answers.render import FULL_TITLE, budget_for, render_results
from bd_related.answers.results import Draft, unexplained, unquoted_result
from bd_related.answers.types import Result
from bd_related.index.view import View
from bd_related.retrieval.candidates import Candidates
from bd_related.retrieval.pool import Pick
from bd_related.retrieval.query import Search
from bd_related.retrieval.quoting import judged_for_search
from bd_related.retrieval.ranker import Ranked
from bd_related.text.tokens import term_spans

_HEADER_CHARS = 250


def search_results(
    view: View,
    search: Search,
    candidates: Candidates,
    ranking: Sequence[Ranked],
    picks: Sequence[Pick] = (),
    *,
    explain: bool = False,
) -> list[Result]:
    """Where the user's model has made `picks`, those are quoted."""
    terms, spans = {*search.terms, *search.stand_ins}, list(term_spans(search.text))
    drafts, picked = [], {pick.ranked.row: pick.statements for pick in picks}
    for ranked in ranking:
        if ranked.row in picked:
            offer, why = picked_offer(view, ranked.row, picked[ranked.row]), standing_of(view, ranked)
        else:
            offer = offer_of(view, ranked.row, *judged_for_search(view, search, ranked.row))
            why = search_reasons(view, search, candidates, ranked, spans)
        offer = replace(offer, terms=terms, ids=search.names)
        result = unquoted_result(view, candidates, ranked, offer.document, why, explain=explain)
        drafts.append(Draft(replace(result, title_highlights=highlights_in(result.title, terms)), offer))
    room = (
        budget_for(len(drafts))
        - _HEADER_CHARS
        - len(render_results(unexplained([draft.result for draft in drafts]), FULL_TITLE))
    )
    return list(map(Draft.finished, drafts, quotes_within([draft.offer for draft in drafts], room)))
