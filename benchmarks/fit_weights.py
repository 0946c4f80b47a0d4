"""Fit all weights, and score them on trackers left out of the fit.

python benchmarks/fit_weights.py SHARED CLONES SCRATCH [--write]

The three folders are those of all_kinds.py.
"""

import argparse
import json
from dataclasses import asdict

from all_kinds import add_places, all_benches

from bd_related.eval.fitting import collect, fit, foreign_benches
from bd_related.eval.fitting_asks import collect_asks, fit_asks
from bd_related.eval.fitting_quotes import collect_statements, fit_statements
from bd_related.eval.report import DELIVERY, summarise
from bd_related.eval.runs import DEPTH, Bench, Outcome, outcome_of, quoted_kinds, with_texts
from bd_related.retrieval.ranker import WEIGHTS_FILE, Weights, rank


def outcomes_of(benches: list[Bench], weights: dict[str, dict[str, Weights]], *, vectors: bool) -> list[Outcome]:
    """`weights` has those to use for each tracker."""
    outcomes, quoted = [], quoted_kinds(benches)
    for bench in benches:
        for gold in bench.queries:
            asked, used = bench.ask(gold, vectors=vectors), weights[bench.name]
            ranking = rank(asked.view, asked.candidates, DEPTH, used[asked.candidates.profile]) if asked else []
            outcome = outcome_of(gold, asked, ranking)
            outcomes.append(with_texts(outcome, asked, ranking, used) if gold.kind in quoted else outcome)
    return outcomes


def print_scores(title: str, outcomes: list[Outcome]) -> None:
    print(title)
    for name, kind in summarise(outcomes).items():
        figures = {metric: kind.metrics[metric] for metric in (kind.headline, *DELIVERY) if metric in kind.metrics}
        if name in ("judged", "asked", "needed") or name.endswith("side"):
            figures |= kind.confidence | {
                "needless_also_lines": kind.needless_also_lines,
                "hook_chars": kind.hook_chars,
            }
        print(
            f"  {name:13}",
            "  ".join(f"{k} {value:.3f}" for k, value in figures.items() if value is not None),
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_places(parser)
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    arguments = parser.parse_args()
    benches = all_benches(arguments.shared, arguments.clones, arguments.scratch)
    benches += foreign_benches([bench for bench in benches if any(gold.kind == "judged" for gold in bench.queries)])
    samples = collect(benches)
    fitted = fit(samples)
    statements = collect_statements(benches, fitted)
    asks = collect_asks(benches, fitted)
    fitted |= fit_statements(*statements) | fit_asks(*asks)
    if arguments.write:
        WEIGHTS_FILE.write_text(json.dumps({name: asdict(found) for name, found in fitted.items()}, indent=2) + "\n")
    names = {bench.name for bench in benches}
    held_out = {name: fit(samples, name) | fit_statements(*statements, name) | fit_asks(*asks, name) for name in names}
    for title, weights in (("Tracker left out", held_out), ("Fitted on all", dict.fromkeys(names, fitted))):
        print_scores(title, outcomes_of(benches, weights, vectors=True))
        print_scores(f"{title}, no vectors", outcomes_of(benches, weights, vectors=False))


if __name__ == "__main__":
    main()
