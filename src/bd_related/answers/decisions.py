"""What was decided since a date: newest first, grouped by epic."""

import re
from bisect import insort
from dataclasses import dataclass

import numpy as np

from bd_related.answers.quotes import Offer, offer_of, quotes_of, telling_statements
from bd_related.answers.types import Excerpt, Report, Summary
from bd_related.index.arrays import Ints, max_by
from bd_related.index.segment import Edge
from bd_related.index.view import View
from bd_related.text.judgement import Role
from bd_related.text.passages import Field
from bd_related.times import iso, iso_or_none

_ANNOUNCES = re.compile(r"\W*(?:decided|decision)\b(?! (?:needed|required|pending))", re.IGNORECASE)
# Logarithms of odds: a statement that binds goes before the opening one, and that before the later ones.
_BINDING, _EACH_LATER = 0.5, -0.2


@dataclass(frozen=True)
class Decision(Summary):
    decided_at: str | None
    excerpt: Excerpt
    superseded_by: str | None
    quotes: list[Excerpt]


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
        if offer := decision_of(view, row):
            ticket, when = offer.document, _decided_at(view, row, offer)
            if when >= since:
                best, quotes = quotes_of(offer)
                decision = Decision(
                    **vars(Summary.of(ticket)),
                    decided_at=iso_or_none(when),
                    excerpt=best,
                    quotes=quotes,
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


def decision_of(view: View, row: int) -> Offer | None:
    """A usable close reason, else the last word on a closed ticket. On any ticket, a later "Decided: ..." comment."""
    telling = telling_statements(view, row)
    passages = view.snapshot.passages[view.snapshot.statement_passages[telling]]
    fields = passages["field"]
    outcome = view.records[row] | (view.closed[row] & (fields >= Field.NOTES) & (fields != Field.COMMIT))
    if (outcome & (fields == Field.CLOSE_REASON)).any():  # notes that compaction erased come after it
        outcome &= fields == Field.CLOSE_REASON
    if len(chosen := _announced(view, row, telling)) or len(chosen := telling[outcome]):
        last = view.snapshot.passages["field_key"][view.snapshot.statement_passages[chosen[-1]]]
        return _offer(view, row, telling[passages["field_key"] == last])
    # bd closes a superseded ticket without a reason, and a ticket of type decision is its own record.
    superseded = view.replaced_by.get(row, (0, None))[1] == Edge.SUPERSEDES
    if view.closed[row] and (superseded or view.snapshot.document(row).type == "decision"):
        return _offer(view, row, telling[(fields != Field.COMMIT) & (fields != Field.FORMER_CLOSE_REASON)])
    return None


def _announced(view: View, row: int, telling: Ints) -> Ints:
    """The first statements of the comments that open with "Decided", after the closing if there was one."""
    table = view.snapshot.statements[telling]
    passages = view.snapshot.passages[table["passage"]]
    since = view.last_active[row] if view.closed[row] else 0
    openings = (passages["field"] == Field.COMMENT) & passages["first"] & (passages["visible"] > since)
    shown = view.shown_passages(row, view.snapshot.document(row)) if openings.any() else {}
    announcing = [_ANNOUNCES.match(shown[passage].whole) is not None for passage in table["passage"][openings]]
    announced: Ints = telling[openings][np.array(announcing, bool)]
    return announced


def _offer(view: View, row: int, statements: Ints) -> Offer:
    binding = view.snapshot.statements["role"][statements] > Role.PLAIN
    return offer_of(view, row, statements, _BINDING * binding + _EACH_LATER * np.arange(len(statements)))


def _decided_at(view: View, row: int, offer: Offer) -> float:
    passage = offer.statements[0].passage if offer.statements else None
    if passage is None or passage.field == Field.NOTES:
        return float(view.last_active[row])
    return max(passage.visible, offer.document.closed or 0)
