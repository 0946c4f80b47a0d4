"""Whether a decision undoes an earlier one, and which statement that was."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from bd_related.index.segment import Edge
from bd_related.index.view import View
from bd_related.judge.matter import gist_of, same_matter
from bd_related.judge.reversal import SURE, announces_change, reversal_chance, turns_from, undoes
from bd_related.judge.weights import EVEN
from bd_related.retrieval.conflicts import Side
from bd_related.retrieval.standing import most_alike, standing_statements
from bd_related.review.decided import Decided

_EARLIER_TRIED = 4  # statements
_A_GUESS = 0.8  # how sure a reversal is that only its wording shows, against 1 for a link or a plain "reverted"
_HASH = re.compile(r"\b[0-9a-f]{7,40}\b")


class Reversal(NamedTuple):
    """`statement` is the later one, or -1. Only a link makes it `declared`."""

    statement: int
    earlier: Side | None
    declared: bool
    chance: float


class Reversals:
    def __init__(self, view: View) -> None:
        self._view = view
        superseded = ((old, new) for old, (new, how) in view.replaced_by.items() if how == Edge.SUPERSEDES)
        self._replaced = {new: old for old, new in superseded}

    def of(self, decided: Decided, texts: Mapping[int, str]) -> Iterator[Reversal]:
        """What the user's model has read is left to it, but for what plainly says that it undoes something."""
        view, snapshot = self._view, self._view.snapshot
        if earlier := self._superseded_by(decided.row):
            yield Reversal(-1, earlier, True, 1.0)
        if not view.closed[decided.row]:
            return
        for number in (number for number, text in texts.items() if undoes(text)):
            yield Reversal(number, self._undone(decided, texts[number]), False, 1.0)
        if not snapshot.readings.covers(snapshot.statement_places[decided.statements]).any():
            for number in (number for number, text in texts.items() if announces_change(text)):
                yield from (Reversal(number, side, False, _A_GUESS) for side in self._reversed(decided, texts[number]))

    def _superseded_by(self, row: int) -> Side | None:
        """A ticket that was only split up or folded into others, and whose reason names them, had decided nothing."""
        view, snapshot, old = self._view, self._view.snapshot, self._replaced.get(row)
        if old is None:
            return None
        numbers = view.statements_in(old, view.outcome)
        texts = snapshot.texts_of(old, numbers)
        if not len(numbers) or (view.tickets[old] and any(snapshot.id(row) in text for text in texts)):
            return None
        return Side(old, int(numbers[snapshot.statements["binding"][numbers].argmax()]))

    def _undone(self, decided: Decided, text: str) -> Side | None:
        """Among the tickets that its own names, by their IDs or their commits; none if it names none."""
        view, snapshot = self._view, self._view.snapshot
        ticket, named = snapshot.document(decided.row), view.graph.linked(decided.row)
        hashes = sorted({hash[:7].encode() for hash in _HASH.findall(f"{ticket.description} {ticket.close_reason}")})
        named[snapshot.statement_rows[snapshot.postings(hashes).statement]] = True
        among = (
            view.outcome
            & (named & ~view.only(decided.row) & (view.last_active < decided.time))[snapshot.statement_rows]
        )
        alike = most_alike(view, [text], ticket.title, among, 1)
        return next((Side(int(snapshot.statement_rows[found.statement]), found.statement) for found in alike), None)

    def _reversed(self, decided: Decided, text: str) -> Iterator[Side]:
        """Only where it names what it gives up: of real statements, hardly any other reversed the one most like it.

        A routine remark that two tickets both make, such as "moved to X instead", reverses nothing either.
        """
        view, snapshot = self._view, self._view.snapshot
        change, title = snapshot.mentions.take(text)[0], snapshot.document(decided.row).title
        standing = standing_statements(view, decided.row, decided.time - 1) & view.outcome
        standing &= ~view.family(decided.row)[snapshot.statement_rows]
        for statement, _, _ in most_alike(view, [change], "", standing, _EARLIER_TRIED):
            row = int(snapshot.statement_rows[statement])
            earlier = snapshot.mentions.take(snapshot.texts_of(row, np.array([statement]))[0])[0]
            is_repeat = announces_change(earlier) and same_matter(gist_of(change), gist_of(earlier)) >= EVEN
            if turns_from(change, earlier) and not is_repeat and reversal_chance(change, earlier, title) >= SURE:
                yield Side(row, statement)
