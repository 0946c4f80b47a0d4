"""The routes that change something. They exist only with `serve --write`."""

import contextlib
import time
from dataclasses import dataclass, field, replace

from fastapi import FastAPI

from bd_related import oversight
from bd_related.answers.detail import editable_of
from bd_related.answers.review import Period
from bd_related.document import CLOSED, OPEN, Document
from bd_related.errors import BdRelatedError
from bd_related.index.archiving import update_archive
from bd_related.index.resolve import resolve
from bd_related.sources.beads.write import Change, Field, as_it_is_now, write
from bd_related.sources.verdicts import Verdict, VerdictKind
from bd_related.sources.workspace import Workspace
from bd_related.store.archive import Archive
from bd_related.store.entries import withdrawal
from bd_related.store.faults import ArchiveError
from bd_related.times import to_seconds
from bd_related.tracker import Tracker


class ConflictError(BdRelatedError):
    """`now` holds the fields that the change would lose, as the person has not seen them."""

    def __init__(self, now: dict[Field, str]) -> None:
        changed = " and the ".join(name.replace("_", " ") for name in now)
        erases = now.keys() == {"close_reason"}
        cause = "this would erase the close reason" if erases else f"somebody has changed the {changed} meanwhile"
        super().__init__(f"{cause}; nothing was saved")
        self.now = now


@dataclass(frozen=True)
class Mark:
    """Of one `id` or of several. `fingerprint` is that of one decision as the person saw it."""

    seen: bool
    id: str = ""
    fingerprint: str = ""
    ids: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class MarkMany:
    since: str = ""
    before: str = ""
    routine: bool = False


@dataclass(frozen=True)
class NewVerdict:
    verdict: VerdictKind
    id: str
    because: str = ""
    undo: bool = False
    paths: tuple[str, ...] = ()
    when: tuple[str, ...] = ()
    statement: str = ""


@dataclass(frozen=True)
class Done:
    """`ids` are those of a new ticket, or of what was marked."""

    ids: list[str]
    message: str = ""


def add_steering(app: FastAPI, tracker: Tracker, workspace: Workspace) -> None:
    @app.post("/api/page/change", tags=["page"])
    def change(asked: Change) -> Done:
        view = tracker.fresh_view()
        if asked.action in ("block", "unblock"):
            asked = replace(asked, text=view.snapshot.id(resolve(view, asked.text)))
        ticket = view.document(resolve(view, asked.id)) if asked.id or asked.action != "create" else None
        if ticket and (ticket.id != asked.id or ticket.archived or not ticket.is_ticket):
            raise BdRelatedError(f"{asked.id} is not a ticket in the tracker")
        if ticket and asked.action in ("edit", "close", "reopen", "delete"):
            asked = _checked(asked, as_it_is_now(workspace, ticket.id) if tracker.source.live else ticket)
        id = write(workspace, asked)
        if ticket and asked.action == "delete" and tracker.source.settings().archive:
            Archive(workspace.home).keep([withdrawal(ticket.id, max(time.time(), ticket.updated), ticket.created)])
            with contextlib.suppress(ArchiveError):  # the pending file says the same
                update_archive(tracker.fresh_view().snapshot, tracker.state)
        with contextlib.suppress(BdRelatedError):  # the change is made all the same
            tracker.fresh_view()
        return Done([id])

    @app.post("/api/page/mark", tags=["page"], status_code=204)
    def mark(asked: Mark) -> None:
        oversight.mark(tracker, asked.ids or [asked.id], seen=asked.seen, fingerprint=asked.fingerprint)

    @app.post("/api/page/mark-many", tags=["page"])
    def mark_many(asked: MarkMany) -> Done:
        period = Period(to_seconds(asked.since or None), to_seconds(asked.before or None))
        return Done(oversight.mark_many(tracker, period, only_routine=asked.routine, seen=True))

    @app.post("/api/page/verdict", tags=["page"])
    def verdict(asked: NewVerdict) -> Done:
        id, outcome = oversight.give_verdict(tracker, Verdict(**vars(asked)), workspace.caller, by_a_person=True)
        return Done([id], outcome)


def _checked(asked: Change, ticket: Document) -> Change:
    """A change of state has to know the state, who has the ticket, and the reason that it would erase.

    A ticket that becomes open loses its assignee, or no agent could claim it.
    """
    now, status = editable_of(ticket), asked.fields.get("status")
    guarded: list[Field] = [*asked.fields]
    if asked.action != "edit" or status:
        guarded += ["status", "assignee"]
        guarded += ["close_reason"] if ticket.close_reason and status != CLOSED else []
    if unseen := {name: now[name] for name in guarded if now[name] != asked.was.get(name, "")}:
        raise ConflictError(unseen)
    is_opened = asked.action == "reopen" or status == OPEN
    return replace(asked, fields={"assignee": "", **asked.fields}) if is_opened and ticket.assignee else asked
