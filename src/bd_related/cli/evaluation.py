"""`bd-related eval`."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Context, Option

from bd_related.cli import output
from bd_related.cli.invocation import terminal
from bd_related.cli.options import HERE, Directory, Json, Model, NoVectors, TrackerFile
from bd_related.errors import BdRelatedError

evaluation = typer.Typer(help="Score rankings on goldsets, or on labels mined from the tracker.", rich_markup_mode=None)

Goldset = Annotated[
    Path | None,
    Argument(
        metavar="[GOLDSET]",
        help="JSON lines, CSV or TSV; a folder of them needs one as --tracker. Left out, one is mined.",
    ),
]
Ranker = Literal["ours", "links", "bm25", "vectors", "rrf"]


def _check_outputs(outputs: list[Path | None], inputs: list[Path | None]) -> None:
    """Before the run, and so that a slip of the hand cannot overwrite a tracker or a goldset."""
    taken = [path.resolve() for path in inputs if path]
    for path in filter(None, outputs):
        full = path.resolve()
        in_input_folder = full.exists() and full.parent in taken
        if (
            full in taken
            or in_input_folder
            or (full.exists() and ".beads" in (full.parent.name, path.absolute().parent.name))
        ):
            raise BdRelatedError(f"{path} is a tracker, a goldset or another output; choose another file to write")
        if not full.parent.is_dir():
            raise BdRelatedError(f"cannot write {path}: its folder does not exist")
        taken.append(full)


@evaluation.command()
def run(
    context: Context,
    goldset: Goldset = None,
    ranker: Annotated[Ranker, Option("--ranker", help="Ours, or a baseline.")] = "ours",
    run_file: Annotated[Path | None, Option("--run-file", metavar="OUT", help="Write a TREC run.")] = None,
    qrels_file: Annotated[Path | None, Option("--qrels-file", metavar="OUT", help="Write TREC qrels.")] = None,
    directory: Directory = HERE,
    tracker: TrackerFile = None,
    model: Model = None,
    no_vectors: NoVectors = False,
    as_json: Json = False,
) -> None:
    """Recall, success, nDCG and MRR for each kind of query; with quotes, also found and delivered.

    \b
    Examples:
      bd-related eval run
      bd-related eval run examples/goldset.jsonl -C examples --run-file ours.run
    """
    from bd_related.eval import runs
    from bd_related.eval.benches import open_benches, unknown_ids
    from bd_related.eval.report import RunReport, summarise
    from bd_related.eval.tables import render_run

    if no_vectors and ranker in runs.NEED_VECTORS:
        raise BdRelatedError(f"the ranker {ranker} needs vectors; leave out --no-vectors")
    _check_outputs([run_file, qrels_file], [goldset, tracker])
    vectors = not no_vectors and ranker in ("ours", *runs.NEED_VECTORS)
    with output.progress_bars() as progress:
        benches, warnings = open_benches(goldset, directory, tracker, vectors=vectors, model=model, progress=progress)
        outcomes = runs.run(benches, [ranker], progress)[ranker]
    if run_file:
        runs.write_run(outcomes, ranker, run_file)
    if qrels_file:
        runs.write_qrels(outcomes, qrels_file)
    report = RunReport(ranker=ranker, kinds=summarise(outcomes), unknown_ids=unknown_ids(benches), warnings=warnings)
    terminal(context).show(report, lambda: render_run(report), as_json=as_json)


@evaluation.command()
def mine(
    context: Context,
    out: Annotated[Path | None, Option("-o", "--out", metavar="OUT", help="Write here instead of to stdout.")] = None,
    directory: Directory = HERE,
    tracker: TrackerFile = None,
    no_vectors: NoVectors = False,
    as_json: Json = False,
) -> None:
    """Write a goldset of the earlier tickets that tickets went on to name.

    \b
    Example:
      bd-related eval mine > goldset.jsonl
    """
    from bd_related.answers.types import SCHEMA_VERSION
    from bd_related.eval.mine import mine as mine_queries
    from bd_related.tracker import open_tracker

    _check_outputs([out], [tracker])
    view, warnings = open_tracker(directory, tracker, vectors=False).view()
    queries = mine_queries(view)
    lines = "".join(query.to_line() + "\n" for query in queries)
    if not queries:
        warnings.append("no ticket here names or links an earlier one")
    if out:
        out.write_text(lines, "utf-8")
    if as_json:
        terminal(context).print_json(
            {"schema_version": SCHEMA_VERSION, "queries": [q.to_dict() for q in queries], "warnings": warnings}
        )
    else:
        print(f"Wrote {len(queries):,} queries to {out}\n" if out else lines, end="")
        terminal(context).warn(warnings)


@evaluation.command()
def compare(
    context: Context,
    goldset: Goldset = None,
    chart: Annotated[
        Path | None, Option("--chart", metavar="OUT", help="Also draw a .png, .svg or .pdf; needs the `plot` extra.")
    ] = None,
    directory: Directory = HERE,
    tracker: TrackerFile = None,
    model: Model = None,
    no_vectors: NoVectors = False,
    as_json: Json = False,
) -> None:
    """Ours beside the baselines and its own ablations, with a paired test.

    \b
    Example:
      bd-related eval compare goldsets/ --tracker trackers/ --chart rankers.svg
    """
    from bd_related.eval import report, runs
    from bd_related.eval.benches import open_benches, unknown_ids
    from bd_related.eval.chart import check_chart, draw_chart
    from bd_related.eval.tables import render_comparison

    if chart:
        check_chart(chart)
    names = [name for name in (*runs.RANKERS, *runs.ABLATIONS) if not (no_vectors and name in runs.NEED_VECTORS)]
    with output.progress_bars() as progress:
        benches, warnings = open_benches(
            goldset, directory, tracker, vectors=not no_vectors, model=model, progress=progress
        )
        outcomes = runs.run(benches, names, progress)
    sizes = report.column_sizes(outcomes["ours"])
    table = report.Comparison(
        queries=sizes, rankers=report.compare(outcomes), unknown_ids=unknown_ids(benches), warnings=warnings
    )
    if chart:
        draw_chart(table, chart)
    terminal(context).show(table, lambda: render_comparison(table), as_json=as_json)
