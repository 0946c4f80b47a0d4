"""The one pipeline of a claim. The hook, `ask`, the board, why-not, the duplicate check and `eval` go through it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from bd_related.index.arrays import Flags, Floats, Ints, contains, flagged
from bd_related.index.view import View
from bd_related.judge.bearing import ASK, ASK_QUOTE, QUOTE, quote_chances, ticket_scores
from bd_related.judge.weights import Models, shipped_models
from bd_related.retrieval.asking import Ask, ask_of
from bd_related.retrieval.bearings import Bearing, bearings_of
from bd_related.retrieval.candidates import claim_candidates
from bd_related.retrieval.overlap import ClauseWords, clause_words
from bd_related.retrieval.pairs import Pairs, pairs_of
from bd_related.retrieval.query import Claim
from bd_related.retrieval.quoting import Judged, quote_features, search_features
from bd_related.retrieval.ranker import PLACES, Ranked, rank


class Inquiry:
    """One claim on its way through retrieval. Only a fit brings `models` of its own."""

    def __init__(self, view: View, claim: Claim, models: Models | None = None) -> None:
        self.view, self.claim, self.models = view, claim, models or shipped_models()
        self.candidates = claim_candidates(view, claim)
        self.weights = self.models[self.candidates.profile]

    @cached_property
    def words(self) -> ClauseWords:
        return clause_words(self.view, self.claim)

    @cached_property
    def scores(self) -> Floats:
        """Of every row, before any rule of the ranker."""
        return ticket_scores(self.weights, self.candidates.signals)

    @cached_property
    def unmuted(self) -> Flags:
        """The rows that may be volunteered for the claim. An agent's own search also finds the others."""
        return ~flagged(np.array(self.view.rulings.rows("mute"), int), self.view.size)

    def ranking(self, n: int = PLACES, only: Flags | None = None) -> list[Ranked]:
        return rank(self.view, self.candidates, n, self.weights, only=self.unmuted & (True if only is None else only))

    def pairs(self, ranking: Sequence[Ranked]) -> Pairs:
        """The pairs for the clauses. The strong ones among the first three results cover those that they match."""
        first = ranking[:PLACES]
        covering = np.zeros(self.view.size, bool)
        covering[[row for ranked in first if ranked.strong for row in (ranked.row, *ranked.folded)]] = True
        lag = np.minimum(self.scores - min((ranked.score for ranked in first), default=0.0), 0)
        return pairs_of(self.view, self.claim, self.words, lag, covering)

    def bearings(self, ranking: Sequence[Ranked]) -> list[Bearing]:
        return [each for each in bearings_of(self.view, self.pairs(ranking), self.models) if self.unmuted[each.row]]

    def judged(self, row: int, clause: int | None = None, among: Flags | None = None) -> Judged:
        """A ticket's statements for the claim or one clause; if there are others, without those of the claim."""
        statements, keys = self.view.statements_in(row, among), self.view.snapshot.statements["text_key"]
        statements = statements[~self.view.muted[statements]]
        own_keys = keys[[clause.statement for clause in self.claim.clauses]]
        is_news = ~contains(own_keys[own_keys > 0], keys[statements])
        statements = statements[is_news] if is_news.any() else statements
        if not len(statements):
            return Judged(statements, np.zeros(0))
        features = quote_features(self.view, self.claim, self.words, statements, clause)
        return Judged(statements, quote_chances(self.models[QUOTE], features))

    def ask(self, typed: str) -> Ask:
        return ask_of(self.view, self.claim, self.words, self.scores, typed)

    def answering(self, ask: Ask, n: int) -> list[Ranked]:
        """The strong ones among an ask's first `n` tickets."""
        ranking = rank(self.view, ask.candidates, n, self.models[ASK], keep_place=False)
        return [ranked for ranked in ranking if ranked.strong]

    def ask_features(self, ask: Ask, statements: Ints) -> dict[str, Floats]:
        features = quote_features(self.view, self.claim, self.words, statements, ask.clause)
        return features | search_features(self.view, ask.search, statements, ask.shares[statements])

    def judged_for(self, ask: Ask, row: int) -> Judged:
        statements = self.view.statements_in(row)
        if not len(statements):
            return Judged(statements, np.zeros(0))
        return Judged(statements, quote_chances(self.models[ASK_QUOTE], self.ask_features(ask, statements)))
