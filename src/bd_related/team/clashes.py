"""One number taken twice: by a file that an agent has just written, or by two tickets."""

import contextlib
import os
import re
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bd_related.index.view import View
from bd_related.team.flight import Flight
from bd_related.team.series.finding import marks_of_file
from bd_related.team.series.known import Holding
from bd_related.text import cues
from bd_related.text.numbers import file_number

_CUE_REACH = 3  # words between "took" and the number
_COMPANION = re.compile(r"[-_.](?:up|down|undo|rollback|test|spec|snapshot)$", re.IGNORECASE)
_MOSTLY_ALONE = 0.75  # the share of a folder's numbers that one file has, where they are a series and not groups


class Twice(NamedTuple):
    """The ticket in `row` took the number after the one in `other` did. `statement` is its own, or -1."""

    row: int
    other: int
    written: str
    statement: int


def clash_of(view: View, path: str, claimed: str, flight: Flight) -> Holding | None:
    """Who else has the number of a new file: another file of its folder, in any worktree or branch, or a hold."""
    number, snapshot = file_number(path), view.snapshot
    known = {file.path: int(row) for file, row in zip(snapshot.numbered_files, snapshot.file_rows, strict=True)}
    if number is None or path in known:
        return None
    folder = os.path.dirname(path)
    on_disk = _neighbours(folder, flight)
    paths = {other for other in (*known, *on_disk) if os.path.dirname(other) == folder and other != path}
    by_value = _by_value(paths)
    for other in by_value.get(number.value, ()) if _is_series(by_value) else ():
        worktrees = on_disk.get(other, [])
        owner = known[other] if other in known else snapshot.row_of(flight.ticket_of_file(other, worktrees))
        is_own = bool(claimed) and owner == snapshot.row_of(claimed) >= 0
        if _stem(other) != _stem(path) and not is_own:
            elsewhere = "" if flight.worktree in worktrees or not worktrees else str(worktrees[0])
            return Holding(number.value, number.written, owner, -1, other, worktree=elsewhere)
    own = claimed or (flight.worktree and flight.ticket_in(flight.worktree))
    for hold in flight.holds(view):
        if hold.value == number.value and own not in (hold.ticket, "") and marks_of_file(path, number) & {*hold.marks}:
            return Holding(hold.value, hold.written, snapshot.row_of(hold.ticket), -1, reserved=True, held=True)
    return None


def held_for(view: View, path: str, claimed: str, flight: Flight) -> str:
    """The number that is held for the claimed ticket in this file's series, if any."""
    number = file_number(path)
    own = (hold for hold in flight.holds(view) if hold.ticket == claimed)
    return next((hold.written for hold in own if number and marks_of_file(path, number) & {*hold.marks}), "")


def taken_twice(view: View) -> list[Twice]:
    """By files that are both still there, or by outcomes that each say so."""
    found = {(twice.row, twice.other): twice for twice in (*_by_files(view), *_by_words(view))}
    return [twice for twice in found.values() if not {twice.row, twice.other} & view.replaced_by.keys()]


def _neighbours(folder: str, flight: Flight) -> dict[str, list[Path]]:
    from bd_related.sources.worktrees import worktrees_of

    found: dict[str, list[Path]] = {}
    for worktree in worktrees_of(flight.folder):
        with contextlib.suppress(OSError):
            for name in os.listdir(worktree / folder):
                found.setdefault(f"{folder}/{name}".lstrip("/"), []).append(worktree)
    return found


def _by_value(paths: set[str]) -> dict[int, list[str]]:
    by_value: dict[int, list[str]] = {}
    for path in sorted(paths):
        if number := file_number(path):
            by_value.setdefault(number.value, []).append(path)
    return by_value


def _is_series(by_value: dict[int, list[str]]) -> bool:
    """In some folders many files share a number, such as that of a chapter. One clash does not make them so."""
    shared = sum(len(set(map(_stem, paths))) > 1 for paths in by_value.values())
    return shared <= max(1, (1 - _MOSTLY_ALONE) * len(by_value))


def _stem(path: str) -> str:
    """The same for `0004_a.up.sql`, `0004_a_down.sql` and `0004_a.json`."""
    return _COMPANION.sub("", os.path.basename(path).partition(".")[0])


def _by_files(view: View) -> Iterator[Twice]:
    snapshot, folders = view.snapshot, dict[str, set[str]]()
    files = {
        file.path: (int(row), file)
        for file, row in zip(snapshot.numbered_files, snapshot.file_rows, strict=True)
        if file.time <= view.until and not file.gone
    }
    for path in files:
        folders.setdefault(os.path.dirname(path), set()).add(path)
    for by_value in filter(_is_series, map(_by_value, folders.values())):
        for paths in by_value.values():
            in_turn = sorted((files[path] for path in paths), key=lambda entry: entry[1].time)
            for (other, first), (row, second) in combinations(in_turn, 2):
                if min(row, other) >= 0 and row != other and _stem(first.path) != _stem(second.path):
                    yield Twice(row, other, second.number.written, -1)


def _by_words(view: View) -> Iterator[Twice]:
    """Each says that it took the number, and neither is linked to the other or names it."""
    snapshot, numbers = view.snapshot, view.snapshot.numbers
    numbers = numbers[numbers["marked"] & (numbers["label"] > 0) & view.outcome[numbers["statement"]]]
    groups: dict[tuple[int, int], dict[int, tuple[int, str]]] = {}
    for label, value, statement, written in numbers[["label", "value", "statement", "written"]].tolist():
        row = int(snapshot.statement_rows[statement])
        groups.setdefault((label, value), {}).setdefault(row, (statement, written.decode()))
    for group in (group for group in groups.values() if len(group) > 1):
        takers = [row for row, (statement, written) in group.items() if _says_it_took(view, row, statement, written)]
        for other, row in combinations(sorted(takers, key=view.last_active.__getitem__), 2):
            if not view.graph.linked(row)[other] and not view.graph.linked(other)[row]:
                yield Twice(row, other, group[row][1], group[row][0])


def _says_it_took(view: View, row: int, statement: int, written: str) -> bool:
    [text] = view.snapshot.texts_of(row, np.array([statement]))
    return cues.TOOK.found_in(cues.plain_words(text.partition(written)[0])[-_CUE_REACH:])
