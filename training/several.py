"""Score claims that draw on other trackers, without vectors: beside four unrelated ones, and split in two at random.

python -m training.several FOLDER
"""

import random
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np

from bd_related.eval import runs
from bd_related.eval.delivery import delivery
from bd_related.index.joint import joint_snapshot
from bd_related.index.snapshot import Part, Snapshot
from training.trackers import all_benches

_UNRELATED = 4


def beside_unrelated(benches: Sequence[runs.Bench]) -> Iterator[runs.Bench]:
    """Each beside four of the others, drawn at random."""
    trackers = {bench.name: _timeless(bench.snapshot) for bench in benches}
    for bench in benches:
        names = random.Random(bench.name).sample(sorted(trackers.keys() - {bench.name}), _UNRELATED)
        yield replace(bench, snapshot=joint_snapshot(bench.snapshot, [Part(trackers[name], name) for name in names]))


def split_in_two(benches: Sequence[runs.Bench]) -> Iterator[runs.Bench]:
    """Each claim is made in the half that has its ticket."""
    for bench in benches:
        whole = bench.snapshot
        is_first = np.array([random.Random(id).random() < 0.5 for id in whole.ids()])
        halves = [replace(whole, alive=whole.alive & kept).compacted() for kept in (is_first, ~is_first)]
        for own, other in (halves, halves[::-1]):
            queries = [gold for gold in bench.queries if own.row_of(gold.ticket) >= 0]
            yield replace(bench, snapshot=joint_snapshot(own, [Part(other, "half")]), queries=queries)


def _timeless(snapshot: Snapshot) -> Snapshot:
    """Moved back by years, so that all of it is there at any claim."""
    [segment] = snapshot.compacted().segments
    tables = {name: getattr(segment, name).copy() for name in ("documents", "passages", "edges")}
    for table in tables.values():
        for column in {"created", "started", "closed", "visible"}.intersection(table.dtype.names):
            table[column] -= 2 * 365 * 86400
    return replace(snapshot.compacted(), segments=(replace(segment, **tables),))


def print_scores(name: str, benches: Sequence[runs.Bench]) -> None:
    outcomes = runs.run(benches, ["ours"])["ours"]
    for kind in ("needed", "side"):
        own = [outcome for outcome in outcomes if outcome.gold.kind == kind]
        figures = {
            text: fmean(s["delivered"] for o in own if (shown := getattr(o, text)) and (s := delivery(o.gold, shown)))
            for text in ("hook", "with_asks", "text")
        }
        figures["hook from another"] = fmean(bool(o.hook and "\nIn full: " in o.hook.text) for o in own)
        print(f"{name}, {kind}:", ", ".join(f"{key} {value:.3f}" for key, value in figures.items()), flush=True)


if __name__ == "__main__":
    every = all_benches(Path(sys.argv[1]), vectors=False)
    claims = [replace(b, queries=[gold for gold in b.queries if gold.kind in ("needed", "side")]) for b in every]
    claims = [bench for bench in claims if bench.queries]
    print_scores("alone", claims)
    print_scores("beside four unrelated", list(beside_unrelated(claims)))
    print_scores("split in two", list(split_in_two(claims)))
