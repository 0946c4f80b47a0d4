"""A view: the snapshot as it stood at one time. Every aggregate counts only what was visible then."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from bd_related.cache import key_of
from bd_related.document import CLOSED, IN_PROGRESS, OPEN, PINNED, Document, Kind
from bd_related.index.arrays import Flags, Floats, Ints, Table, contains, distinct, run_starts, sum_by
from bd_related.index.graph import Graph, chain_ends
from bd_related.index.rulings import Rulings, rulings_of
from bd_related.index.segment import Edge
from bd_related.index.snapshot import Snapshot
from bd_related.index.staleness import Removal
from bd_related.judge.roles import Role
from bd_related.text.passages import Field, Passage, passages_of
from bd_related.text.rarity import rarity

PASTED_ON = 5  # tickets; a decision is seldom repeated word for word on more than a few
_FOREVER = 1e18  # later than any time, and earlier than the infinity of a time that has not come


class View:
    """Its flags have one value for each row of the snapshot, unless they say that they flag passages or statements."""

    def __init__(self, snapshot: Snapshot, as_of: float | None = None, *, with_notes: bool = True) -> None:
        self.snapshot = snapshot
        self.as_of, self.with_notes = as_of, with_notes
        self.until = _FOREVER if as_of is None else as_of
        self.size = len(snapshot.alive)
        documents = snapshot.documents
        self.created: Floats = documents["created"].copy()
        self.exists: Flags = (
            snapshot.alive & (self.created <= self.until) & (with_notes | (documents["kind"] != Kind.NOTE))
        )
        self.count = int(self.exists.sum())
        self.tickets: Flags = self.exists & (documents["kind"] == Kind.TICKET)
        self.archived: Flags = self.exists & documents["archived"]
        self.records: Flags = self.exists & ~self.tickets
        self.closed: Flags = self.exists & (documents["closed"] <= self.until)
        started = self._keyed("status", IN_PROGRESS) if as_of is None else documents["started"] <= as_of
        self.in_progress: Flags = self.exists & ~self.closed & started
        self.field: Table = snapshot.passages["field"].copy()
        sizes = [len(part.snapshot.alive) for part in snapshot.parts] or [self.size]
        self.row_parts: Ints = np.repeat(np.arange(len(sizes)), sizes)
        self.elsewhere: Flags = self.row_parts > 0  # the rows of other trackers

    def rows(self, ids: Collection[str]) -> Flags:
        found = np.zeros(self.size + 1, bool)  # an unknown ID has row -1
        found[self.snapshot.rows_of(np.array([key_of(id) for id in ids], np.uint64))] = True
        return found[:-1] & self.exists

    def only(self, row: int) -> Flags:
        return np.equal(np.arange(self.size), row)

    def folder_of(self, row: int) -> str | None:
        """Of the other tracker that a row is from."""
        return self.snapshot.parts[self.row_parts[row]].folder if self.elsewhere[row] else None

    @cached_property
    def for_the_judge(self) -> Flags:
        """The rows that the user's model may be shown: another tracker's only if it is on there too."""
        return np.array([part.has_judge for part in self.snapshot.parts] or [True])[self.row_parts]

    def has_status(self, status: str) -> Flags:
        """A tracker keeps no history of statuses, so a ticket's past one is told from its times."""
        stored = self._keyed("status", status)
        if self.as_of is None:
            return stored
        then = {CLOSED: self.closed, IN_PROGRESS: self.in_progress, OPEN: ~self.closed & ~self.in_progress}
        return (self.records & stored) | (self.tickets & then.get(status, False))

    def has_type(self, type: str) -> Flags:
        return self._keyed("type", type)

    def _keyed(self, column: str, name: str) -> Flags:
        same: Flags = self.snapshot.documents[column] == key_of(name)
        return self.exists & same

    def document(self, row: int) -> Document:
        """With its status as it was. Which of its text shows is for `visible` to say."""
        document = self.snapshot.document(row)
        if self.as_of is None or self.closed[row] or not document.is_ticket:
            return document
        if self.in_progress[row]:
            return replace(document, status=IN_PROGRESS, closed=None)
        # Who has a ticket is known only as of its last change.
        assignee = document.assignee if document.updated <= self.until else ""
        return replace(document, status=OPEN, closed=None, assignee=assignee)

    def shown_passages(self, row: int, document: Document) -> dict[int, Passage]:
        """The visible passages of the document in `row`, by their numbers in the snapshot."""
        numbered = enumerate(passages_of(document), self.snapshot.passage_starts[row])
        return {number: passage for number, passage in numbered if self.visible[number]}

    def removal(self, row: int) -> Removal | None:
        """Of a ticket whose code is gone."""
        found = self.snapshot.removals.get(self.snapshot.id(row)) if self.closed[row] else None
        return found if found and found.time <= self.until else None

    @cached_property
    def stale(self) -> Flags:
        return self.closed & self.rows([id for id, found in self.snapshot.removals.items() if found.time <= self.until])

    @cached_property
    def rulings(self) -> Rulings:
        return rulings_of(self.snapshot, self.until)

    @cached_property
    def retracted(self) -> Flags:
        """The statements that a verdict has retracted. They are still found, and never quoted."""
        return self.rulings.statements(self.snapshot, "retract")

    @cached_property
    def muted(self) -> Flags:
        """The statements that are never volunteered."""
        return self.rulings.statements(self.snapshot, "mute")

    def successor(self, row: int) -> str | None:
        """The ID of the ticket that holds in place of this one."""
        return self.snapshot.id(self.replaced_by[row][0]) if row in self.replaced_by else None

    def rarity(self, terms: Sequence[bytes], uses: tuple[Ints, Ints] | None = None) -> Floats:
        """Of some terms in this view. A query that has their visible `uses`, by term and statement, brings those."""
        if uses is None:
            postings = self.snapshot.postings(terms)
            seen = self.visible_statements[postings.statement]
            uses = postings.term[seen], postings.statement[seen]
        firsts = run_starts(uses[0] * np.int64(self.size) + self.snapshot.statement_rows[uses[1]])
        return rarity(terms, np.bincount(uses[0][firsts], minlength=len(terms)), self.count)

    def repeated(self, among: Flags) -> Flags:
        """The passages of `among` whose whole field stands, word for word, on many tickets."""
        passages = self.snapshot.passages
        fields = np.sort(passages["field_key"][among & passages["first"]])
        later = fields[PASTED_ON - 1 :]
        pasted = distinct(later[later == fields[: len(later)]])
        repeated = np.zeros(len(among), bool)
        repeated[among] = contains(pasted, passages["field_key"][among])
        return repeated

    @cached_property
    def visible(self) -> Flags:
        """The passages that rank and can be quoted. A close reason pasted on many tickets is about none of them."""
        visible = self.exists[self.snapshot.passage_rows] & (self.snapshot.passages["visible"] <= self.until)
        return visible & ~self.repeated(visible & (self.field == Field.CLOSE_REASON))

    @cached_property
    def visible_statements(self) -> Flags:
        return self.visible[self.snapshot.statement_passages]

    @cached_property
    def telling(self) -> Flags:
        """The statements that are worth a quote: visible prose that is no chatter, and not pasted on many tickets."""
        snapshot = self.snapshot
        background = self.records[snapshot.passage_rows] & (self.field == Field.DESCRIPTION)
        passages = self.visible & ~self.routine & ~background
        telling: Flags = passages[snapshot.statement_passages] & (snapshot.statements["role"] >= Role.PLAIN)
        return telling

    @cached_property
    def in_outcome(self) -> Flags:
        """The passages on how a closed ticket ended, and those of a record, a closed `decision` or a pinned one."""
        rows = self.snapshot.passage_rows
        own_record = self.records | (self.closed & self.has_type("decision")) | self._keyed("status", PINNED)
        passages: Flags = (self.closed[rows] & (self.field >= Field.NOTES)) | own_record[rows]
        return passages

    @cached_property
    def outcome(self) -> Flags:
        """The telling statements of those passages."""
        return self.telling & self.in_outcome[self.snapshot.statement_passages]

    def statements_in(self, row: int, among: Flags | None = None) -> Ints:
        """The numbers of a row's telling statements, or of those `among` these."""
        numbers = np.arange(*self.snapshot.statement_starts[row : row + 2])
        return numbers[(self.telling if among is None else among)[numbers]]

    @cached_property
    def routine(self) -> Flags:
        """Notes, comments and designs that many tickets share: found by their words, but no ticket's decision."""
        return self.repeated(self.visible & (self.field >= Field.DESIGN) & (self.field != Field.COMMIT))

    @cached_property
    def has_reason(self) -> Flags:
        snapshot = self.snapshot
        in_reason = self.telling & (self.field == Field.CLOSE_REASON)[snapshot.statement_passages]
        return np.bincount(snapshot.statement_rows[in_reason], minlength=self.size) > 0

    @cached_property
    def sketches(self) -> Table:
        """Of each row's task together with its close reason. A row's sketch is a column, which compares far faster."""
        task, reason = (self.snapshot.documents[name] for name in ("task_sketch", "reason_sketch"))
        return np.where(self.has_reason[:, None], np.minimum(task, reason), task).T.copy()

    @cached_property
    def newest_first(self) -> Ints:
        """All rows. Those of one time are in an order that does not depend on the rows."""
        return np.lexsort((self.snapshot.documents["key"], -self.created))

    def per_row(self, values: Table) -> Floats:
        """Sums a value over each ticket's visible passages."""
        return sum_by(self.snapshot.passage_rows, values * self.visible, self.size)

    @cached_property
    def graph(self) -> Graph:
        edges, targets = self.snapshot.edges, self.snapshot.edge_targets
        every = Graph(self.size, edges["row"].astype(np.intp), targets, edges["type"], edges["visible"])
        return every.where(
            (targets >= 0) & self.exists[every.source] & self.exists[targets] & (every.since <= self.until)
        )

    def family(self, row: int) -> Flags:
        """The ticket, its ancestors and its descendants: what `bd show` prints anyway."""
        upward = self.graph.of(Edge.PARENT)
        return upward.reach(self.only(row)) | upward.reversed().reach(self.only(row))

    def epic_of(self, row: int) -> int:
        """The nearest epic from the ticket upwards, else the top of its hierarchy; -1 if it is in none."""
        return self._tops.get(row, row if self._epics[row] or self._has_children[row] else -1)

    @cached_property
    def _tops(self) -> dict[int, int]:
        return chain_ends({child: parent for child, parent in self.parents.items() if not self._epics[child]})

    @cached_property
    def _has_children(self) -> Flags:
        return self.graph.of(Edge.PARENT).step(self.exists)

    @cached_property
    def _epics(self) -> Flags:
        return self.has_type("epic")

    @cached_property
    def parents(self) -> dict[int, int]:
        upward = self.graph.of(Edge.PARENT)
        return dict(zip(upward.source.tolist(), upward.target.tolist(), strict=True))

    @cached_property
    def replaced_by(self) -> dict[int, tuple[int, Edge]]:
        """For a ticket closed as superseded, a duplicate or covered: the one that holds at the end of the chain."""
        graph = self.graph.of(Edge.DUPLICATES, Edge.SUPERSEDES, Edge.REPLACES, Edge.COVERED)
        replacements = []
        for source, target, type, since in graph.edges():
            old, new, how = (target, source, Edge.SUPERSEDES) if type == Edge.REPLACES else (source, target, type)
            if self.closed[old] or self.records[old]:
                replacements.append((since, self.snapshot.documents["key"][new], how, old, new))
        # Sorted by time, so that the latest edge from a ticket wins, and a tie ends the same way every time.
        direct = {old: (new, how) for _, _, how, old, new in sorted(replacements)}
        ends = chain_ends({old: new for old, (new, _) in direct.items()})
        return {old: (end, direct[old][1]) for old, end in ends.items()}

    @cached_property
    def last_active(self) -> Floats:
        """When each ticket was closed, or else started, or else created."""
        documents = self.snapshot.documents
        started = np.where(documents["started"] <= self.until, documents["started"], self.created)
        return np.maximum(np.where(self.closed, documents["closed"], started), self.created)

    @cached_property
    def now(self) -> float:
        """The tracker's own clock, so that a ranking does not drift while nothing happens."""
        return float(self.last_active[self.tickets].max(initial=0.0))
