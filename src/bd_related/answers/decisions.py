"""What was decided since a date: newest first, grouped by epic."""

import re
from bisect import insort
from dataclasses import dataclass

import numpy as np

from bd_related.answers.quotes import best_decision, decisions_among, excerpt_of
from bd_related.answers.types import Excerpt, Report, Summary
from bd_related.document import Document
from bd_related.index.arrays import max_by
from bd_related.index.segment import Edge
from bd_related.index.view import View
from bd_related.text.passages import Field, Passage
from bd_related.times import iso, iso_or_none

_ANNOUNCES = re.compile(r"\W*(?:decided|decision)\b", re.IGNORECASE)
_BACKGROUND = re.compile(r" › (?:context|consequences|alternatives|considered options|references)[^›]*$", re.IGNORECASE)


@dataclass(frozen=True)
class Decision(Summary):
    decided_at: str | None
    excerpt: Excerpt
    superseded_by: str | None


@dataclass(frozen=True)
class Group:
    epic: Summary | None
    decisions: list[Decision]


@dataclass(frozen=True, kw_only=True)
class Decisions(Report):
    """`latest` is when the tracker was last active; `truncated`, whether there are more than were asked for."""

    since: str
    latest: str | None
    groups: list[Group]
    truncated: bool


def decisions_since(view: View, since: float, n: int, warnings: list[str]) -> Decisions:
    snapshot = view.snapshot
    commented = view.visible & (view.field == Field.COMMENT)
    comments = max_by(snapshot.passage_rows[commented], snapshot.passages["visible"][commented], view.size)
    latest = np.maximum(np.where(view.closed | view.records, view.last_active, 0), comments)
    found: list[tuple[float, str, int, Decision]] = []
    for row in np.argsort(-latest)[: int((latest >= since).sum())].tolist():
        if len(found) > n and latest[row] < found[n][0]:  # no later row can be newer than the ones in hand
            break
        ticket = view.document(row)
        if passage := _decision(view, row, ticket):
            when = max(passage.visible, ticket.closed or 0) if passage.field != Field.NOTES else view.last_active[row]
            if when >= since:
                decision = Decision(
                    **vars(Summary.of(ticket)),
                    decided_at=iso_or_none(when),
                    excerpt=excerpt_of(ticket, passage, {}),
                    superseded_by=view.successor(row),
                )
                insort(found, (when, ticket.id, row, decision), key=lambda item: (-item[0], item[1]))
    groups: dict[int, list[Decision]] = {}
    for _, _, row, decision in found[:n]:
        groups.setdefault(view.epic_of(row), []).append(decision)
    return Decisions(
        since=iso(int(since)),
        latest=iso_or_none(view.now),
        groups=[Group(Summary.of(view.document(epic)) if epic >= 0 else None, items) for epic, items in groups.items()],
        truncated=len(found) > n,
        warnings=warnings,
    )


def _decision(view: View, row: int, ticket: Document) -> Passage | None:
    """A usable close reason, else the last word on a closed ticket. On any ticket, a later "Decided: ..." comment."""
    if ticket.file and _BACKGROUND.search(ticket.title):  # the parts of a decision record around its decision
        return None
    passages = view.shown_passages(row, ticket)
    usable = decisions_among(view, passages)
    announced = [n for n in usable if passages[n].field == Field.COMMENT and _ANNOUNCES.match(passages[n].whole)]
    if later := [n for n in announced if passages[n].visible > (ticket.closed or 0)]:
        return passages[best_decision(passages, later, None, 1)]
    if not view.closed[row] and not view.records[row]:
        return None
    if outcomes := [n for n in usable if passages[n].field > Field.DESIGN or view.records[row]]:
        return passages[best_decision(passages, outcomes, None, 1)]
    # bd closes a superseded ticket without a reason, and a ticket of type decision is its own record.
    if ticket.type == "decision" or view.replaced_by.get(row, (0, None))[1] == Edge.SUPERSEDES:
        return next((p for p in passages.values() if p.field >= Field.DESCRIPTION), next(iter(passages.values())))
    return None
