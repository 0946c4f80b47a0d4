"""From a ticket to a query."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from bd_related.document import IN_PROGRESS, Document
from bd_related.errors import BdRelatedError
from bd_related.index.arrays import Flags, Floats
from bd_related.index.resolve import OTHER_ID, renamed_rows
from bd_related.index.segment import Edge
from bd_related.index.view import View
from bd_related.judge.roles import Role
from bd_related.retrieval.cosines import estimate, task_cosines
from bd_related.retrieval.elsewhere import akin_rows, named_across, named_rows, naming_across
from bd_related.retrieval.matches import FIELD_WEIGHTS, Matches, relative
from bd_related.retrieval.query import Claim, Clause
from bd_related.text.passages import Field
from bd_related.text.tokens import count_terms
from bd_related.times import HOUR, iso

_MOST_PASSAGES = 100  # about 80,000 characters; the task comes first, a long discussion is cut
_MOST_CLAUSES = 40  # nine tickets in ten have fewer
_AT_ONCE = 5.0  # seconds; an agent that claims what it has just filed
_FEWEST_TERMS, _FULL_CLAUSE = 2, 5


class _Stated(NamedTuple):
    """One of the claimed ticket's statements: its number, its text as written and without IDs, and its terms."""

    field: Field
    number: int
    text: str
    plain: str
    terms: Counter[bytes]


def claim_of(
    view: View,
    row: int,
    *,
    vectors: bool = True,
    unlinked: bool = False,
    hide_links: bool = False,
    exclude: Collection[str] = (),
) -> Claim:
    """`unlinked` leaves linked tickets out. `hide_links` keeps them but hides the links, as an evaluation does."""
    ticket, own = view.document(row), view.only(row)
    graph = view.graph.without(row) if hide_links else view.graph.naming(_unindexed_mentions(view, row, ticket))
    upward, ties = graph.of(Edge.PARENT), graph.where(graph.type != Edge.PARENT)
    linked = ties.linked(row)
    tied = linked | ties.reversed().step(own)
    allowed = in_reach = view.exists & ~view.family(row) & ~view.rows(exclude) & ~(linked & unlinked)

    stated = _stated(view, row, ticket)
    counts: Counter[bytes] = Counter()
    for statement in stated:
        counts.update({term: count * int(FIELD_WEIGHTS[statement.field]) for term, count in statement.terms.items()})
    terms = sorted(counts)
    term_weights = 1 + np.log([counts[term] for term in terms])
    # Commits speak through the clauses. Counted into whole tickets, they favour those that happen to have some.
    counted = view.visible & (view.field != Field.COMMIT) & (view.field != Field.FILES) & (view.field != Field.METADATA)
    matches = Matches(view, view.snapshot.postings(terms), terms, counted)
    akin = view.exists
    if view.snapshot.parts:
        in_reach = allowed & (tied | named_rows(view))
        akin = view.exists & akin_rows(view, matches.tf_idf(term_weights), in_reach)
        allowed = in_reach & (tied | akin)
        matches.weigh_among(akin)
    tf_idf = matches.tf_idf(term_weights)
    similarity = relative(tf_idf, allowed)

    begun = view.closed[row] or view.in_progress[row]
    return Claim(
        text="\n".join(statement.plain for statement in stated),
        terms=terms,
        term_weights=term_weights,
        matches=matches,
        graph=graph,
        allowed=allowed,
        linked=linked,
        row=row,
        ticket=ticket,
        clauses=_clauses(view, stated, terms),
        ties=ties,
        tied=tied,
        in_reach=in_reach,
        akin=akin,
        siblings=upward.reversed().step(upward.step(own)),
        tf_idf=tf_idf,
        similarity=similarity,
        doubt=1 - np.sqrt(similarity),
        cosines=_cosines(view, row, allowed, similarity) if vectors else None,
        moment=float(view.last_active[row]) if begun else view.now,
    )


def claim_time(ticket: Document) -> tuple[float, str]:
    """When it was claimed; and a warning where that has to be estimated, since bd records it only from 1.0.1."""
    if ticket.started:
        return max(ticket.started, ticket.created), ""
    if ticket.closed is None and ticket.status != IN_PROGRESS:
        raise BdRelatedError(f"{ticket.id} has not been claimed; leave out --as-of")
    moment = max(ticket.closed - HOUR, ticket.created + _AT_ONCE) if ticket.closed else ticket.updated
    moment = max(min(moment, (ticket.closed or moment + 1) - 1), ticket.created)
    return moment, f"{ticket.id} has no time of its claim; {iso(int(moment))} is an estimate"


def _unindexed_mentions(view: View, row: int, ticket: Document) -> list[tuple[int, int]]:
    """Each index knows only its own tracker's IDs, as they are today."""
    named, naming = _under_old_prefixes(view, row, ticket), list[int]()
    if view.snapshot.parts:
        named, naming = named + named_across(view, row, ticket), list(naming_across(view, ticket))
    return [(row, other) for other in named] + [(other, row) for other in naming]


def _under_old_prefixes(view: View, row: int, ticket: Document) -> list[int]:
    """The earlier tickets that it names as they were called before the tracker's prefix changed."""
    text = view.snapshot.mentions.take(f"{ticket.title} {ticket.description} {ticket.design}")[0]
    rows = (other for word in OTHER_ID.findall(text) for other in renamed_rows(view, word))
    return [
        other
        for other in rows
        if view.created[other] <= view.created[row] and other != row and not view.elsewhere[other]
    ]


def _stated(view: View, row: int, ticket: Document) -> list[_Stated]:
    """A ticket is about what it set out to do: its own close reason would find the tickets closed in the same words."""
    snapshot = view.snapshot
    shown = view.shown_passages(row, ticket).items()
    passages = dict(
        [
            (n, p)
            for n, p in shown
            if "close_reason" not in p.field.key and not p.from_git and p.field != Field.METADATA
        ][:_MOST_PASSAGES]
    )
    stated = []
    for number, passage, start, end, role in snapshot.statements_of(row):
        if passage in passages and role != Role.LOG:
            text = passages[passage].whole[start:end]
            plain = snapshot.mentions.take(text)[0]
            stated.append(_Stated(passages[passage].field, number, text, plain, count_terms(plain)))
    return stated


def _clauses(view: View, stated: list[_Stated], terms: list[bytes]) -> list[Clause]:
    """The title, and each statement of the ticket that tells something. Of too many, whole sentences go first."""
    numbers = {term: number for number, term in enumerate(terms)}
    roles = view.snapshot.statements["role"]
    asking = [
        s for s in stated if s.field == Field.TITLE or (roles[s.number] >= Role.PLAIN and len(s.terms) >= _FEWEST_TERMS)
    ]
    title, *others = asking
    others.sort(key=lambda s: (not s.text.endswith((".", "。")), len(s.terms) < _FULL_CLAUSE))
    kept = [title, *sorted(others[: _MOST_CLAUSES - 1], key=lambda s: s.number)]
    return [Clause(s.number, s.text, [numbers[term] for term in s.terms]) for s in kept]


def _cosines(view: View, row: int, allowed: Flags, similarity: Floats) -> Floats | None:
    """Where a ticket has no vector yet, its words speak for it."""
    found = task_cosines(view, row)
    if found is None:
        return None
    cosines, known = found
    if (known | ~allowed).all():
        return cosines
    return np.where(known, cosines, estimate(cosines, known & allowed, np.sqrt(similarity)))
