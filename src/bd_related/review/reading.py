"""Having the user's model read closed tickets, several to a prompt."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bd_related.cache import key_of
from bd_related.index.arrays import Flags, Ints, flagged
from bd_related.index.readings import Conflict
from bd_related.index.view import View
from bd_related.judge.prompts import STATEMENT_CHARS, Judge
from bd_related.judge.reading import Paper, readings_of
from bd_related.judge.roles import Role
from bd_related.retrieval.pool import heading_of
from bd_related.retrieval.standing import most_alike, standing_statements
from bd_related.text.harmless import single_line
from bd_related.text.passages import Field

MOST_STATEMENTS, _MOST_EARLIER = 40, 12  # of one ticket
_TITLE_CHARS = 100
_PROMPT_CHARS = 14_000  # which the last ticket may overrun


class Read(NamedTuple):
    """What was made of so many `tickets`; nothing where the model gave no usable reply."""

    tickets: int
    roles: dict[int, int]
    conflicts: list[Conflict]
    weighty: list[int]


def unread_rows(view: View, since: float) -> list[int]:
    """The tickets closed since then whose outcome has a statement that the model has not read, the latest first."""
    snapshot = view.snapshot
    unread = _to_be_read(view) & ~snapshot.readings.covers(snapshot.statement_places)
    rows = flagged(snapshot.statement_rows[unread], view.size) & view.closed & (view.last_active >= since)
    return sorted(np.flatnonzero(rows).tolist(), key=lambda row: (-view.last_active[row], snapshot.id(row)))


def read_first(view: View, rows: Sequence[int], judge: Judge) -> Read:
    """Reads as many of the first `rows` as one prompt holds."""
    snapshot, among, chars = view.snapshot, _to_be_read(view), 0
    papers: list[Paper] = []
    sent: list[tuple[int, Ints, list[int]]] = []  # each paper's row, statements, and the rows of its earlier ones
    for row in rows:
        if chars >= _PROMPT_CHARS:
            break
        statements = view.statements_in(row, among)[-MOST_STATEMENTS:]
        texts = snapshot.texts_of(row, statements)
        standing = standing_statements(view, row, view.last_active[row])
        paper, earlier = paper_of(view, snapshot.document(row).title, texts, standing, _MOST_EARLIER)
        papers.append(paper._replace(heading=heading_of(view, row)))
        sent.append((row, statements, snapshot.statement_rows[earlier].tolist()))
        chars += sum(min(len(text), STATEMENT_CHARS) for text in (*texts, *map("".join, paper.earlier)))
    read = Read(len(papers), {}, [], [])
    if (readings := readings_of(judge, papers, closed=True)) is None:
        return read
    for (row, statements, earlier), paper, reading in zip(sent, papers, readings, strict=True):
        every = view.statements_in(row, among)  # what was too much to send keeps its role
        roles = dict(zip(every.tolist(), snapshot.statements["role"][every].tolist(), strict=True))
        roles |= {number: reading.roles.get(place, Role.PLAIN) for place, number in enumerate(statements.tolist())}
        read.roles.update({int(snapshot.statement_places[number]): role for number, role in roles.items()})
        read.weighty.extend(snapshot.statement_places[statements[reading.weighty]].tolist())
        for place, other in reading.conflicts:
            keys = key_of(paper.statements[place]), key_of(paper.earlier[other][1])
            read.conflicts.append(Conflict(snapshot.id(row), keys[0], snapshot.id(earlier[other]), keys[1], True))
    return read


def paper_of(view: View, title: str, texts: Sequence[str], standing: Flags, n: int) -> tuple[Paper, list[int]]:
    """With the numbers of its `n` earlier statements."""
    snapshot, alike = view.snapshot, [found.statement for found in most_alike(view, texts, title, standing, n)]
    rows: list[int] = snapshot.statement_rows[alike].tolist()
    earlier = [(heading_of(view, r), snapshot.texts_of(r, np.array([s]))[0]) for r, s in zip(rows, alike, strict=True)]
    return Paper(single_line(title, _TITLE_CHARS), texts, earlier), alike


def _to_be_read(view: View) -> Flags:
    """The prose of outcomes, chatter too. Commits come later and are many, and keep their local roles."""
    snapshot = view.snapshot
    passages = view.visible & view.in_outcome & ~view.routine & (view.field != Field.COMMIT)
    prose: Flags = passages[snapshot.statement_passages] & (snapshot.statements["role"] >= Role.CHATTER)
    return prose & (view.field >= Field.DESCRIPTION)[snapshot.statement_passages]
