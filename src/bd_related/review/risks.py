"""Why a person should look at a decision, in words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from bd_related.index.arrays import Table
from bd_related.index.segment import Edge
from bd_related.index.view import View
from bd_related.judge.roles import Role, is_command, is_rule
from bd_related.retrieval.conflicts import Side
from bd_related.review.decided import Decided
from bd_related.review.reversals import Reversals
from bd_related.text import cues
from bd_related.text.passages import Field
from bd_related.times import HOUR

_EXCEPTION = cues.Cues(
    "except, an exception to, as an exception, only exception, exempt, unless, außer, excepto, sauf, кроме", "例外 除外"
)
_NONE = cues.Cues("nothing, none, no open, no remaining, nichts, nada, rien, ничего")  # is left open
_CUE_REACH = 6  # words before a number
_DECLINES = re.compile(
    r"\W*(?:won.?t ?(?:do|fix|implement)|not (?:doing|planned)|decided (?:against|not)|rejected|declined)\b",
    re.IGNORECASE,
)
_REASONED = 40  # characters, with fewer of which a refusal gives no reason
_FAINT, _SURE_ENOUGH, _OF_A_COMMENT = 0.2, 0.35, 0.8  # chances; set by reading


class Weight(IntEnum):
    """Each outweighs all below it. Those up to OPEN are everyday matters, which go by how sure they are."""

    RULE = 1
    OPEN = 2
    WEIGHTY = 3
    NUMBER = 4
    REVERSAL = 5
    VERDICT = 6
    SEEMING_CONFLICT = 7
    TAKEN_TWICE = 8
    CONFLICT = 9


@dataclass(frozen=True)
class Risk:
    """`statement` is the one that carries it, or -1. A reversal has the `earlier` one.

    `news` tells it from the risks that were there when its ticket was marked as seen.
    """

    weight: Weight
    words: str
    statement: int
    chance: float = 1.0
    earlier: Side | None = None
    news: str = ""


class Risks:
    def __init__(self, view: View) -> None:
        self._view, snapshot = view, view.snapshot
        self._reversal_finder = Reversals(view)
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
        for statement, earlier, declared, chance in self._reversal_finder.of(decided, texts):
            verb = "reverses" if declared else "may reverse"
            words = f"{verb} {self._view.snapshot.id(earlier.row)}" if earlier else "takes back earlier work"
            yield Risk(Weight.REVERSAL, words, statement, chance, earlier)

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
            surest = max(points, key=self._chance)
            if self._chance(surest) >= _SURE_ENOUGH:
                yield Risk(
                    Weight.OPEN, "leaves something open that has no follow-up ticket", surest, self._chance(surest)
                )

    def _rules(self, decided: Decided, texts: dict[int, str]) -> Iterator[Risk]:
        """The surest first. Words such as "must" and "always" also describe bugs and features."""
        for number in sorted(texts, key=lambda number: -self._chance(number)):
            words, chance = cues.plain_words(texts[number]), self._chance(number)
            if _DECLINES.match(texts[number]) and number == min(texts) and len(" ".join(texts.values())) > _REASONED:
                yield Risk(Weight.RULE, "turns work down", number, max(chance, _SURE_ENOUGH))
            elif chance >= _FAINT and _EXCEPTION.found_in(words):
                yield Risk(Weight.RULE, "states an exception", number, chance)
            elif is_rule(texts[number]) and (chance >= _FAINT or is_command(texts[number])):
                yield Risk(Weight.RULE, "states a rule", number, chance)

    def _chance(self, statement: int) -> float:
        """That it binds. A close reason is the last word, where notes and comments are often work in progress."""
        snapshot = self._view.snapshot
        is_reason = self._view.field[snapshot.statement_passages[statement]] == Field.CLOSE_REASON
        return float(snapshot.statements["binding"][statement] / 100 * (1 if is_reason else _OF_A_COMMENT))


def _takes(text: str, written: str) -> bool:
    """Whether a statement takes the number `written` for itself, rather than cite it."""
    before = cues.plain_words(text.partition(written)[0])[-_CUE_REACH:]
    near = before[-_CUE_REACH // 2 :]
    opens_the_sentence = before == near
    return not cues.CITES.found_in(near) and (
        cues.TAKES.found_in(before) or cues.NEEDS.found_in(before) or opens_the_sentence
    )
