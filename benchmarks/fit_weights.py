"""Fit the ranker's weights and its confidence, and score them on trackers left out of the fit.

python benchmarks/fit_weights.py GOLDSETS TRACKERS [--write]
"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from bd_related.eval.benches import open_benches
from bd_related.eval.fitting import collect, fit, foreign_benches
from bd_related.eval.report import summarise
from bd_related.eval.runs import DEPTH, Outcome, outcome_of
from bd_related.retrieval.ranker import WEIGHTS_FILE, rank


def print_scores(title: str, outcomes: list[Outcome]) -> None:
    kinds = summarise(outcomes)
    print(f"{title}:", "  ".join(f"{name} {kind.metrics[kind.headline]:.3f}" for name, kind in kinds.items()))
    judged, asked = kinds["judged"].confidence, kinds["asked"].confidence
    print(
        f"  judged: strong but not relevant {judged['strong_but_not_relevant']:.3f}, grade 2 strong "
        f"{judged['top_grade_strong']:.3f}; asked: successes strong {asked['successes_strong']:.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("goldsets", type=Path)
    parser.add_argument("trackers", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    arguments = parser.parse_args()
    benches = open_benches(arguments.goldsets, Path(), arguments.trackers)[0]
    benches += foreign_benches(benches)
    samples = collect(benches)
    fitted = fit(samples)
    if arguments.write:
        WEIGHTS_FILE.write_text(json.dumps({name: asdict(found) for name, found in fitted.items()}, indent=2) + "\n")
    held_out = {name: fit(samples, name) for name in {bench.name for bench in benches}}
    runs: dict[str, list[Outcome]] = {}
    for bench, gold in [(each, gold) for each in benches for gold in each.queries]:
        for vectors in (True, False):
            asked = bench.ask(gold, vectors=vectors)
            for title, weights in (("fitted on all", fitted), ("tracker left out", held_out[bench.name])):
                ranking = rank(asked.view, asked.candidates, DEPTH, weights[asked.candidates.profile]) if asked else []
                outcome = outcome_of(gold, asked, ranking)
                runs.setdefault(title + ("" if vectors else ", no vectors"), []).append(outcome)
    for title, outcomes in runs.items():
        print_scores(title, outcomes)


if __name__ == "__main__":
    main()
