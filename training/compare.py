"""Every kind of query, on workspaces that have their repositories' history.

python benchmarks/all_kinds.py SHARED CLONES SCRATCH [--compare] [--no-vectors] [--chart OUT]

SHARED holds `goldsets/` and `trackers/`. CLONES holds a clone of each tracker's repository, named like the tracker.
SCRATCH is any folder; it keeps the workspaces and their vectors for the next run.
"""

import argparse
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from bd_related.eval import report, runs
from bd_related.eval.benches import open_benches
from bd_related.eval.chart import draw_chart
from bd_related.eval.runs import Bench
from bd_related.eval.tables import render_comparison, render_run
from bd_related.index.vectors import vectors_files

STORIES = Path(__file__).with_name("stories")


def add_places(parser: argparse.ArgumentParser) -> None:
    for name in ("shared", "clones", "scratch"):
        parser.add_argument(name, type=Path)


def all_benches(shared: Path, clones: Path, scratch: Path, *, vectors: bool = True) -> list[Bench]:
    goldsets, plain, side = shared / "goldsets", scratch / "plain", scratch / "side"
    names = [path.stem for path in goldsets.glob("*.jsonl")]
    for name in names:
        lay_out(shared, clones, plain / name)
    benches = open_benches(goldsets, Path(), plain, vectors=vectors)[0]
    benches += open_benches(goldsets / "needed", Path(), plain, vectors=vectors)[0]
    for name in names:
        if lay_out(shared, clones, side / name, "--side"):  # all but a few of its texts are embedded already
            (cache := side / name / ".beads/related").mkdir()
            for file in vectors_files(plain / name / ".beads/related"):
                (cache / file.name).write_bytes(file.read_bytes())
    benches += open_benches(goldsets / "side", Path(), side, vectors=vectors)[0]
    benches = with_asks(benches, goldsets / "more/asks.jsonl")
    for folder in (goldsets / "story", *sorted(path for path in STORIES.iterdir() if path.is_dir())):
        [bench] = open_benches(folder / "goldset.jsonl", Path(), folder / "issues.jsonl", vectors=vectors)[0]
        group = "story" if folder.parent == goldsets else "ours"
        queries = [replace(gold, kind=f"{group}/{gold.kind}") for gold in bench.queries]
        benches.append(replace(bench, name=folder.name, queries=queries))
    return benches


def with_asks(benches: list[Bench], file: Path) -> list[Bench]:
    """The model-written searches for the `needed` and `side` claims stand in a file of their own."""
    asks = {(row["tracker"], row["id"]): tuple(row["asks"]) for row in map(json.loads, file.read_bytes().splitlines())}
    return [
        replace(bench, queries=[replace(gold, asks=asks.get((bench.name, gold.id), ())) for gold in bench.queries])
        for bench in benches
    ]


def lay_out(shared: Path, clones: Path, workspace: Path, *options: str) -> bool:
    """Whether it had to be made."""
    if workspace.exists():
        return False
    script = shared / "trackers/workspace.py"
    subprocess.run([sys.executable, script, workspace.name, clones / workspace.name, workspace, *options], check=True)
    (workspace / ".beads/related.toml").write_text("archive = false\n")  # no label covers a recovered ticket
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_places(parser)
    parser.add_argument("--compare", action="store_true", help="beside the baselines and ablations")
    parser.add_argument("--no-vectors", action="store_true")
    parser.add_argument("--chart", type=Path, help="with --compare, draw the kinds of the real trackers")
    arguments = parser.parse_args()
    benches = all_benches(arguments.shared, arguments.clones, arguments.scratch, vectors=not arguments.no_vectors)
    if not arguments.compare:
        kinds = report.summarise(runs.run(benches, ["ours"])["ours"])
        print(render_run(report.RunReport(ranker="ours", kinds=kinds, unknown_ids=[], warnings=[])))
        return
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
