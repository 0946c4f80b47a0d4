"""The state of a tracker and its index, read from the snapshot."""

import re
import time
from dataclasses import dataclass

import numpy as np

from bd_related.index import background
from bd_related.index.models import DEFAULT_MODEL, MULTILINGUAL_MODEL
from bd_related.index.tokens import words_of
from bd_related.retrieval.answer import Report
from bd_related.retrieval.session import Session
from bd_related.retrieval.view import View
from bd_related.store.ticket import Ticket
from bd_related.store.times import iso_or_none

_SAMPLE = 200
_ENGLISH = re.compile("the|and|to|of|for|with|is|that|should|when|from|not|are|this|be|it|on")
_OTHER = re.compile(
    "der|die|das|und|für|mit|nicht|von|ist|wird|den|zu|auf|ein|eine|el|la|los|las|de|del|que|para|con|por|una|en|y|"
    "le|les|des|et|pour|dans|est|une|du|não|uma|em|da|il|di|che|het|een|van|och|att|się|nie|.*[\u0370-\U0003134f].*"
)


@dataclass(frozen=True, kw_only=True)
class Status(Report):
    """`age_seconds` is the age of the file; for a live tracker, how far new edges and deletions can lag."""

    source: str
    kind: str
    dated: str | None
    age_seconds: int
    cache: str
    tickets: int
    closed: int
    in_progress: int
    documents: int
    passages: int
    links: int
    usable_close_reasons: float | None
    model: str | None
    vectors_done: int
    vectors_total: int
    writer_running: bool
    recommendation: str | None


def status_of(session: Session) -> Status:
    current = session.current(hand_over=False)
    index, reading = current.index, current.reading
    view = View(index)
    closed = int(view.closed.sum())
    advice = None
    if session.model == DEFAULT_MODEL and _mostly_not_english(view):
        advice = (
            "This tracker is mostly not in English. With the `models` extra, search finds more after: "
            f"bd-related index --model {MULTILINGUAL_MODEL}"
        )
    failure = background.last_failure(session.source.cache, session.model)[0]
    return Status(
        source=reading.name,
        kind=reading.kind,
        dated=iso_or_none(reading.dated),
        age_seconds=max(int(time.time() - reading.dated), 0),
        cache=str(session.source.cache),
        tickets=int((view.exists & ~view.recorded).sum()),
        closed=closed,
        in_progress=int(view.in_progress.sum()),
        documents=int(view.recorded.sum()),
        passages=int(view.visible.sum()),
        links=len(view.graph.source),
        usable_close_reasons=round(int(view.has_reason.sum()) / closed, 3) if closed else None,
        model=session.model,
        vectors_done=index.embedded,
        vectors_total=len(index.texts),
        writer_running=background.is_held(session.source.cache / background.WRITER_LOCK),
        recommendation=advice,
        warnings=[*reading.warnings, *index.snapshot.warnings, *filter(None, [failure])],
    )


def _mostly_not_english(view: View) -> bool:
    rows = np.flatnonzero(view.exists)
    rows = rows[np.argsort(view.snapshot.tickets["key"][rows])[:_SAMPLE]]  # keys are hashes, so this is a fair sample
    return sum(_foreignness(view.ticket(row)) for row in rows.tolist()) > 0


def _foreignness(ticket: Ticket) -> int:
    """1 for another language, -1 for English, 0 when there is no telling. Code and names say nothing either way."""
    words = words_of(f"{ticket.title} {ticket.description[:1000]} {ticket.close_reason[:300]}".lower())
    return int(np.sign(sum(bool(_OTHER.fullmatch(word)) - bool(_ENGLISH.fullmatch(word)) for word in words)))
