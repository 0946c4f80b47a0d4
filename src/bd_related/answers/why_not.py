"""Where a ticket ranked for a claim, and what held it back."""

from dataclasses import dataclass

from bd_related.answers.claims import Brief
from bd_related.answers.types import Report, Summary
from bd_related.retrieval.inquiry import Inquiry
from bd_related.retrieval.ranker import Ranked
from bd_related.times import iso


@dataclass(frozen=True)
class Standing(Summary):
    """`rank` is None for one that a rule keeps out. `signals` holds what each adds to the score."""

    rank: int | None
    score: float
    confidence: str | None
    signals: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class WhyNot(Report):
    """`last` is the last of the results. `lacks` gives how far `other` is behind it in each signal, the most first.

    `also` is the clause for which the answer shows it under "Also", if it does.
    """

    query: dict[str, str]
    other: Standing
    last: Standing | None
    rule: str | None
    also: str | None
    lacks: dict[str, float]


def why_not(inquiry: Inquiry, ranking: list[Ranked], brief: Brief, row: int) -> WhyNot:
    """`ranking` is the whole one, and `brief` that of the answer."""
    n = len(brief.results)
    other = _standing(inquiry, ranking, row)
    last = _standing(inquiry, ranking, ranking[n - 1].row) if ranking else None
    gaps = {name: round(part - other.signals[name], 4) for name, part in last.signals.items()} if last else {}
    is_behind = other.rank is None or other.rank > n
    lacks = {name: gap for name, gap in sorted(gaps.items(), key=lambda pair: -pair[1]) if gap > 0 and is_behind}
    rule, also = _rule(inquiry, ranking, row, n), _also(brief, other.id)
    return WhyNot(query=brief.query, other=other, last=last, rule=rule, also=also, lacks=lacks, warnings=brief.warnings)


def _also(brief: Brief, id: str) -> str | None:
    clauses = [draft.result.clause for draft in brief.also if draft.result.id == id]
    clauses += (n.clause for n in brief.numbers if any(h.ticket and h.ticket.id == id for h in n.holders))
    return next(iter(clauses), None)


def _standing(inquiry: Inquiry, ranking: list[Ranked], row: int) -> Standing:
    weights, signals = inquiry.weights.signals, inquiry.candidates.signals
    place = next((place for place, ranked in enumerate(ranking) if ranked.row == row), None)
    return Standing(
        **vars(Summary.of(inquiry.view.document(row))),
        rank=None if place is None else place + 1,
        score=round(float(inquiry.scores[row]), 4),
        confidence=None if place is None else "strong" if ranking[place].strong else "weak",
        signals={name: round(weight * float(signals[name][row]), 4) for name, weight in weights.items()},
    )


def _rule(inquiry: Inquiry, ranking: list[Ranked], row: int, n: int) -> str | None:
    """What, other than its score, keeps it out or behind."""
    view, claim, scores, name = inquiry.view, inquiry.claim, inquiry.scores, inquiry.view.snapshot.id
    if not view.exists[row]:
        return f"it did not exist yet at {iso(int(view.until))}"
    if view.family(claim.row)[row]:
        return "it is the ticket itself, or above or below it, which `bd show` prints anyway"
    if not claim.allowed[row]:
        return "it is linked to the ticket, and --unlinked leaves those out"
    if not inquiry.unmuted[row]:
        return f"it is muted; `bd-related mute {name(row)} --undo` ends that"
    if crowd := next((ranked for ranked in ranking if row in ranked.folded), None):
        return f"it is one of several near-copies, for which {name(crowd.row)} stands"
    rows = [ranked.row for ranked in ranking]
    if row not in rows:
        return "it shares no word or link with the ticket, and is not close in meaning"
    if row in rows[:n]:
        return None
    if row in view.replaced_by:
        return f"it was replaced by {name(view.replaced_by[row][0])}, which goes first"
    for ranked in (ranked for ranked in ranking[:n] if scores[ranked.row] < scores[row]):
        if (earlier := ranked.replaces if ranked.overturns is None else ranked.overturns) is not None:
            return f"{name(ranked.row)} went ahead of it, since that replaces or may reverse {name(earlier)}"
        if ranked.folded:
            return f"{name(ranked.row)} went ahead of it, standing for a near-copy with a higher score"
        return f"{name(ranked.row)} went ahead of it, since one place is kept for a strong ticket that is not linked"
    return None
