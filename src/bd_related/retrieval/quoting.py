"""The features by which the judge chooses among one ticket's statements: their own, the claim's and a search's."""

from typing import NamedTuple

import numpy as np

from bd_related.index.arrays import Flags, Floats, Ints, find
from bd_related.index.view import View
from bd_related.judge.bearing import SEARCH_QUOTE, quote_chances
from bd_related.judge.roles import Role
from bd_related.judge.weights import shipped_models
from bd_related.retrieval.matches import relative
from bd_related.retrieval.overlap import ClauseWords, likeness, terms_in
from bd_related.retrieval.query import Claim, Search
from bd_related.text.passages import Field

OF_THE_CLAIM = (
    *("claim_words", "claim_density", "words_only_here", "title_words", "best_clause"),
    *("its_clause", "side_binding", "side_outcome"),
)
_LONG_STATEMENT = 40  # terms, past which length says no more
_LENGTH_FLOOR = 10  # terms added to a statement's length, so that a short one does not win on one word
_OPENING = 200  # characters; writers put the point first
_FAR_IN = 1200  # characters, past which being later says no more
_LONGEST_MARKER = 4  # characters of "- " or "10. " before a field's first statement
_SHARE_FLOOR = 0.05  # so that a ticket's best statement is no perfect match when it has next to nothing


class Judged(NamedTuple):
    """Some statements of one ticket, each with its chance to be the one that the reader needs."""

    statements: Ints
    chances: Floats


def judged_for_search(view: View, search: Search, row: int) -> Judged:
    """Code, a log or chatter is offered only for words that the ticket has nowhere else."""
    numbers = np.arange(*view.snapshot.statement_starts[row : row + 2])
    fields, telling = view.field[view.snapshot.statement_passages[numbers]], view.telling[numbers]
    has = _terms_in(view, search, row, numbers)
    unshown = ~has[:, telling | (fields == Field.TITLE)].any(axis=1)
    may_be_quoted = (fields > Field.LABELS) & ~(view.records[row] & (fields == Field.DESCRIPTION))
    offered = telling | (may_be_quoted & has[unshown].any(axis=0) & view.visible_statements[numbers])
    if not offered.any():
        return Judged(numbers[offered], np.zeros(0))
    idf, statements = search.matches.idf, numbers[offered]
    shares = idf @ has[:, offered] / max(float(idf.sum()), 1e-9)
    if search.closeness is not None:  # for a search in other words
        shares = np.maximum(shares, search.closeness[view.snapshot.statement_passages[statements]].clip(0, 1) / 2)
    features = own_features(view, statements) | search_features(view, search, statements, shares)
    shows_more = has[~has[:, 0]][:, offered].sum(axis=0) > 0  # than the title, which is shown anyway
    return Judged(statements, quote_chances(shipped_models()[SEARCH_QUOTE], features, shows_more))


def own_features(view: View, statements: Ints) -> dict[str, Floats]:
    table = view.snapshot.statements[statements]
    fields, first = view.field[table["passage"]], table["start"] < _LONGEST_MARKER
    features = {
        "outcome": view.in_outcome[table["passage"]],
        "close_reason": fields == Field.CLOSE_REASON,
        "commit": fields == Field.COMMIT,
        "commit_subject": (fields == Field.COMMIT) & first,
        "task_done": view.closed[view.snapshot.statement_rows[statements]] & (fields <= Field.ACCEPTANCE_CRITERIA),
        "acceptance_criteria": fields == Field.ACCEPTANCE_CRITERIA,
        "binding": table["role"] > Role.PLAIN,
        "length": np.log1p(np.minimum(table["length"], _LONG_STATEMENT).astype(float)),
        "first": first,
        "position": np.log1p(np.minimum(table["start"], _FAR_IN) / _OPENING),
        "field_size": np.log(np.bincount(fields)[fields]) / 2,
    }
    return {name: np.asarray(values, float) for name, values in features.items()}


def quote_features(
    view: View, claim: Claim, words: ClauseWords, statements: Ints, clause: int | None
) -> dict[str, Floats]:
    """`clause` is the one that the ticket bears on; None for a result of the whole claim."""
    own, has = own_features(view, statements), terms_in(claim, claim.matches.use_statement, statements)
    alike = np.sqrt(likeness(view, words, statements, has))
    shared = np.sqrt((claim.term_weights * words.rarity**2) @ has)
    alone = np.sqrt((claim.term_weights * words.rarity**2 * (has.sum(axis=1) == 1)) @ has)
    density = shared / np.sqrt(view.snapshot.statements["length"][statements].astype(float) + _LENGTH_FLOOR)
    is_side = float(clause is not None)
    return own | {
        "claim_words": shared / (shared.max() + 0.1),
        "claim_density": density / (density.max() + 0.01),
        "words_only_here": alone / (alone.max() + 0.1),
        "title_words": alike[0],
        "best_clause": alike.max(axis=0),
        "its_clause": is_side * alike[clause or 0],
        "side_binding": is_side * own["binding"],
        "side_outcome": is_side * own["outcome"] * (1 - own["commit"]),
    }


def search_features(view: View, search: Search, statements: Ints, shares: Floats) -> dict[str, Floats]:
    """`shares` says how much of the search each statement has."""
    in_passage = search.passage_words[view.snapshot.statement_passages[statements]]
    return {
        "search_words": shares,
        "most_search_words": shares / (shares.max() + _SHARE_FLOOR),
        "passage_search_words": relative(in_passage, np.ones(len(statements), bool)),
        "after_search_words": np.append(0, shares[:-1] * (np.diff(statements) == 1)),
    }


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
