"""The decisions that nobody has marked as seen: the few that need a person, and then the routine rest."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bd_related.answers.decisions import Decision, decision_of
from bd_related.answers.results import other_side_of
from bd_related.answers.types import OtherSide, Report
from bd_related.cache import key_of
from bd_related.index.arrays import contains
from bd_related.index.resolve import renamed_rows
from bd_related.index.view import View
from bd_related.review.decided import Decided, all_decided
from bd_related.review.risks import Risk, Risks, Weight
from bd_related.review.urgent import urgent_risks
from bd_related.text.passages import fields_of


@dataclass(frozen=True)
class Entry(Decision):
    """All decisions of one ticket. `fingerprint` changes with their text; if `changed`, an earlier text was seen.

    `reverses` quotes the earlier statement of a reversal, and `open_point` is one that has no follow-up.
    """

    risks: list[str]
    fingerprint: str
    changed: bool
    reverses: OtherSide | None
    open_point: str | None


@dataclass(frozen=True, kw_only=True)
class Review(Report):
    """`total` counts the entries that wait, and `risky` those of them with a risk. The period has `hidden` others."""

    total: int
    risky: int
    seen: int
    hidden: int
    entries: list[Entry]


class Period(NamedTuple):
    since: float | None = None
    before: float | None = None

    def has(self, time: float) -> bool:
        return (self.since or -math.inf) <= time < (math.inf if self.before is None else self.before)


@dataclass(frozen=True)
class Sight:
    """What there is to see of one document. `view` is the history for a commit."""

    view: View
    id: str
    decisions: list[tuple[Decided, list[Risk]]]  # the newest first
    fingerprint: str

    @property
    def time(self) -> float:
        return max(decided.time for decided, _ in self.decisions)

    @property
    def risks(self) -> list[Risk]:
        """One of each kind, but every verdict of an agent."""
        every = (risk for _, risks in reversed(self.decisions) for risk in risks)
        kinds = {(risk.weight, risk.words * (risk.weight == Weight.VERDICT)): risk for risk in every}
        return sorted(kinds.values(), key=lambda risk: -risk.weight)

    @property
    def is_for_a_person(self) -> bool:
        """No agent can mark it as seen."""
        return self.is_in_conflict or any(risk.weight == Weight.VERDICT for risk in self.risks)

    @property
    def is_in_conflict(self) -> bool:
        """A mark that was made before the conflict was found has not settled it."""
        return any(risk.weight in (Weight.CONFLICT, Weight.SEEMING_CONFLICT) for risk in self.risks)


def review_of(
    view: View,
    history: View | None,
    marks: Mapping[str, str],
    period: Period,
    n: int,
    warnings: list[str],
    *,
    seen: bool,
) -> Review:
    """With `seen`, its entries are those that have been marked."""
    marks = {id: fingerprint for id, (_, fingerprint) in renamed_marks(view, marks).items()} | dict(marks)
    waiting, done, hidden = list[Sight](), list[Sight](), 0
    for sight in sights_of(view, history):
        waits = marks.get(sight.id) != sight.fingerprint or sight.is_in_conflict
        if period.has(sight.time):
            (waiting if waits else done).append(sight)
        else:
            hidden += waits
    listed = sorted(done, key=lambda sight: -sight.time) if seen else waiting
    return Review(
        total=len(waiting),
        risky=sum(bool(sight.risks) for sight in waiting),
        seen=len(done),
        hidden=hidden,
        entries=[_entry(s, changed=marks.get(s.id, s.fingerprint) != s.fingerprint) for s in listed[:n]],
        warnings=warnings,
    )


def sights_of(view: View, history: View | None) -> list[Sight]:
    """The riskiest first. A commit is among them only for an agent's verdict on it."""
    commits = _sights(history, {}) if history and history.snapshot.verdicts.lines else []
    return sorted([*_riskiest_first(view), *commits], key=_place) if commits else _riskiest_first(view)


def renamed_marks(view: View, marks: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    """The marks that were made under an earlier prefix: by today's ID, the old one and the fingerprint as it is now."""
    orphans = {id: fingerprint for id, fingerprint in marks.items() if view.snapshot.row_of(id) < 0}
    sights = {sight.id: sight for sight in _riskiest_first(view)} if orphans else {}
    found = {}
    for old, fingerprint in orphans.items():
        for sight in filter(None, (sights.get(view.snapshot.id(row)) for row in renamed_rows(view, old))):
            renaming = sight.id.rpartition("-")[0] + "-", old.rpartition("-")[0] + "-"  # bd rewrites IDs in text too
            if fingerprint in (sight.fingerprint, _fingerprint(view, sight.decisions, renaming)):
                found[sight.id] = old, sight.fingerprint
    return found


def earlier_ids(view: View, marks: Mapping[str, str]) -> dict[str, str]:
    return {id: old for id, (old, _) in renamed_marks(view, marks).items()}


def _fingerprint(
    view: View, decisions: Sequence[tuple[Decided, list[Risk]]], renaming: tuple[str, str] = ("", "")
) -> str:
    """Of whole fields as they were written, since marks are stored and must outlast a change in how text is read."""
    snapshot, row = view.snapshot, decisions[0][0].row
    document = snapshot.document(row)
    fields = zip(fields_of(document), fields_of(document.as_written), strict=True)
    wholes = [written[0].whole for shown, written in fields for _ in shown]  # for each passage
    if any(renaming):
        wholes = [re.sub(rf"(?<![\w-]){re.escape(renaming[0])}", lambda _: renaming[1], whole) for whole in wholes]
    first = snapshot.passage_starts[row]
    places = [snapshot.statement_passages[n] - first for decided, _ in decisions for n in decided.statements[:1]]
    news = {risk.news for _, risks in decisions for risk in risks if risk.news}
    return f"{key_of(' '.join(sorted({' '.join(wholes[place].split()) for place in places} | news))):016x}"


@lru_cache(maxsize=1)
def _riskiest_first(view: View) -> list[Sight]:
    """What has been superseded or retracted binds nobody, and so carries no risk."""
    risks, retracted = Risks(view), view.rulings.rows("retract")
    by_row: dict[int, list[tuple[Decided, list[Risk]]]] = {}
    for decided in all_decided(view):
        is_void = decided.row in view.replaced_by or decided.row in retracted
        by_row.setdefault(decided.row, []).append((decided, [] if is_void else risks.of(decided)))
    return sorted(_sights(view, by_row), key=_place)


def _sights(view: View, by_row: dict[int, list[tuple[Decided, list[Risk]]]]) -> list[Sight]:
    """An urgent risk goes to the decision that has its statement; where there is none, it makes one."""
    for row, risk, time in urgent_risks(view):
        own = by_row.setdefault(row, [])
        fitting = next((risks for decided, risks in own if risk.statement in (-1, *decided.statements)), None)
        if fitting is None:
            own.insert(0, (Decided(row, np.array([risk.statement] * (risk.statement >= 0), int), time), [risk]))
        else:
            fitting.append(risk)
            own += [(Decided(row, np.zeros(0, int), time), [])] * bool(risk.news)  # so that it counts as of then
    return [Sight(view, view.snapshot.id(row), own, _fingerprint(view, own)) for row, own in by_row.items()]


def _place(sight: Sight) -> tuple[int, float, int]:
    """By its highest risk; those of one kind by how sure that is, and then from the newest."""
    risks = sight.risks
    if not risks:
        return 0, 0.0, 0
    return -max(risks[0].weight, Weight.OPEN), -sum(risk.chance for risk in risks), -risks[0].weight


def _entry(sight: Sight, *, changed: bool) -> Entry:
    view, risks = sight.view, sight.risks
    parts = [
        decision_of(view, decided, contains(np.array([risk.statement for risk in own], int), decided.statements))
        for decided, own in sight.decisions
    ]
    newest = replace(parts[0], quotes=[quote for part in reversed(parts) for quote in part.quotes])
    row, points = sight.decisions[0][0].row, [risk.statement for risk in risks if risk.weight == Weight.OPEN]
    return Entry(
        **vars(newest),
        risks=[risk.words for risk in risks],
        fingerprint=sight.fingerprint,
        changed=changed,
        reverses=next((other_side_of(view, risk.earlier, judged=False) for risk in risks if risk.earlier), None),
        open_point=next(iter(view.snapshot.texts_of(row, np.array(points, int))), None),
    )
