"""`bd-related eval`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Context, Option

from bd_related.cli import output
from bd_related.cli.invocation import terminal
from bd_related.cli.labelling import label
from bd_related.cli.options import HERE, Directory, Json, Judge, Model, NoVectors, TrackerFile, check_outputs
from bd_related.errors import BdRelatedError, NoWorkspaceError

evaluation = typer.Typer(help="Score rankings on goldsets, or on labels mined from the tracker.", rich_markup_mode=None)

Goldset = Annotated[
    Path | None,
    Argument(
        metavar="[GOLDSET]",
        help="JSON lines, CSV, TSV or qrels; a folder of them needs one as --tracker. Left out, one is mined.",
    ),
]
Ranker = Literal["ours", "links", "bm25", "vectors", "rrf"]


@evaluation.command()
def run(
    context: Context,
    goldset: Goldset = None,
    ranker: Annotated[Ranker, Option("--ranker", help="Ours, or a baseline.")] = "ours",
    run_file: Annotated[Path | None, Option("--run-file", metavar="OUT", help="Write a TREC run.")] = None,
    qrels_file: Annotated[Path | None, Option("--qrels-file", metavar="OUT", help="Write TREC qrels.")] = None,
    all_misses: Annotated[bool, Option("--all-misses", help="List every miss, not only the worst.")] = False,
    judge: Judge = False,
    directory: Directory = HERE,
    tracker: TrackerFile = None,
    model: Model = None,
    no_vectors: NoVectors = False,
    as_json: Json = False,
) -> None:
    """Recall, success, nDCG and MRR for each kind of query; with quotes, also found and delivered.

    With asks, the hook's text and that of `ask` are scored together too.

    \b
    Examples:
      bd-related eval run
      bd-related eval run examples/goldset.jsonl -C examples --run-file ours.run
    """
    from bd_related.borrowed.judge import Borrowed
    from bd_related.eval import runs, trec
    from bd_related.eval.benches import open_benches, unknown_ids
    from bd_related.eval.report import RunReport, each_query, summarise
    from bd_related.eval.tables import render_run

    if no_vectors and ranker in runs.NEED_VECTORS:
        raise BdRelatedError(f"the ranker {ranker} needs vectors; leave out --no-vectors")
    if judge and ranker != "ours":
        raise BdRelatedError("the judge picks among our own results; leave out --ranker")
    judges: list[Borrowed] = []
    check_outputs([run_file, qrels_file], [goldset, tracker])
    vectors = not no_vectors and ranker in ("ours", *runs.NEED_VECTORS)
    with output.progress_bars() as progress:
        benches, warnings = open_benches(
            goldset,
            directory,
            tracker,
            vectors=vectors,
            model=model,
            progress=progress,
            judges=judges if judge else None,
        )
        outcomes = runs.run(benches, [ranker], progress, depth=runs.TRACED_DEPTH)[ranker]
    if failures := [each.failure for each in judges if each.failure]:
        warnings.append(f"{len(failures):,} of {len(judges):,} queries were scored without the judge: {failures[-1]}")
    if run_file:
        trec.write_run(outcomes, ranker, run_file)
    if qrels_file:
        trec.write_qrels(outcomes, qrels_file)
    kinds = summarise(outcomes, None) if all_misses else summarise(outcomes)
    report = RunReport(
        ranker=ranker, kinds=kinds, unknown_ids=unknown_ids(benches), queries=each_query(outcomes), warnings=warnings
    )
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

    check_outputs([out], [tracker])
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


evaluation.command()(label)


@evaluation.command()
def compare(
    context: Context,
    goldset: Goldset = None,
    run_files: Annotated[
        list[Path] | None, Option("--run", metavar="FILE", help="A TREC run; with only one, ours is the other.")
    ] = None,
    chart: Annotated[
        Path | None, Option("--chart", metavar="OUT", help="Also draw a .png, .svg or .pdf; needs the `plot` extra.")
    ] = None,
    directory: Directory = HERE,
    tracker: TrackerFile = None,
    model: Model = None,
    no_vectors: NoVectors = False,
    as_json: Json = False,
) -> None:
    """TREC runs beside each other, or ours beside its baselines and ablations; with a paired test.

    \b
    Examples:
      bd-related eval compare gold.jsonl --run old.run --run new.run
      bd-related eval compare goldsets/ --tracker trackers/ --chart rankers.svg
    """
    from bd_related.eval import report, runs, trec
    from bd_related.eval.benches import open_benches, unknown_ids
    from bd_related.eval.chart import check_chart, draw_chart
    from bd_related.eval.goldset import load_goldset
    from bd_related.eval.tables import render_comparison

    if chart:
        check_chart(chart)
    names = [name for name in (*runs.RANKERS, *runs.ABLATIONS) if not (no_vectors and name in runs.NEED_VECTORS)]
    names = ["ours"] * (len(run_files) == 1) if run_files else names
    try:
        with output.progress_bars() as progress:
            vectors = bool(names) and not no_vectors
            benches, warnings = open_benches(
                goldset, directory, tracker, vectors=vectors, model=model, progress=progress
            )
            outcomes = runs.run(benches, names, progress) if names else {}
        queries = [gold for bench in benches for gold in bench.queries]
    except NoWorkspaceError:
        if names or goldset is None:
            raise
        labels = load_goldset(goldset)  # runs can be compared far from their tracker
        benches, queries, warnings, outcomes = [], list(labels.queries), list(labels.warnings), {}
    if run_files:  # a run has neither confidence nor text, so ours is scored without them too
        outcomes = {
            name: [replace(o, strong=None, text=None, hook=None, with_asks=None) for o in own]
            for name, own in outcomes.items()
        }
    for file in run_files or ():
        outcomes[f"{file}{' again' * (str(file) in outcomes)}"], said = trec.read_run(file, queries)
        warnings += said
    rankers = report.compare(outcomes)
    if not any(rankers.values()):
        raise BdRelatedError("no query has a relevant ticket, so there is nothing to compare")
    sizes = report.column_sizes(next(iter(outcomes.values())))
    table = report.Comparison(queries=sizes, rankers=rankers, unknown_ids=unknown_ids(benches), warnings=warnings)
    if chart:
        draw_chart(table, chart)
    terminal(context).show(table, lambda: render_comparison(table, with_queries=bool(run_files)), as_json=as_json)
