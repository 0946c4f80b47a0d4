"""What the results of a claim and of a search have in common."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

from bd_related.answers.quotes import Offer, Quoted, single_quote, title_excerpt
from bd_related.answers.types import Fate, OtherSide, Result, Stale, Summary
from bd_related.answers.verdicts import ruling_on
from bd_related.document import Document
from bd_related.index.view import View
from bd_related.judge.weights import shipped_models
from bd_related.retrieval.candidates import Candidates
from bd_related.retrieval.conflicts import Side, other_sides
from bd_related.retrieval.ranker import Ranked
from bd_related.times import iso_or_none

AnyResult = TypeVar("AnyResult", bound=Result)


class Draft(NamedTuple, Generic[AnyResult]):
    """A result that has no quotes yet, and the statements from which they are to be chosen."""

    result: AnyResult
    offer: Offer

    def finished(self, quoted: Quoted | None) -> AnyResult:
        if quoted is None or not self.offer.statements:
            return self.result
        return replace(self.result, excerpt=quoted.best, quotes=quoted.quotes)


def plain_result(view: View, row: int, document: Document, score: float, why: list[str], *, strong: bool) -> Result:
    """Without quotes, and with nothing of a ranking."""
    return Result(
        **vars(Summary.of(document)),
        score=round(score, 4),
        confidence="strong" if strong else "weak",
        excerpt=title_excerpt(document),
        why=why,
        superseded_by=view.successor(row),
        linked=False,
        title_highlights=[],
        signals=None,
        quotes=[],
        folded=[],
        tracker=view.folder_of(row),
        **vars(fate_of(view, row)),
    )


def fate_of(view: View, row: int) -> Fate:
    removal = view.removal(row)
    return Fate(
        conflicts=[other_side_of(view, side, judged=judged) for side, judged in other_sides(view, row)],
        verdict=ruling_on(view, row),
        stale=Stale(removal.commit, iso_or_none(removal.time)) if removal else None,
    )


def other_side_of(view: View, side: Side, *, judged: bool) -> OtherSide:
    return OtherSide(**vars(Summary.of(view.document(side.row))), quote=single_quote(view, *side), judged=judged)


def unquoted_result(
    view: View, candidates: Candidates, ranked: Ranked, document: Document, why: list[str], *, explain: bool = False
) -> Result:
    return replace(
        plain_result(view, ranked.row, document, ranked.score, why, strong=ranked.strong),
        linked=bool(candidates.query.linked[ranked.row]),
        signals=_shares(view, candidates, ranked) if explain else None,
        folded=sorted(map(view.snapshot.id, ranked.folded)),
    )


def unexplained(results: Sequence[Result]) -> list[Result]:
    """For measuring a text: the lines of `--explain` come on top of the budget, and change no quote."""
    return [replace(result, signals=None) for result in results]


def _shares(view: View, candidates: Candidates, ranked: Ranked) -> dict[str, float]:
    """Each signal's share of the score. What a rule added is listed under the rule."""
    weights = shipped_models()[candidates.profile].signals
    parts = {name: weight * float(candidates.signals[name][ranked.row]) for name, weight in weights.items()}
    held_back = "stale" if view.stale[ranked.row] else "same_epic"
    rule = "asked_for" if candidates.asked_for[ranked.row] else "replaces" if ranked.lift >= 0 else held_back
    parts[rule] = ranked.lift
    shares = {name: round(part / (ranked.score or 1.0), 3) for name, part in parts.items()}
    return {name: share for name, share in sorted(shares.items(), key=lambda pair: -pair[1]) if share}
