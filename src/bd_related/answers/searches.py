"""The results of a search, each quoted where it was found."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bd_related.answers.quotes import Offer, highlights_in, offer_of, quotes_within
from bd_related.answers.reasons import search_reasons
from bd_related.answers.render import FULL_TITLE, budget_for, render_results
from bd_related.answers.results import Draft, unexplained, unquoted_result
from bd_related.answers.types import Result
from bd_related.index.arrays import Flags, Ints, find
from bd_related.index.view import View
from bd_related.retrieval.candidates import Candidates
from bd_related.retrieval.query import Search
from bd_related.retrieval.ranker import Ranked
from bd_related.text.judgement import Role
from bd_related.text.passages import Field
from bd_related.text.tokens import term_spans

# No labels say which statement answers a search, so these are set by reading results. They are logarithms of odds.
_ALL_WORDS, _MEANING, _CLOSE_REASON, _OUTCOME, _BINDING, _OPENING = 6.0, 2.0, 0.8, 1.0, 0.5, 0.3
_IN_TITLE = 0.2  # the title is shown anyway, so one of its words says little in a statement
_HEADER_CHARS = 250


def search_results(
    view: View, search: Search, candidates: Candidates, ranking: Sequence[Ranked], *, explain: bool = False
) -> list[Result]:
    terms, spans = {*search.terms, *search.stand_ins}, list(term_spans(search.text))
    drafts = []
    for ranked in ranking:
        offer = replace(_offer(view, search, ranked.row), terms=terms, ids=search.names)
        why = search_reasons(view, search, candidates, ranked, spans)
        result = unquoted_result(view, candidates, ranked, offer.document, why, explain=explain)
        drafts.append(Draft(replace(result, title_highlights=highlights_in(result.title, terms)), offer))
    room = (
        budget_for(len(drafts))
        - _HEADER_CHARS
        - len(render_results(unexplained([draft.result for draft in drafts]), FULL_TITLE))
    )
    return list(map(Draft.finished, drafts, quotes_within([draft.offer for draft in drafts], room)))


def _offer(view: View, search: Search, row: int) -> Offer:
    """Code, a log or chatter is quoted only for words that the ticket has nowhere else."""
    snapshot = view.snapshot
    numbers = np.arange(*snapshot.statement_starts[row : row + 2])
    table, telling = snapshot.statements[numbers], view.telling[numbers]
    fields = view.field[table["passage"]]
    has = _terms_in(view, search, row, numbers)
    unshown = ~has[:, telling | (fields == Field.TITLE)].any(axis=1)
    may_be_quoted = (fields > Field.LABELS) & ~(view.records[row] & (fields == Field.DESCRIPTION))
    offered = telling | (may_be_quoted & has[unshown].any(axis=0) & view.visible_statements[numbers])
    idf = search.matches.idf
    merits = (
        _ALL_WORDS * (idf * np.where(has[:, 0], _IN_TITLE, 1.0)) @ has / max(float(idf[has.any(axis=1)].sum()), 1e-9)
        + _CLOSE_REASON * (fields == Field.CLOSE_REASON)
        + _OUTCOME * (fields >= Field.DESIGN)
        + _BINDING * (table["role"] > Role.PLAIN)
        + _OPENING * (table["start"] == 0)
    )
    if search.closeness is not None:
        merits += _MEANING * np.maximum(search.closeness[table["passage"]], 0)
    return offer_of(view, row, numbers[offered], np.exp(merits[offered]))


def _terms_in(view: View, search: Search, row: int, numbers: Ints) -> Flags:
    """A row for each term and ID of the search, and a column for each statement: whether it has it."""
    matches = search.matches
    has = np.zeros((len(matches.idf), len(numbers)), bool)
    columns = find(numbers, matches.use_statement)
    has[matches.use_term[columns >= 0], columns[columns >= 0]] = True
    if search.names:  # the index knows only that the ticket names an ID, and not where
        named = [view.snapshot.mentions.take(text)[1] for text in view.snapshot.texts_of(row, numbers)]
        for id, term in search.names.items():
            if id != view.snapshot.id(row) and any(id in ids for ids in named):
                has[term] = [id in ids for ids in named]
    return has
