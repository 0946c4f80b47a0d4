"""Why a person should look at a decision, in words."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from bd_related.index.arrays import Table, max_by, sum_by
from bd_related.index.segment import Edge
from bd_related.index.view import View
from bd_related.judge.reversal import SURE, announces_change
from bd_related.judge.roles import Role, is_rule
from bd_related.retrieval.conflicts import unsettled_in
from bd_related.retrieval.reversals import reverses_outcome
from bd_related.review.decided import Decided
from bd_related.team.clashes import taken_twice
from bd_related.text import cues
from bd_related.text.tokens import count_terms
from bd_related.times import HOUR

_EXCEPTION = cues.Cues(
    "except, an exception to, as an exception, only exception, exempt, unless, außer, excepto, sauf, кроме", "例外 除外"
)
_NONE = cues.Cues("nothing, none, no open, no remaining, nichts, nada, rien, ничего")  # is left open
_CUE_REACH = 6  # words before a number
_EARLIER_TRIED = 2  # tickets whose outcome shares the most words with a reversal


class Weight(IntEnum):
    """Each outweighs all below it."""

    RULE = 1
    OPEN = 2
    NUMBER = 4
    REVERSAL = 8
    TAKEN_TWICE = 16
    CONFLICT = 32


@dataclass(frozen=True)
class Risk:
    """`statement` is the one that carries it, or -1."""

    weight: Weight
    words: str
    statement: int


def urgent_risks(view: View) -> dict[int, list[Risk]]:
    """By row, the conflicts and the numbers that were taken twice. A ticket need have no decision for these."""
    found: dict[int, list[Risk]] = {}
    for later, earlier, judged in unsettled_in(view):
        words = f"{'conflicts' if judged else 'may conflict'} with {view.snapshot.id(earlier.row)}"
        found.setdefault(later.row, []).append(Risk(Weight.CONFLICT, words, later.statement))
    for row, other, written, statement in taken_twice(view):
        words = f"took {written}, which {view.snapshot.id(other)} took too"
        found.setdefault(row, []).append(Risk(Weight.TAKEN_TWICE, words, statement))
    return found


class Risks:
    def __init__(self, view: View) -> None:
        self._view, snapshot = view, view.snapshot
        superseded = ((old, new) for old, (new, how) in view.replaced_by.items() if how == Edge.SUPERSEDES)
        self._replaced = {new: old for old, new in superseded if view.has_reason[old] or view.records[old]}
        pointing = view.graph.of(Edge.DISCOVERED, Edge.MENTION, Edge.BLOCKS, Edge.OTHER)
        is_later = view.created[pointing.source] > view.created[pointing.target]
        # A ticket that only mentions or waits for this one follows it up if it was filed about when this one closed.
        at_the_close = view.created[pointing.source] >= view.last_active[pointing.target] - HOUR
        self._followed_up = pointing.where(is_later & (at_the_close | (pointing.type == Edge.DISCOVERED))).step(
            view.exists
        )
        numbers = snapshot.numbers
        named = numbers["marked"] & ~numbers["next"] & view.visible_statements[numbers["statement"]]
        self._numbers = numbers[named]
        self._planned = self._numbers[
            (view.tickets & ~view.closed)[snapshot.statement_rows[self._numbers["statement"]]]
        ]

    def of(self, decided: Decided) -> list[Risk]:
        """The first of each kind."""
        texts = dict(
            zip(decided.statements.tolist(), self._view.snapshot.texts_of(decided.row, decided.statements), strict=True)
        )
        kinds = self._reversals, self._clashes, self._open_points, self._rules
        return [risk for kind in kinds if (risk := next(kind(decided, texts), None))]

    def _reversals(self, decided: Decided, texts: dict[int, str]) -> Iterator[Risk]:
        view, snapshot = self._view, self._view.snapshot
        if decided.row in self._replaced:
            yield Risk(Weight.REVERSAL, f"reverses {snapshot.id(self._replaced[decided.row])}", -1)
        if (
            not view.closed[decided.row]
            or snapshot.readings.covers(snapshot.statement_places[decided.statements]).any()
        ):
            return
        for number, text in texts.items():
            if announces_change(text):
                change, subject = snapshot.mentions.take(text)[0], snapshot.document(decided.row).title
                for earlier_row in self._earlier_like(decided, change):
                    if reverses_outcome(view, change, subject, earlier_row) >= SURE:
                        yield Risk(Weight.REVERSAL, f"may reverse {snapshot.id(earlier_row)}", number)

    def _earlier_like(self, decided: Decided, text: str) -> list[int]:
        view, snapshot, terms = self._view, self._view.snapshot, sorted(count_terms(text))
        postings = snapshot.postings(terms)
        hits = view.outcome[postings.statement]
        by_statement = sum_by(postings.statement[hits], view.rarity(terms)[postings.term[hits]], len(view.outcome))
        found = np.flatnonzero(by_statement)
        scores = max_by(snapshot.statement_rows[found], by_statement[found], view.size)
        scores *= view.closed & (view.last_active < decided.time) & ~view.only(decided.row)
        return [row for row in np.argsort(-scores, kind="stable")[:_EARLIER_TRIED].tolist() if scores[row]]

    def _clashes(self, decided: Decided, texts: dict[int, str]) -> Iterator[Risk]:
        snapshot, planned = self._view.snapshot, self._planned
        first, last = np.searchsorted(self._numbers["statement"], [min(texts, default=0), max(texts, default=-1) + 1])
        for taken in self._numbers[first:last]:
            if taken["statement"] not in texts or not _takes(texts[taken["statement"]], taken["written"].decode()):
                continue
            if self._was_in_use(taken, decided):
                continue
            same_label = (planned["label"] == taken["label"]) & (taken["label"] > 0)
            one_unnamed = (planned["label"] == 0) | (taken["label"] == 0)
            alike = (planned["value"] == taken["value"]) & (
                same_label | (one_unnamed & (planned["written"] == taken["written"]))
            )
            for plan in planned[alike]:
                row = int(snapshot.statement_rows[plan["statement"]])
                [text] = snapshot.texts_of(row, np.array([plan["statement"]]))
                is_news = snapshot.id(decided.row) not in text and not self._view.family(decided.row)[row]
                if is_news and _takes(text, plan["written"].decode()):
                    words = f"takes {taken['written'].decode()}, which {snapshot.id(row)} plans"
                    yield Risk(Weight.NUMBER, words, int(taken["statement"]))

    def _was_in_use(self, number: Table, decided: Decided) -> bool:
        """What a ticket closed earlier spoke of is being cited, and not taken."""
        view, alike = self._view, self._numbers[self._numbers["written"] == number["written"]]
        rows = view.snapshot.statement_rows[
            alike["statement"][(alike["label"] == number["label"]) | (alike["label"] == 0)]
        ]
        return bool((view.closed[rows] & (view.last_active[rows] < decided.time) & (rows != decided.row)).any())

    def _open_points(self, decided: Decided, texts: dict[int, str]) -> Iterator[Risk]:
        snapshot = self._view.snapshot
        roles = snapshot.statements["role"]
        points = [
            number
            for number, text in texts.items()
            if roles[number] == Role.OPEN and not _NONE.found_in(cues.plain_words(text))
        ]
        from_there = " ".join(text for number, text in texts.items() if points and number >= points[0])
        named = set(snapshot.mentions.take(from_there)[1]) - {snapshot.id(decided.row)}
        if points and not named and not self._followed_up[decided.row]:
            yield Risk(Weight.OPEN, "leaves something open that has no follow-up ticket", points[0])

    def _rules(self, decided: Decided, texts: dict[int, str]) -> Iterator[Risk]:
        for number, text in texts.items():
            if _EXCEPTION.found_in(cues.plain_words(text)):
                yield Risk(Weight.RULE, "states an exception", number)
            elif is_rule(text):
                yield Risk(Weight.RULE, "states a rule", number)


def _takes(text: str, written: str) -> bool:
    """Whether a statement takes the number `written` for itself, rather than cite it."""
    before = cues.plain_words(text.partition(written)[0])[-_CUE_REACH:]
    near = before[-_CUE_REACH // 2 :]
    opens_the_sentence = before == near
    return not cues.CITES.found_in(near) and (
        cues.TAKES.found_in(before) or cues.NEEDS.found_in(before) or opens_the_sentence
    )
