"""Running rankers over goldsets, through the code that answers a user's query."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bd_related.errors import BdRelatedError
from bd_related.eval.baselines import BASELINES, Baselines
from bd_related.eval.goldset import GoldQuery
from bd_related.index.changes import Progress
from bd_related.index.follower import Index
from bd_related.retrieval.claim import Claim
from bd_related.retrieval.query import Query
from bd_related.retrieval.ranker import Ranked, rank, shipped_weights
from bd_related.retrieval.search import Embed, Search
from bd_related.retrieval.view import View

DEPTH = 10
RANKERS = ("ours", *BASELINES)
ABLATIONS = ("no-words", "no-vectors", "no-graph", "no-time", "no-own-vector", "no-kept-place")
NEED_VECTORS = ("vectors", "rrf", "no-vectors", "no-own-vector")  # the last two are otherwise just ours


@dataclass(frozen=True)
class Bench:
    """A tracker with its queries."""

    name: str
    index: Index
    queries: Sequence[GoldQuery]
    embed: Embed | None

    def query(self, gold: GoldQuery, *, vectors: bool = True) -> Query | None:
        """None when the claimed ticket does not exist at the query's time."""
        view = View(self.index, gold.as_of)
        if gold.text:
            return Search(view, gold.text, self.embed if vectors else None, exclude=gold.exclude)
        row = view.snapshot.row_of(gold.ticket)
        known = row >= 0 and view.exists[row]
        return Claim(view, row, vectors=vectors, mask=gold.mask, exclude=gold.exclude) if known else None


@dataclass(frozen=True)
class Outcome:
    """One ranker's answer to one query. A baseline has no confidence, so its `strong` is None."""

    gold: GoldQuery
    ranked: tuple[str, ...]
    strong: tuple[bool, ...] | None
    title: str = ""


def run(benches: Sequence[Bench], rankers: Sequence[str], progress: Progress | None = None) -> dict[str, list[Outcome]]:
    outcomes: dict[str, list[Outcome]] = {name: [] for name in rankers}
    total = sum(len(bench.queries) for bench in benches)
    for bench in benches:
        baselines = Baselines(bench.index.snapshot)
        for gold in bench.queries:
            for name, outcome in zip(rankers, _outcomes(bench, baselines, gold, rankers), strict=True):
                outcomes[name].append(outcome)
            if progress:
                progress("Queries", len(outcomes[rankers[0]]), total)
    return outcomes


def outcome_of(gold: GoldQuery, query: Query | None, ranking: Sequence[Ranked]) -> Outcome:
    ids = tuple(query.view.snapshot.id(result.row) for result in ranking) if query else ()
    title = query.ticket.title if isinstance(query, Claim) else gold.text
    return Outcome(gold, ids, tuple(result.strong for result in ranking), title)


def _outcomes(bench: Bench, baselines: Baselines, gold: GoldQuery, rankers: Sequence[str]) -> Iterator[Outcome]:
    query = bench.query(gold)
    for name in rankers:
        if name in BASELINES:
            ids = tuple(map(bench.index.snapshot.id, baselines.rank(name, query, DEPTH))) if query else ()
            yield replace(outcome_of(gold, query, []), ranked=ids, strong=None)
            continue
        # A claim without a vector of its own has nothing to compare; a search always embeds its text.
        blind = name == "no-vectors" or (name == "no-own-vector" and not gold.text)
        asked = bench.query(gold, vectors=False) if blind else query
        if name == "no-words" and gold.ticket and isinstance(asked := bench.query(gold), Claim):
            asked.doubt = np.ones(asked.view.size)  # or links and timing would still favour the worst word matches
        yield outcome_of(gold, asked, _ours(asked, name) if asked else [])


def _ours(query: Query, name: str) -> list[Ranked]:
    weights = shipped_weights()[query.profile]
    kept = {signal: weight for signal, weight in weights.signals.items() if name != f"no-{query.signals[signal][0]}"}
    return rank(query, DEPTH, replace(weights, signals=kept), keep_place=name != "no-kept-place")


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
    path.write_text("".join(" ".join("%20".join(str(cell).split()) for cell in row) + "\n" for row in rows), "utf-8")
