"""What was decided since a date."""

from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

from bd_related.answers.quotes import Offer, offer_of, quotes_of
from bd_related.answers.results import fate_of
from bd_related.answers.types import Excerpt, Fate, Report, Summary
from bd_related.index.arrays import Flags
from bd_related.index.view import View
from bd_related.judge.bearing import opening_chances
from bd_related.judge.roles import Role
from bd_related.review.decided import Decided, all_decided
from bd_related.times import iso, iso_or_none

Order = Literal["epic", "date"]


@dataclass(frozen=True)
class Decision(Fate, Summary):
    """Of a "Decided" comment, or of a close. The tickets `shared_with` it were closed in the same words."""

    decided_at: str | None
    excerpt: Excerpt
    superseded_by: str | None
    quotes: list[Excerpt]
    shared_with: list[str]


@dataclass(frozen=True)
class Group:
    epic: Summary | None
    decisions: list[Decision]


@dataclass(frozen=True, kw_only=True)
class Decisions(Report):
    """`latest` is when the tracker was last active; `truncated`, whether older ones follow those that are listed."""

    since: str
    latest: str | None
    order: Order
    total: int
    offset: int
    groups: list[Group]
    truncated: bool


@dataclass(frozen=True)
class Listing:
    """Which decisions to list, and how. With `only_open`, those that leave something open."""

    n: int = 200
    offset: int = 0
    order: Order = "epic"
    only_open: bool = False
    full: bool = False


def decisions_since(view: View, since: float, among: Flags, listing: Listing, warnings: list[str]) -> Decisions:
    """The newest are chosen. In date order, neighbours from one epic form a group; else each epic has one."""
    roles = view.snapshot.statements["role"]
    found = [
        decided
        for decided in all_decided(view)
        if decided.time >= since
        and among[[decided.row, *decided.shared_with]].any()
        and (not listing.only_open or (roles[decided.statements] == Role.OPEN).any())
    ]
    listed = [(view.epic_of(decided.row), decided) for decided in found[listing.offset :][: listing.n]]
    if listing.order == "epic":
        first_places = {epic: place for place, (epic, _) in reversed(list(enumerate(listed)))}
        listed.sort(key=lambda entry: first_places[entry[0]])
    groups = []
    for epic, entries in groupby(listed, lambda entry: entry[0]):
        stresses = ((d, (roles[d.statements] == Role.OPEN) & listing.only_open) for _, d in entries)
        decisions = [decision_of(view, decided, stressed, full=listing.full) for decided, stressed in stresses]
        groups.append(Group(Summary.of(view.document(epic)) if epic >= 0 else None, decisions))
    return Decisions(
        since=iso(int(since)),
        latest=iso_or_none(view.now),
        order=listing.order,
        total=len(found),
        offset=listing.offset,
        groups=groups,
        truncated=len(found) > listing.offset + listing.n,
        warnings=warnings,
    )


def decision_of(view: View, decided: Decided, stressed: Flags | None = None, *, full: bool = False) -> Decision:
    """The `stressed` ones of its statements are quoted first."""
    chances = opening_chances(view.snapshot.statements["binding"][decided.statements] / 100)
    offer = offer_of(view, decided.row, decided.statements, chances if stressed is None else chances + stressed)
    best, quotes = quotes_of(offer)
    if full and quotes:
        quotes = [best := _whole(best, offer)]
    return Decision(
        **vars(Summary.of(offer.document)),
        decided_at=iso_or_none(decided.time),
        excerpt=best,
        quotes=quotes,
        superseded_by=view.successor(decided.row),
        shared_with=sorted(map(view.snapshot.id, decided.shared_with)),
        **vars(fate_of(view, decided.row)),
    )


def _whole(best: Excerpt, offer: Offer) -> Excerpt:
    return replace(best, text=offer.statements[0].passage.whole.strip(), more_before=False, more_after=False)
