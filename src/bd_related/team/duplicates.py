"""Whether a ticket that was just filed repeats an earlier one, or asks for what a closed one has settled."""

from dataclasses import replace

import numpy as np

from bd_related.document import Document
from bd_related.index.arrays import Flags
from bd_related.index.view import View
from bd_related.judge.matter import Gist, gist_of, same_matter
from bd_related.retrieval.inquiry import Inquiry
from bd_related.retrieval.ranker import Ranked

_LOOKED_AT = 5
_SAME_BATCH = 600.0  # seconds
_MOST_READ, _TASK_CHARS = 3, 300  # of the context: in more, most words occur by chance
_SURELY = 0.75  # among a tracker's tickets a repeat is far rarer than among the labelled pairs


def repeated_by(inquiry: Inquiry) -> Ranked | None:
    """The ticket that a new one seems to repeat."""
    ranking = inquiry.ranking(_LOOKED_AT, only=~of_one_plan(inquiry))
    alike = (ranked for ranked in ranking if not ranked.folded and is_same_work(inquiry, ranked.row))
    return next((replace(ranked, strong=True) for ranked in alike), None)


def of_one_plan(inquiry: Inquiry) -> Flags:
    """The siblings that were filed with the claimed ticket: steps of the same work, however alike their titles."""
    created, claim = inquiry.view.created, inquiry.claim
    filed_with_it: Flags = np.abs(created - created[claim.row]) < _SAME_BATCH
    return claim.siblings & filed_with_it


def is_same_work(inquiry: Inquiry, row: int) -> bool:
    """Whether each title is mostly in the other ticket: in the claimed one's task, or in the other's outcome."""
    view, snapshot = inquiry.view, inquiry.view.snapshot
    outcome = " ".join(snapshot.texts_of(row, view.statements_in(row, view.outcome)[-_MOST_READ:]))
    theirs = gist_of(snapshot.mentions.take(snapshot.document(row).title)[0], outcome, view.rarity)
    return same_matter(task_gist(view, inquiry.claim.ticket), theirs) >= _SURELY


def task_gist(view: View, ticket: Document) -> Gist:
    """The title, with the start of the description as its context."""
    return gist_of(view.snapshot.mentions.take(ticket.title)[0], ticket.description[:_TASK_CHARS], view.rarity)
