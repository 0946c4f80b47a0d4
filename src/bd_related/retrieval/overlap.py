"""Which words the clauses of a claim share with given statements. Matrices have a row for each clause."""

from dataclasses import dataclass

import numpy as np

from bd_related.index.arrays import Floats, Ints, distinct, flagged
from bd_related.index.view import View
from bd_related.retrieval.query import Claim

_TITLE_SHARE = 0.6  # a word in a ticket's title counts so much for each of its statements
MASS_FLOOR = 0.3  # added to a clause's weight, so that two common words are no perfect match
_LENGTH_FLOOR, _USUAL_LENGTH, _LENGTH_POWER = 15, 30, 0.3  # a long statement matches more by chance


@dataclass(frozen=True)
class ClauseWords:
    """`weights` has a column for each of the claim's terms: its squared `rarity` where the clause has it, else 0.

    `own` keeps the terms that occur in no other clause, which are what sets a side remark apart.
    """

    rarity: Floats
    weights: Floats
    own: Floats

    @property
    def mass(self) -> Floats:
        mass: Floats = self.weights.sum(axis=1, keepdims=True) + MASS_FLOOR
        return mass


def clause_words(view: View, claim: Claim) -> ClauseWords:
    rarity = view.rarity(claim.terms, (claim.matches.use_term, claim.matches.use_statement))
    has = np.zeros((len(claim.clauses), len(claim.terms)), bool)
    for place, clause in enumerate(claim.clauses):
        has[place, clause.terms] = True
    weights = has * rarity**2
    return ClauseWords(rarity, weights, weights * (has.sum(axis=0) == 1))


def terms_in(claim: Claim, places: Ints, wanted: Ints) -> Floats:
    """A row for each term and a column for each of `wanted`: 1 where the term is used there.

    `places` says where each use of a term is: in which statement, passage or row.
    """
    ordered = distinct(wanted)
    is_wanted = flagged(ordered, ordered.max(initial=0) + 2)  # the last stands for all later places
    uses = np.flatnonzero(is_wanted.take(places, mode="clip"))
    found = np.zeros((len(claim.terms), len(ordered)))
    found[claim.matches.use_term[uses], np.searchsorted(ordered, places[uses])] = 1
    matrix: Floats = found if np.array_equal(ordered, wanted) else found[:, np.searchsorted(ordered, wanted)]
    return matrix


def title_terms(view: View, claim: Claim, statements: Ints) -> Floats:
    """As `terms_in`, for the title of each statement's ticket."""
    titles = view.snapshot.statement_starts[view.snapshot.statement_rows[statements]]
    return terms_in(claim, claim.matches.use_statement, titles)


def with_titles(in_statement: Floats, in_title: Floats) -> Floats:
    return np.maximum(in_statement, _TITLE_SHARE * in_title)


def length_damping(view: View, statements: Ints) -> Floats:
    lengths = view.snapshot.statements["length"][statements].astype(np.float64)
    return ((lengths + _LENGTH_FLOOR) / _USUAL_LENGTH) ** _LENGTH_POWER


def likeness(view: View, words: ClauseWords, statements: Ints, has: Floats) -> Floats:
    """Of each clause to each statement, like a cosine. `has` is from `terms_in`."""
    scaled: Floats = words.weights @ has / np.sqrt(words.mass) / length_damping(view, statements)
    return scaled
