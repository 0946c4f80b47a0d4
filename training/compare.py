"""The shipped weights on every kind of query, beside the baselines and with one part left out at a time.

python -m training.compare FOLDER [--no-vectors] [--chart OUT]
"""

import argparse
from dataclasses import replace
from pathlib import Path

from bd_related.eval import report, runs
from bd_related.eval.chart import draw_chart
from bd_related.eval.tables import render_comparison
from training.trackers import all_benches


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--no-vectors", action="store_true")
    parser.add_argument("--chart", type=Path, help="draw the kinds of the real trackers")
    arguments = parser.parse_args()
    benches = all_benches(arguments.folder, vectors=not arguments.no_vectors)
    names = [
        name for name in (*runs.RANKERS, *runs.ABLATIONS) if not arguments.no_vectors or name not in runs.NEED_VECTORS
    ]
    outcomes = runs.run(benches, names)
    sizes = report.column_sizes(outcomes["ours"])
    table = report.Comparison(queries=sizes, rankers=report.compare(outcomes), unknown_ids=[], warnings=[])
    print(render_comparison(table))
    if arguments.chart:
        drawn = [column for column in sizes if "/" not in column and " " not in column]
        rankers = {name: {c: cells[c] for c in drawn if c in cells} for name, cells in table.rankers.items()}
        draw_chart(replace(table, rankers=rankers), arguments.chart)


if __name__ == "__main__":
    main()
