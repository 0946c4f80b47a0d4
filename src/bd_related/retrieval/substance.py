"""Whether two texts have anything of substance in common. Without that a result is weak, whatever its score.

A template, a title tag, a bare number or an everyday word is no substance.
"""

import re
from itertools import takewhile

import numpy as np

from bd_related.index.view import View
from bd_related.retrieval.query import Claim, Search
from bd_related.text.everyday import EVERYDAY, everydayness
from bd_related.text.tokens import count_terms, is_unspaced, term_spans

_TAG = re.compile(r"\s*(?:(?:\[[^\]]*\]|【[^】]*】)\s*|[\w-]+(?:\([^)]*\))?!?[:：]\s*)*")  # "[ui]", "fix(ui):"
_ENOUGH = 0.85  # one technical word, or a few ordinary ones
_MOST_OF_A_SEARCH = 0.6


def claim_has_substance(view: View, claim: Claim, row: int) -> bool:
    if claim.tied[row]:
        return True
    snapshot = view.snapshot
    keys = snapshot.statements["text_key"]
    theirs = set(keys[slice(*snapshot.statement_starts[row : row + 2])].tolist()) - {0}
    body = (clause for clause in claim.clauses[1:] if int(keys[clause.statement]) not in theirs)
    terms = {claim.terms[place] for clause in body for place in clause.terms}
    terms |= _subject(claim.ticket.title, snapshot.document(row).title)
    shared = [term for place in claim.matches.term[claim.matches.row == row] if (term := claim.terms[place]) in terms]
    # Two characters of a script without spaces are as often the seam between two words as a word.
    shares = np.array([0.5 if is_unspaced(term.decode(errors="ignore")) else 1.0 for term in shared])
    return bool(shares @ (1 - everydayness(shared)) >= _ENOUGH)


def search_has_substance(search: Search, row: int) -> bool:
    """Not if one everyday word is all that was found of it."""
    matches = search.matches
    found = matches.term[matches.row == row]
    if len(found) != 1 or matches.everydayness[found[0]] < EVERYDAY:
        return True
    return bool(matches.idf[found[0]] >= _MOST_OF_A_SEARCH * matches.idf.sum())


def _subject(title: str, other_title: str) -> set[bytes]:
    """The terms of a title without its tag, and without the everyday opening or ending that the other has too."""
    ours, theirs = (_terms_in_order(_TAG.sub("", text, 1) or text) for text in (title, other_title))
    frame = _shared_opening(ours, theirs) + _shared_opening(ours[::-1], theirs[::-1])
    return set(count_terms(_TAG.sub("", title, 1) or title)) - set(frame)


def _terms_in_order(title: str) -> list[bytes]:
    return [term for _, _, term in term_spans(title)]


def _shared_opening(ours: list[bytes], theirs: list[bytes]) -> list[bytes]:
    """Up to its last everyday word, and only where both titles go on to say something else."""
    opening = [term for term, _ in takewhile(lambda pair: pair[0] == pair[1], zip(ours, theirs, strict=False))]
    everyday = np.flatnonzero(everydayness(opening) >= EVERYDAY)
    return opening[: everyday[-1] + 1] if len(everyday) and len(opening) < min(len(ours), len(theirs)) else []
