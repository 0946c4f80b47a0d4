"""From ranked rows to results, each with its excerpt and reasons."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from bd_related.answers.quotes import best_decision, decisions_among, excerpt_of, merged
from bd_related.answers.reasons import claim_reasons, search_reasons
from bd_related.answers.types import Excerpt, Result, Summary
from bd_related.index.arrays import Floats
from bd_related.index.view import View
from bd_related.retrieval.candidates import Candidates
from bd_related.retrieval.query import Claim, Query, Search
from bd_related.retrieval.ranker import Ranked, shipped_weights
from bd_related.text.passages import Field, Passage
from bd_related.text.tokens import term_spans

# How much better than the close reason another passage must match to be quoted instead. A long ticket shares some
# words with any long note, so for a claim it takes more.
_CLAIM_MARGIN, _SEARCH_MARGIN = 2.0, 1.1
_LENGTH_FLOOR = 30  # terms added to a passage's length, so that a short one does not win on one word
_MEANING_SHARE = 0.5  # of what the words count, in the choice of a passage


def claim_results(
    view: View, claim: Claim, candidates: Candidates, ranking: Sequence[Ranked], *, explain: bool = False
) -> list[Result]:
    weights, spans, scores = _term_weights(claim), list(term_spans(claim.text)), _claim_passage_scores(claim)
    results = []
    for ranked in ranking:
        document = view.document(ranked.row)
        passages = view.shown_passages(ranked.row, document)
        quoted = best_decision(passages, _worth_quoting(view, passages), scores, _CLAIM_MARGIN)
        # A claim matches so many words that marking them says nothing.
        excerpt = replace(excerpt_of(document, passages[quoted], weights), highlights=[])
        why = claim_reasons(view, claim, candidates, ranked, spans)
        results.append(_result(view, candidates, ranked, excerpt, why, explain))
    return results


def search_results(
    view: View, search: Search, candidates: Candidates, ranking: Sequence[Ranked], *, explain: bool = False
) -> list[Result]:
    weights = dict.fromkeys(search.completions, 1.0) | _term_weights(search)
    spans, scores = list(term_spans(search.text)), _search_passage_scores(search)
    results = []
    for ranked in ranking:
        document = view.document(ranked.row)
        passages = view.shown_passages(ranked.row, document)
        choice = _matching(view, search, passages) or _worth_quoting(view, passages)
        quoted = best_decision(passages, choice, scores, _SEARCH_MARGIN)
        excerpt = excerpt_of(document, passages[quoted], weights, search.names)
        why = search_reasons(view, search, candidates, ranked, spans)
        in_title = merged([(start, end) for start, end, term in term_spans(document.title) if term in weights])
        results.append(replace(_result(view, candidates, ranked, excerpt, why, explain), title_highlights=in_title))
    return results


def _result(
    view: View, candidates: Candidates, ranked: Ranked, excerpt: Excerpt, why: list[str], explain: bool
) -> Result:
    return Result(
        **vars(Summary.of(view.document(ranked.row))),
        score=round(ranked.score, 4),
        confidence="strong" if ranked.strong else "weak",
        excerpt=excerpt,
        why=why,
        superseded_by=view.successor(ranked.row),
        linked=bool(candidates.query.linked[ranked.row]),
        title_highlights=[],
        signals=_shares(candidates, ranked) if explain else None,
    )


def _term_weights(query: Query) -> dict[bytes, float]:
    return dict(zip(query.terms, (query.term_weights * query.matches.idf).tolist(), strict=False))


def _claim_passage_scores(claim: Claim) -> Floats:
    matches = claim.matches
    hits = (claim.term_weights * matches.idf**2)[matches.hit_term] * (1 + np.log(matches.hit_count))
    return matches.per_passage(hits) / np.sqrt(matches.passage_lengths + _LENGTH_FLOOR)


def _search_passage_scores(search: Search) -> Floats:
    words = search.passage_words / max(float(search.passage_words.max(initial=0)), 1e-9)
    return words if search.closeness is None else words + _MEANING_SHARE * np.maximum(search.closeness, 0)


def _worth_quoting(view: View, passages: Mapping[int, Passage]) -> list[int]:
    """The decisions, else the task, else the title."""
    title, *others = passages
    task = [n for n in others if passages[n].field in (Field.DESCRIPTION, Field.ACCEPTANCE_CRITERIA)]
    return decisions_among(view, passages) or task or [title]


def _matching(view: View, search: Search, passages: Mapping[int, Passage]) -> list[int]:
    """The passages in which a search was found, decisions first; none if the title shows the match as well."""
    title, *others = passages
    take = view.snapshot.mentions.take
    naming = [n for n in others if search.names and set(take(passages[n].text)[1]) & set(search.names)]
    worded = [n for n in others if search.passage_words[n] > 0 and passages[n].field != Field.LABELS]
    by_name = bool(naming) and bool(search.ids or not worded)
    hits = naming if by_name else worded
    decisions = set(decisions_among(view, passages))
    deciding = [n for n in hits if n in decisions]
    return deciding or (hits if by_name or not search.passage_words[title] else [])


def _shares(candidates: Candidates, ranked: Ranked) -> dict[str, float]:
    """Each signal's share of the score. What a rule added is listed under the rule."""
    weights = shipped_weights()[candidates.profile].signals
    parts = {name: weight * float(candidates.signals[name][ranked.row]) for name, weight in weights.items()}
    parts["asked_for" if candidates.asked_for[ranked.row] else "replaces"] = ranked.lift
    shares = {name: round(part / (ranked.score or 1.0), 3) for name, part in parts.items()}
    return {name: share for name, share in sorted(shares.items(), key=lambda pair: -pair[1]) if share}
