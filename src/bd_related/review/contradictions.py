"""Comparing what an agent has just written with the decisions that stand."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bd_related.cache import key_of
from bd_related.index.arrays import Flags
from bd_related.index.readings import Conflict
from bd_related.index.view import View
from bd_related.judge.contradiction import WORTH_ASKING, Evidence, Stated, are_opposed, contradiction_chance
from bd_related.judge.prompts import Judge
from bd_related.judge.reading import readings_of
from bd_related.judge.roles import Role, Said, Written, judged
from bd_related.retrieval.standing import most_alike, standing_statements
from bd_related.review.reading import MOST_STATEMENTS, paper_of

_MOST_TOLD, _LOOKED_AT = 2, 6  # tickets; statements
_MOST_EARLIER = 24  # statements for the user's model, which held the planted one four times in five
_KINDS = {"close_reason": "close reason", "comment": "new comment", "description": "task, which is only a plan"}


@dataclass(frozen=True)
class NewText:
    """A close reason, a comment, or a new ticket's task, with its secrets masked. `field` says which."""

    id: str
    title: str
    text: str
    field: str

    @cached_property
    def statements(self) -> list[Said]:
        said = judged([Written(self.text, self.field)])[0]
        telling = [each for each in said if each.role >= Role.PLAIN and self.text[each.end - 1] not in "?？"]
        return telling[-MOST_STATEMENTS:]

    @property
    def texts(self) -> list[str]:
        return [self.text[said.start : said.end] for said in self.statements]


class Contradiction(NamedTuple):
    """The new text's statement `text` meets the `statement` of `row`. It `lasts` if it is likely a real conflict."""

    text: str
    row: int
    statement: int
    judged: bool
    lasts: bool

    def as_conflict(self, view: View, id: str) -> Conflict:
        [earlier] = view.snapshot.texts_of(self.row, np.array([self.statement]))
        return Conflict(id, key_of(self.text), view.snapshot.id(self.row), key_of(earlier), self.judged)


class Pair(NamedTuple):
    row: int
    statement: int
    evidence: Evidence


def contradictions_of(view: View, new: NewText, judge: Judge | None = None) -> list[Contradiction]:
    """One for each earlier ticket, the likeliest first."""
    found = _by_the_model(view, new, judge) if judge and new.statements else None
    if found is None:
        chances = sorted(((contradiction_chance(p.evidence), p) for p in pairs_of(view, new)), key=lambda c: -c[0])
        found = [
            Contradiction(later.text, row, statement, False, are_opposed(later.text, earlier.text))
            for chance, (row, statement, (later, earlier, *_)) in chances
            if chance >= WORTH_ASKING
        ]
    return list({each.row: each for each in reversed(found)}.values())[::-1][:_MOST_TOLD]


def pairs_of(view: View, new: NewText) -> Iterator[Pair]:
    snapshot = view.snapshot
    alike = most_alike(view, new.texts, new.title, _unknown_to_it(view, new), _LOOKED_AT)
    rows: list[int] = snapshot.statement_rows[[found.statement for found in alike]].tolist()
    tied = _tied_to(view, snapshot.row_of(new.id))
    for (statement, place, score), row in zip(alike, rows, strict=True):
        rival = next((other.score for other, own in zip(alike, rows, strict=True) if own != row), alike[-1].score)
        [text], binding = snapshot.texts_of(row, np.array([statement])), snapshot.statements["binding"][statement]
        later = Stated(new.texts[place], new.statements[place].binding, new.title)
        earlier = Stated(text, binding / 100, snapshot.document(row).title)
        yield Pair(row, statement, Evidence(later, earlier, score, score / (score + rival), bool(tied[row])))


def _tied_to(view: View, row: int) -> Flags:
    """Within two links or mentions, which takes in its siblings."""
    tied, graph = view.only(row), view.graph
    for _ in range(2):
        tied = tied | graph.step(tied) | graph.reversed().step(tied)
    return tied


def _by_the_model(view: View, new: NewText, judge: Judge) -> list[Contradiction] | None:
    standing = _unknown_to_it(view, new)
    paper, earlier = paper_of(view, new.title, new.texts, standing, _MOST_EARLIER)
    if not earlier:
        return []
    if (readings := readings_of(judge, [paper._replace(heading=f"{paper.heading} (its {_KINDS[new.field]})")])) is None:
        return None
    pairs = ((new.texts[place], earlier[other]) for place, other in readings[0].conflicts)
    return [Contradiction(text, int(view.snapshot.statement_rows[other]), other, True, True) for text, other in pairs]


def _unknown_to_it(view: View, new: NewText) -> Flags:
    """What stands, but for the tickets that the text names: its writer knows those."""
    snapshot = view.snapshot
    named = view.rows(snapshot.mentions.take(new.text)[1])
    standing: Flags = standing_statements(view, snapshot.row_of(new.id), view.until) & ~named[snapshot.statement_rows]
    return standing
