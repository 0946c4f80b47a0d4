"""Fit the ranker's weights and its confidence, and score them on trackers left out of the fit.

python benchmarks/fit_weights.py GOLDSETS TRACKERS [--write]
"""

import argparse
import json
from collections import Counter
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from bd_related.eval.benches import open_benches
from bd_related.eval.goldset import GoldQuery
from bd_related.eval.report import summarise
from bd_related.eval.runs import DEPTH, Bench, Outcome, outcome_of
from bd_related.index.follower import Index
from bd_related.index.segment import build_segment
from bd_related.retrieval import claim_signals, search_signals
from bd_related.retrieval.ranker import PLACES, WEIGHTS_FILE, Weights, rank
from bd_related.store.ticket import Ticket

# Each kind's say in the fit. The mined kinds are large and reward mere recency; `judged` is nearest to real use.
KIND_WEIGHTS = {"cited": 2.0, "unlinked": 1.0, "masked": 1.0, "judged": 4.0, "asked": 1.0}
SHORTLIST = 150
RIDGE = 2e-4
KEPT_STRONG = {"claim": 0.85, "search": 0.80}  # the share of must-read results that the threshold lets through
FOREIGN_CLAIMS = 9


@dataclass(frozen=True)
class Sample:
    """One query's shortlist: a row of signals and of evidence for each candidate, and its grade."""

    tracker: str
    kind: str
    signals: np.ndarray
    evidence: dict[str, np.ndarray]
    grades: np.ndarray


def signal_names(profile: str) -> list[str]:
    signals = claim_signals.SIGNALS if profile.startswith("claim") else search_signals.SIGNALS
    return [name for name, (group, _) in signals.items() if group != "vectors" or "without" not in profile]


def every_query(benches: list[Bench]) -> list[tuple[Bench, GoldQuery]]:
    return [(bench, gold) for bench in benches for gold in bench.queries]


def collect(benches: list[Bench]) -> dict[str, list[Sample]]:
    samples: dict[str, list[Sample]] = {}
    for bench, gold in every_query(benches):
        for query in filter(None, (bench.query(gold), bench.query(gold, vectors=False))):
            signals = np.stack([query.signal(name) for name in signal_names(query.profile)], axis=1)
            rows = np.flatnonzero(query.allowed & query.matched)
            rows = rows[np.argsort(-signals[rows].sum(axis=1), kind="stable")[:SHORTLIST]]
            grades = np.array([gold.relevant.get(query.view.snapshot.id(row), 0) for row in rows], int)
            evidence = {name: values[rows] for name, values in query.evidence().items()}
            samples.setdefault(query.profile, []).append(Sample(bench.name, gold.kind, signals[rows], evidence, grades))
    return samples


def foreign_benches(benches: list[Bench]) -> list[Bench]:
    """Claims to which nothing is related, as no goldset has them: one project's ticket filed in another's tracker."""
    foreign = []
    for place, host in enumerate(benches):
        snapshot, vectors = host.index.snapshot, host.index.vectors
        for number in range(min(FOREIGN_CLAIMS, len(benches) - 1)):
            guest = benches[(place + 1 + number) % len(benches)].index
            row = np.random.default_rng([place, number]).integers(len(guest.snapshot.alive))
            original, now = guest.snapshot.ticket(row), float(snapshot.tickets["created"].max())
            texts = (guest.snapshot.mentions.take(text)[0] for text in (original.title, original.description))
            segment = build_segment([Ticket("foreign", *texts, created=now, updated=now)], snapshot.mentions)
            vector = guest.vectors.take(guest.vectors.rows_of(guest.snapshot.tickets["head"][[row]]))
            index = Index(
                replace(snapshot, segments=(*snapshot.segments, segment), alive=np.append(snapshot.alive, True)),
                vectors.plus(segment.tickets["head"], vector),
            )
            foreign.append(
                Bench(host.name, index, [GoldQuery(f"foreign:{place}:{number}", "foreign", "foreign")], None)
            )
    return foreign


def fit_signals(samples: list[Sample]) -> np.ndarray:
    """Listwise softmax by Newton's method, scaled so that the positive weights add up to 1."""
    samples = [sample for sample in samples if sample.kind in KIND_WEIGHTS and sample.grades.any()]
    sizes = Counter(sample.kind for sample in samples)
    say = np.array([KIND_WEIGHTS[sample.kind] / sizes[sample.kind] for sample in samples])
    say /= say.sum()
    owner = np.repeat(np.arange(len(samples)), [len(sample.grades) for sample in samples])
    starts = np.searchsorted(owner, np.arange(len(samples)))
    x = np.concatenate([sample.signals for sample in samples])
    target = np.concatenate([(gain := (2.0**sample.grades - 1) ** 2) / gain.sum() for sample in samples])
    weights = np.zeros(x.shape[1])
    for _ in range(30):
        odds = np.exp(x @ weights)
        p = odds / np.add.reduceat(odds, starts)[owner]
        means = np.add.reduceat(x * p[:, None], starts)
        gradient = x.T @ ((p - target) * say[owner]) + 2 * RIDGE * weights
        hessian = (x.T * (p * say[owner])) @ x - (means.T * say) @ means + 2 * RIDGE * np.eye(len(weights))
        step = np.linalg.solve(hessian, gradient)
        weights -= step / max(1, np.abs(step).max() / 2)
        if np.abs(step).max() < 1e-4:
            break
    return weights / weights[weights > 0].sum()


def fit_confidence(samples: list[Sample], weights: np.ndarray, kept: float) -> dict[str, float]:
    """Logistic regression on the three results of each query whose labels can be trusted to be complete."""
    rows, grades = [], []
    for sample in samples:
        scores = sample.signals @ weights
        for place in np.argsort(-scores)[:PLACES]:
            if sample.kind in ("judged", "foreign", "unanswerable") or (
                sample.kind == "asked" and sample.grades[place] > 1
            ):
                rows.append([*(values[place] for values in sample.evidence.values()), scores[place], 1.0])
                grades.append(sample.grades[place])
    x, grade = np.array(rows), np.array(grades)
    say = np.where(grade == 1, 0.5, 1.0)
    ridge = np.diag([0.02] * (x.shape[1] - 1) + [0.0])
    fitted = np.zeros(x.shape[1])
    for _ in range(30):
        p = 1 / (1 + np.exp(-x @ fitted))
        fitted -= np.linalg.solve(
            (x.T * (say * p * (1 - p))) @ x + ridge, x.T @ (say * (p - (grade > 0))) + ridge @ fitted
        )
    fitted[-1] -= np.quantile((x @ fitted)[grade > 1], 1 - kept)
    return dict(zip([*samples[0].evidence, "score", "bias"], fitted.round(3).tolist(), strict=True))


def fit(samples: dict[str, list[Sample]], left_out: str = "") -> dict[str, Weights]:
    fitted = {}
    for profile, every in sorted(samples.items()):
        used = [sample for sample in every if sample.tracker != left_out]
        weights = fit_signals(used).round(4)
        confidence = fit_confidence(used, weights, KEPT_STRONG[profile.split("_")[0]])
        fitted[profile] = Weights(dict(zip(signal_names(profile), weights.tolist(), strict=True)), confidence)
    return fitted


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
    text = json.dumps({profile: asdict(weights) for profile, weights in fitted.items()}, indent=2) + "\n"
    if arguments.write:
        WEIGHTS_FILE.write_text(text)
    held_out = {name: fit(samples, name) for name in {bench.name for bench in benches}}
    runs: dict[str, list[Outcome]] = {}
    for bench, gold in every_query(benches):
        for vectors in (True, False):
            query = bench.query(gold, vectors=vectors)
            for title, weights in (("fitted on all", fitted), ("tracker left out", held_out[bench.name])):
                ranking = rank(query, DEPTH, weights[query.profile]) if query else []
                runs.setdefault(title + ("" if vectors else ", no vectors"), []).append(
                    outcome_of(gold, query, ranking)
                )
    for title, outcomes in runs.items():
        print_scores(title, outcomes)


if __name__ == "__main__":
    main()
