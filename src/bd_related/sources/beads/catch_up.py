"""Asking a live bd what changed since the copy was last brought up to date."""

import time

from bd_related.document import CLOSED
from bd_related.sources.beads import questions
from bd_related.sources.beads.client import Bd, BdError, rows
from bd_related.sources.beads.mirror import Header, Recent
from bd_related.sources.beads.questions import Census, by_id, comment_count
from bd_related.sources.jsonl import Json

_OVERLAP = 5.0  # bd stores whole seconds, and a write may commit a moment after the time it carries
_MOST_LOOKED_UP = 100  # tickets; after a larger pull or clean-up, an export is as quick


class OutOfStepError(BdError):
    """Only a full export can tell what changed."""


def catch_up(bd: Bd, header: Header, recent: Recent) -> list[str]:
    """Adds the changes to `recent`. Returns a warning for what it could not learn."""
    now = time.time()
    if recent.cursor > now + _OVERLAP:
        raise OutOfStepError("the clock was set back")
    since = recent.cursor - _OVERLAP
    listed, counted = bd.together([questions.changed_since(since), questions.census(since, sql=header.sql)])
    tickets = by_id(rows(listed))
    _take(recent, tickets)
    try:
        _follow_census(bd, header, recent, tickets, rows(counted))
        recent.cursor = now
        _fetch_comments(bd, recent)
    except OutOfStepError:
        raise
    except BdError as error:
        return [f"{error}; the newest comments, links and deletions may be missing"]
    return []


def _take(recent: Recent, tickets: dict[str, Json]) -> None:
    recent.tickets |= tickets
    recent.deleted = [id for id in recent.deleted if id not in tickets]


def _follow_census(bd: Bd, header: Header, recent: Recent, listed: dict[str, Json], counted: list[Json]) -> None:
    census, known = questions.marks_in(counted, sql=header.sql), header.census | recent.census
    changed = {id: census.get(id, "") for id in census.keys() | known.keys() if census.get(id, "") != known.get(id, "")}
    if header.sql:
        for id, comments in questions.comments_in(counted).items():
            recent.comments[id] = questions.all_of(recent.comments.get(id, []), comments)
    else:  # the rows of this census are whole tickets
        listed = listed | {id: ticket for id, ticket in by_id(counted).items() if id in changed}
    looked_up = _look_up(bd, recent, changed, listed)
    _take(recent, listed | looked_up)
    # `bd sql` brings the comments that are new, but not those that come with an old ticket.
    for id, ticket in (looked_up if header.sql else listed | looked_up).items():
        held = recent.comment_counts.get(id, header.comment_counts.get(id, 0))
        if comment_count(ticket) > held and id not in recent.comments_wanted:
            recent.comments_wanted.append(id)
    recent.census |= changed


def _look_up(bd: Bd, recent: Recent, changed: Census, listed: dict[str, Json]) -> dict[str, Json]:
    """The tickets that changed without being listed. One that left the census and cannot be found was deleted."""
    in_doubt = [
        id for id, mark in changed.items() if id not in listed or not (mark or listed[id].get("status") == CLOSED)
    ]
    if len(in_doubt) > _MOST_LOOKED_UP:
        raise OutOfStepError(f"{len(in_doubt):,} tickets were pulled, imported or deleted")
    found = by_id(rows(bd.run(*questions.tickets_named(in_doubt)))) if in_doubt else {}
    for id in in_doubt:
        if id not in found and not changed[id]:
            recent.deleted = sorted({*recent.deleted, id})
            listed.pop(id, None)
    return found


def _fetch_comments(bd: Bd, recent: Recent) -> None:
    """Those that there is no time for stay wanted."""
    while recent.comments_wanted:
        id = recent.comments_wanted[-1]
        if id not in recent.deleted:
            recent.comments[id] = rows(bd.run(*questions.comments_of(id)))
            recent.comment_counts[id] = len(recent.comments[id])
        recent.comments_wanted.pop()
