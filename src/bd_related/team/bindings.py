"""What the tickets, records and commits say about a file, with the evidence that the judge needs."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from bd_related.document import Document
from bd_related.index.arrays import Flags, Floats, Ints, flagged
from bd_related.index.view import View
from bd_related.judge.bearing import OnFile, file_chance
from bd_related.judge.roles import is_rule, prescribes
from bd_related.team.paths import Touches, is_companion, is_within, with_words_of
from bd_related.text.passages import Field, Passage, passages_of

_COMPANION = 0.25  # what a test or a page of documentation counts for among a commit's files
_GITS_OWN = ("This reverts commit ", 'Revert "', "(cherry picked from")
_MOST_DOCUMENTS = 40  # of each kind, the latest


@dataclass(frozen=True)
class Binding:
    """What one ticket, record or commit says. `view` is the history for a commit of no ticket.

    Each statement has its `evidence`, and its chance to matter. It may reverse what the ID `overturns` decided.
    """

    view: View
    row: int
    document: Document
    statements: Ints
    evidence: list[OnFile]
    chances: Floats
    touched: bool
    overturns: str = ""

    @property
    def chance(self) -> float:
        return round(float(self.chances.max(initial=0)), 5)

    def only(self, kept: Flags) -> "Binding":
        evidence = list(compress(self.evidence, kept))
        return replace(self, statements=self.statements[kept], evidence=evidence, chances=self.chances[kept])


def bindings_of(view: View, history: View | None, touches: Touches) -> list[Binding]:
    """The latest first. Superseded and reverted work is left out."""
    documents = {row: view.document(row) for row in _candidates(view, touches)}
    found = [
        _binding(view, row, document, touches) for row, document in documents.items() if row not in view.replaced_by
    ]
    joined = {commit.message for document in documents.values() for commit in document.commits}
    orphans = {
        c.message: row for row, c in touches.commits.items() if c.message not in joined and c.hash not in touches.undone
    }
    if history:
        found += (
            _binding(history, row, history.document(row), touches) for row in [*orphans.values()][:_MOST_DOCUMENTS]
        )
    return sorted(
        filter(None, found), key=lambda binding: (-binding.view.last_active[binding.row], binding.document.id)
    )


def _candidates(view: View, touches: Touches) -> list[int]:
    """Those that touched it, and those that may name it."""
    snapshot, rows = view.snapshot, []
    lists = view.visible_statements & (view.field == Field.FILES)[snapshot.statement_passages]
    prose = view.visible_statements & (view.field != Field.FILES)[snapshot.statement_passages]
    for name in touches.names:
        for among, words in ((lists, name), (prose, name), (prose, name.rpartition("/")[2])):
            found = np.flatnonzero(flagged(snapshot.statement_rows[with_words_of(view, words, among)], view.size))
            latest = np.lexsort((snapshot.documents["key"][found], -view.last_active[found], ~view.in_progress[found]))
            rows += found[latest][:_MOST_DOCUMENTS].tolist()
    return list(dict.fromkeys(rows))


def _binding(view: View, row: int, document: Document, touches: Touches) -> Binding | None:
    touching = [c for c in document.commits if c.time <= view.until and touches.is_touched_by(c)]
    if touching and all(commit.hash in touches.undone for commit in touching):
        return None
    shares = {c.hash: _share(c.files, touches) for c in touching if c.hash not in touches.undone}
    changed = {file for commit in document.commits if commit.time <= view.until for file in commit.files}
    is_named = touches.is_named_in(document.title, changed)
    own_share = _share(changed, touches) if touching else float(is_named)
    found: dict[int, OnFile] = {}
    for number, passage, text in _statements(view, row, document):
        names_it = touches.is_named_in(text, changed)
        is_named |= names_it
        share = shares.get(passage.by, 0.0) if passage.from_git else own_share
        if (names_it or share) and passage.by not in touches.undone and _still_holds(view, number, text):
            binding = view.snapshot.statements["binding"][number] / 100
            is_done = bool(view.outcome[number]) or passage.from_git
            found[number] = OnFile(
                text, binding, is_rule(text), names_it, share, is_done, len(touches.commits), touches.is_prose
            )
    if not found and not (is_named or (touching and view.in_progress[row])):
        return None
    chances = np.array([file_chance(evidence) for evidence in found.values()])
    return Binding(view, row, document, np.array(list(found), int), list(found.values()), chances, bool(touching))


def _still_holds(view: View, statement: int, text: str) -> bool:
    """A closed ticket's task says how things were before it. Only what it prescribes outlasts the work."""
    is_past = view.closed[view.snapshot.statement_rows[statement]] and not view.outcome[statement]
    is_design = view.field[view.snapshot.statement_passages[statement]] == Field.DESIGN
    return bool(view.telling[statement] and (not is_past or is_design or prescribes(text)))


def _share(files: Collection[str], touches: Touches) -> float:
    """Of these files, how many are the one asked for."""
    own = sum(any(is_within(file, name) for name in touches.names) for file in files)
    others = (file for file in files if not any(is_within(file, name) for name in touches.names))
    return own / max(own + sum(_COMPANION if is_companion(file) else 1 for file in others), 1)


def _statements(view: View, row: int, document: Document) -> Iterator[tuple[int, Passage, str]]:
    passages, first = passages_of(document), view.snapshot.passage_starts[row]
    for number, place, start, end, _ in view.snapshot.statements_of(row):
        passage = passages[place - first]
        text = passage.whole[start:end]
        is_prose = passage.field >= Field.DESCRIPTION and not text.startswith(_GITS_OWN)
        if view.visible[place] and is_prose and passage.field != Field.FORMER_CLOSE_REASON:
            yield number, passage, text
