"""Refit every weight that the judge ships, and print each quality figure with its tracker left out of the fit.

python -m training FOLDER

FOLDER keeps the clones, the workspaces and their vectors for the next run.
"""

import json
import sys
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import numpy as np

from bd_related.eval.report import DELIVERY, summarise
from bd_related.eval.runs import DEPTH, Bench, Outcome, outcome_of, quoted_kinds, with_texts
from bd_related.judge.roles import ROLES_FILE
from bd_related.judge.weights import WEIGHTS_FILE, Models, shipped_models
from bd_related.retrieval.ranker import rank
from training.asks import collect_asks, fit_asks
from training.contradictions import fit_contradictions
from training.edits import fit_edits
from training.pairs import fit_pairs
from training.quotes import collect_statements, fit_statements
from training.rankers import collect, fit, foreign_benches
from training.roles import fit_roles, labelled_statements, print_memory_scores, print_role_scores
from training.trackers import all_benches


def save(models: Models) -> None:
    every = {name: asdict(weights) for name, weights in sorted({**shipped_models(), **models}.items())}
    WEIGHTS_FILE.write_text(json.dumps(every, indent=2) + "\n")
    shipped_models.cache_clear()


def refit_texts(folder: Path) -> None:
    """The index holds the roles, so these come first."""
    labelled = labelled_statements(folder)
    np.save(ROLES_FILE, fit_roles(labelled))
    save(fit_pairs())
    print_role_scores(labelled)
    print_memory_scores()


def refit_bearing(folder: Path) -> None:
    benches = all_benches(folder)
    benches += foreign_benches([bench for bench in benches if any(gold.kind == "judged" for gold in bench.queries)])
    samples = collect(benches)
    save(fit(samples))
    statements, asks = collect_statements(benches), collect_asks(benches)
    save(fit_statements(*statements) | fit_asks(*asks) | fit_edits(folder) | fit_contradictions(folder))
    names = {bench.name for bench in benches}
    left_out = {name: fit(samples, name) | fit_statements(*statements, name) | fit_asks(*asks, name) for name in names}
    for vectors in (True, False):
        print("Left out, with vectors" if vectors else "Left out, no vectors")
        print_scores(outcomes_of(benches, left_out, vectors=vectors))


def outcomes_of(benches: list[Bench], models: Mapping[str, Models], *, vectors: bool) -> list[Outcome]:
    """`models` has those to use for each tracker."""
    outcomes, quoted = [], quoted_kinds(benches)
    for bench in benches:
        own = models[bench.name]
        for gold in bench.queries:
            asked = bench.ask(gold, own, vectors=vectors)
            ranking = rank(asked.view, asked.candidates, DEPTH, own[asked.candidates.profile]) if asked else []
            outcome = outcome_of(gold, asked, ranking)
            outcomes.append(with_texts(outcome, asked, ranking) if gold.kind in quoted else outcome)
    return outcomes


def print_scores(outcomes: list[Outcome]) -> None:
    for name, kind in summarise(outcomes).items():
        figures = {metric: kind.metrics.get(metric) for metric in (kind.headline, *DELIVERY)}
        figures |= kind.confidence | {"hook_chars": kind.hook_chars}
        print(f"  {name:13}", *(f"{key} {value:.3f} " for key, value in figures.items() if value is not None))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    refit_texts(Path(sys.argv[1]))
    refit_bearing(Path(sys.argv[1]))
