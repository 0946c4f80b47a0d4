"""From ranked rows to results, each with its excerpt and reasons."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from bd_related.index.passages import Field, Passage
from bd_related.index.tokens import term_spans
from bd_related.retrieval.answer import Result, Summary
from bd_related.retrieval.excerpts import best_decision, decisions_among, excerpt_of, merged
from bd_related.retrieval.query import Query
from bd_related.retrieval.ranker import Ranked, shipped_weights
from bd_related.retrieval.reasons import reasons
from bd_related.retrieval.search import Search

# A long ticket shares some words with any long note, so for a claim it takes more to displace the close reason.
_CLAIM_MARGIN = 2.0
_SEARCH_MARGIN = 1.1


def results_of(query: Query, ranking: Sequence[Ranked], *, explain: bool) -> list[Result]:
    view = query.view
    weights = dict(zip(query.terms, (query.term_weights * query.matches.idf).tolist(), strict=False))
    ids: Sequence[str] = ()
    if isinstance(query, Search):
        weights, ids = dict.fromkeys(query.completions, 1.0) | weights, query.names
    searching = isinstance(query, Search)  # a claim matches so many words that marking them says nothing
    spans = list(term_spans(query.text))
    results = []
    for ranked in ranking:
        row, ticket = ranked.row, view.ticket(ranked.row)
        passages = view.shown_passages(row, ticket)
        excerpt = excerpt_of(ticket, passages[_passage_to_quote(query, passages)], weights, ids)
        in_title = term_spans(ticket.title) if searching else ()
        result = Result(
            **vars(Summary.of(ticket)),
            score=round(ranked.score, 4),
            confidence="strong" if ranked.strong else "weak",
            excerpt=excerpt if searching else replace(excerpt, highlights=[]),
            why=reasons(query, ranked, spans),
            superseded_by=view.successor(row),
            linked=bool(query.linked[row]),
            title_highlights=merged([(a, b) for a, b, term in in_title if term in weights]),
            signals=_shares(query, ranked) if explain else None,
        )
        results.append(result)
    return results


def _passage_to_quote(query: Query, passages: Mapping[int, Passage]) -> int:
    """A decision if there is one, unless a search matched only the task. The title is the last resort."""
    title, *others = passages
    decisions = decisions_among(query.view, passages)
    task = [n for n in others if passages[n].field in (Field.DESCRIPTION, Field.ACCEPTANCE_CRITERIA)]
    margin = _CLAIM_MARGIN
    if isinstance(query, Search):
        margin = _SEARCH_MARGIN
        take = query.view.snapshot.mentions.take
        naming = [n for n in others if query.names and set(take(passages[n].text)[1]) & set(query.names)]
        worded = [n for n in others if query.passage_words[n] > 0 and passages[n].field != Field.LABELS]
        hits = naming if naming and query.ids else worded or naming
        if hits and (hits is naming or not query.passage_words[title] or set(hits) & set(decisions)):
            decisions = [n for n in hits if n in decisions] or hits
    return best_decision(passages, decisions or task or [title], query.passage_scores, margin)


def _shares(query: Query, ranked: Ranked) -> dict[str, float]:
    """They add up to 1. What a rule added to the score is listed under the rule."""
    weights = shipped_weights()[query.profile].signals
    parts = {name: weight * float(query.signal(name)[ranked.row]) for name, weight in weights.items()}
    parts["asked_for" if query.asked_for[ranked.row] else "replaces"] = ranked.score - sum(parts.values())
    shares = {name: round(part / (ranked.score or 1.0), 3) for name, part in parts.items()}
    return {name: share for name, share in sorted(shares.items(), key=lambda pair: -pair[1]) if share}
