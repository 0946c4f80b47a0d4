"""The routes that change something. They exist only with `serve --write`."""

import contextlib
import time
from dataclasses import dataclass

from fastapi import FastAPI

from bd_related.answers.detail import editable_of
from bd_related.errors import BdRelatedError
from bd_related.index.archiving import update_archive
from bd_related.index.resolve import resolve
from bd_related.sources.beads.write import Change, Field, write
from bd_related.sources.workspace import Workspace
from bd_related.store.archive import Archive
from bd_related.store.entries import withdrawal
from bd_related.store.faults import ArchiveError
from bd_related.text.harmless import quotable
from bd_related.tracker import Tracker


class ConflictError(BdRelatedError):
    """`now` holds the fields that were changed while the person was typing."""

    def __init__(self, now: dict[Field, str], close_reason: str) -> None:
        reason = f'. It was closed with "{quotable(close_reason)}"' if close_reason and "status" in now else ""
        super().__init__(f"somebody has changed the {' and the '.join(now)} meanwhile; nothing was saved{reason}")
        self.now = now


@dataclass(frozen=True)
class Mark:
    """`fingerprint` is that of the decision as the person saw it."""

    id: str
    seen: bool
    fingerprint: str = ""


def add_steering(app: FastAPI, tracker: Tracker, workspace: Workspace) -> None:
    @app.post("/api/page/change", tags=["page"], status_code=204)
    def change(asked: Change) -> None:
        view = tracker.fresh_view()
        ticket = view.document(resolve(view, asked.id))
        if ticket.id != asked.id or ticket.archived or not ticket.is_ticket:
            raise BdRelatedError(f"{asked.id} is not a ticket in the tracker")
        now = editable_of(ticket)
        if changed := {name: now[name] for name in (*asked.fields, *asked.was) if now[name] != asked.was.get(name)}:
            raise ConflictError(changed, ticket.close_reason)
        write(workspace, asked)
        if asked.action == "delete" and tracker.source.settings().archive:
            Archive(workspace.home).keep([withdrawal(ticket.id, max(time.time(), ticket.updated), ticket.created)])
            with contextlib.suppress(ArchiveError):  # the pending file says the same
                update_archive(tracker.fresh_view().snapshot, tracker.state)
        tracker.fresh_view()

    @app.post("/api/page/mark", tags=["page"], status_code=204)
    def mark(asked: Mark) -> None:
        tracker.mark([asked.id], seen=asked.seen, fingerprint=asked.fingerprint)
