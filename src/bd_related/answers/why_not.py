"""Where a ticket ranked for a claim, and what held it back."""

from dataclasses import dataclass

from bd_related.answers.claims import Brief, brief_of
from bd_related.answers.types import Report, Summary
from bd_related.index.view import View
from bd_related.retrieval.candidates import Candidates, claim_candidates
from bd_related.retrieval.query import Claim
from bd_related.retrieval.ranker import Ranked, rank, scores_of, shipped_weights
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


def why_not(view: View, claim: Claim, row: int, n: int, warnings: list[str]) -> WhyNot:
    candidates = claim_candidates(view, claim)
    ranking = rank(view, candidates, view.size)
    other = _standing(view, candidates, ranking, row)
    last = _standing(view, candidates, ranking, ranking[:n][-1].row) if ranking else None
    gaps = {name: round(part - other.signals[name], 4) for name, part in last.signals.items()} if last else {}
    is_behind = other.rank is None or other.rank > n
    lacks = {name: gap for name, gap in sorted(gaps.items(), key=lambda pair: -pair[1]) if gap > 0 and is_behind}
    query = {"id": claim.ticket.id, "title": Summary.of(claim.ticket).title}
    rule = _rule(view, claim, candidates, ranking, row, n)
    also = _also(brief_of(view, claim, candidates, ranking[:n]), other.id)
    return WhyNot(query=query, other=other, last=last, rule=rule, also=also, lacks=lacks, warnings=warnings)


def _also(brief: Brief, id: str) -> str | None:
    clauses = [draft.result.clause for draft in brief.also if draft.result.id == id]
    if brief.numbers and any(holder.ticket and holder.ticket.id == id for holder in brief.numbers.holders):
        clauses.append(brief.numbers.clause)
    return next(iter(clauses), None)


def _standing(view: View, candidates: Candidates, ranking: list[Ranked], row: int) -> Standing:
    weights = shipped_weights()[candidates.profile]
    place = next((place for place, ranked in enumerate(ranking) if ranked.row == row), None)
    return Standing(
        **vars(Summary.of(view.document(row))),
        rank=None if place is None else place + 1,
        score=round(float(scores_of(candidates, weights)[row]), 4),
        confidence=None if place is None else "strong" if ranking[place].strong else "weak",
        signals={
            name: round(weight * float(candidates.signals[name][row]), 4) for name, weight in weights.signals.items()
        },
    )


def _rule(view: View, claim: Claim, candidates: Candidates, ranking: list[Ranked], row: int, n: int) -> str | None:
    """What, other than its score, keeps it out or behind."""
    name = view.snapshot.id
    if not view.exists[row]:
        return f"it did not exist yet at {iso(int(view.until))}"
    if view.family(claim.row)[row]:
        return "it is the ticket itself, or above or below it, which `bd show` prints anyway"
    if not claim.allowed[row]:
        return "it is linked to the ticket, and --unlinked leaves those out"
    if crowd := next((ranked for ranked in ranking if row in ranked.folded), None):
        return f"it is one of several near-copies, for which {name(crowd.row)} stands"
    rows = [ranked.row for ranked in ranking]
    if row not in rows:
        return "it shares no word or link with the ticket, and is not close in meaning"
    if row in rows[:n]:
        return None
    if row in view.replaced_by:
        return f"it was replaced by {name(view.replaced_by[row][0])}, which goes first"
    scores = scores_of(candidates, shipped_weights()[candidates.profile])
    for ranked in (ranked for ranked in ranking[:n] if scores[ranked.row] < scores[row]):
        if (earlier := ranked.replaces if ranked.overturns is None else ranked.overturns) is not None:
            return f"{name(ranked.row)} went ahead of it, since that replaces or may reverse {name(earlier)}"
        if ranked.folded:
            return f"{name(ranked.row)} went ahead of it, standing for a near-copy with a higher score"
        return f"{name(ranked.row)} went ahead of it, since one place is kept for a strong ticket that is not linked"
    return None
