"""`bd-related eval label`."""

from __future__ import annotations

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Context, Option

from bd_related.cli import output
from bd_related.cli.invocation import invocation, terminal
from bd_related.cli.options import HERE, Directory, Json, Model, NoVectors, TrackerFile, check_outputs
from bd_related.errors import BdRelatedError
from bd_related.files import read_text
from bd_related.text.harmless import harmless

if TYPE_CHECKING:
    from bd_related.eval.labelling import Labels, Pair

_USUAL_SAMPLE = 10  # claims, which take about a quarter of an hour


def label(
    context: Context,
    goldset: Annotated[Path, Argument(help="The goldset to start or to go on with.")],
    sample: Annotated[
        int | None, Option("--sample", metavar="N", min=1, help="Have N random past claims in it; a new one gets 10.")
    ] = None,
    ticket: Annotated[list[str] | None, Option("--ticket", metavar="ID", help="Add this claim.")] = None,
    text: Annotated[list[str] | None, Option("--text", metavar="TEXT", help="Add this search.")] = None,
    depth: Annotated[int, Option("--depth", metavar="N", min=1, max=10, help="Results of each ranker to pool.")] = 3,
    pool: Annotated[
        Path | None, Option("--pool", metavar="OUT", help="Write what has no grade yet, and ask nothing.")
    ] = None,
    grades: Annotated[
        Path | None, Option("--grades", metavar="FILE", help="Read a pool with its grades filled in.")
    ] = None,
    out: Annotated[
        Path | None, Option("-o", "--out", metavar="OUT", help="Save here, and leave GOLDSET as it is.")
    ] = None,
    directory: Directory = HERE,
    tracker: TrackerFile = None,
    model: Model = None,
    no_vectors: NoVectors = False,
    as_json: Json = False,
) -> None:
    """Grade the pooled results of several rankers into a goldset. It saves after each grade, and resumes.

    \b
    Examples:
      bd-related eval label gold.jsonl --sample 20
      bd-related eval label gold.jsonl --pool pool.jsonl
      bd-related eval label gold.jsonl --grades pool.jsonl
    """
    from bd_related.eval import labelling
    from bd_related.eval.benches import complete_view
    from bd_related.eval.checks import with_whole_ids
    from bd_related.eval.goldset import GoldQuery
    from bd_related.eval.runs import Bench
    from bd_related.index.resolve import resolve

    check_outputs([out or goldset, pool], [tracker, goldset if out else None])
    if as_json and not (pool or grades):
        raise BdRelatedError("grading by key prints no JSON; add --pool or --grades")
    if pool and not grades and pool.exists() and re.search(r'"grade": *"?\d', read_text(pool)):
        raise BdRelatedError(f"{pool} holds grades; read them with --grades, or choose another file")
    labels = labelling.Labels(goldset, out)
    opened = invocation(context).open(directory, tracker, model, no_vectors, remember=False)
    with output.progress_bars() as progress:
        view, warnings = complete_view(opened, progress)
    labels.queries = {gold.id: gold for gold in with_whole_ids(view, list(labels.queries.values()))}
    count = sample or (0 if labels.queries or ticket or text else _USUAL_SAMPLE)
    rows = [*labelling.sampled_rows(view, count), *(resolve(view, id) for id in ticket or ())]
    labels.add(
        [labelling.claim_query(view, row) for row in rows]
        + [GoldQuery("", "search", text=words) for words in text or ()]
    )
    if not labels.queries:
        raise BdRelatedError("no ticket here has been claimed yet; give queries with --ticket or --text")
    read = list(labelling.read_grades(grades, labels)) if grades else []
    read = [(query, id, grade) for query, id, grade in read if labels.queries[query].relevant.get(id) != grade]
    for judgement in read:
        labels.grade(*judgement)
    embed = None if no_vectors else opened.embedder(view, warnings)
    pairs = labelling.pool_of(Bench("", view.snapshot, list(labels.queries.values()), embed), depth)
    labels.save()
    if pool:
        labelling.write_pool(pairs, pool)
    asked = 0 if pool or grades else _ask(terminal(context), pairs, labels)
    counts = {"queries": len(labels.queries), "graded": len(read) + asked, "left": len(pairs) - asked}
    if as_json:
        terminal(context).print_json(counts | {"warnings": warnings})
    else:
        where = f" They are in {pool}: fill in each `grade` with 0, 1 or 2, then read it with --grades." if pool else ""
        terminal(context).print(
            "{}: {queries:,} queries, {graded:,} new grades, {left:,} results left.".format(labels.path, **counts)
            + where
        )
        terminal(context).warn(warnings)


def _ask(screen: output.Terminal, pairs: list[Pair], labels: Labels) -> int:
    """Returns how many were graded."""
    from bd_related.eval.labelling import GRADES

    keys = ", ".join(f"{grade} {meaning}" for grade, meaning in GRADES.items())
    graded, query = 0, ""
    for number, pair in enumerate(pairs, 1):
        if pair.query != query:
            screen.print(f"\n{'=' * 72}\n{harmless(pair.asked)}\n{'=' * 72}")
        screen.print(f"\n{pair.text}\n[{number} of {len(pairs)}] {keys}, s skip, q quit")
        query, key = pair.query, _next_key()
        if key == "q":
            break
        if key != "s":
            labels.grade(pair.query, pair.result, int(key))
            labels.save()
            graded += 1
    return graded


def _next_key() -> str:
    """The end of the input and Ctrl+C both quit."""
    while True:
        try:
            key = (typer.getchar() if sys.stdin.isatty() else sys.stdin.read(1)).lower() or "q"
        except (KeyboardInterrupt, EOFError):
            return "q"
        if key in ("0", "1", "2", "s", "q"):
            return key
