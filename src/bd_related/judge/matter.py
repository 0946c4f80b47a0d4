"""Whether two short texts are about one matter: a logistic regression on how much of each the other has."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from bd_related.judge.weights import Values, chance_by
from bd_related.text.rarity import rarity
from bd_related.text.tokens import count_terms, is_unspaced, spelled_terms, words_of

Rarity = Callable[[Sequence[bytes]], Values]
MATTER = "matter"  # the name of the model
_FLOOR = 1e-6
_BIGRAM_SHARE = 0.5  # two characters of a script without spaces are as often the seam between two words as a word


@dataclass(frozen=True)
class Gist:
    """A text as it is compared. `weights` are those of its own terms, and it `has` more in its context.

    `joined` gives the term of two neighbours written as one word, such as "timeout" for "times out", with theirs.
    """

    weights: Mapping[bytes, float]
    has: set[bytes]
    joined: Mapping[bytes, tuple[bytes, ...]]

    def found_in(self, other: "Gist") -> set[bytes]:
        as_one_word = (part for term in self.joined.keys() & other.has for part in self.joined[term])
        return (self.weights.keys() & other.has).union(self.weights.keys() & other.joined.keys(), as_one_word)

    def mass(self, terms: set[bytes]) -> float:
        return sum(self.weights.get(term, 0.0) for term in sorted(terms))

    def share_in(self, other: "Gist") -> float:
        return self.mass(self.found_in(other)) / (sum(self.weights.values()) + _FLOOR)

    def rarest_beside(self, other: "Gist") -> float:
        """The weight of the most telling term that the other lacks."""
        return max(map(self.weights.__getitem__, self.weights.keys() - self.found_in(other)), default=0.0)


def gist_of(text: str, context: str = "", rarity_of: Rarity = rarity) -> Gist:
    """The terms of one word share its weight, so that `Node.js` counts once."""
    words = words_of(text)
    shares: dict[bytes, float] = {}
    for word in words:
        spelled = spelled_terms(word)
        shares |= {term: _BIGRAM_SHARE if is_unspaced(word) else 1 / len(spelled) for term, _ in spelled}
    terms = sorted(shares)
    weights = {term: shares[term] * rare for term, rare in zip(terms, rarity_of(terms).tolist(), strict=True)}
    joined: dict[bytes, tuple[bytes, ...]] = {}
    for first, second in pairwise(word.lower() for word in words):
        if (first + second).isascii() and (first + second).isalpha() and (stem := spelled_terms(first)):
            wholes = count_terms(f"{first}{second} {stem[0][0].decode()}{second}")
            joined |= dict.fromkeys(wholes, tuple(count_terms(f"{first} {second}")))
    return Gist(weights, {*terms, *count_terms(context)}, joined)


def same_matter(one: Gist, other: Gist) -> float:
    return chance_by(MATTER, matter_features(one, other))


def matter_features(one: Gist, other: Gist) -> dict[str, float]:
    """Two texts from one template each have a telling word in place of the other's, which is a `swap`."""
    less, more = sorted((one.share_in(other), other.share_in(one)))
    shared = max(one.mass(one.found_in(other)), other.mass(other.found_in(one)))
    swap = min(one.rarest_beside(other), other.rarest_beside(one))
    return {"less": less, "more": more, "shared": shared**0.5, "swap": swap * less, "bias": 1.0}
