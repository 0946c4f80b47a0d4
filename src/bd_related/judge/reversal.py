"""Whether a later statement reverses an earlier one: a logistic regression on what it gives up, and of what."""

import re
from functools import lru_cache

from bd_related.judge.matter import gist_of
from bd_related.judge.weights import chance_by
from bd_related.text.cues import Cues, plain_words
from bd_related.text.tokens import count_terms

REVERSAL = "reversal"  # the name of the model
# Among a tracker's statements a reversal is far rarer than among the labelled pairs, so even odds are not enough.
LIKELY, SURE = 0.62, 0.75
_CHANGE = Cues(
    """reverses, reversed, reversing, reverted, reverts, reverting, overturns, overturned, withdrawn, withdraws,
    no longer, any more, anymore, from now on, supersedes, replaces, replaced, replacing, instead, rather than,
    switched from, switched to, moved from, switched back, moved away, moved off, went back, back to, rolled back,
    abandoned, dropped, retired, contrary to, changed our mind, after all, stop using, stopped using, nicht mehr,
    ab jetzt, statt, anstatt, stattdessen, ersetzt, rückgängig, ya no, en lugar de, en vez de, revertido, reemplaza,
    au lieu de, désormais, remplace, больше не, вместо, отменено, заменяет""",
    "不再 改为 改用 取代 撤销 回退 废弃 代わりに 廃止 撤回 に変更",
)
_UNDOES = re.compile(
    r"(?:^|[,:;.—–] ?| - |\b(?:we|this|and|by) )(?:revert(?:ed|s|ing)|revers(?:es|ing)|rolled back|backed out) (?!to\b)"
    r"|rückgängig gemacht|已回滚|已撤销",
    re.IGNORECASE,
)
NEGATION = Cues("not, no, never, dont, doesnt, cant, cannot, isnt, arent, wont, nicht, kein, nie, nunca, не", "不 没")
# What a statement turns from, up to the end of its clause or to what takes the place.
_GIVEN_UP = re.compile(
    r"(?:\b(?:instead of|rather than|in place of|no longer|(?:switched|moved) (?:away )?(?:from|off)|stop(?:ped)? using"
    r"|(?<!is )(?<!are )(?<!was )(?<!were )(?:dropped|abandoned|retired|reverted|replac(?:es|ed|ing))"
    r"|(?:an)?statt|nicht mehr|en lugar de|en vez de|ya no|au lieu de|вместо|больше не)|, not|, never)"
    r" (.*?)(?=[,;:(]|\.\s| (?:because|since|so|with|to|by|and)\b|$)",
    re.IGNORECASE,
)
_GIST = lru_cache(maxsize=4096)(gist_of)  # a statement is compared with many others


@lru_cache(maxsize=4096)
def announces_change(text: str) -> bool:
    """Whether a statement says that something holds no longer. Also with "now" and "not": it is now A, not B."""
    words = plain_words(text)
    return _CHANGE.found_in(words) or ("now" in words and "not" in words)


def undoes(text: str) -> bool:
    """Whether a clause opens by saying that earlier work was taken back. "Esc reverts the field" does not."""
    return _UNDOES.search(text) is not None


@lru_cache(maxsize=4096)
def is_negated(text: str) -> bool:
    return NEGATION.found_in(plain_words(_GIVEN_UP.sub(" ", text)))


def given_up(text: str) -> set[bytes]:
    return set(count_terms(" ".join(_GIVEN_UP.findall(text))))


def turns_from(later: str, earlier: str) -> set[bytes]:
    """The terms that the later statement gives up and the earlier one had chosen."""
    return set() if is_negated(earlier) else given_up(later) & (_GIST(earlier).weights.keys() - given_up(earlier))


def reversal_chance(later: str, earlier: str, subject: str = "") -> float:
    """`subject` is what the later statement is about without saying it, such as its ticket's title."""
    if not _GIST(earlier).found_in(_GIST(later)):
        return 0.0
    return chance_by(REVERSAL, reversal_features(later, earlier, subject))


def reversal_features(later: str, earlier: str, subject: str = "") -> dict[str, float]:
    """A statement that names what it turns from reverses only one that chose that very thing."""
    said, decided = _GIST(later, subject), _GIST(earlier)
    share, shared = decided.share_in(said), decided.mass(decided.found_in(said)) ** 0.5
    rejected = given_up(later)
    rejects_it = said.mass(turns_from(later, earlier)) / (said.mass(rejected) or 1)
    changes = announces_change(later) and not rejected
    flips = not announces_change(later) and is_negated(later) != is_negated(earlier)
    return {
        "share": share,
        "shared": shared,
        "changes": changes,
        "changes_share": changes * share,
        "flips": flips,
        "flips_share": flips * min(share, said.share_in(decided)),
        "rejects": bool(rejected),
        "rejects_it": rejects_it**0.5,
        "bias": 1.0,
    }
