"""Signals from shared words."""

import numpy as np

from bd_related.index.arrays import Floats, max_by, sum_by
from bd_related.index.view import View
from bd_related.judge.roles import Role
from bd_related.retrieval.matches import relative
from bd_related.retrieval.query import Claim, Search
from bd_related.text.passages import Field

_RARE = 5  # tickets that use a word
_RARE_LENGTH_POWER = 0.3  # a rare word counts nearly as much in a long ticket
_TITLE_FLOOR = 2  # terms added to a title's length
_USUAL_TITLE = 9  # terms
_FULL_RECORD = 6  # the logarithm of 400 terms, about a page


def claim_words(view: View, claim: Claim) -> Floats:
    return np.sqrt(claim.similarity)


def claim_bm25(view: View, claim: Claim) -> Floats:
    return np.sqrt(relative(claim.matches.bm25(claim.term_weights), claim.allowed))


def claim_title(view: View, claim: Claim) -> Floats:
    """The claimed ticket speaks of what the other one's title names."""
    matches = claim.matches
    in_title = matches.hit_field == Field.TITLE
    weights = claim.term_weights * matches.idf**2
    products = sum_by(matches.hit_row[in_title], weights[matches.hit_term[in_title]], view.size)
    lengths = matches.passage_lengths[view.snapshot.passage_starts[:-1]]
    return np.sqrt(relative(products / np.sqrt(lengths + _TITLE_FLOOR), claim.allowed))


def claim_rare_words(view: View, claim: Claim) -> Floats:
    """Identifiers, paths and names that only a handful of tickets use."""
    weights = claim.term_weights * (claim.matches.rows_with <= _RARE)
    return np.sqrt(relative(claim.matches.tf_idf(weights, _RARE_LENGTH_POWER), claim.allowed))


def claim_same_template(view: View, claim: Claim) -> Floats:
    """Its weight is negative: the usual false match is the same boilerplate about something else."""
    sketches = view.snapshot.documents["task_sketch"]
    shares: Floats = (sketches == sketches[claim.row]).mean(axis=1)
    return shares


def search_bm25(view: View, search: Search) -> Floats:
    return search.bm25


def search_passage(view: View, search: Search) -> Floats:
    return relative(max_by(view.snapshot.passage_rows, search.passage_words, view.size), search.allowed)


def search_coverage(view: View, search: Search) -> Floats:
    """The share of the search's words that the ticket has at all, the rare ones counting most."""
    matches = search.matches
    return matches.per_row(matches.idf[matches.term]) / max(float(matches.idf.sum()), 1e-9)


def search_title(view: View, search: Search) -> Floats:
    """A short title that has the search's words."""
    titles = view.snapshot.statement_starts[:-1]
    lengths = view.snapshot.statements["length"][titles].astype(float)
    shortness: Floats = np.sqrt(_USUAL_TITLE / (lengths + _TITLE_FLOOR))
    return statement_shares(view, search)[titles] * shortness


def search_statement(view: View, search: Search) -> Floats:
    """The words stand together in one decision or caveat, in any field or commit."""
    binding = view.telling & (view.snapshot.statements["role"] > Role.PLAIN)
    return relative(
        max_by(view.snapshot.statement_rows, statement_shares(view, search) * binding, view.size), search.allowed
    )


def statement_shares(view: View, search: Search) -> Floats:
    """For each statement, the share of the search's words that it has, the rare ones counting most."""
    matches = search.matches
    found = sum_by(matches.use_statement, matches.idf[matches.use_term], len(view.snapshot.statements))
    return found / max(float(matches.idf.sum()), 1e-9)


def search_decided(view: View, search: Search) -> Floats:
    """How much the ticket records beyond its task."""
    recorded = view.per_row(search.matches.passage_lengths * (view.field >= Field.DESIGN))
    return np.minimum(np.log1p(recorded) / _FULL_RECORD, 1)
