"""The state of a tracker and its index, read from the snapshot."""

import re
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from bd_related.answers.types import Report
from bd_related.document import Document
from bd_related.embed.models import DEFAULT_MODEL, MULTILINGUAL_MODEL
from bd_related.index.history import History
from bd_related.index.view import View
from bd_related.locks import WRITER_LOCK, is_held, resident_of
from bd_related.sources.state import SourceState
from bd_related.store.archive import Archive
from bd_related.sync import failures
from bd_related.sync.judging import JudgeStatus
from bd_related.text.tokens import words_of
from bd_related.times import iso_or_none

_SAMPLE = 200
_ENGLISH = re.compile("the|and|to|of|for|with|is|that|should|when|from|not|are|this|be|it|on")
_OTHER = re.compile(
    "der|die|das|und|für|mit|nicht|von|ist|wird|den|zu|auf|ein|eine|el|la|los|las|de|del|que|para|con|por|una|en|y|"
    "le|les|des|et|pour|dans|est|une|du|não|uma|em|da|il|di|che|het|een|van|och|att|się|nie|.*[\u0370-\U0003134f].*"
)


@dataclass(frozen=True)
class HookStatus:
    """A hook that is installed in a `file`, or else one that has run from where we do not look, as a plugin's."""

    harness: str
    file: str | None
    command: str | None
    command_exists: bool
    last_run: str | None


@dataclass(frozen=True, kw_only=True)
class Status(Report):
    """`age_seconds` is the age of the file; for a live tracker, how far new edges and deletions can lag.

    `archived` counts the tickets that only the archive has, and `erased` those with text that only it has.
    `trackers` are the others that are read. `memory` names the harnesses that write it for this person.
    """

    source: str
    kind: str
    dated: str | None
    age_seconds: int
    cache: str
    tickets: int
    closed: int
    in_progress: int
    documents: int
    commits: int
    archived: int
    erased: int
    passages: int
    links: int
    usable_close_reasons: float | None
    model: str | None
    vectors_done: int
    vectors_total: int
    writer_running: bool
    resident_pid: int | None
    error_log: str
    recommendation: str | None
    judge: JudgeStatus | None = None
    trackers: list[str] = field(default_factory=list)
    hooks: list[HookStatus] | None = None
    memory: list[str] | None = None


@dataclass(frozen=True, kw_only=True)
class Indexed(Status):
    """The status after `index`. `embedded` counts the texts that it embedded."""

    embedded: int


def status_of(view: View, state: SourceState, cache: Path, model: str | None, history: History | None) -> Status:
    snapshot = view.snapshot
    closed = int((view.closed & ~view.archived).sum())
    set_aside = Archive(state.home).warnings() if state.home else []
    advice = None
    if model == DEFAULT_MODEL and _mostly_not_english(view):
        advice = (
            "This tracker is mostly not in English. With the `models` extra, search finds more after: "
            f"bd-related index --model {MULTILINGUAL_MODEL}"
        )
    failed = failures.standing_failures(cache, model)
    if snapshot.archive_warning:  # which says more
        failed[failures.ARCHIVE] = snapshot.archive_warning
    return Status(
        source=state.name,
        kind=state.kind,
        dated=iso_or_none(state.dated),
        age_seconds=max(int(time.time() - state.dated), 0),
        cache=str(cache),
        tickets=int((view.tickets & ~view.archived).sum()),
        closed=closed,
        in_progress=int(view.in_progress.sum()),
        documents=int(view.records.sum()),
        commits=history.snapshot.alive.size if history else 0,
        archived=int(view.archived.sum()),
        erased=int((view.exists & snapshot.documents["has_erased"]).sum()),
        passages=int(view.visible.sum()),
        links=len(view.graph.source),
        usable_close_reasons=round(int((view.has_reason & ~view.archived).sum()) / closed, 3) if closed else None,
        model=model,
        vectors_done=snapshot.embedded,
        vectors_total=len(snapshot.text_keys),
        writer_running=is_held(cache / WRITER_LOCK),
        resident_pid=resident_of(cache),
        error_log=str(cache / failures.ERROR_LOG),
        recommendation=advice,
        warnings=[
            *state.warnings,
            *snapshot.warnings,
            *snapshot.verdicts.warnings,
            *failed.values(),
            *filter(None, [failures.unnoted_crash(cache)]),
            *set_aside,
        ],
    )


def _mostly_not_english(view: View) -> bool:
    rows = np.flatnonzero(view.exists)
    rows = rows[np.argsort(view.snapshot.documents["key"][rows])[:_SAMPLE]]  # keys are hashes, so this is a fair sample
    return sum(_foreignness(view.document(row)) for row in rows.tolist()) > 0


def _foreignness(ticket: Document) -> int:
    """1 for another language, -1 for English, 0 when there is no telling. Code and names say nothing either way."""
    words = words_of(f"{ticket.title} {ticket.description[:1000]} {ticket.close_reason[:300]}".lower())
    return int(np.sign(sum(bool(_OTHER.fullmatch(word)) - bool(_ENGLISH.fullmatch(word)) for word in words)))
