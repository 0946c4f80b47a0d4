"""The filters of a search. They hide results and change no score."""

from collections.abc import Sequence

import numpy as np

from bd_related.index.arrays import Flags
from bd_related.index.build import label_term
from bd_related.index.segment import Edge
from bd_related.index.view import View
from bd_related.sources.jsonl import normal_status

Names = str | Sequence[str] | None


def passing(view: View, status: Names, label: Names, type: Names, since: float | None) -> tuple[Flags, list[str]]:
    """The rows with any of the statuses and types and all of the labels, and a warning for each name that none has."""
    kept, warnings = view.exists.copy(), []
    for kind, names in (("status", status), ("label", label), ("type", type)):
        found = {name: _having(view, kind, name) for name in split_names(names)}
        warnings += [f"no ticket has the {kind} {name!r}" for name, rows in found.items() if not rows.any()]
        if found:
            kept &= (np.all if kind == "label" else np.any)(list(found.values()), axis=0)
    if since is not None:
        kept &= (view.last_active >= since) | (view.per_row(view.snapshot.passages["visible"] >= since) > 0)
    return kept, warnings


def below(view: View, row: int) -> Flags:
    """A ticket and its descendants."""
    return view.graph.of(Edge.PARENT).reversed().reach(view.only(row))


def split_names(names: Names) -> list[str]:
    items = [names] if isinstance(names, str) else names or ()
    return [name.strip() for item in items for name in item.split(",") if name.strip()]


def _having(view: View, kind: str, name: str) -> Flags:
    if kind == "status":
        return view.exists if name == "all" else view.has_status(normal_status(name))
    if kind == "type":
        return view.has_type(name.lower())
    rows = view.snapshot.statement_rows[view.snapshot.postings([label_term(name)]).statement]
    return view.exists & (np.bincount(rows, minlength=view.size) > 0)
