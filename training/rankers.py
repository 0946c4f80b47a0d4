"""Fitting the ranker's weights and its confidence on goldsets."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from bd_related.document import Document
from bd_related.eval.goldset import GoldQuery
from bd_related.eval.runs import Bench
from bd_related.index.arrays import Floats, Table
from bd_related.index.build import build_segment
from bd_related.index.snapshot import Snapshot
from bd_related.judge.weights import Weights
from bd_related.retrieval.ranker import PLACES
from training.solvers import fit_softmax

# Each kind's say in the fit. The mined ones are large and reward mere recency; `judged` is nearest to real use.
_KIND_WEIGHTS = {"cited": 2.0, "unlinked": 1.0, "masked": 1.0, "judged": 4.0, "asked": 1.0}
_SHORTLIST = 150  # candidates of a query; the rest have next to no chance under any weights
_SIGNAL_RIDGE, _CONFIDENCE_RIDGE = 2e-4, 0.02  # chosen with each tracker left out in turn
# The share of must-read results that the threshold lets through.
_KEPT_STRONG = {"claim": 0.88, "search": 0.80, "search_without_vectors": 0.72}
_FOREIGN = "foreign"
_COMPLETE = ("judged", "needed", _FOREIGN, "unanswerable")  # kinds in which a result without a label is likely useless


@dataclass(frozen=True)
class Sample:
    """One query's shortlist: each candidate's signals, evidence and grade."""

    tracker: str
    kind: str
    signals: Mapping[str, Floats]
    evidence: Mapping[str, Floats]
    grades: Table

    @property
    def matrix(self) -> Floats:
        return np.stack(list(self.signals.values()), axis=1)


def collect(benches: Sequence[Bench]) -> dict[str, list[Sample]]:
    """The samples of each profile. Every query is asked with and without vectors."""
    samples: dict[str, list[Sample]] = {}
    for bench in benches:
        for gold in (gold for gold in bench.queries if gold.kind in (*_KIND_WEIGHTS, *_COMPLETE)):
            for asked in filter(None, (bench.ask(gold), bench.ask(gold, vectors=False))):
                candidates = asked.candidates
                rows = np.flatnonzero(candidates.query.allowed & candidates.matched)
                totals = np.sum([values[rows] for values in candidates.signals.values()], axis=0)
                rows = rows[np.argsort(-totals, kind="stable")[:_SHORTLIST]]
                sample = Sample(
                    bench.name,
                    gold.kind,
                    {name: values[rows] for name, values in candidates.signals.items()},
                    {name: values[rows] for name, values in candidates.evidence.items()},
                    np.array([gold.relevant.get(bench.snapshot.id(row), 0) for row in rows.tolist()], int),
                )
                samples.setdefault(candidates.profile, []).append(sample)
    return samples


def foreign_benches(benches: Sequence[Bench]) -> list[Bench]:
    """Claims to which nothing is related, as no goldset has them: one project's ticket filed in another's tracker."""
    foreign = []
    for place, host in enumerate(benches):
        for number in range(len(benches) - 1):
            guest = benches[(place + 1 + number) % len(benches)].snapshot
            row = int(np.random.default_rng([place, number]).integers(len(guest.alive)))
            gold = GoldQuery(f"{_FOREIGN}:{place}:{number}", _FOREIGN, _FOREIGN)
            foreign.append(Bench(host.name, _with_guest(host.snapshot, guest, row), [gold], None))
    return foreign


def fit(samples: Mapping[str, Sequence[Sample]], left_out: str = "") -> dict[str, Weights]:
    """The weights of each profile, from all trackers but `left_out`."""
    fitted = {}
    for profile, every in sorted(samples.items()):
        used = [sample for sample in every if sample.tracker != left_out]
        weights = _fit_signals(used).round(4)
        confidence = _fit_confidence(used, weights, _KEPT_STRONG.get(profile, _KEPT_STRONG[profile.split("_")[0]]))
        fitted[profile] = Weights(dict(zip(used[0].signals, weights.tolist(), strict=True)), confidence)
    return fitted


def _with_guest(host: Snapshot, guest: Snapshot, row: int) -> Snapshot:
    original, now = guest.document(row), float(host.documents["created"].max())
    title, description = (guest.mentions.take(text)[0] for text in (original.title, original.description))
    segment = build_segment([Document(_FOREIGN, title, description, created=now, updated=now)], host.mentions)
    vectors = host.vectors
    if vectors and guest.vectors:
        vector = guest.vectors.take(guest.vectors.rows_of(guest.documents["task_key"][[row]]))
        vectors = vectors.plus(segment.documents["task_key"], vector)
    return replace(host, segments=(*host.segments, segment), alive=np.append(host.alive, True), vectors=vectors)


def _fit_signals(samples: Sequence[Sample]) -> Floats:
    """Scaled so that the positive weights add up to 1."""
    samples = [sample for sample in samples if sample.kind in _KIND_WEIGHTS and sample.grades.any()]
    sizes = Counter(sample.kind for sample in samples)
    say = np.array([_KIND_WEIGHTS[sample.kind] / sizes[sample.kind] for sample in samples])
    gains = [(2.0**sample.grades - 1) ** 2 for sample in samples]
    weights = fit_softmax([s.matrix for s in samples], [gain / gain.sum() for gain in gains], say, _SIGNAL_RIDGE)
    scaled: Floats = weights / weights[weights > 0].sum()
    return scaled


def _fit_confidence(samples: Sequence[Sample], weights: Floats, kept: float) -> dict[str, float]:
    """On the three results of each query, where the labels can be trusted to be complete."""
    rows, labels = [], []
    for sample in samples:
        scores = sample.matrix @ weights
        for place in np.argsort(-scores)[:PLACES]:
            answers_a_search = sample.kind == "asked" and sample.grades[place] > 1
            if answers_a_search or sample.kind in _COMPLETE:
                rows.append([*(values[place] for values in sample.evidence.values()), scores[place]])
                labels.append(sample.grades[place])
    features, grades = np.array(rows), np.array(labels)
    model = LogisticRegression(C=1 / _CONFIDENCE_RIDGE, solver="newton-cholesky")
    fitted = model.fit(features, grades > 0, np.where(grades == 1, 0.5, 1.0)).coef_[0]
    bias = -np.quantile((features @ fitted)[grades > 1], 1 - kept)
    return dict(zip([*samples[0].evidence, "score", "bias"], np.append(fitted, bias).round(3).tolist(), strict=True))
