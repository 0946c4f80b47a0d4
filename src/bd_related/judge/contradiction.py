"""Whether what an agent has just written may contradict an earlier statement: a logistic regression on the pair."""

from typing import NamedTuple

import numpy as np

from bd_related.judge.matter import gist_of, same_matter
from bd_related.judge.reversal import LIKELY, announces_change, given_up, is_negated, reversal_chance
from bd_related.judge.weights import chance_by

CONTRADICTION = "contradiction"  # the name of the model
WORTH_ASKING = 0.22  # from this chance on, the hook speaks at just under one in ten real closes


class Stated(NamedTuple):
    """A statement, the chance that it is binding, and the title of its ticket."""

    text: str
    binding: float
    title: str


class Evidence(NamedTuple):
    """`likeness` is retrieval's score for the pair, and `lead` its share of that and the best other ticket's.

    Two tickets are `tied` if they are linked or of one plan, so that the later writer probably knew the earlier.
    """

    later: Stated
    earlier: Stated
    likeness: float
    lead: float
    tied: bool


def contradiction_chance(evidence: Evidence) -> float:
    """A tracker of a few tickets gives no high scores, so the same words with and without a "not" always count."""
    later, earlier = evidence.later, evidence.earlier
    chance = chance_by(CONTRADICTION, contradiction_features(evidence))
    is_flipped = is_negated(later.text) != is_negated(earlier.text)
    return max(chance, WORTH_ASKING) if is_flipped and reversal_chance(later.text, earlier.text) >= LIKELY else chance


def contradiction_features(evidence: Evidence) -> dict[str, float]:
    later, earlier, likeness, lead, tied = evidence
    ours, theirs = gist_of(later.text, later.title), gist_of(earlier.text, earlier.title)
    return {
        "likeness": np.log(likeness),
        "lead": lead,
        "tied": tied,
        "matter": same_matter(ours, theirs),
        "of_the_earlier": theirs.share_in(ours),
        "titles": same_matter(gist_of(later.title), gist_of(earlier.title)),
        "reversal": reversal_chance(later.text, earlier.text, later.title),
        "opposed": are_opposed(later.text, earlier.text),
        "later_binding": later.binding,
        "earlier_binding": earlier.binding,
        "bias": 1.0,
    }


def are_opposed(later: str, earlier: str) -> bool:
    """Whether one says no, or turns from something, where the other does not."""
    turns_from_it = bool(given_up(earlier) & gist_of(later).has - given_up(later))
    return is_negated(later) != is_negated(earlier) or announces_change(later) or turns_from_it
