"""Whether a ticket or a statement bears on a claim, a search or an edit. Retrieval brings the features."""

from collections.abc import Mapping

import numpy as np

from bd_related.judge.weights import Models, Values, Weights, logistic, weighted_sum

Features = Mapping[str, Values]

ASK, QUOTE, ASK_QUOTE = "ask", "quote", "ask_quote"  # names of models
CLAUSE_MODELS = ("side", "near")  # their chances count equally, which did best with each tracker left out in turn
_DIGITS = 6  # rounding hides the noise that the order of rows puts into a sum
# Of 323 model-graded outcomes of strong results, 29% of those that pass these were useless, and 56% of the others.
_LIKENESS_WEIGHT, _ENOUGH, _ENOUGH_FOR_THE_FIRST = 5.0, 4.7, 2.7


def model_name(kind: str, *, vectors: bool) -> str:
    return kind if vectors else f"{kind}_without_vectors"


def ticket_scores(model: Weights, signals: Features) -> Values:
    """The order of the tickets for a claim or a search. A score is relative to the best match, and so no chance."""
    return np.round(weighted_sum(model.signals, signals), _DIGITS)


def ticket_chances(model: Weights, scores: Values, evidence: Features) -> Values:
    """The chance that each ticket matters."""
    return logistic(weighted_sum(model.confidence, {**evidence, "score": scores, "bias": np.ones(len(scores))}))


def clause_chances(models: Models, features: Features, *, vectors: bool) -> Values:
    """For pairs of a clause and a statement: the chance of each to be the one that matters, against that of none.

    `side` looks for a ticket about something else; `near`, for one on the subject that just missed the results.
    """
    odds = [np.exp(weighted_sum(models[model_name(m, vectors=vectors)].signals, features)) for m in CLAUSE_MODELS]
    chances: Values = np.sum([each / (1 + each.sum()) for each in odds], axis=0)
    return chances


def strong_bearing(models: Models, *, vectors: bool) -> float:
    """The chance from which a ticket surely enough bears on a clause."""
    return models[model_name("side", vectors=vectors)].confidence["chance"]


def quote_chances(model: Weights, features: Features) -> Values:
    """For the statements of one ticket: the chance of each to be the one that the reader needs."""
    merits = weighted_sum(model.signals, features)
    odds = np.exp(merits - merits.max(initial=-np.inf))
    chances: Values = odds / odds.sum()
    return chances


def outcome_chance(ticket_chance: float, likeness: float, *, is_first: bool) -> float:
    """The chance that an outcome is worth telling unasked. `likeness` is that of its best statement to a clause."""
    odds_for = ticket_chance * np.exp(_LIKENESS_WEIGHT * likeness - (_ENOUGH_FOR_THE_FIRST if is_first else _ENOUGH))
    return float(odds_for / (odds_for + 1 - ticket_chance))
