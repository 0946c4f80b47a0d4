"""Each clause of a claim paired with the statements that may bear on it, and the features of those pairs."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bd_related.index.arrays import Flags, Floats, Ints, distinct, sum_by
from bd_related.index.view import View
from bd_related.judge.roles import Role
from bd_related.retrieval.overlap import (
    ClauseWords,
    length_damping,
    likeness,
    terms_in,
    title_terms,
    with_titles,
)
from bd_related.retrieval.query import Claim
from bd_related.text.passages import Field
from bd_related.times import HOUR

_PROPOSED, _KEPT = 25, 15  # for each clause: the statements that its words propose, and the pairs kept
_FAINT = 0.05  # the weight of a term that more than a quarter of the tickets use; it proposes nothing
_LONG_STATEMENT, _LONG_CLAUSE = 40, 14  # terms, past which length says no more


@dataclass(frozen=True)
class Pairs:
    """The pairs of one claim, as parallel arrays. `clause` is a place in the claim's clauses."""

    clause: Ints
    statement: Ints
    features: Mapping[str, Floats]


def pairs_of(view: View, claim: Claim, words: ClauseWords, lag: Floats, covering: Flags) -> Pairs:
    """`lag` is how far each row's score is behind the last result. `covering` flags the strong results."""
    snapshot = view.snapshot
    usable = view.telling & claim.allowed[snapshot.statement_rows]
    shown = usable & covering[snapshot.statement_rows]
    usable &= ~shown
    proposed = shown.copy()
    proposed[_proposed_by_words(view, claim, words, usable)] = True
    statements = np.flatnonzero(proposed)
    shown = shown[statements]

    features, alike = _word_features(view, claim, words, statements, shown, covering)
    features |= _clause_features(view, claim) | _statement_features(view, claim, statements, lag)
    kept = _best_of_each(alike * ~shown, _KEPT)
    clause, column = np.nonzero(kept)
    flat = {
        name: np.broadcast_to(values, kept.shape)[clause, column].astype(float) for name, values in features.items()
    }
    return Pairs(clause, statements[column], flat)


def _proposed_by_words(view: View, claim: Claim, words: ClauseWords, usable: Flags) -> Ints:
    matches = claim.matches
    uses = usable[matches.use_statement] & (words.weights.max(axis=0, initial=0) > _FAINT)[matches.use_term]
    terms, statements = matches.use_term[uses], matches.use_statement[uses]
    damping = length_damping(view, statements)
    proposed = [np.empty(0, np.intp)]
    for weights in words.weights:
        own = np.flatnonzero((weights > 0)[terms])
        found = distinct(statements[own])
        scores = sum_by(np.searchsorted(found, statements[own]), weights[terms[own]] / damping[own], len(found))
        proposed.append(found[_best_of_each(scores[None], _PROPOSED)[0]])
    return np.concatenate(proposed)


def _best_of_each(scores: Floats, count: int) -> Flags:
    """Flags the highest positive scores of each row. Those that tie with the last are all kept or all left out."""
    scores = np.round(scores, 5)  # or the order of a sum would break a tie
    if scores.shape[1] <= count:
        return scores > 0
    best: Flags = scores > np.maximum(np.partition(scores, -count - 1, axis=1)[:, [-count - 1]], 0)
    return best


def _word_features(
    view: View, claim: Claim, words: ClauseWords, statements: Ints, shown: Flags, covering: Flags
) -> tuple[dict[str, Floats], Floats]:
    """Also gives the plain likeness of each pair."""
    snapshot, uses = view.snapshot, claim.matches.use_statement
    in_statement, in_title = terms_in(claim, uses, statements), title_terms(view, claim, statements)
    in_passage = terms_in(claim, snapshot.statement_passages[uses], snapshot.statement_passages[statements])
    in_results = terms_in(claim, snapshot.statement_rows[uses], np.flatnonzero(covering)).any(axis=1)
    in_either = with_titles(in_statement, in_title)
    alike = likeness(view, words, statements, in_either)
    covered = np.sqrt(alike[:, shown].max(axis=1, initial=0, keepdims=True))
    return {
        "words": np.sqrt(words.weights @ in_statement),
        "title_words": np.sqrt(words.weights @ in_title / words.mass),
        "own_words": np.sqrt(words.own @ np.maximum(in_passage, in_title)),
        "words_not_in_results": np.sqrt((words.weights * ~in_results) @ in_either),
        "best_for_clause": alike / (alike.max(axis=1, initial=0, keepdims=True) + _FAINT),
        "covered": covered,
        "beats_results": np.maximum(np.sqrt(alike) - covered, 0),
    }, alike


def _clause_features(view: View, claim: Claim) -> dict[str, Floats]:
    """A whole sentence of the description can state a condition; a fragment in a checklist seldom does."""
    fields = view.field[view.snapshot.statement_passages[[clause.statement for clause in claim.clauses]]]
    columns = {
        "clause_is_title": fields == Field.TITLE,
        "clause_in_description": fields == Field.DESCRIPTION,
        "clause_is_sentence": np.array([clause.text.endswith((".", "。")) for clause in claim.clauses]),
        "clause_length": np.log1p([min(len(clause.terms), _LONG_CLAUSE) for clause in claim.clauses]),
    }
    return {name: values[:, None].astype(float) for name, values in columns.items()}


def _statement_features(view: View, claim: Claim, statements: Ints, lag: Floats) -> dict[str, Floats]:
    """The divisors bring the logarithms to about 1."""
    snapshot = view.snapshot
    table, rows = snapshot.statements[statements], snapshot.statement_rows[statements]
    fields, settled = view.field[table["passage"]], (view.closed | view.records)[rows]
    return {
        "settled": settled,
        "outcome": view.in_outcome[table["passage"]],
        "commit": fields == Field.COMMIT,
        "description": fields == Field.DESCRIPTION,
        "binding": np.sqrt(table["binding"] / 100),
        "open_point": table["role"] == Role.OPEN,
        "length": np.log1p(np.minimum(table["length"], _LONG_STATEMENT).astype(float)),
        "lag": 2 * lag[rows],
        "similarity": np.sqrt(claim.similarity[rows]),
        "tied": claim.tied[rows],
        "age": np.log1p(np.maximum(claim.moment - view.last_active[rows], 0) / HOUR) / 8,
        "tracker_size": np.log([view.count]) / 6,
        "bias": np.ones(1),
    }
