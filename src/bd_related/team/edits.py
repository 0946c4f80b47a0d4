"""Which of the statements that bind a file are worth saying at one edit of it.

The weights are logarithms of odds, fitted on model-labelled replays of real commits; docs/evaluation.md has the method.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bd_related.index.view import View
from bd_related.retrieval.overlap import MASS_FLOOR, rarity_of
from bd_related.team.bindings import STRONG, Binding
from bd_related.text.everyday import everydayness
from bd_related.text.judgement import is_rule
from bd_related.text.tokens import count_terms

_SHARED_WORDS, _SAME_SUBJECT, _MERIT, _SUBJECT_LINE = 1.2, 1.0, 0.2, -1.3
_WHOLE_EDIT = 2.5  # set by reading: an edit of one line has few words to share, and the replays have few such edits
_WORTH_SAYING = 2.7  # about even odds of helping
_TASK_WORD = 0.25  # beside a word of the edit; the ticket's words mostly choose between equals
_READ_CHARS = 3000


@dataclass(frozen=True)
class Edit:
    """`text` is what the agent replaced and what it wrote. `task` is the text of the ticket that it has claimed."""

    path: str
    text: str
    task: str = ""


def bearing_on(edit: Edit, view: View, bindings: Sequence[Binding]) -> list[Binding]:
    """The statements that speak of what is being changed, and those that bind any edit of the file; the best first."""
    of_path = count_terms(edit.path).keys()  # all of them are about the file
    written, asked = (count_terms(text[:_READ_CHARS]).keys() - of_path for text in (edit.text, edit.task))
    titles = [count_terms(binding.document.title).keys() - of_path for binding in bindings]
    weights = _weights(view, sorted(written.union(asked, *titles)))

    def mass(terms: Iterable[bytes]) -> float:
        return sum(weights[term] for term in sorted(terms))

    def nearness(text: str, title: set[bytes]) -> float:
        terms = count_terms(text).keys()
        return (
            _SHARED_WORDS * math.sqrt(mass(terms & written) + _TASK_WORD * mass(terms & (asked - written)))
            + _SAME_SUBJECT * mass(title & (written | asked)) / (mass(title) + MASS_FLOOR)
            + _WHOLE_EDIT * mass(written & (terms | title)) / (mass(written) + MASS_FLOOR)
        )

    found = []
    for binding, title in zip(bindings, titles, strict=True):
        subjects = {commit.message.partition("\n")[0] for commit in binding.document.commits}
        doubt = _SUBJECT_LINE * np.array([text in subjects and not is_rule(text) for text in binding.texts])
        odds = np.array([nearness(text, title) for text in binding.texts]) + _MERIT * binding.merits + doubt
        said = (odds >= _WORTH_SAYING) | (binding.merits + doubt >= STRONG)
        if said.any():
            said |= odds > odds[said].max()  # once a document is shown, its statement nearest to the edit is too
            found.append(replace(binding, merits=STRONG + np.maximum(odds, 0)).only(said))
    return sorted(found, key=lambda binding: -round(binding.merit, 5))


def _weights(view: View, terms: list[bytes]) -> dict[bytes, float]:
    postings = view.snapshot.postings(terms)
    seen = view.visible_statements[postings.statement]
    rarity = rarity_of(view, postings.term[seen], postings.statement[seen], everydayness(terms))
    return dict(zip(terms, (rarity**2).tolist(), strict=True))
