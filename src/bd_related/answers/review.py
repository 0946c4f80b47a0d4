"""The decisions that nobody has marked as seen, the riskiest first."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from bd_related.answers.decisions import Decision, decision_of
from bd_related.answers.types import Report
from bd_related.cache import key_of
from bd_related.index.arrays import contains
from bd_related.index.resolve import renamed_rows
from bd_related.index.view import View
from bd_related.review.decided import Decided, all_decided
from bd_related.review.risks import Risk, Risks, Weight, urgent_risks
from bd_related.text.passages import fields_of


@dataclass(frozen=True)
class Entry(Decision):
    """All decisions of one ticket. `fingerprint` changes with their text; if `changed`, an earlier text was seen."""

    risks: list[str]
    fingerprint: str
    changed: bool


@dataclass(frozen=True, kw_only=True)
class Review(Report):
    """`total` counts the entries that wait, and `risky` those of them with a risk."""

    total: int
    risky: int
    seen: int
    entries: list[Entry]


@dataclass(frozen=True)
class _Ticket:
    id: str
    decisions: list[tuple[Decided, list[Risk]]]  # the newest first
    fingerprint: str

    @property
    def risks(self) -> list[Risk]:
        by_weight = {risk.weight: risk for _, risks in reversed(self.decisions) for risk in risks}
        return [by_weight[weight] for weight in sorted(by_weight, reverse=True)]

    @property
    def is_in_conflict(self) -> bool:
        """A mark that was made before the conflict was found has not settled it."""
        return any(risk.weight == Weight.CONFLICT for risk in self.risks)


def review_of(view: View, marks: Mapping[str, str], since: float, n: int, warnings: list[str]) -> Review:
    tickets = [ticket for ticket in _riskiest_first(view) if ticket.decisions[0][0].time >= since]
    marks = {id: fingerprint for id, (_, fingerprint) in renamed_marks(view, marks).items()} | dict(marks)
    waiting = [ticket for ticket in tickets if marks.get(ticket.id) != ticket.fingerprint or ticket.is_in_conflict]
    return Review(
        total=len(waiting),
        risky=sum(bool(ticket.risks) for ticket in waiting),
        seen=len(tickets) - len(waiting),
        entries=[
            _entry(view, ticket, changed=marks.get(ticket.id, ticket.fingerprint) != ticket.fingerprint)
            for ticket in waiting[:n]
        ],
        warnings=warnings,
    )


def renamed_marks(view: View, marks: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    """The marks that were made under an earlier prefix: by today's ID, the old one and the fingerprint as it is now."""
    orphans = {id: fingerprint for id, fingerprint in marks.items() if view.snapshot.row_of(id) < 0}
    decisions = decisions_by_row(view) if orphans else {}
    found = {}
    for old, fingerprint in orphans.items():
        for row in filter(decisions.__contains__, renamed_rows(view, old)):
            id = view.snapshot.id(row)
            renaming = id.rpartition("-")[0] + "-", old.rpartition("-")[0] + "-"  # bd rewrites IDs in text too
            now = fingerprint_of(view, decisions[row])
            if fingerprint in (now, fingerprint_of(view, decisions[row], renaming)):
                found[id] = old, now
    return found


def earlier_ids(view: View, marks: Mapping[str, str]) -> dict[str, str]:
    return {id: old for id, (old, _) in renamed_marks(view, marks).items()}


def fingerprint_of(view: View, decisions: Sequence[Decided], renaming: tuple[str, str] = ("", "")) -> str:
    """Of whole fields as they were written, since marks are stored and must outlast a change in how text is read."""
    snapshot, row = view.snapshot, decisions[0].row
    document = snapshot.document(row)
    fields = zip(fields_of(document), fields_of(document.as_written), strict=True)
    wholes = [written[0].whole for shown, written in fields for _ in shown]  # for each passage
    if any(renaming):
        wholes = [re.sub(rf"(?<![\w-]){re.escape(renaming[0])}", lambda _: renaming[1], whole) for whole in wholes]
    first = snapshot.passage_starts[row]
    places = [snapshot.statement_passages[number] - first for decided in decisions for number in decided.statements[:1]]
    return f"{key_of(' '.join(sorted({' '.join(wholes[place].split()) for place in places}))):016x}"


@lru_cache(maxsize=1)
def decisions_by_row(view: View) -> dict[int, list[Decided]]:
    """An urgent risk makes a decision of its statement, or of the bare ticket."""
    by_row: dict[int, list[Decided]] = {}
    for decided in all_decided(view):
        by_row.setdefault(decided.row, []).append(decided)
    for row, risks in _urgent_risks(view).items():
        own = by_row.setdefault(row, [])
        for statement in (risk.statement for risk in risks if risk.statement >= 0):
            if not any(statement in decided.statements for decided in own):
                written = view.snapshot.passages["visible"][view.snapshot.statement_passages[statement]]
                own.insert(0, Decided(row, np.array([statement]), float(written)))
        own += [Decided(row, np.zeros(0, int), float(view.last_active[row]))] * (not own)
    return by_row


_urgent_risks = lru_cache(maxsize=1)(urgent_risks)


@lru_cache(maxsize=1)
def _riskiest_first(view: View) -> list[_Ticket]:
    """What has been superseded binds nobody, and so carries no risk."""
    risks, urgent = Risks(view), _urgent_risks(view)
    tickets = [
        _Ticket(
            view.snapshot.id(row),
            [(d, [] if row in view.replaced_by else [*risks.of(d), *urgent.get(row, ())]) for d in decisions],
            fingerprint_of(view, decisions),
        )
        for row, decisions in decisions_by_row(view).items()
    ]
    return sorted(tickets, key=lambda ticket: -sum(risk.weight for risk in ticket.risks))


def _entry(view: View, ticket: _Ticket, *, changed: bool) -> Entry:
    parts = [
        decision_of(view, decided, contains(np.array([risk.statement for risk in risks], int), decided.statements))
        for decided, risks in ticket.decisions
    ]
    newest = replace(parts[0], quotes=[quote for part in reversed(parts) for quote in part.quotes])
    return Entry(
        **vars(newest), risks=[risk.words for risk in ticket.risks], fingerprint=ticket.fingerprint, changed=changed
    )
