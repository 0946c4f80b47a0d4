"""Whether an index with half of its vectors favours either half.

python benchmarks/half_filled.py GOLDSETS TRACKERS

For each way of halving: the share of the three results that comes from the half with vectors, beside that half's share
when all vectors are there. A claimed ticket keeps its own vector, without which no vector is used.
"""

import sys
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np

from bd_related.eval.benches import open_benches
from bd_related.eval.runs import Bench
from bd_related.retrieval.ranker import PLACES, rank


def halves(bench: Bench) -> dict[str, np.ndarray]:
    tickets = bench.snapshot.documents
    place = np.argsort(np.lexsort((-tickets["created"], -tickets["closed"])))
    return {"a random half": tickets["key"] % 2 == 0, "the open and recent half": place < len(tickets) / 2}


def main() -> None:
    shares: dict[tuple[str, str], dict[str, list[bool]]] = {}
    for bench in open_benches(Path(sys.argv[1]), Path(), Path(sys.argv[2]))[0]:
        snapshot = bench.snapshot
        for name, half in halves(bench).items():
            for gold in (gold for gold in bench.queries if gold.kind in ("judged", "cited", "asked")):
                kept = half | (np.arange(len(half)) == snapshot.row_of(gold.ticket))
                vectors = snapshot.vectors.only(snapshot.passages["text_key"][kept[snapshot.passage_rows]])
                for state, used in (("half filled", replace(snapshot, vectors=vectors)), ("filled", snapshot)):
                    asked = replace(bench, snapshot=used).ask(gold)
                    found = shares.setdefault(("searches" if gold.text else "claims", name), {}).setdefault(state, [])
                    found += (
                        half[result.row] for result in (rank(asked.view, asked.candidates, PLACES) if asked else ())
                    )
    for (queries, name), states in sorted(shares.items()):
        print(f"{queries}, {name}:", ", ".join(f"{fmean(found):.1%} when {state}" for state, found in states.items()))


if __name__ == "__main__":
    main()
