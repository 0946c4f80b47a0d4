"""A ticket as a query."""

from collections import Counter
from collections.abc import Collection
from functools import cached_property

import numpy as np

from bd_related.index.arrays import Floats, Mask
from bd_related.index.segment import Edge
from bd_related.index.tokens import count_terms
from bd_related.retrieval.claim_signals import SIGNALS
from bd_related.retrieval.matches import FIELD_WEIGHTS, Matches
from bd_related.retrieval.meaning import estimate, task_cosines
from bd_related.retrieval.query import Query
from bd_related.retrieval.view import View

_MOST_PASSAGES = 100  # about 80,000 characters; the task comes first, a long discussion is cut
_CLOSE_IN_MEANING = 0.35


class Claim(Query):
    """`mask` hides the ticket's links and mentions, as an evaluation does to see whether they would be found."""

    signals = SIGNALS

    def __init__(
        self,
        view: View,
        row: int,
        *,
        vectors: bool = True,
        unlinked: bool = False,
        mask: bool = False,
        exclude: Collection[str] = (),
    ) -> None:
        self.view, self.row, self._vectors = view, row, vectors
        self.ticket = view.ticket(row)
        self.graph = view.graph.without(row) if mask else view.graph
        self.ties = self.graph.where(self.graph.type != Edge.PARENT)
        self.linked = self.ties.linked(row)
        self.allowed = view.exists & ~view.family(row) & ~self.rows(exclude) & ~(self.linked & unlinked)
        shown = view.shown_passages(row, self.ticket).values()
        # A ticket is about what it set out to do: its own close reason would find the tickets closed in the same words.
        passages = [passage for passage in shown if passage.field.key != "close_reason"]
        texts = [(passage.field, view.snapshot.mentions.take(passage.text)[0]) for passage in passages[:_MOST_PASSAGES]]
        counts: Counter[bytes] = Counter()
        for field, text in texts:
            counts.update({term: count * int(FIELD_WEIGHTS[field]) for term, count in count_terms(text).items()})
        self.text = "\n".join(text for _, text in texts)
        self.terms = sorted(counts)
        self.term_weights = 1 + np.log([counts[term] for term in self.terms])
        self.matches = Matches(view, view.snapshot.postings(self.terms), self.terms)

    @property
    def profile(self) -> str:
        return "claim_without_vectors" if self.cosines is None else "claim"

    def evidence(self) -> dict[str, Floats]:
        own = max(float(self._tf_idf[self.row]), 1e-9)
        found = {"overlap": np.sqrt(np.minimum(self._tf_idf / own, 1.0)), "tied": self.tied.astype(float)}
        return found if self.cosines is None else found | {"cosine": self.cosines}

    @cached_property
    def matched(self) -> Mask:
        close = self.cosines is not None and self.cosines >= _CLOSE_IN_MEANING
        return self.matches.any | self.tied | close

    @cached_property
    def passage_scores(self) -> Floats:
        m = self.matches
        products = m.per_passage((self.term_weights * m.idf**2)[m.hit_term] * (1 + np.log(m.hit_count)))
        return products / np.sqrt(m.passage_lengths + 30)

    @cached_property
    def tied(self) -> Mask:
        """Linked, or naming this ticket."""
        return self.linked | self.ties.reversed().step(self.view.only(self.row))

    @cached_property
    def siblings(self) -> Mask:
        upward = self.graph.of(Edge.PARENT)
        return upward.reversed().step(upward.step(self.view.only(self.row)))

    @cached_property
    def similarity(self) -> Floats:
        """Shared words, from 0 to 1 for the best match."""
        return self.relative(self._tf_idf)

    @cached_property
    def doubt(self) -> Floats:
        """Links and timing say most where the words say least."""
        return 1 - np.sqrt(self.similarity)

    @cached_property
    def cosines(self) -> Floats | None:
        found = task_cosines(self.view, self.row) if self._vectors else None
        if found is None:
            return None
        cosines, known = found
        if (known | ~self.allowed).all():
            return cosines
        return np.where(known, cosines, estimate(cosines, known & self.allowed, np.sqrt(self.similarity)))

    @cached_property
    def moment(self) -> float:
        """When the work began: now, unless the ticket has a claim or a closing behind it."""
        view = self.view
        return float(view.last_active[self.row]) if view.closed[self.row] or view.in_progress[self.row] else view.now

    @cached_property
    def _tf_idf(self) -> Floats:
        return self.matches.tf_idf(self.term_weights)
