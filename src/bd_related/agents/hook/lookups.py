"""What the hook looks up for a claim, a new ticket and an edit."""

from bd_related.answers.claims import Brief, Drafter, picked_brief, unasked_brief
from bd_related.answers.results import Draft
from bd_related.answers.types import Result
from bd_related.judge.prompts import Judge
from bd_related.retrieval.pool import picked_for_claim
from bd_related.team.duplicates import repeated_by
from bd_related.team.series.finding import series_of
from bd_related.team.unasked import unasked_of
from bd_related.tracker import Tracker


def for_claim(tracker: Tracker, id: str, judge: Judge | None) -> Brief:
    """Before its quotes are chosen."""
    inquiry = tracker.inquire(id)[0]
    if judge and (picks := picked_for_claim(inquiry, judge)) is not None:
        return picked_brief(inquiry, picks, series_of(inquiry))
    return unasked_brief(inquiry, unasked_of(inquiry))


def for_new_ticket(tracker: Tracker, id: str) -> list[Draft[Result]]:
    """The earlier ticket that it seems to repeat, if any."""
    inquiry = tracker.inquire(id, unlinked=True)[0]  # its author knows what it links to or names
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
