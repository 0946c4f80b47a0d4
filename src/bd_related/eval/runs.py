"""Running rankers over goldsets, through the code that answers a user's query."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from bd_related.errors import BdRelatedError
from bd_related.eval.baselines import BASELINES, Baselines, claim_scores, search_scores
from bd_related.eval.goldset import GoldQuery
from bd_related.index.arrays import Floats
from bd_related.index.changes import Progress
from bd_related.index.snapshot import Snapshot
from bd_related.index.view import View
from bd_related.retrieval.candidates import GROUPS, Candidates, claim_candidates, search_candidates, signals_of
from bd_related.retrieval.claim import claim_of
from bd_related.retrieval.ranker import Ranked, rank, shipped_weights
from bd_related.retrieval.search import Embed, search_of
from bd_related.text.harmless import single_line

DEPTH = 10
RANKERS = ("ours", *BASELINES)
ABLATIONS = ("no-words", "no-vectors", "no-graph", "no-time", "no-own-vector", "no-kept-place")
NEED_VECTORS = ("vectors", "rrf", "no-vectors", "no-own-vector")  # the last two are otherwise just ours


@dataclass(frozen=True)
class Asked:
    """A labelled query as it was put to the tracker."""

    view: View
    candidates: Candidates
    title: str
    baseline_scores: Callable[[], dict[str, Floats]]


@dataclass(frozen=True)
class Bench:
    """A tracker with its queries."""

    name: str
    snapshot: Snapshot
    queries: Sequence[GoldQuery]
    embed: Embed | None

    def ask(self, gold: GoldQuery, *, vectors: bool = True, words: bool = True) -> Asked | None:
        """None when the claimed ticket does not exist at the query's time."""
        view = View(self.snapshot, gold.as_of)
        if gold.text:
            search = search_of(view, gold.text, self.embed if vectors else None, exclude=gold.exclude)
            return Asked(view, search_candidates(view, search), gold.text, partial(search_scores, view, search))
        row = self.snapshot.row_of(gold.ticket)
        if row < 0 or not view.exists[row]:
            return None
        claim = claim_of(view, row, vectors=vectors, hide_links=gold.hide_links, exclude=gold.exclude)
        if not words:  # or links and timing would still favour the worst word matches
            claim = replace(claim, doubt=np.ones(view.size))
        return Asked(view, claim_candidates(view, claim), claim.ticket.title, partial(claim_scores, view, claim))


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
        baselines = Baselines(bench.snapshot)
        for gold in bench.queries:
            for name, outcome in zip(rankers, _outcomes(bench, baselines, gold, rankers), strict=True):
                outcomes[name].append(outcome)
            if progress:
                progress("Queries", len(outcomes[rankers[0]]), total)
    return outcomes


def outcome_of(gold: GoldQuery, asked: Asked | None, ranking: Sequence[Ranked]) -> Outcome:
    if asked is None:
        return Outcome(gold, (), ())
    ids = tuple(asked.view.snapshot.id(result.row) for result in ranking)
    return Outcome(gold, ids, tuple(result.strong for result in ranking), asked.title)


def _outcomes(bench: Bench, baselines: Baselines, gold: GoldQuery, rankers: Sequence[str]) -> Iterator[Outcome]:
    whole = bench.ask(gold)
    scores = whole.baseline_scores() if whole and set(rankers) & set(BASELINES) else {}
    for name in rankers:
        if name in BASELINES:
            rows = baselines.rank(name, whole.view, whole.candidates.query, scores, DEPTH) if whole else []
            yield replace(outcome_of(gold, whole, []), ranked=tuple(map(bench.snapshot.id, rows)), strong=None)
            continue
        # A claim without a vector of its own has nothing to compare; a search always embeds its text.
        vectors = name != "no-vectors" and (name != "no-own-vector" or bool(gold.text))
        words = name != "no-words"
        asked = whole if vectors and words else bench.ask(gold, vectors=vectors, words=words)
        yield outcome_of(gold, asked, _ours(asked, "search" if gold.text else "claim", name) if asked else [])


def _ours(asked: Asked, kind: str, name: str) -> list[Ranked]:
    weights = shipped_weights()[asked.candidates.profile]
    group = name.removeprefix("no-")
    left_out = signals_of(kind, group) if group in GROUPS else {}
    kept = {signal: weight for signal, weight in weights.signals.items() if signal not in left_out}
    return rank(asked.view, asked.candidates, DEPTH, replace(weights, signals=kept), keep_place=name != "no-kept-place")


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
