"""What the page needs to know of the whole tracker: the values of its filters, and whether anything has changed."""

import time
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bd_related.answers.decisions import Decision, decision_of
from bd_related.answers.types import Summary
from bd_related.cache import key_of
from bd_related.index.arrays import Flags
from bd_related.index.view import View
from bd_related.review.decided import Decided, decided_in

_VECTOR_STEPS = 10  # so that the page refreshes ten times while vectors are built, and not for each batch


@dataclass(frozen=True)
class Filters:
    """The values in use. `ids` are those of all tickets, by which the page makes links in text."""

    statuses: list[str]
    types: list[str]
    labels: list[str]
    agents: list[str]
    epics: list[Summary]
    ids: list[str]


@dataclass(frozen=True)
class Listed:
    total: int
    tickets: list[Decision]


def revision_of(view: View, beside: str) -> str:
    """Changes whenever an answer might. `beside` holds the versions of the files beside the index."""
    snapshot = view.snapshot
    deferred = sum(until > time.time() for until in _deferrals(view))
    step = _VECTOR_STEPS * snapshot.embedded // max(len(snapshot.text_keys), 1)
    return f"{key_of(f'{snapshot.digest} {step} {deferred} {beside}'):x}"


@lru_cache(maxsize=1)
def _deferrals(view: View) -> list[float]:
    return [view.document(row).deferred_until or 0 for row in np.flatnonzero(view.tickets & ~view.closed).tolist()]


@lru_cache(maxsize=1)
def filters_of(view: View) -> Filters:
    documents = {row: view.document(row) for row in np.flatnonzero(view.exists).tolist()}
    every = documents.values()
    epics = sorted({view.epic_of(row) for row in documents} - {-1}, key=lambda row: -view.created[row])
    return Filters(
        statuses=[name for name, _ in Counter(document.status for document in every).most_common()],
        types=[name for name, _ in Counter(document.type for document in every).most_common()],
        labels=sorted({label for document in every for label in document.labels}, key=str.casefold),
        agents=sorted({document.assignee for document in every} - {""}, key=str.casefold),
        epics=[Summary.of(documents[row]) for row in epics],
        ids=[document.id for document in every if document.is_ticket],
    )


def latest_of(view: View, among: Flags, n: int) -> Listed:
    """Each with its last decision, if it has one."""
    rows = np.flatnonzero(among)
    rows = rows[np.lexsort((view.snapshot.documents["key"][rows], -view.last_active[rows]))]
    last = (
        [Decided(row, np.empty(0, int), 0.0), *decided_in(view, row, view.telling)][-1] for row in rows[:n].tolist()
    )
    return Listed(len(rows), [decision_of(view, decided) for decided in last])
