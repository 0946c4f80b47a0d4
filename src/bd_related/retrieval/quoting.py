"""Which of a ticket's statements a claimer needs: the features that the `quote` weights are fitted on."""

import numpy as np

from bd_related.index.arrays import Floats, Ints
from bd_related.index.view import View
from bd_related.retrieval.overlap import ClauseWords, likeness, terms_in
from bd_related.retrieval.query import Claim
from bd_related.text.judgement import Role
from bd_related.text.passages import Field

_LONG_STATEMENT = 40  # terms, past which length says no more
_LENGTH_FLOOR = 10  # terms added to a statement's length, so that a short one does not win on one word
_OPENING = 200  # characters; writers put the point first
_FAR_IN = 1200  # characters, past which being later says no more
_LONGEST_MARKER = 4  # characters of "- " or "10. " before a field's first statement


def quote_features(
    view: View, claim: Claim, words: ClauseWords, statements: Ints, clause: int | None
) -> dict[str, Floats]:
    """For statements of one ticket. `clause` is the one that it bears on; None for a result of the whole claim."""
    table = view.snapshot.statements[statements]
    fields, lengths = view.field[table["passage"]], table["length"].astype(float)
    row = view.snapshot.statement_rows[statements[0]]
    has = terms_in(claim, claim.matches.use_statement, statements)
    alike = np.sqrt(likeness(view, words, statements, has))
    shared = np.sqrt((claim.term_weights * words.rarity**2) @ has)
    alone = np.sqrt((claim.term_weights * words.rarity**2 * (has.sum(axis=1) == 1)) @ has)
    density = shared / np.sqrt(lengths + _LENGTH_FLOOR)
    first = table["start"] < _LONGEST_MARKER
    is_side = float(clause is not None)
    features = {
        "claim_words": shared / (shared.max() + 0.1),
        "claim_density": density / (density.max() + 0.01),
        "words_only_here": alone / (alone.max() + 0.1),
        "title_words": alike[0],
        "best_clause": alike.max(axis=0),
        "its_clause": is_side * alike[clause or 0],
        "outcome": view.closed[row] & (fields >= Field.NOTES),
        "close_reason": fields == Field.CLOSE_REASON,
        "commit": fields == Field.COMMIT,
        "commit_subject": (fields == Field.COMMIT) & first,
        "task_done": view.closed[row] & (fields <= Field.ACCEPTANCE_CRITERIA),
        "acceptance_criteria": fields == Field.ACCEPTANCE_CRITERIA,
        "binding": table["role"] > Role.PLAIN,
        "side_binding": is_side * (table["role"] > Role.PLAIN),
        "side_outcome": is_side * (view.closed[row] & (fields >= Field.NOTES) & (fields != Field.COMMIT)),
        "length": np.log1p(np.minimum(lengths, _LONG_STATEMENT)),
        "first": first,
        "position": np.log1p(np.minimum(table["start"], _FAR_IN) / _OPENING),
        "field_size": np.log(np.bincount(fields)[fields]) / 2,
    }
    return {name: np.asarray(values, float) for name, values in features.items()}
