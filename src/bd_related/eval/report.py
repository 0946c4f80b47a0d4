"""Outcomes summed up for each kind of query."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from bd_related.answers.types import Report
from bd_related.eval.metrics import interval, paired_p_value, score_query
from bd_related.eval.runs import Outcome
from bd_related.retrieval.ranker import PLACES

QUIET = "no_strong_result"
_WORST = 3


@dataclass(frozen=True)
class Miss:
    id: str
    query: str
    wanted: list[str]
    got: list[str]


@dataclass(frozen=True)
class Kind:
    """`success_grade` is the grade that counts as a success: 2 where the labels have it. A share of nothing is None."""

    queries: int
    headline: str
    success_grade: int
    metrics: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    unjudged: float | None
    confidence: dict[str, float | None]
    misses: list[Miss]


@dataclass(frozen=True, kw_only=True)
class RunReport(Report):
    ranker: str
    kinds: dict[str, Kind]
    unknown_ids: list[str]


@dataclass(frozen=True)
class Cell:
    """`p_value` tests the difference from the first ranker."""

    metric: str
    value: float
    interval: tuple[float, float]
    p_value: float | None


@dataclass(frozen=True, kw_only=True)
class Comparison(Report):
    queries: dict[str, int]
    rankers: dict[str, dict[str, Cell]]
    unknown_ids: list[str]


def summarise(outcomes: Sequence[Outcome]) -> dict[str, Kind]:
    return {kind: _summary(group) for kind, group in by_kind(outcomes).items()}


def compare(runs: Mapping[str, Sequence[Outcome]]) -> dict[str, dict[str, Cell]]:
    table: dict[str, dict[str, Cell]] = {name: {} for name in runs}
    firsts: dict[str, list[float]] = {}
    for name, outcomes in runs.items():
        for kind, group in by_kind(outcomes).items():
            metric = _headline(group)
            if values := [scores[metric] for scores in _scores(group) if metric in scores]:
                p_value = paired_p_value(values, firsts[kind]) if kind in firsts else None
                table[name][kind] = Cell(metric, fmean(values), interval(values), p_value)
                firsts.setdefault(kind, values)
    return table


def by_kind(outcomes: Sequence[Outcome]) -> dict[str, list[Outcome]]:
    groups: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        groups.setdefault(outcome.gold.kind, []).append(outcome)
    return groups


def _grades(group: Sequence[Outcome]) -> set[int]:
    return {grade for outcome in group for grade in outcome.gold.relevant.values()}


def _success_grade(group: Sequence[Outcome]) -> int:
    return 2 if max(_grades(group), default=0) >= 2 else 1


def _headline(group: Sequence[Outcome]) -> str:
    """Told from the labels, so that a kind can have any name."""
    if not _grades(group) - {0}:
        return QUIET
    if all(outcome.gold.text for outcome in group):
        return "success@3"
    return "recall@3" if _grades(group) == {1} else "ndcg@3"


def _scores(group: Sequence[Outcome]) -> list[dict[str, float]]:
    grade = _success_grade(group)
    return [
        score_query(o.ranked, o.gold.relevant, grade) | ({} if o.strong is None else {QUIET: float(not any(o.strong))})
        for o in group
    ]


def _share(flags: Sequence[bool]) -> float | None:
    return fmean(flags) if flags else None


def _summary(group: Sequence[Outcome]) -> Kind:
    scores, grade = _scores(group), _success_grade(group)
    columns = {name: [row[name] for row in scores] for name in scores[0]}
    shown = [
        [(o.gold.relevant.get(id, 0), strong) for id, strong in zip(o.ranked[:PLACES], o.strong or (), strict=False)]
        for o in group
    ]
    confidence = {
        "strong_but_not_relevant": _share([found == 0 for three in shown for found, strong in three if strong]),
        "top_grade_strong": _share([strong for three in shown for found, strong in three if found >= grade]),
        "successes_strong": _share(
            [any(hits) for three in shown if (hits := [s for found, s in three if found >= grade])]
        ),
    }
    return Kind(
        queries=len(group),
        headline=_headline(group),
        success_grade=grade,
        metrics={name: fmean(values) for name, values in columns.items()},
        intervals={name: interval(values) for name, values in columns.items()},
        unjudged=_share([id not in o.gold.relevant for o in group for id in o.ranked[:PLACES]]),
        confidence=confidence,
        misses=_misses(group, scores),
    )


def _misses(group: Sequence[Outcome], scores: Sequence[Mapping[str, float]]) -> list[Miss]:
    headline = _headline(group)
    failed = [(row[headline], row["ndcg@10"], n) for n, row in enumerate(scores) if row.get(headline, 1) < 1]
    misses = []
    for outcome in (group[n] for *_, n in sorted(failed)[:_WORST]):
        relevant = outcome.gold.relevant
        wanted = [id for id in sorted(relevant, key=lambda id: (-relevant[id], id)) if relevant[id]]
        misses.append(
            Miss(outcome.gold.id, outcome.title or outcome.gold.ticket, wanted, list(outcome.ranked[:PLACES]))
        )
    return misses
