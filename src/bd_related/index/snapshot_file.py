"""A snapshot on disk."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from bd_related.index.arrays import read_arrays, write_arrays
from bd_related.index.segment import TYPES, Segment
from bd_related.index.snapshot import LINE, NumberedFile, Snapshot
from bd_related.index.staleness import Removal
from bd_related.sources.state import Stamp
from bd_related.text.numbers import Number

# Raise this whenever tokens, passages or a table change: a snapshot of any other format is built again.
FORMAT = 19


def save_snapshot(snapshot: Snapshot, path: Path) -> None:
    [segment] = snapshot.compacted().segments
    meta = {
        name: getattr(snapshot, name)
        for name in (
            "stamp",
            "prefixes",
            "warnings",
            "history",
            "numbered_files",
            "removals",
            "archive_warning",
            "skipped",
        )
    }
    write_arrays(path, FORMAT, meta, vars(segment) | {"lines": snapshot.lines})


def load_snapshot(path: Path) -> Snapshot | None:
    found = read_arrays(path, FORMAT, TYPES | {"lines": LINE})
    if found is None:
        return None
    meta, arrays = found
    lines = arrays.pop("lines")
    alive = np.ones(len(arrays["documents"]), bool)
    prefixes, warnings = tuple(meta["prefixes"]), tuple(meta["warnings"])
    files = tuple(
        NumberedFile(path, time, commit, ticket, Number(*number), gone)
        for path, time, commit, ticket, number, gone in meta["numbered_files"]
    )
    stamp = Stamp(*meta["stamp"])
    said = meta["archive_warning"], meta["skipped"]
    snapshot = Snapshot((Segment(**arrays),), alive, lines, stamp, prefixes, warnings, meta["history"], files, *said)
    return replace(snapshot, removals={id: Removal(*removal) for id, removal in meta["removals"].items()})
