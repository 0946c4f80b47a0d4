"""An entry is all that is known of one ticket: its newest version, with the text that earlier ones lost."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from typing import Any

from bd_related.document import CLOSED, Comment, Document, Erased, Link
from bd_related.sources.jsonl import Record
from bd_related.text.stock import is_stock
from bd_related.times import HOUR

WITHDRAWN = "withdrawn"  # the status of an entry that only says: this was deleted on purpose
_COMPACTED_FIELDS = ("description", "design", "acceptance_criteria", "notes")
_CLEAN_UP = 3  # tickets deleted within an hour for one reason: none of those went on its own
_HASH = re.compile(r"(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{3}")
# The stored form. A field that is added to a document joins it only with a migration.
_STORED = (
    *("id", "title", *_COMPACTED_FIELDS, "close_reason", "status", "type", "priority", "assignee", "external_ref"),
    *("created", "updated", "started", "closed", "compacted", "labels"),
)


def entry_of(ticket: Document) -> Document:
    """Commits stay in git."""
    return replace(ticket, commits=(), archived=False) if ticket.commits or ticket.archived else ticket


def combined(known: Document | None, seen: Document) -> Document:
    """An older version, as on an old branch, changes nothing. Of two of one time, `seen` is the newer."""
    if known is None or known == seen:
        return seen
    old, new = (seen, known) if seen.updated < known.updated else (known, seen)
    if new.status == WITHDRAWN:
        return new
    erased = dict.fromkeys((*old.erased, *new.erased, *_lost(old, new)))
    return as_shown(new, sorted(erased, key=lambda item: (item.dated, item.field)))


def as_chosen(known: Document, seen: Document) -> Document:
    """`seen`, dated so that it holds though it is older: two branches closed it differently, and a merge kept it."""
    is_rival = known.status == seen.status == CLOSED and known.close_reason != seen.close_reason
    if not is_rival or seen.updated >= known.updated:
        return seen
    lost = Erased("close_reason", known.close_reason, known.closed or known.updated)
    return replace(seen, updated=known.updated, erased=(*seen.erased, *[lost] * (not is_stock(known.close_reason))))


def as_shown(ticket: Document, erased: Iterable[Erased]) -> Document:
    """With what of `erased` it really lacks. A version knows nothing of what was erased after it."""
    latest = max(ticket.updated, ticket.closed or 0)
    lacking = (item for item in erased if item.text not in getattr(ticket, item.field) and item.dated <= latest)
    return replace(ticket, erased=tuple(lacking))


def is_worth_keeping(entry: Document) -> bool:
    return entry.status in (CLOSED, WITHDRAWN) or bool(entry.erased)


def withdrawal(id: str, when: float, created: float = 0.0) -> Document:
    return Document(id, status=WITHDRAWN, created=created, updated=when)


def withdrawn_among(records: Iterable[Record]) -> dict[str, float]:
    """The tickets that somebody deleted on their own, with a reason; and when."""
    deleted = [record for record in records if record.deleted_because]
    occasions = Counter((record.deleted_because, record.version // HOUR) for record in deleted)
    return {r.id: r.version for r in deleted if occasions[r.deleted_because, r.version // HOUR] < _CLEAN_UP}


def identities(ticket: Document) -> list[tuple[object, ...]]:
    """Two IDs with one of these in common name one ticket: its prefix was changed, or its whole ID.

    A number or a word after the prefix can be another ticket's too, where a hash of letters and digits cannot.
    """
    if not ticket.created:
        return []
    ending, text = ticket.id.rpartition("-")[2], (ticket.title, ticket.description, ticket.close_reason)
    found: list[tuple[object, ...]] = [(ticket.created, ending, ticket.title)]
    if _HASH.match(ending):
        found.append((ticket.created, ending))
    return [*found, (ticket.created, *text)] if all(text) else found


def to_stored(entry: Document) -> dict[str, Any]:
    lists = {name: [asdict(item) for item in getattr(entry, name)] for name in ("comments", "links", "erased")}
    return {name: getattr(entry, name) for name in _STORED} | lists


def from_stored(stored: Mapping[str, Any]) -> Document:
    plain: dict[str, Any] = {name: stored[name] for name in _STORED} | {"labels": tuple(stored["labels"])}
    return Document(
        **plain,
        comments=tuple(Comment(**comment) for comment in stored["comments"]),
        links=tuple(Link(**link) for link in stored["links"]),
        erased=tuple(Erased(**item) for item in stored["erased"]),
    )


def _lost(old: Document, new: Document) -> list[Erased]:
    """An ordinary edit loses nothing: whoever made it meant the new text to stand in place of the old."""
    reopened = old.closed is not None and (new.closed is None or new.closed > old.closed)
    fields = [*["close_reason"] * (reopened and not is_stock(old.close_reason))]
    fields += _COMPACTED_FIELDS if new.compacted > old.compacted else ()
    dated = min(old.closed or old.updated, max(new.updated, new.closed or 0))
    return [Erased(field, getattr(old, field), dated) for field in fields if getattr(old, field).strip()]
