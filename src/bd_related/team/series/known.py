"""The numbers that other tickets and the files in git have."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bd_related.index.arrays import Flags, Floats, Ints, Table, contains, distinct, flagged, joined
from bd_related.index.segment import name_key
from bd_related.index.view import View
from bd_related.retrieval.query import Query
from bd_related.text.numbers import LONG, PADDED, Number
from bd_related.text.passages import Field

STEP = 3  # the widest gap to a number that does not go by the series' name; some are reserved, some given up
_WIDE_STEP = 12  # the same for one that does
_PURE = 0.7  # the share of a name's numbers that are in its series; sizes and counts are all over the place


@dataclass(frozen=True)
class Holding:
    """A number and who has it: the ticket in `row` by its `statement`, or the file `path`, or both. The rest is -1.

    One that is `reserved` is not in use yet; if it is `held`, the hook offered it. `worktree` is where alone a file is.
    """

    value: int
    written: str
    row: int
    statement: int
    path: str = ""
    reserved: bool = False
    held: bool = False
    worktree: str = ""


class KnownNumbers:
    """As of the view's time, in parallel arrays. `file` is a place in the snapshot's numbered files, or -1."""

    def __init__(self, view: View, query: Query, row: int) -> None:
        """Without those of the ticket in `row`."""
        self._snapshot = snapshot = view.snapshot
        stated = snapshot.numbers
        statements = stated["statement"]
        is_others = snapshot.statement_rows[statements] != row
        stated = stated.compress(view.visible_statements[statements] & is_others & ~stated["next"])
        passages = snapshot.statement_passages[stated["statement"]]
        added = np.array([file.time for file in snapshot.numbered_files])
        files = np.flatnonzero((added <= view.until) & (snapshot.file_rows != row))
        owners = snapshot.file_rows[files]
        self._table = joined([stated, snapshot.file_numbers.take(files)])
        self.value: Table = self._table["value"].copy()
        self.label: Table = self._table["label"].copy()
        self.shape: Table = self._table["shape"].copy()
        self.padded: Flags = self._table["padded"].copy()
        self.marked: Flags = self._table["marked"].copy()
        self.file: Ints = np.append(np.full(len(stated), -1), files)
        self.time: Floats = np.append(snapshot.passages["visible"][passages], added[files])
        self.row: Ints = np.append(snapshot.passage_rows[passages], np.where(view.exists[owners], owners, -1))
        # A description only plans a number; what a ticket took stands in its outcome.
        self.in_outcome: Flags = np.append(view.field[passages] >= Field.NOTES, np.ones(len(files), bool))
        self.settled: Flags = (self.file >= 0) | (view.closed | view.records)[self.row]
        matches = query.matches
        beside = flagged(stated["statement"], len(snapshot.statements))[matches.use_statement]
        self._use_term, self._use_statement = matches.use_term[beside], matches.use_statement[beside]
        self._statement = self._table["statement"].astype(np.intp)
        self._terms, self._statements = len(matches.idf), len(snapshot.statements) + 1  # the last stands for -1

    @cached_property
    def in_named_series(self) -> Flags:
        """The numbers whose name is surely that of several."""
        named = self.marked & (self.label > 0)
        order = np.lexsort((self.value[named], self.label[named]))
        labels, values = self.label[named][order], self.value[named][order]
        return contains(labels[1:][(labels[1:] == labels[:-1]) & (values[1:] != values[:-1])], self.label)

    @cached_property
    def has_ending(self) -> Flags:
        """The padded numbers that open a file's name."""
        with_ending: Flags = self.padded & (self.shape != name_key(PADDED))
        return with_ending

    def beside(self, terms: Sequence[int] | Ints) -> Flags:
        """The numbers whose statement has any of these terms of the claim."""
        statements = self._use_statement[flagged(np.array(terms, int), self._terms)[self._use_term]]
        return flagged(statements, self._statements)[self._statement]

    def terms_beside(self, numbers: Flags) -> Ints:
        """The terms of the claim that stand in the statements of these numbers."""
        return distinct(self._use_term[flagged(self._statement[numbers], self._statements)[self._use_statement]])

    def tickets(self, numbers: Flags) -> int:
        return len(distinct(self.row[numbers]))

    def holders(self, numbers: Flags) -> int:
        """How many tickets can each have one of these to themselves."""
        return min(self.tickets(numbers), len(distinct(self.value[numbers])))

    def run(self, alike: Flags, planned: Number | None = None, *, pure: bool = True) -> Flags:
        """Of numbers that are alike, the close ones around the planned one, or else the longest run.

        With `pure`, there is none unless most of them are in it.
        """
        values = distinct(self.value[alike])
        runs = np.split(values, np.flatnonzero(np.diff(values) > _WIDE_STEP) + 1) if len(values) else []
        if planned:
            runs = [run for run in runs if run[0] - _WIDE_STEP <= planned.value <= run[-1] + _WIDE_STEP]
        run = max(reversed(runs), key=len, default=None)
        # Long numbers need not be pure: ports 5432 and 8081 are of two series.
        if run is None or (pure and len(run) < _PURE * len(values) and run[0] < LONG):
            return np.zeros(len(alike), bool)
        within: Flags = alike & (self.value >= run[0]) & (self.value <= run[-1])
        return within

    def holding(self, among: Flags, value: int) -> Holding:
        """Who said so first, in an outcome if anyone did. A file's ticket has it, whoever else speaks of it."""
        places = np.flatnonzero(among & (self.value == value))
        files, stated = places[self.file[places] >= 0], places[self.file[places] < 0]
        if len(files) and self.row[files[0]] >= 0:
            stated = stated[self.row[stated] == self.row[files[0]]]
        stated = stated[np.lexsort((self.time[stated], ~self.in_outcome[stated]))]
        first = int(stated[0] if len(stated) else files[0])
        row, (written, statement) = int(self.row[first]), self._table[first][["written", "statement"]].tolist()
        path = self._snapshot.numbered_files[self.file[files[0]]].path if len(files) else ""
        return Holding(value, written.decode(), row, statement, path, reserved=not self.settled[places].any())
