"""Verdicts as they are shown."""

from dataclasses import dataclass

from bd_related.answers.types import Report, Ruling, Summary
from bd_related.index.view import View
from bd_related.sources.verdicts import Verdict
from bd_related.times import iso_or_none


@dataclass(frozen=True)
class Listed:
    """`document` is None where it is gone. An agent's verdict that is `overruled` by a person's has no effect."""

    verdict: Ruling
    document: Summary | None
    overruled: bool


@dataclass(frozen=True, kw_only=True)
class VerdictList(Report):
    verdicts: list[Listed]


def ruling_of(verdict: Verdict) -> Ruling:
    from bd_related.text.secrets import masked  # which is slow to load

    return Ruling(
        verdict=verdict.verdict,
        id=verdict.id,
        by=verdict.by or None,
        at=iso_or_none(verdict.at),
        because=masked(verdict.because) or None,
        agent=verdict.agent or None,
        statement=masked(verdict.statement) or None,
        paths=list(verdict.paths),
        when=list(verdict.when),
    )


def ruling_on(view: View, row: int) -> Ruling | None:
    return ruling_of(verdict) if (verdict := view.rulings.on(row)) else None


def verdicts_of(view: View, history: View | None, warnings: list[str]) -> VerdictList:
    """The latest first."""
    commits = dict((*history.rulings.standing, *history.rulings.overruled)) if history else {}
    every = [(*each, False) for each in view.rulings.standing] + [(*each, True) for each in view.rulings.overruled]
    listed = []
    for verdict, row, overruled in sorted(every, key=lambda each: each[0].at)[::-1]:
        own, row = (history, commits.get(verdict, -1)) if history and row < 0 else (view, row)
        if not verdict.undo:
            listed.append(Listed(ruling_of(verdict), Summary.of(own.document(row)) if row >= 0 else None, overruled))
    return VerdictList(verdicts=listed, warnings=warnings)
