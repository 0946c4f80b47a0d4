"""Pairing goldsets with trackers, and waiting for their indexes."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from bd_related.borrowed.judge import Borrowed, Work
from bd_related.caller import Caller
from bd_related.errors import BdRelatedError
from bd_related.eval.checks import doubts_about, with_whole_ids
from bd_related.eval.goldset import load_goldset
from bd_related.eval.mine import mine
from bd_related.eval.runs import Bench
from bd_related.index.build import Progress
from bd_related.index.view import View
from bd_related.sources.source import Source
from bd_related.sync.writer import write_now
from bd_related.tracker import Tracker, open_tracker

_GOLDSET_SUFFIXES = (".jsonl", ".json", ".csv", ".tsv")


def open_benches(
    goldset: Path | None,
    directory: Path,
    tracker: Path | None,
    *,
    vectors: bool = True,
    model: str | None = None,
    progress: Progress | None = None,
    judges: list[Borrowed] | None = None,
) -> tuple[list[Bench], list[str]]:
    """With their warnings. Without a goldset, one is mined. Trying a model here does not make it the workspace's.

    With a list for `judges`, the user's model picks, and the list gets its part in each query.
    """
    benches, warnings = [], []
    loaded = [(path and load_goldset(path), export) for path, export in _pairs(goldset, tracker)]
    for labels, export in loaded:
        place = (export, None) if export and export.is_dir() and goldset and goldset.is_dir() else (directory, export)
        opened = open_tracker(*place, vectors=vectors, model=model, remember=False)
        view, said = complete_view(opened, progress)
        joint = opened.joint_view(view, opened.glances(), said)
        queries = with_whole_ids(joint, labels.queries) if labels else mine(view)
        if not queries:
            raise BdRelatedError(
                "no ticket here names or links an earlier one, so there is nothing to mine; pass a goldset"
            )
        warnings += [*said, *(labels.warnings if labels else ())]
        warnings += doubts_about(joint, queries)
        embed = cache(opened.embedder(view, warnings)) if vectors else None
        judge = None if judges is None else partial(_next_judge, opened.source, judges)
        name = export.name.removesuffix(".jsonl") if export else "workspace"
        benches.append(Bench(name, joint.snapshot, queries, embed, judge))
    return benches, warnings


def _next_judge(source: Source, judges: list[Borrowed]) -> Borrowed:
    judges.append(Borrowed(source, Caller(), Work.EVALUATION))
    return judges[-1]


def complete_view(tracker: Tracker, progress: Progress | None) -> tuple[View, list[str]]:
    """Waits for the commits and the vectors."""
    view, warnings = tracker.view()
    unread = view.snapshot.history != tracker.state.git_stamp
    if tracker.source.live or unread or (tracker.model and view.snapshot.needs_embedding):
        write_now(tracker.source, tracker.model, progress=progress)
        return tracker.view()
    return view, warnings


def unknown_ids(benches: list[Bench]) -> list[str]:
    named = (
        (bench, id)
        for bench in benches
        for gold in bench.queries
        for id in (gold.ticket, *gold.relevant, *gold.exclude)
    )
    return sorted({id for bench, id in named if id and bench.snapshot.row_of(id) < 0})


def _pairs(goldset: Path | None, tracker: Path | None) -> Iterator[tuple[Path | None, Path | None]]:
    """Two folders are paired by name: the goldset NAME.jsonl with the workspace NAME, or else the export NAME.jsonl."""
    if goldset is None or not goldset.is_dir():
        yield goldset, tracker
        return
    if tracker is None or not tracker.is_dir():
        raise BdRelatedError(f"{goldset} is a folder, so --tracker must name the folder of their trackers")
    files = sorted(path for path in goldset.iterdir() if path.suffix.lower() in _GOLDSET_SUFFIXES)
    if not files:
        raise BdRelatedError(f"{goldset} holds no goldset")
    for path in files:
        workspace = tracker / path.stem
        yield path, workspace if (workspace / ".beads").is_dir() else tracker / f"{path.stem}.jsonl"
