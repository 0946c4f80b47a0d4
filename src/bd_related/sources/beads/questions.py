"""What is asked of a live bd, and how the answers are read.

A **census** gives each ticket a mark that changes when the ticket does. Unlike a list of what was updated since some
time, it also shows deletions, new links, and tickets that arrive with old timestamps.
"""

from collections.abc import Iterable, Mapping

from xxhash import xxh3_64_hexdigest

from bd_related.document import CLOSED
from bd_related.sources.jsonl import Json, is_hidden
from bd_related.times import iso

Census = dict[str, str]
Comments = dict[str, list[Json]]  # by ticket

_LIST = ("list", "-n", "0", "--json", "--flat", "--include-gates")  # 0.59 prints a tree without --flat
_COMMENTS = "select issue_id, author, text, created_at from comments"
# In the columns of a comment, so that one call brings both. A row without a time is a mark.
_MARKS = (
    "select id as issue_id, '' as author, concat(max(updated), ' ', sum(part)) as text, null as created_at from ("
    "select id, updated_at as updated, 0 as part from issues "
    "union all select issue_id, null, crc32(concat(type, created_at)) from dependencies "
    "union all select issue_id, null, crc32(label) from labels) as parts group by id having max(updated) is not null"
)
_BUILT_IN_STATUSES = {"", "open", "in_progress", "blocked", "deferred", "closed", "pinned", "hooked", "tombstone"}
# What only one of `list` and `export` prints, and what changes with other tickets.
_UNMARKED = {"_type", "comments", "parent", "dependencies", "dependency_count", "dependent_count"}
ALL_TICKETS = (*_LIST, "--all", "--include-infra")  # to leave those out, bd would open its database once more
STATUSES = ("statuses", "--json")
ALL_COMMENTS = ("sql", "--json", _COMMENTS)
ANY_TICKET = ("list", "--all", "-n", "1", "--json", "--flat")


def changed_since(time: float) -> list[str]:
    return [*_LIST, "--all", "--updated-after", iso(int(time))]


def tickets_named(ids: Iterable[str]) -> list[str]:
    return [*_LIST, "--all", "--id", ",".join(sorted(ids))]


def comments_of(id: str) -> list[str]:
    """`bd show` has them too, but would change the last-touched ticket."""
    return ["comments", id, "--json"]


def sql_census(comments_since: float) -> list[str]:
    """With the new comments."""
    since = iso(int(comments_since))[:-1].replace("T", " ")
    return ["sql", "--json", f"{_MARKS} union all {_COMMENTS} where created_at >= '{since}'"]


def marks_in(rows: list[Json]) -> Census:
    """Of the answer to `sql_census`."""
    return {str(row.get("issue_id")): str(row.get("text")) for row in rows if not row.get("created_at")}


def marks_of(tickets: Iterable[Json]) -> Census:
    """Of whole tickets, which get the same marks from a list as from an export."""
    return {str(ticket["id"]): _mark(ticket) for ticket in tickets if "id" in ticket and not is_hidden(ticket)}


def _mark(ticket: Json) -> str:
    fields = [f"{name}={ticket[name]}" for name in sorted(ticket.keys() - _UNMARKED) if ticket[name]]
    links = sorted(map(str, ticket.get("dependencies") or ()))
    return xxh3_64_hexdigest("\0".join(fields + links).encode(errors="replace"))


def custom_statuses(tickets: Iterable[Json]) -> set[str]:
    return {str(ticket.get("status", "")) for ticket in tickets} - _BUILT_IN_STATUSES


def closed_if_done(ticket: Json, statuses: Mapping[str, bool]) -> Json:
    """`statuses` tells for each custom one whether its category is `done`."""
    return ticket | {"status": CLOSED} if statuses.get(str(ticket.get("status"))) else ticket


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
