"""What the hook looks up for a claim, a new ticket, a decision and an edit. Each loads only what it needs."""

from __future__ import annotations

import contextlib
from dataclasses import replace
from typing import TYPE_CHECKING

from bd_related.answers.claims import Brief, Drafter, picked_brief, unasked_brief
from bd_related.answers.results import Draft
from bd_related.answers.types import Result
from bd_related.document import Document
from bd_related.index.view import View
from bd_related.judge.prompts import Judge
from bd_related.retrieval.pool import picked_for_claim
from bd_related.sources.beads.seen import Written
from bd_related.team.duplicates import repeated_by
from bd_related.team.series.holds import in_flight
from bd_related.team.unasked import unasked_of
from bd_related.tracker import Tracker

if TYPE_CHECKING:
    from bd_related.review.contradictions import NewText


def for_claim(tracker: Tracker, id: str, judge: Judge | None) -> Brief:
    """Before its quotes are chosen. The numbers that it offers are held from now on."""
    flight, inquiry = tracker.flight(), tracker.inquire(id)[0]
    flight.note_work(inquiry.claim.ticket.id)
    unasked = unasked_of(inquiry)
    series = in_flight(inquiry.view, inquiry.claim.row, unasked.series, flight, hold=True)
    if judge and (picks := picked_for_claim(inquiry, judge)) is not None:
        return tracker.with_pins(inquiry, picked_brief(inquiry, picks, series))
    return tracker.with_pins(inquiry, unasked_brief(inquiry, replace(unasked, series=series)))


def for_decision(tracker: Tracker, written: Written, judge: Judge | None) -> list[str]:
    """What a close reason, a comment or a new ticket meets. A likely conflict is kept until something settles it."""
    from bd_related.answers.meetings import of_a_contradiction
    from bd_related.index.readings import add_readings
    from bd_related.review.contradictions import contradictions_of

    view = tracker.view(asked=written.id)[0]
    new = _new_text(view, written)
    found = contradictions_of(view, new, judge)
    with contextlib.suppress(OSError):
        if lasting := [each.as_conflict(view, new.id) for each in found if each.lasts]:
            add_readings(tracker.source.cache, {}, lasting)
    return [of_a_contradiction(view, new.id, each) for each in found]


def for_first_edit(tracker: Tracker, path: str, claimed: str) -> list[str]:
    """Who else has this file's number, and who else has changed it."""
    from bd_related.answers.meetings import of_a_clash, of_rivals
    from bd_related.team.clashes import clash_of, held_for
    from bd_related.team.rivals import rivals_for

    flight, view = tracker.flight(), tracker.view_of_copy(path)
    flight.note_work(claimed)
    meetings = []
    if clash := clash_of(view, path, claimed, flight):
        meetings.append(of_a_clash(view, path, clash, held_for(view, path, claimed, flight)))
    if rivals := rivals_for(view, tracker.history_view(view), path, claimed, flight):
        meetings.append(of_rivals(view, path, rivals))
    return meetings


def for_new_ticket(tracker: Tracker, id: str) -> list[Draft[Result]]:
    """The earlier ticket that it seems to repeat, if any."""
    inquiry = tracker.inquire(id, unlinked=True, alone=True)[0]  # its author knows what it links to or names
    repeated = repeated_by(inquiry)
    return [Drafter(inquiry).unasked(repeated)] if repeated else []


def for_edit(tracker: Tracker, path: str, text: str, claimed: str, judge: Judge | None) -> list[Draft[Result]]:
    """What binds an edit with this `text`, by an agent that has `claimed` a ticket. It asks no live bd."""
    from bd_related.answers.files import file_draft
    from bd_related.team.files import Edit, checked, on_edit

    view, edit = tracker.view_of_copy(path), Edit(path, text, claimed)
    bindings = on_edit(view, tracker.history_view(view), edit)
    picked = checked(bindings, edit, judge) if judge and bindings else None
    return [file_draft("", binding) for binding in (bindings if picked is None else picked)]


def pins_for_edit(tracker: Tracker, path: str) -> list[Draft[Result]]:
    from bd_related.answers.pins import pin_draft
    from bd_related.team.pins import pinned_for_edit

    view = tracker.view_of_copy(path)
    pins = [] if tracker.source.is_a_strangers else pinned_for_edit(view, tracker.history_view(view), path)
    return list(map(pin_draft, pins))


def _new_text(view: View, written: Written) -> NewText:
    """From the command, since an export may lag; but from the tracker where only the shell knew the text."""
    from bd_related.review.contradictions import NewText
    from bd_related.text.secrets import masked

    row, fields = view.snapshot.row_of(written.id), written.fields
    ticket = view.document(row) if row >= 0 else Document(written.id)
    if "close_reason" in fields:
        return NewText(ticket.id, ticket.title, masked(fields["close_reason"]) or ticket.close_reason, "close_reason")
    if "title" in fields:
        title, description = (
            ticket.title or masked(fields["title"]),
            ticket.description or masked(fields["description"]),
        )
        return NewText(ticket.id, title, f"{title}\n\n{description}", "description")
    last = ticket.comments[-1].text if ticket.comments else ""
    return NewText(ticket.id, ticket.title, masked(written.comment) or last, "comment")
