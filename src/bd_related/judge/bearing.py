"""Whether a ticket or a statement bears on a claim, a search or an edit. Retrieval brings the features."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bd_related.judge.matter import Gist
from bd_related.judge.roles import is_command
from bd_related.judge.weights import Models, Values, Weights, chance_by, logistic, weighted_sum

Features = Mapping[str, Values]

ASK, QUOTE, ASK_QUOTE, SEARCH_QUOTE, EDIT = "ask", "quote", "ask_quote", "search_quote", "edit"  # names of models
CLAUSE_MODELS = ("side", "near")  # their chances count equally, which did best with each tracker left out in turn
_DIGITS = 6  # rounding hides the noise that the order of rows puts into a sum
# Of 323 model-graded outcomes of strong results, 29% of those that pass these were useless, and 56% of the others.
_LIKENESS_WEIGHT, _ENOUGH, _ENOUGH_FOR_THE_FIRST = 5.0, 4.7, 2.7
_OF_THE_ONE_BEFORE, _OF_THE_NEXT = 0.35, 0.2  # a decision often runs over two statements; chosen on the goldsets
_STEP_BEHIND = 3.5  # in the logarithm of odds; enough to leave out all but the likeliest of the others
_EACH_LATER = 0.85  # set by reading
# No labels say what binds a file, so these are set by reading.
_A_RULE, _ANY_STATEMENT, _BY_ITS_COMMIT, _A_PLAN = 0.9, 0.02, 0.9, 0.4
STRONG_ON_FILE = 0.35
WORTH_TELLING = 0.65  # at an edit; about half of the model-graded notes from there on helped, and a quarter below
_MOSTLY, _FEW_COMMITS, _PLAUSIBLE, _TOLD_ANYWAY = 0.5, 3, 0.45, 0.7
_FAINTLY_BINDING = 0.15  # the labelled edits have no statement with less


class OnFile(NamedTuple):
    """A statement that may be about a file, which so many `commits` have touched. `binding` is its chance of that.

    `share` is the file's among those of its commit or ticket. It `is_done` unless it stands in a plan. The file
    `is_prose` if it is Markdown or the like.
    """

    text: str
    binding: float
    is_rule: bool
    names_it: bool
    share: float
    is_done: bool
    commits: int
    is_prose: bool

    @property
    def is_rule_for_it(self) -> bool:
        """In a plan, "must" mostly says how to do that one task; and a page of prose is mostly named as a source."""
        return self.is_rule and self.names_it and ((self.is_done and not self.is_prose) or is_command(self.text))


def model_name(kind: str, *, vectors: bool) -> str:
    return kind if vectors else f"{kind}_without_vectors"


def ticket_scores(model: Weights, signals: Features) -> Values:
    """The order of the tickets for a claim or a search. A score is relative to the best match, and so no chance."""
    return np.round(weighted_sum(model.signals, signals), _DIGITS)


def ticket_chances(model: Weights, scores: Values, evidence: Features) -> Values:
    """The chance that each ticket matters."""
    return logistic(weighted_sum(model.confidence, {**evidence, "score": scores, "bias": np.ones(len(scores))}))


def clause_chances(models: Models, features: Features) -> Values:
    """For pairs of a clause and a statement: the chance of each to be the one that matters, against that of none.

    `side` looks for a ticket about something else; `near`, for one on the subject that just missed the results.
    """
    odds = [np.exp(weighted_sum(models[name].signals, features)) for name in CLAUSE_MODELS]
    chances: Values = np.sum([each / (1 + each.sum()) for each in odds], axis=0)
    return chances


def strong_bearing(models: Models) -> float:
    """The chance from which a ticket surely enough bears on a clause."""
    return models["side"].confidence["chance"]


def quote_chances(model: Weights, features: Features, leading: NDArray[np.bool_] | None = None) -> Values:
    """For the statements of one ticket: the chance of each to be the one that the reader needs.

    If some are `leading`, no other goes before the best of those.
    """
    merits = weighted_sum(model.signals, features)
    if leading is not None and leading.any():
        merits = np.where(leading, merits, np.minimum(merits, merits[leading].max()) - _STEP_BEHIND)
    odds = np.exp(merits - merits.max(initial=-np.inf))
    goes_on = np.diff(features["position"]) > 0  # the next statement is of the same field
    odds += _OF_THE_ONE_BEFORE * np.append(0, odds[:-1] * goes_on) + _OF_THE_NEXT * np.append(odds[1:] * goes_on, 0)
    chances: Values = odds / odds.sum()
    return chances


def outcome_chance(ticket_chance: float, likeness: float, *, is_first: bool) -> float:
    """The chance that an outcome is worth telling unasked. `likeness` is that of its best statement to a clause."""
    odds_for = ticket_chance * np.exp(_LIKENESS_WEIGHT * likeness - (_ENOUGH_FOR_THE_FIRST if is_first else _ENOUGH))
    return float(odds_for / (odds_for + 1 - ticket_chance))


def opening_chances(binding: Values) -> Values:
    """For the statements of one decision, when nothing was asked: writers put the point first, unless another binds."""
    chances: Values = (1 + binding) / 2 * _EACH_LATER ** np.arange(len(binding))
    return chances


def file_chance(statement: OnFile) -> float:
    """The chance that a statement binds work on a file: that it binds, that it is about the file, and that it holds."""
    binds = max(statement.binding, _A_RULE * statement.is_rule, _ANY_STATEMENT)
    is_about_it = 1.0 if statement.names_it else _BY_ITS_COMMIT * statement.share**0.5
    holds = 1.0 if statement.is_done or statement.is_rule else _A_PLAN
    return float(binds * is_about_it * holds)


def edit_chance(statement: OnFile, gist: Gist, edit: Gist) -> float:
    """The chance that a statement helps with one edit.

    A rule that names the file is told whatever the edit. So is one that came with one of the file's first few changes,
    as is a reason from there that plausibly concerns the edit.
    """
    is_worth_judging = statement.is_rule or statement.binding >= _FAINTLY_BINDING
    chance = chance_by(EDIT, edit_features(statement, gist, edit)) if is_worth_judging else 0.0
    came_with_it = statement.is_done and statement.share >= _MOSTLY and statement.commits <= _FEW_COMMITS
    if statement.is_rule_for_it or (came_with_it and (statement.is_rule or chance >= _PLAUSIBLE)):
        return max(chance, _TOLD_ANYWAY)
    return chance


def edit_features(statement: OnFile, gist: Gist, edit: Gist) -> dict[str, float]:
    return {
        "binding": statement.binding,
        "names_it": statement.names_it,
        "share": statement.share,
        "prose": statement.is_prose,
        "shared": edit.mass(edit.found_in(gist)) ** 0.5,
        "of_the_edit": edit.share_in(gist),
        "of_the_statement": gist.share_in(edit),
        "length": np.log1p(len(gist.weights)),
        "bias": 1.0,
    }
