"""Each clause of a claim paired with the statements that may bear on it, and the features of those pairs."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bd_related.index.arrays import Flags, Floats, Ints, distinct, flagged, sum_by
from bd_related.index.vectors import Matrix, Vectors
from bd_related.index.view import View
from bd_related.retrieval.cosines import enough, estimate
from bd_related.retrieval.overlap import (
    ClauseWords,
    length_damping,
    likeness,
    terms_in,
    title_terms,
    with_titles,
)
from bd_related.retrieval.query import Claim
from bd_related.text.judgement import Role
from bd_related.text.passages import Field
from bd_related.times import HOUR

# For each clause: the statements that its words propose, the passages that its vector proposes, and the pairs kept.
_BY_WORDS, _BY_VECTOR, _KEPT_BY_WORDS, _KEPT_BY_VECTOR = 25, 5, 15, 10
_FAINT = 0.05  # the weight of a term that more than a quarter of the tickets use; it proposes nothing
_MOST_PASSAGES = 20_000  # that vectors propose from: those of the open and the latest closed tickets
_CENTRING = 0.5  # so much of what all passages share is taken out of each vector
_CENTRE_SAMPLE = 1000  # passages from which that is estimated
_LONG_STATEMENT, _LONG_CLAUSE = 40, 14  # terms, past which length says no more


@dataclass(frozen=True)
class Pairs:
    """Parallel arrays. `clause` is a place in the claim's clauses."""

    clause: Ints
    statement: Ints
    features: Mapping[str, Floats]
    with_vectors: bool


@dataclass(frozen=True)
class _Meaning:
    """The clauses' centred vectors, and how their cosines with the tracker's passages are spread."""

    vectors: Vectors
    centre: Matrix
    clauses: Matrix
    mean: Floats
    deviation: Floats
    proposed: Ints  # passages

    def cosines(self, places: Ints) -> Floats:
        return np.asarray(self.clauses @ _unit(self.vectors.take(places) - self.centre).T, np.float64)


def pairs_of(view: View, claim: Claim, words: ClauseWords, lag: Floats, covering: Flags) -> Pairs:
    """`lag` is how far each row's score is behind the last result. `covering` flags the strong results."""
    snapshot = view.snapshot
    usable = view.telling & claim.allowed[snapshot.statement_rows]
    shown = usable & covering[snapshot.statement_rows]
    usable &= ~shown
    meaning = _meaning(view, claim)
    proposed = shown.copy()
    proposed[_proposed_by_words(view, claim, words, usable)] = True
    if meaning:
        proposed |= usable & flagged(meaning.proposed, len(view.field))[snapshot.statement_passages]
    statements = np.flatnonzero(proposed)
    shown = shown[statements]

    features, alike = _word_features(view, claim, words, statements, shown, covering)
    features |= _clause_features(view, claim) | _statement_features(view, claim, statements, lag)
    kept = _best_of_each(alike * ~shown, _KEPT_BY_WORDS)
    if meaning:
        by_vectors, cosines = _vector_features(view, claim, meaning, statements, shown, alike)
        features |= by_vectors
        kept |= _best_of_each((cosines + 1) * ~shown, _KEPT_BY_VECTOR)
    clause, column = np.nonzero(kept)
    flat = {
        name: np.broadcast_to(values, kept.shape)[clause, column].astype(float) for name, values in features.items()
    }
    return Pairs(clause, statements[column], flat, meaning is not None)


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
        proposed.append(found[_best_of_each(scores[None], _BY_WORDS)[0]])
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
        "outcome": (settled & (fields >= Field.NOTES)) | view.records[rows],
        "commit": fields == Field.COMMIT,
        "description": fields == Field.DESCRIPTION,
        "binding": table["role"] > Role.PLAIN,
        "open_point": table["role"] == Role.OPEN,
        "length": np.log1p(np.minimum(table["length"], _LONG_STATEMENT).astype(float)),
        "lag": 2 * lag[rows],
        "similarity": np.sqrt(claim.similarity[rows]),
        "tied": claim.tied[rows],
        "age": np.log1p(np.maximum(claim.moment - view.last_active[rows], 0) / HOUR) / 8,
        "tracker_size": np.log([view.count]) / 6,
        "bias": np.ones(1),
    }


def _meaning(view: View, claim: Claim) -> _Meaning | None:
    """None until the clauses have their vectors, and enough of the tracker does."""
    snapshot, vectors = view.snapshot, view.snapshot.vectors
    if vectors is None or claim.cosines is None:
        return None
    clauses = np.array([clause.statement for clause in claim.clauses])
    places = snapshot.vectors_of(clauses)
    awaited = snapshot.with_vectors[clauses] & (vectors.rows_of(snapshot.statements["text_key"][clauses]) < 0)
    prose = view.visible & (view.field >= Field.DESCRIPTION) & claim.allowed[snapshot.passage_rows]
    known = prose & (snapshot.passage_vectors >= 0)
    if awaited.any() or (places < 0).any() or not enough(known, prose):
        return None
    passages = np.flatnonzero(known)
    if len(passages) > _MOST_PASSAGES:
        latest = np.where(view.closed, view.last_active, np.inf)[snapshot.passage_rows[passages]]
        passages = passages[np.argsort(-latest, kind="stable")[:_MOST_PASSAGES]]
    stored = snapshot.passage_vectors[passages]
    step = max(len(stored) // _CENTRE_SAMPLE, 1)  # vectors are in the order of their keys, so this is a fair sample
    centre = _CENTRING * vectors.take(np.sort(stored)[::step]).mean(axis=0, dtype=np.float64).astype(np.float32)
    asking = _unit(vectors.take(places) - centre)
    # For a unit vector v, the length of v - centre follows from its product with the centre; so one pass does it all.
    against = np.vstack((asking, centre))
    products = np.concatenate([against @ block.T for block in vectors.blocks(stored)], axis=1)
    lengths = np.sqrt(1 - 2 * products[-1] + centre @ centre)
    cosines = ((products[:-1] - (asking @ centre)[:, None]) / lengths).astype(np.float64)
    proposed = passages[_best_of_each(cosines, _BY_VECTOR).any(axis=0)]
    spread = cosines.mean(axis=1, keepdims=True), np.maximum(cosines.std(axis=1, keepdims=True), _FAINT)
    return _Meaning(vectors, centre, asking, *spread, proposed)


def _vector_features(
    view: View, claim: Claim, meaning: _Meaning, statements: Ints, shown: Flags, alike: Floats
) -> tuple[dict[str, Floats], Floats]:
    """Also gives the cosine of each pair. Where a ticket has no vector yet, its words speak for it."""
    snapshot = view.snapshot

    def cosines_with(places: Ints) -> Floats:
        cosines, known = meaning.cosines(places), np.broadcast_to(places >= 0, alike.shape)
        if known.all():
            return cosines
        return np.where(known, cosines, estimate(cosines.ravel(), known.ravel(), alike.ravel()).reshape(alike.shape))

    cosines = cosines_with(snapshot.vectors_of(statements))
    others = max(len(claim.clauses) - 1, 1)
    task_cosines = np.zeros(view.size) if claim.cosines is None else claim.cosines
    return {
        "meaning": (cosines - meaning.mean) / meaning.deviation / 5,
        "passage_meaning": cosines_with(snapshot.passage_vectors[snapshot.statement_passages[statements]]),
        "task_meaning": task_cosines[snapshot.statement_rows[statements]],
        "meaning_of_best": cosines.max(axis=1, initial=0, keepdims=True),
        "meaning_covered": cosines[:, shown].max(axis=1, initial=0, keepdims=True),
        "meaning_to_other_clauses": (cosines.sum(axis=0) - cosines) / others,
        "clause_like_others": ((meaning.clauses @ meaning.clauses.T).sum(axis=1, keepdims=True) - 1) / others,
    }, cosines


def _unit(matrix: Matrix) -> Matrix:
    unit: Matrix = matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-6)
    return unit
