"""From a ticket to a query."""

from collections import Counter
from collections.abc import Collection

import numpy as np

from bd_related.index.arrays import Flags, Floats
from bd_related.index.segment import Edge
from bd_related.index.view import View
from bd_related.retrieval.cosines import estimate, task_cosines
from bd_related.retrieval.matches import FIELD_WEIGHTS, Matches, relative
from bd_related.retrieval.query import Claim
from bd_related.text.tokens import count_terms

_MOST_PASSAGES = 100  # about 80,000 characters; the task comes first, a long discussion is cut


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
    graph = view.graph.without(row) if hide_links else view.graph
    upward, ties = graph.of(Edge.PARENT), graph.where(graph.type != Edge.PARENT)
    linked = ties.linked(row)
    allowed = view.exists & ~view.family(row) & ~view.rows(exclude) & ~(linked & unlinked)

    # A ticket is about what it set out to do: its own close reason would find the tickets closed in the same words.
    passages = [passage for passage in view.shown_passages(row, ticket).values() if passage.field.key != "close_reason"]
    texts = [(passage.field, view.snapshot.mentions.take(passage.text)[0]) for passage in passages[:_MOST_PASSAGES]]
    counts: Counter[bytes] = Counter()
    for field, text in texts:
        counts.update({term: count * int(FIELD_WEIGHTS[field]) for term, count in count_terms(text).items()})
    terms = sorted(counts)
    term_weights = 1 + np.log([counts[term] for term in terms])
    matches = Matches(view, view.snapshot.postings(terms), terms)
    tf_idf = matches.tf_idf(term_weights)
    similarity = relative(tf_idf, allowed)

    begun = view.closed[row] or view.in_progress[row]
    return Claim(
        text="\n".join(text for _, text in texts),
        terms=terms,
        term_weights=term_weights,
        matches=matches,
        graph=graph,
        allowed=allowed,
        linked=linked,
        row=row,
        ticket=ticket,
        ties=ties,
        tied=linked | ties.reversed().step(own),
        siblings=upward.reversed().step(upward.step(own)),
        tf_idf=tf_idf,
        similarity=similarity,
        doubt=1 - np.sqrt(similarity),
        cosines=_cosines(view, row, allowed, similarity) if vectors else None,
        moment=float(view.last_active[row]) if begun else view.now,
    )


def _cosines(view: View, row: int, allowed: Flags, similarity: Floats) -> Floats | None:
    """Where a ticket has no vector yet, its words speak for it."""
    found = task_cosines(view, row)
    if found is None:
        return None
    cosines, known = found
    if (known | ~allowed).all():
        return cosines
    return np.where(known, cosines, estimate(cosines, known & allowed, np.sqrt(similarity)))
