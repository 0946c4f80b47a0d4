"""Labels for free: the earlier tickets that a ticket's own authors went on to name."""

from collections.abc import Iterable, Iterator

import numpy as np

from bd_related import document as kinds
from bd_related.cache import key_of
from bd_related.document import Document
from bd_related.eval.goldset import GoldQuery
from bd_related.index.segment import Edge
from bd_related.index.view import View
from bd_related.times import HOUR

_TOPICAL = (kinds.DISCOVERED, kinds.RELATED, kinds.DUPLICATES, kinds.SUPERSEDES, kinds.CAUSED_BY)
_MOMENT = 5.0  # seconds; tickets closer together were filed by one command
_FILED_TOGETHER, _USUAL_WORK = 300.0, 3 * HOUR  # for a claim whose time is only estimated
_ROLL_CALL = 5  # a ticket that names more is listing them
_MOST_MASKED = 150  # so that one large tracker does not decide a pooled figure


def mine(view: View) -> list[GoldQuery]:
    queries = [query for row in np.flatnonzero(view.tickets) for query in _queries(view, int(row))]
    masked = sorted((query.id for query in queries if query.hide_links), key=key_of)  # a sample that never changes
    dropped = set(masked[_MOST_MASKED:])
    return sorted((query for query in queries if query.id not in dropped), key=lambda query: (query.kind, query.id))


def claim_time(ticket: Document) -> float:
    if ticket.started is not None:
        return ticket.started
    return max(ticket.created + _MOMENT, (ticket.closed or 0.0) - HOUR)


def _queries(view: View, row: int) -> Iterator[GoldQuery]:
    snapshot = view.snapshot
    ticket = view.document(row)
    claimed = claim_time(ticket)
    if ticket.type == "epic" or claimed < ticket.created or (ticket.closed is not None and ticket.closed <= claimed):
        return

    def named(*texts: str) -> list[str]:
        return [id for text in texts for id in snapshot.mentions.take(text)[1]]

    later = named(ticket.close_reason, ticket.notes, *(c.text for c in ticket.comments if c.created > claimed))
    declared = named(ticket.title, ticket.description, ticket.design, ticket.acceptance_criteria)
    declared += [link.target for link in ticket.links if link.type in _TOPICAL]
    if not later and not declared:
        return
    eligible = view.exists & ~view.family(row) & (view.created < claimed - _MOMENT)
    eligible &= ~view.graph.of(Edge.DISCOVERED).reversed().step(view.only(row))
    if ticket.started is None:  # keeps the work's own follow-ups out
        eligible &= view.created < max(ticket.created + _FILED_TOGETHER, claimed - _USUAL_WORK)

    def earlier(ids: Iterable[str]) -> list[str]:
        found = sorted(id for id in set(ids) if (at := snapshot.row_of(id)) >= 0 and eligible[at])
        return found if len(found) <= _ROLL_CALL else []

    def query(kind: str, ids: list[str], exclude: tuple[str, ...] = ()) -> Iterator[GoldQuery]:
        if ids:
            id = "_".join(f"{kind}:{ticket.id}".split())
            yield GoldQuery(id, kind, ticket.id, "", claimed, dict.fromkeys(ids, 1), exclude, kind == "masked")

    cited = earlier(later)
    then = view.graph.where(view.graph.since <= claimed)
    linked = tuple(sorted(snapshot.id(int(at)) for at in np.flatnonzero(then.linked(row))))
    yield from query("cited", cited)
    yield from query("unlinked", [id for id in cited if id not in linked], linked)
    yield from query("masked", earlier(declared))
