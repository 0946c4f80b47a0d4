"""The decisions that stand and are most like what a ticket has just said: those that it could contradict."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bd_related.index.arrays import Flags, Floats, distinct, sum_by
from bd_related.index.view import View
from bd_related.text.passages import Field
from bd_related.text.tokens import count_terms

# These put the most planted contradictions among the first.
_IN_THE_TITLE, _ANY_STATEMENT = 0.5, 0.2  # what a word of the earlier title counts for; and a statement that is plain
_LENGTH_FLOOR = 100  # terms
_MOST_OF_A_TICKET = 3


class Alike(NamedTuple):
    """The statement with this number is like the text in this `place`."""

    statement: int
    place: int
    score: float


def standing_statements(view: View, row: int, before: float) -> Flags:
    """What other documents had decided by then, in an outcome or a comment, and nothing has superseded."""
    snapshot = view.snapshot
    others = view.exists & ~view.only(row)
    others[list(view.replaced_by)] = False
    passages = (view.in_outcome | (view.field == Field.COMMENT)) & (view.field != Field.COMMIT)
    passages &= others[snapshot.passage_rows] & (snapshot.passages["visible"] <= before)
    standing: Flags = view.telling & passages[snapshot.statement_passages] & ~view.retracted & ~view.muted
    return standing


def most_alike(view: View, texts: Sequence[str], subject: str, among: Flags, n: int) -> list[Alike]:
    """The best first. `subject` is the title of the ticket that says these `texts`."""
    snapshot, numbers = view.snapshot, np.flatnonzero(among)
    if not len(numbers) or not texts:
        return []
    table, rows = snapshot.statements[numbers], snapshot.statement_rows[numbers]
    prior = (_ANY_STATEMENT + table["binding"] / 100) / np.sqrt(table["length"] + float(_LENGTH_FLOOR))
    titles, whole = snapshot.statement_starts[rows], _likeness_of_tickets(view, " ".join([subject, *texts]))[rows]
    best, places = np.zeros(len(numbers)), np.zeros(len(numbers), int)
    for place, text in enumerate(texts):
        shared = _shared(view, text)
        scores = np.round((shared[numbers] + _IN_THE_TITLE * shared[titles] + whole) * prior, 6)
        places[scores > best], best = place, np.maximum(best, scores)
    found: list[Alike] = []
    for at in np.lexsort((table["text_key"], -best))[: n * _MOST_OF_A_TICKET].tolist():
        of_its_ticket = sum(snapshot.statement_rows[other.statement] == rows[at] for other in found)
        if best[at] and of_its_ticket < _MOST_OF_A_TICKET:
            found.append(Alike(int(numbers[at]), int(places[at]), float(best[at])))
    return found[:n]


def _likeness_of_tickets(view: View, text: str) -> Floats:
    """For every row, the squared rarity of the words that it has anywhere; less for a long one."""
    snapshot, terms = view.snapshot, sorted(count_terms(view.snapshot.mentions.take(text)[0]))
    postings = snapshot.postings(terms)
    seen = view.visible_statements[postings.statement]
    pairs = distinct(postings.term[seen] * np.int64(view.size) + snapshot.statement_rows[postings.statement[seen]])
    mass = sum_by(pairs % view.size, view.rarity(terms)[pairs // view.size] ** 2, view.size)
    lengths: Floats = view.per_row(snapshot.passages["length"])
    return mass / np.sqrt(1 + lengths / _LENGTH_FLOOR)


def _shared(view: View, text: str) -> Floats:
    """For every statement, the squared rarity of the words that it has of this text."""
    terms = sorted(count_terms(view.snapshot.mentions.take(text)[0]))
    postings = view.snapshot.postings(terms)
    return sum_by(postings.statement, view.rarity(terms)[postings.term] ** 2, len(view.snapshot.statements))
