"""Epics and their children as a tree, of which only the opened branches are listed."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bd_related.answers.types import Report, Ruling, Summary
from bd_related.answers.verdicts import ruling_on
from bd_related.index.view import View


@dataclass(frozen=True)
class Node(Summary):
    """`closed` and `total` count all that is below it."""

    priority: int | None
    depth: int
    closed: int
    total: int
    verdict: Ruling | None


@dataclass(frozen=True, kw_only=True)
class Tree(Report):
    """`total` counts the nodes that are in view, of which `nodes` are the first."""

    nodes: list[Node]
    total: int


def tree_of(view: View, opened: Collection[str], n: int, warnings: list[str], *, finished: bool) -> Tree:
    """Without `finished`, a top whose tickets are all closed is left out."""
    progress, children = progress_of(view), _children(view)
    tops = [row for row in np.flatnonzero(view.tickets).tolist() if row not in view.parents]
    tops = [row for row in tops if finished or not view.closed[row] or len(set(progress.get(row, (0, 0)))) > 1]
    tops.sort(key=lambda row: (row not in progress, -view.created[row]))
    is_opened = view.rows(opened)
    listed, pending = [], [(row, 0) for row in reversed(tops)]
    while pending:
        listed.append(pending.pop())
        row, depth = listed[-1]
        pending += [(child, depth + 1) for child in reversed(children.get(row, ()))] if is_opened[row] else []
    nodes = [_node(view, row, depth) for row, depth in listed[:n]]
    return Tree(nodes=nodes, total=len(listed), warnings=warnings)


def _node(view: View, row: int, depth: int) -> Node:
    ticket, (closed, total) = view.document(row), progress_of(view).get(row, (0, 0))
    summary, verdict = vars(Summary.of(ticket)), ruling_on(view, row)
    return Node(**summary, priority=ticket.priority, depth=depth, closed=closed, total=total, verdict=verdict)


@lru_cache(maxsize=1)
def progress_of(view: View) -> dict[int, tuple[int, int]]:
    """For each row with children: how many of the tickets below it are closed, and how many there are."""
    children = _children(view)
    downward = [row for row in children if row not in view.parents]
    for row in downward:  # which grows meanwhile; rows in a cycle are never reached
        downward += children.get(row, ())
    progress: dict[int, tuple[int, int]] = {}
    for row in reversed(downward):
        if row in children:
            below = [(progress.get(child, (0, 0)), bool(view.closed[child])) for child in children[row]]
            progress[row] = sum(c + is_closed for (c, _), is_closed in below), sum(of + 1 for (_, of), _ in below)
    return progress


def _children(view: View) -> dict[int, list[int]]:
    children: dict[int, list[int]] = {}
    for child in sorted(view.parents, key=lambda row: (view.created[row], view.snapshot.id(row))):
        children.setdefault(view.parents[child], []).append(child)
    return children
