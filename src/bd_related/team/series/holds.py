"""A series as it is now: with the files in every worktree, and the numbers that are held for other tickets."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bd_related.index.view import View
from bd_related.team.flight import Flight, Hold, digest_of
from bd_related.team.series.finding import Series, marks_of_file
from bd_related.team.series.known import Holding
from bd_related.text.numbers import file_number

_FURTHEST = 50  # above the highest known number; a file beyond that counts something else


def in_flight(view: View, row: int, series: list[Series], flight: Flight, *, hold: bool = False) -> list[Series]:
    """For the ticket in `row`. With `hold`, each number that it is offered is held for it."""
    if not series or view.as_of is not None:
        return series
    from bd_related.sources.worktrees import files_with_digits, worktrees_of

    files = files_with_digits(worktrees_of(flight.folder))
    series = [each.joined_by(list(_on_disk(view, row, each, files, flight))) for each in series]
    if hold:
        try:
            with flight.changing_holds(view) as holds:
                return [_taking(view, row, _with_holds(view, row, each, holds), holds, flight) for each in series]
        except OSError:  # the answer then says that it holds nothing
            pass
    return [_with_holds(view, row, each, flight.holds(view)) for each in series]


def _on_disk(view: View, row: int, series: Series, files: dict[str, list[Path]], flight: Flight) -> Iterator[Holding]:
    """The files that the history lacks. One of no ticket adds nothing to a number that is known to be taken."""
    taken = {holding.value for holding in series.every if not holding.reserved}
    known, top = {file.path for file in view.snapshot.numbered_files}, series.holdings[-1].value
    for path in sorted(files.keys() - known):
        number = file_number(path)
        if number and number.value <= top + _FURTHEST and not series.marks.isdisjoint(marks_of_file(path, number)):
            owner = view.snapshot.row_of(flight.ticket_of_file(path, files[path]))
            if owner != row and (owner >= 0 or number.value not in taken):
                elsewhere = "" if flight.worktree in files[path] else str(files[path][0])
                yield Holding(number.value, number.written, owner, -1, path, worktree=elsewhere)


def _with_holds(view: View, row: int, series: Series, holds: list[Hold]) -> Series:
    """A hold ends when its ticket has taken a number of the series, or another ticket has taken that one."""
    rows = [(view.snapshot.row_of(h.ticket), h) for h in holds if not series.marks.isdisjoint(h.marks)]
    owners = {hold.value: owner for owner, hold in rows}
    # A new file with a number that is held for another ticket has been told to give way, and ends neither hold.
    known = {file.path for file in view.snapshot.numbered_files}
    trespassing = [
        h for h in series.every if h.path and h.path not in known and owners.get(h.value, h.row) != h.row >= 0
    ]
    taken = [holding for holding in series.every if not holding.reserved and holding not in trespassing]
    standing = [
        Holding(hold.value, hold.written, owner, -1, reserved=True, held=True)
        for owner, hold in rows
        if not any(holding.value == hold.value or holding.row == owner >= 0 for holding in taken)
    ]
    own = next((holding.value for holding in standing if holding.row == row), None)
    return replace(series.joined_by([holding for holding in standing if holding.row != row]), held=own)


def _taking(view: View, row: int, series: Series, holds: list[Hold], flight: Flight) -> Series:
    id, value = view.snapshot.id(row), series.offered
    holds[:] = [hold for hold in holds if hold.ticket != id or series.marks.isdisjoint(hold.marks)]
    folder = str(flight.worktree or flight.folder)
    holds.append(Hold(id, value, series.written(value), [*series.marks], time.time(), digest_of(view, row), folder))
    return replace(series, held=value)
