"""Outcomes summed up for each kind of query."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from bd_related.answers.types import Report
from bd_related.eval.delivery import delivery, must_read
from bd_related.eval.metrics import interval, paired_p_value, score_query
from bd_related.eval.runs import Outcome
from bd_related.retrieval.ranker import PLACES

QUIET = "no_strong_result"
DELIVERY = ("found", "delivered", "hook_found", "hook_delivered", "ask_found", "ask_delivered")
_WORST = 3


@dataclass(frozen=True)
class Miss:
    id: str
    query: str
    wanted: list[str]
    got: list[str]
    ranks: dict[str, int | None]


@dataclass(frozen=True)
class QueryScores:
    """`ranks` gives each wanted ticket's, from 1; None when it is not among the first hundred."""

    id: str
    kind: str
    query: str
    scores: dict[str, float]
    ranks: dict[str, int | None]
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
    needless_also_lines: float | None  # that the hook adds, on average, to a claim without a must-read ticket
    hook_chars: float | None  # on average, with its request


@dataclass(frozen=True, kw_only=True)
class RunReport(Report):
    ranker: str
    kinds: dict[str, Kind]
    unknown_ids: list[str]
    queries: list[QueryScores] = field(default_factory=list)


@dataclass(frozen=True)
class Cell:
    """`p_value` tests the difference from the first ranker. `won` and `lost` are the queries that make it."""

    metric: str
    value: float
    interval: tuple[float, float]
    p_value: float | None
    won: list[str]
    lost: list[str]


@dataclass(frozen=True, kw_only=True)
class Comparison(Report):
    queries: dict[str, int]
    rankers: dict[str, dict[str, Cell]]
    unknown_ids: list[str]


def summarise(outcomes: Sequence[Outcome], most_misses: int | None = _WORST) -> dict[str, Kind]:
    return {kind: _summary(group, most_misses) for kind, group in by_kind(outcomes).items()}


def each_query(outcomes: Sequence[Outcome]) -> list[QueryScores]:
    return [
        QueryScores(o.gold.id, kind, o.title or o.gold.ticket, scores, _ranks(o), list(o.ranked))
        for kind, group in by_kind(outcomes).items()
        for o, scores in zip(group, _scores(group), strict=True)
    ]


def _ranks(outcome: Outcome) -> dict[str, int | None]:
    places = {id: place for place, id in enumerate((*outcome.ranked, *outcome.further), 1)}
    return {id: places.get(id) for id, grade in outcome.gold.relevant.items() if grade}


def compare(runs: Mapping[str, Sequence[Outcome]]) -> dict[str, dict[str, Cell]]:
    table: dict[str, dict[str, Cell]] = {name: {} for name in runs}
    firsts: dict[str, list[float]] = {}
    for name, outcomes in runs.items():
        for kind, group in by_kind(outcomes).items():
            rows = _scores(group)
            for column, metric in _columns(kind, group).items():
                if values := [scores[metric] for scores in rows if metric in scores]:
                    p_value = paired_p_value(values, firsts[column]) if column in firsts else None
                    ids = (outcome.gold.id for outcome, scores in zip(group, rows, strict=True) if metric in scores)
                    pairs = list(zip(ids, values, firsts.setdefault(column, values), strict=True))
                    won, lost = (
                        [id for id, own, first in pairs if own > first],
                        [id for id, own, first in pairs if own < first],
                    )
                    table[name][column] = Cell(metric, fmean(values), interval(values), p_value, won, lost)
    return table


def column_sizes(outcomes: Sequence[Outcome]) -> dict[str, int]:
    """How many queries stand behind each column of a comparison."""
    return {
        column: sum(metric in scores for scores in _scores(group))
        for kind, group in by_kind(outcomes).items()
        for column, metric in _columns(kind, group).items()
    }


def _columns(kind: str, group: Sequence[Outcome]) -> dict[str, str]:
    """A kind's headline metric, and beside `delivered` also `found`."""
    headline = _headline(group)
    return {kind: headline} | ({f"{kind} found": "found"} if headline == "delivered" else {})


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
    if any(outcome.text and outcome.gold.quotes and must_read(outcome.gold) for outcome in group):
        return "delivered"
    if all(outcome.gold.text for outcome in group):
        return "success@3"
    return "recall@3" if _grades(group) == {1} else "ndcg@3"


def _scores(group: Sequence[Outcome]) -> list[dict[str, float]]:
    grade, has_quotes = _success_grade(group), any(outcome.gold.quotes for outcome in group)
    rows = []
    for outcome in group:
        scores = score_query(outcome.ranked, outcome.gold.relevant, grade)
        if outcome.strong is not None:
            scores[QUIET] = float(not any(outcome.strong))
        if outcome.text and outcome.hook:
            scores |= delivery(outcome.gold, outcome.text)
            scores |= {f"hook_{name}": value for name, value in delivery(outcome.gold, outcome.hook).items()}
        if outcome.with_asks:
            scores |= {f"ask_{name}": value for name, value in delivery(outcome.gold, outcome.with_asks).items()}
        rows.append({name: value for name, value in scores.items() if has_quotes or not name.endswith("delivered")})
    return rows


def _share(flags: Sequence[bool]) -> float | None:
    return fmean(flags) if flags else None


def _summary(group: Sequence[Outcome], most_misses: int | None) -> Kind:
    scores, grade = _scores(group), _success_grade(group)
    names = dict.fromkeys(name for row in scores for name in row)
    columns = {name: [row[name] for row in scores if name in row] for name in names}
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
    texts = [(o.gold, o.text, o.hook) for o in group if o.text and o.hook]
    also_lines = [hook.also_lines for gold, _, hook in texts if not must_read(gold)]
    if texts:
        found = [id in hook.ids for gold, text, hook in texts for id in must_read(gold) if id in text.ids]
        confidence["found_strong"] = _share(found)
    return Kind(
        queries=len(group),
        headline=_headline(group),
        success_grade=grade,
        metrics={name: fmean(values) for name, values in columns.items()},
        intervals={name: interval(values) for name, values in columns.items()},
        unjudged=_share([id not in o.gold.relevant for o in group for id in o.ranked[:PLACES]]),
        confidence=confidence,
        needless_also_lines=fmean(also_lines) if also_lines else None,
        hook_chars=fmean(len(hook.text) for _, _, hook in texts) if texts else None,
        misses=_misses(group, scores)[:most_misses],
    )


def _misses(group: Sequence[Outcome], scores: Sequence[Mapping[str, float]]) -> list[Miss]:
    headline = _headline(group)
    failed = [(row[headline], row["ndcg@10"], n) for n, row in enumerate(scores) if row.get(headline, 1) < 1]
    misses = []
    for outcome in (group[n] for *_, n in sorted(failed)):
        relevant = outcome.gold.relevant
        wanted = [id for id in sorted(relevant, key=lambda id: (-relevant[id], id)) if relevant[id]]
        misses.append(
            Miss(
                outcome.gold.id,
                outcome.title or outcome.gold.ticket,
                wanted,
                list(outcome.ranked[:PLACES]),
                _ranks(outcome),
            )
        )
    return misses
