"""What is asked of a live bd, and how the answers are read.

A **census** gives each ticket a mark that changes when the ticket does. Unlike a list of what was updated since some
time, it also shows deletions, new links, and tickets that arrive with old timestamps.
"""

import json
from collections.abc import Iterable

from bd_related.cache import key_of
from bd_related.sources.jsonl import Json
from bd_related.times import iso

Census = dict[str, str]
Comments = dict[str, list[Json]]  # by ticket

_LIST = ("list", "-n", "0", "--json", "--flat", "--include-gates")  # 0.59 prints a tree without --flat
_COMMENTS = "select issue_id, author, text, created_at from comments"
# In the columns of a comment, so that one call brings both. A row without a time is a mark.
_MARKS = (
    "select id as issue_id, '' as author, concat(max(updated), ' ', count(*)) as text, null as created_at from ("
    "select id, updated_at as updated from issues union all select issue_id, null from dependencies "
    "union all select issue_id, null from labels) as parts group by id having max(updated) is not null"
)
ALL_COMMENTS = ("sql", "--json", _COMMENTS)
ANY_TICKET = ("list", "--all", "-n", "1", "--json", "--flat")


def changed_since(time: float) -> list[str]:
    return [*_LIST, "--all", "--updated-after", iso(int(time))]


def tickets_named(ids: Iterable[str]) -> list[str]:
    return [*_LIST, "--all", "--id", ",".join(sorted(ids))]


def comments_of(id: str) -> list[str]:
    """`bd show` has them too, but would change the last-touched ticket."""
    return ["comments", id, "--json"]


def census(comments_since: float, *, sql: bool) -> list[str]:
    """Of all tickets, with the new comments. Without `bd sql`, of the unfinished ones: all would take too long."""
    if not sql:
        return list(_LIST)
    since = iso(int(comments_since))[:-1].replace("T", " ")
    return ["sql", "--json", f"{_MARKS} union all {_COMMENTS} where created_at >= '{since}'"]


def marks_in(rows: list[Json], *, sql: bool) -> Census:
    if sql:
        return {str(row.get("issue_id")): str(row.get("text")) for row in rows if not row.get("created_at")}
    return {id: f"{key_of(json.dumps(row, sort_keys=True)):x}" for id, row in by_id(rows).items()}


def by_id(rows: list[Json]) -> dict[str, Json]:
    return {str(row.get("id")): row for row in rows}


def comments_in(rows: list[Json]) -> Comments:
    comments: Comments = {}
    for row in rows:
        if row.get("created_at"):
            comments.setdefault(str(row.get("issue_id")), []).append(row)
    return comments


def comment_count(ticket: Json) -> int:
    count = ticket.get("comment_count")
    return count if isinstance(count, int) else 0


def all_of(old: list[Json], new: list[Json]) -> list[Json]:
    """Comments, each once."""
    return list({(str(c.get("created_at"))[:19], str(c.get("text"))): c for c in (*old, *new)}.values())
