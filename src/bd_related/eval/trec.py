"""Runs and qrels in TREC's format."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from bd_related.errors import BdRelatedError
from bd_related.eval.goldset import GoldQuery
from bd_related.eval.runs import DEPTH, Outcome
from bd_related.files import read_text
from bd_related.text.harmless import single_line


def read_run(path: Path, queries: Sequence[GoldQuery]) -> tuple[list[Outcome], list[str]]:
    """An outcome for each query, and warnings. As in trec_eval, the score gives the order, and the ID breaks a tie."""
    scores: dict[str, dict[str, float]] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if cells := line.split():
            try:
                query, _, id, _, score, _ = cells
                scores.setdefault(query, {}).setdefault(id.replace("%20", " "), float(score))
            except ValueError as error:
                raise BdRelatedError(f"{path}, line {number}: not `query Q0 document rank score name`") from error
    missing = [gold.id for gold in queries if gold.id not in scores]
    if len(missing) == len(queries):
        raise BdRelatedError(
            f"{path} has none of the goldset's queries, such as {queries[0].id}; name the goldset that it was made from"
        )
    outcomes = []
    for gold in queries:
        found = {id: score for id, score in scores.get(gold.id, {}).items() if id not in gold.exclude}
        ranked = sorted(found, key=lambda id: (found[id], id), reverse=True)
        outcomes.append(Outcome(gold, tuple(ranked[:DEPTH]), None, gold.text))
    return outcomes, [f"{path} lacks {len(missing):,} queries, such as {id}; they score zero" for id in missing[:1]]


def write_run(outcomes: Sequence[Outcome], ranker: str, path: Path) -> None:
    """TREC format. Scores are the ranks counted backwards, since other tools sort by score and break ties their way."""
    rows = (
        (o.gold.id, "Q0", id, place, DEPTH + 1 - place, ranker)
        for o in outcomes
        for place, id in enumerate(o.ranked, 1)
    )
    _write_trec(rows, outcomes, path)


def write_qrels(outcomes: Sequence[Outcome], path: Path) -> None:
    _write_trec(((o.gold.id, 0, id, grade) for o in outcomes for id, grade in o.gold.relevant.items()), outcomes, path)


def _write_trec(rows: Iterator[tuple[object, ...]], outcomes: Sequence[Outcome], path: Path) -> None:
    if len({outcome.gold.id for outcome in outcomes}) < len(outcomes):
        raise BdRelatedError("two goldsets use the same query id, which one TREC file cannot hold")
    lines = (" ".join(single_line(str(cell)).replace(" ", "%20") for cell in row) for row in rows)
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
