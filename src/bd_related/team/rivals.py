"""The other agents who have changed a file, and not yet merged that."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bd_related.index.view import View
from bd_related.sources.worktrees import branch_of, has_unmerged, worktrees_of
from bd_related.team.flight import Flight
from bd_related.team.paths import is_shared_by_all, touches_of

_MOST_RIVALS = 2  # a file that more have changed is one that everybody touches


class Rival(NamedTuple):
    """`row` is that of the worktree's ticket, or -1."""

    worktree: Path
    row: int


def rivals_for(view: View, history: View | None, path: str, claimed: str, flight: Flight) -> list[Rival]:
    """`path` is from the root of a worktree."""
    worktrees, own = worktrees_of(flight.folder), flight.worktree
    if own is None or len(worktrees) < 2 or is_shared_by_all(path):
        return []
    rivals = [
        rival
        for rival in _others(view, worktrees, claimed, flight)
        if has_unmerged(rival.worktree, path, own, worktrees[0])
    ]
    return rivals if 0 < len(rivals) <= _MOST_RIVALS and not touches_of(history, path).is_busy else []


def _others(view: View, worktrees: list[Path], claimed: str, flight: Flight) -> Iterator[Rival]:
    """Where the hook has seen no claim, the name of a branch or a folder may hold the ticket's ID."""
    snapshot = view.snapshot
    for worktree in worktrees:
        words = f"{branch_of(worktree)}/{worktree.name}".split("/")
        starts = ("-".join(word.split("-")[:end]) for word in words for end in range(word.count("-") + 1, 1, -1))
        ids = [flight.ticket_in(worktree), *starts]
        row = next((row for row in map(snapshot.row_of, filter(None, ids)) if row >= 0), -1)
        if worktree != flight.worktree and (row < 0 or snapshot.id(row) != claimed):
            yield Rival(worktree, row)
