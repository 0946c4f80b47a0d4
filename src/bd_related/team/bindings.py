"""The statements that bind work on a file, each with its merit.

The weights are set by reading. They are logarithms of odds.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from bd_related.document import Document
from bd_related.index.arrays import Flags, Floats, Ints, flagged
from bd_related.index.view import View
from bd_related.team.paths import Touches, is_within, with_words_of
from bd_related.text import cues
from bd_related.text.judgement import Role, is_rule
from bd_related.text.passages import Field, Passage, passages_of
from bd_related.times import DAY

_NAMES_IT, _FOCUS = 1.4, 2.0  # how surely a statement is about the file
_RULE, _CAVEAT, _DECISION, _OPEN, _EXPLANATION = 2.2, 1.8, 1.2, 0.8, 0.0
_CLOSE_REASON, _TASK, _ROUTINE, _EACH_YEAR = 0.5, -1.2, -2.0, -0.4
_EACH_DOUBLING = -0.45  # of the commits that touched it: among many, some statement sounds binding by chance
_PROSE_FILE = -0.8  # tickets name a page of documentation to say that they wrote it
STRONG = 3.0  # such as a rule in a commit of two files, or a decision in a commit of this file alone
_TICKET_FOCUS = 0.8  # a ticket speaks of all its commits, so its own text is less surely about one file
_COMPANION = 0.25  # what a test or a page of documentation counts for among a commit's files
_GITS_OWN = ("This reverts commit ", 'Revert "', "(cherry picked from")
_MOST_DOCUMENTS = 40  # of each kind, the latest


@dataclass(frozen=True)
class Binding:
    """What one ticket, record or commit says. `view` is the history for a commit of no ticket."""

    view: View
    row: int
    document: Document
    statements: Ints
    texts: list[str]
    merits: Floats
    touched: bool

    @property
    def merit(self) -> float:
        return float(self.merits.max(initial=-np.inf))

    def only(self, kept: Flags) -> "Binding":
        texts = list(compress(self.texts, kept))
        return replace(self, statements=self.statements[kept], texts=texts, merits=self.merits[kept])


def bindings_of(view: View, history: View | None, touches: Touches, *, routine: bool) -> list[Binding]:
    """The best first. Superseded and reverted work is left out; without `routine`, so is all that decides nothing."""
    documents = {row: view.document(row) for row in _candidates(view, touches)}
    found = [
        _binding(view, row, document, touches, routine)
        for row, document in documents.items()
        if row not in view.replaced_by
    ]
    joined = {commit.message for document in documents.values() for commit in document.commits}
    orphans = {
        c.message: row for row, c in touches.commits.items() if c.message not in joined and c.hash not in touches.undone
    }
    if history:
        found += (
            _binding(history, row, history.document(row), touches, routine)
            for row in list(orphans.values())[:_MOST_DOCUMENTS]
        )
    return sorted(
        filter(None, found), key=lambda binding: (-round(binding.merit, 5), binding.view.snapshot.id(binding.row))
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


def _binding(view: View, row: int, document: Document, touches: Touches, routine: bool) -> Binding | None:
    touching = [c for c in document.commits if c.time <= view.until and touches.is_touched_by(c)]
    if touching and all(commit.hash in touches.undone for commit in touching):
        return None
    focus = {c.hash: _share(c.files, touches) ** 0.5 for c in touching if c.hash not in touches.undone}
    files = {file for commit in document.commits if commit.time <= view.until for file in commit.files}
    own_focus = _TICKET_FOCUS * (_share(files, touches) ** 0.5 if touching else touches.is_named_in(document.title))
    age = max(view.now - view.last_active[row], 0) / (365 * DAY)
    prior = _EACH_YEAR * min(age, 2) + _EACH_DOUBLING * np.log2(max(len(touches.commits), 1))
    prior += _PROSE_FILE * next(iter(touches.names)).lower().endswith((".md", ".rst"))
    is_settled = bool(view.closed[row] or view.records[row])
    merits, texts, named = {}, [], touches.is_named_in(document.title)
    for number, passage, text, role in _statements(view, row, document):
        names_it = touches.is_named_in(text)
        named |= names_it
        about = focus.get(passage.by, 0.0) if passage.from_git else own_focus
        if view.telling[number] and (names_it or about) and passage.by not in touches.undone:
            force = _force(text, role)
            if force == _ROUTINE and not routine:
                continue
            is_outcome = passage.field > Field.NOTES or (
                is_settled and passage.field >= Field.DESIGN and (view.records[row] or not document.commits)
            )
            texts.append(text)
            merits[number] = (
                _NAMES_IT * names_it
                + _FOCUS * about
                + force
                + _TASK * (not is_outcome)
                + _CLOSE_REASON * (passage.field == Field.CLOSE_REASON)
                + prior
            )
    if not merits and not (view.in_progress[row] and (named or touching)):
        return None
    statements = np.array(list(merits), int)
    return Binding(view, row, document, statements, texts, np.array(list(merits.values())), bool(touching))


def _share(files: Collection[str], touches: Touches) -> float:
    """Of these files, how many are the one asked for. Its tests and its documentation go with any change."""
    own = [file for file in files if any(is_within(file, name) for name in touches.names)]
    others = [file for file in files if file not in own and not re.search(r"(?i)test|spec|\.md$", file)]
    return len(own) / max(len(own) + len(others) + _COMPANION * (len(files) - len(own) - len(others)), 1)


def _statements(view: View, row: int, document: Document) -> Iterator[tuple[int, Passage, str, int]]:
    passages, first = passages_of(document), view.snapshot.passage_starts[row]
    for number, place, start, end, role in view.snapshot.statements_of(row):
        passage = passages[place - first]
        text = passage.whole[start:end]
        is_prose = passage.field >= Field.DESCRIPTION and not text.startswith(_GITS_OWN)
        if view.visible[place] and is_prose and passage.field != Field.FORMER_CLOSE_REASON:
            yield number, passage, text, role


def _force(text: str, role: int) -> float:
    if is_rule(text):
        return _RULE
    if role > Role.PLAIN:
        return {Role.CAVEAT: _CAVEAT, Role.DECISION: _DECISION, Role.OPEN: _OPEN}[Role(role)]
    return _EXPLANATION if cues.EXPLANATION.found_in(cues.plain_words(text)) else _ROUTINE
