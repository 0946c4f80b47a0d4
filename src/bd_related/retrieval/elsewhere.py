"""Which tickets of other trackers may answer a claim. Each has a best match for any claim, and mostly that is noise."""

import re
from collections.abc import Iterator

import numpy as np

from bd_related.document import Document
from bd_related.index.arrays import Flags, Floats, distinct
from bd_related.index.view import View
from bd_related.text.mentions import whole_id_pattern
from bd_related.text.tokens import terms_of

# By the mean of its best matches, an unrelated tracker reaches 0.3 of the own one, and this share at one claim in ten.
# The other half of a tracker that was split stays below it at one claim in twenty.
_BEST_MATCHES, _AKIN = 10, 0.6
_WELL_ANSWERED, _BETTER_BY = 0.5, 0.05  # shares of a search's words that stand in one passage
_MOST_NAMING = 20  # tickets of other trackers that may name the claimed one


def named_rows(view: View) -> Flags:
    """Without those of a tracker that only a route leads to."""
    return np.array([part.is_named for part in view.snapshot.parts])[view.row_parts]


def akin_rows(view: View, tf_idf: Floats, among: Flags) -> Flags:
    """Those of each tracker that matches the claim about as well as the project's own does."""
    best = np.array([_best(tf_idf[among & (view.row_parts == place)]) for place in range(len(view.snapshot.parts))])
    is_akin: Flags = best >= _AKIN * best[0]
    return is_akin[view.row_parts]


def answering_better(together: Floats, than: Flags) -> Flags:
    """The rows that answer a search well, and better than any of these. `together` is its share in one passage."""
    return together >= max(_WELL_ANSWERED, together[than].max(initial=0.0) + _BETTER_BY)


def named_across(view: View, row: int, ticket: Document) -> list[int]:
    """The tickets of other trackers that this one names, or links to as `external:PROJECT:ID`."""
    texts = [passage.whole for passage in view.shown_passages(row, ticket).values() if not passage.from_git]
    texts += (link.target for link in ticket.links if link.created <= view.until)
    named = view.rows(view.snapshot.mentions.take(" ".join(dict.fromkeys(texts)))[1])
    return np.flatnonzero(named & view.elsewhere).tolist()


def naming_across(view: View, ticket: Document) -> Iterator[int]:
    """The tickets of other trackers that name this one. To their index, its ID was a word like any other."""
    snapshot, name = view.snapshot, re.compile(whole_id_pattern([ticket.id]), re.IGNORECASE)
    statements = snapshot.postings(terms_of(ticket.id)[:1]).statement
    statements = statements[view.visible_statements[statements] & view.elsewhere[snapshot.statement_rows[statements]]]
    for row in distinct(snapshot.statement_rows[statements])[:_MOST_NAMING].tolist():
        if any(map(name.search, snapshot.texts_of(row, statements[snapshot.statement_rows[statements] == row]))):
            yield row


def _best(values: Floats) -> float:
    return float(np.sort(values)[-_BEST_MATCHES:].mean()) if len(values) else 0.0
