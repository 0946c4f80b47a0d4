"""The verdicts that stand, each on its row of a snapshot."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from bd_related.document import SHORT_HASH, Kind
from bd_related.index.arrays import Flags
from bd_related.index.snapshot import Part, Snapshot
from bd_related.sources.verdicts import Verdict
from bd_related.text.passages import passages_of

_HASH = re.compile(rf"[0-9a-f]{{{SHORT_HASH},64}}")
_OPPOSITES = {"pin": ("mute", "retract"), "mute": ("pin",), "retract": ("pin",)}


@dataclass(frozen=True)
class Rulings:
    """`standing` has every verdict that is in force, with its document's row, or -1 where this snapshot has none.

    `overruled` are an agent's that went against a person's. `of_commits` are, by a ticket's row, those on its commits.
    """

    standing: list[tuple[Verdict, int]] = field(default_factory=list)
    overruled: list[tuple[Verdict, int]] = field(default_factory=list)
    of_commits: dict[int, list[Verdict]] = field(default_factory=dict)

    def rows(self, kind: str) -> list[int]:
        return [row for verdict, row in self.standing if verdict.verdict == kind and row >= 0]

    def on(self, row: int) -> Verdict | None:
        """The one that a reader of this row has to know: a retraction first, be it only of a commit."""
        own = [verdict for verdict, at in reversed(self.standing) if at == row]
        every = own + [verdict for verdict in self.of_commits.get(row, ()) if verdict.verdict == "retract"]
        return min(every, key=lambda verdict: verdict.verdict != "retract", default=None)

    def statements(self, snapshot: Snapshot, kind: str) -> Flags:
        """Those of the rows and the commits that have this kind of verdict."""
        passages = np.zeros(len(snapshot.passages), bool)
        for row in self.rows(kind):
            passages[slice(*snapshot.passage_starts[row : row + 2])] = True
        for row, verdicts in self.of_commits.items():
            hashes = tuple(verdict.id for verdict in verdicts if verdict.verdict == kind)
            for number, passage in enumerate(passages_of(snapshot.document(row)), snapshot.passage_starts[row]):
                passages[number] |= passage.from_git and passage.by.startswith(hashes)
        return passages[snapshot.statement_passages]


def rulings_of(snapshot: Snapshot, until: float) -> Rulings:
    """The latest line holds, but an agent's never changes a person's. Only its own undo ends a retraction."""
    if snapshot.parts:
        return _joint_rulings(snapshot.parts, until)
    by_target: dict[int | str, list[Verdict]] = {}
    overruled = []
    for line in (line for line in snapshot.verdicts.lines if line.at <= until):
        row = _row_of(snapshot, line)
        own = by_target.setdefault(
            row if row >= 0 else line.id[:SHORT_HASH] if _HASH.fullmatch(line.id) else line.id, []
        )
        touched = [other for other in own if _is_touched(other, line)]
        if line.agent and any(not other.agent for other in touched):
            overruled.append((line, row))
        else:
            lasting = [other for other in own if other not in touched or other.verdict == "retract" != line.verdict]
            stays_pinned = [other for other in touched if other.verdict == "pin" and line.verdict == "retract"]
            own[:] = [*lasting, *stays_pinned, *[line] * (not line.undo)]
    standing = [(v, target if isinstance(target, int) else -1) for target, own in by_target.items() for v in own]
    standing.sort(key=lambda ruling: ruling[0].at)
    pinned = {row for verdict, row in standing if verdict.verdict == "pin" and not verdict.agent}
    of_commits: dict[int, list[Verdict]] = {}
    for verdict in (verdict for verdict, row in standing if row < 0 and _HASH.fullmatch(verdict.id)):
        for row in _rows_with_commit(snapshot, verdict.id):
            of_commits.setdefault(row, []).extend([verdict] * (not verdict.agent or row not in pinned))
    return Rulings(standing, overruled, of_commits)


def _joint_rulings(parts: Sequence[Part], until: float) -> Rulings:
    """Another tracker's verdicts keep its own documents out, but its pins put nothing in."""
    joint, first = rulings_of(parts[0].snapshot, until), len(parts[0].snapshot.alive)
    for part in parts[1:]:
        theirs = rulings_of(part.snapshot, until)
        joint.standing.extend((v, first + row) for v, row in theirs.standing if row >= 0 and v.verdict != "pin")
        joint.of_commits.update({first + row: verdicts for row, verdicts in theirs.of_commits.items()})
        first += len(part.snapshot.alive)
    return joint


def _is_touched(standing: Verdict, line: Verdict) -> bool:
    """Pins of different statements stand side by side, and an undo that names none ends them all."""
    if standing.verdict != line.verdict:
        return not line.undo and standing.verdict in _OPPOSITES[line.verdict]
    return standing.statement == line.statement or (line.undo and not line.statement)


def _row_of(snapshot: Snapshot, verdict: Verdict) -> int:
    """By its ID, by that under today's prefix, by the start of a commit's hash, or by a record's file."""
    if (row := snapshot.row_of(verdict.id)) >= 0:
        return row
    kinds, created = snapshot.documents["kind"], snapshot.documents["created"]
    if _HASH.fullmatch(verdict.id) or verdict.id.lower().endswith(".md"):
        rows = np.flatnonzero(snapshot.alive & (kinds == (Kind.MARKDOWN if "." in verdict.id else Kind.COMMIT)))
        return next((row for row in rows.tolist() if snapshot.id(row).startswith(verdict.id)), -1)
    renamed = (snapshot.row_of(f"{prefix}-{verdict.id.rpartition('-')[2]}") for prefix in snapshot.mentions.prefixes)
    return next((row for row in renamed if row >= 0 and int(verdict.created) in (0, int(created[row]))), -1)


def _rows_with_commit(snapshot: Snapshot, hash: str) -> Iterator[int]:
    """A commit's short hash is among the words of its tickets."""
    statements = snapshot.postings([hash[:SHORT_HASH].encode()]).statement
    for row in dict.fromkeys(snapshot.statement_rows[statements].tolist()):
        if snapshot.alive[row] and any(commit.hash.startswith(hash) for commit in snapshot.document(row).commits):
            yield row
