"""Asking a live bd what changed since the copy was last brought up to date."""

import time
from collections.abc import Sequence

from bd_related.sources.beads import questions
from bd_related.sources.beads.client import Bd, BdError, rows
from bd_related.sources.beads.mirror import Header, Recent
from bd_related.sources.beads.questions import Census, by_id, comment_count
from bd_related.sources.beads.seen import Written
from bd_related.sources.jsonl import Json

_OVERLAP = 5.0  # bd stores whole seconds, and a write may commit a moment after the time it carries
_MOST_LOOKED_UP = 100  # tickets; after a larger pull or clean-up, an export is as quick
_MOST_ASKED_FOR_COMMENTS = 2  # tickets, each of which takes a call; an export takes as long as two or three


class OutOfStepError(BdError):
    """Only a full export can tell what changed."""


def catch_up(bd: Bd, header: Header, recent: Recent, seen: Sequence[Written]) -> list[str]:
    """Adds the changes to `recent`. Returns a warning for what it could not learn."""
    now = time.time()
    if recent.cursor > now + _OVERLAP:
        raise OutOfStepError("the clock was set back")
    since = recent.cursor - _OVERLAP
    if header.sql:
        changed = _changed_by_sql(bd, header, recent, since)
    elif header.is_listed_whole:
        changed = _changed_in_whole_list(bd, header, recent)
    else:
        changed = _take(recent, by_id(rows(bd.run(*questions.changed_since(since)))))
    if questions.custom_statuses(changed.values()) - header.statuses.keys():
        raise OutOfStepError("a ticket got a new kind of status")
    _want_comments(header, recent, changed, seen)
    if len(recent.comments_wanted) > _MOST_ASKED_FOR_COMMENTS and not header.sql:
        raise OutOfStepError(f"{len(recent.comments_wanted):,} tickets got comments")
    recent.cursor = now
    try:
        _fetch_comments(bd, recent)
    except BdError as error:
        return [f"{error}; the newest comments may be missing"]
    return []


def _take(recent: Recent, tickets: dict[str, Json]) -> dict[str, Json]:
    recent.tickets |= tickets
    recent.deleted = [id for id in recent.deleted if id not in tickets]
    return tickets


def _changed_in_whole_list(bd: Bd, header: Header, recent: Recent) -> dict[str, Json]:
    """A ticket that the list lacks may merely be of a kind that this bd does not list, so an export has to tell."""
    tickets = by_id(rows(bd.run(*questions.ALL_TICKETS)))
    census, known = questions.marks_of(tickets.values()), header.census | recent.census
    changed = _take(recent, {id: tickets[id] for id, mark in census.items() if mark != known.get(id)})
    recent.census |= {id: census[id] for id in changed}
    if gone := known.keys() - census.keys():
        raise OutOfStepError(f"{len(gone):,} of the tickets were deleted")
    return changed


def _changed_by_sql(bd: Bd, header: Header, recent: Recent, since: float) -> dict[str, Json]:
    """Returns those whose comments the census did not bring: tickets that arrived with old timestamps."""
    listed, counted = bd.together([questions.changed_since(since), questions.sql_census(since)])
    updated = _take(recent, by_id(rows(listed)))
    census, known = questions.marks_in(rows(counted)), header.census | recent.census
    changed = {id: census.get(id, "") for id in census.keys() | known.keys() if census.get(id, "") != known.get(id, "")}
    for id, comments in questions.comments_in(rows(counted)).items():
        recent.comments[id] = questions.all_of(recent.comments.get(id, []), comments)
    looked_up = _take(recent, _look_up(bd, recent, changed, updated))
    recent.census |= changed
    return looked_up


def _look_up(bd: Bd, recent: Recent, changed: Census, updated: dict[str, Json]) -> dict[str, Json]:
    """The tickets that changed without being updated. One that left the census and cannot be found was deleted."""
    in_doubt = [id for id, mark in changed.items() if id not in updated or not mark]
    if len(in_doubt) > _MOST_LOOKED_UP:
        raise OutOfStepError(f"{len(in_doubt):,} tickets were pulled, imported or deleted")
    found = by_id(rows(bd.run(*questions.tickets_named(in_doubt)))) if in_doubt else {}
    recent.deleted = sorted({*recent.deleted, *(id for id in in_doubt if id not in found and not changed[id])})
    return found


def _want_comments(header: Header, recent: Recent, changed: dict[str, Json], seen: Sequence[Written]) -> None:
    """bd need not be asked where the hook saw just as many comments as a ticket has gained."""
    for id, ticket in changed.items():
        gained = comment_count(ticket) - recent.comment_counts.get(id, header.comment_counts.get(id, 0))
        if gained <= 0 or id in recent.comments_wanted:
            continue
        comments = [written.comment_record for written in seen if written.id == id and written.comment]
        if len(comments) == gained:
            recent.comments[id] = [*recent.comments.get(id, []), *comments]
            recent.comment_counts[id] = comment_count(ticket)
        else:
            recent.comments_wanted.append(id)


def _fetch_comments(bd: Bd, recent: Recent) -> None:
    """Those that there is no time for stay wanted."""
    while recent.comments_wanted:
        id = recent.comments_wanted[-1]
        if id not in recent.deleted:
            recent.comments[id] = rows(bd.run(*questions.comments_of(id)))
            recent.comment_counts[id] = len(recent.comments[id])
        recent.comments_wanted.pop()
