"""What a claim and a search have in common, as the ranker sees them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from bd_related.index.arrays import Floats, Mask
from bd_related.retrieval.graph import Graph
from bd_related.retrieval.matches import Matches
from bd_related.retrieval.view import View


class Query(ABC):
    """`allowed` marks the tickets that may be results; `linked`, those among them that `bd show` would reveal."""

    signals: ClassVar[Mapping[str, tuple[str, Callable[[Any], Floats]]]]  # each with its group
    view: View
    graph: Graph
    terms: list[bytes]
    term_weights: Floats
    matches: Matches
    allowed: Mask
    linked: Mask
    text: str

    @property
    @abstractmethod
    def profile(self) -> str:
        """The name of the weights that fit this query."""

    @property
    @abstractmethod
    def matched(self) -> Mask:
        """Tickets with something to do with the query. Being recent is not enough to be a result."""

    @property
    @abstractmethod
    def passage_scores(self) -> Floats:
        """How well each passage would serve as the excerpt."""

    def signal(self, name: str) -> Floats:
        if name not in self._computed:
            self._computed[name] = self.signals[name][1](self)
        return self._computed[name]

    @cached_property
    def _computed(self) -> dict[str, Floats]:
        return {}

    @abstractmethod
    def evidence(self) -> dict[str, Floats]:
        """What confidence rests on besides the score. A signal is relative to the best match; most of these are not."""

    @cached_property
    def asked_for(self) -> Mask:
        """Tickets that come first whatever their score."""
        return np.zeros(self.view.size, bool)

    def relative(self, values: Floats) -> Floats:
        """As a share of the best allowed ticket's value."""
        best = values[self.allowed].max(initial=0.0)
        return np.minimum(values / best, 1.0) if best > 0 else np.zeros(len(values))

    def rows(self, ids: Collection[str]) -> Mask:
        found = np.zeros(self.view.size + 1, bool)  # an unknown ID has row -1
        found[[self.view.snapshot.row_of(id) for id in ids]] = True
        return found[:-1] & self.view.exists
