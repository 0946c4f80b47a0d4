"""The one judgement of what a statement is. Quotes, `decisions` and the hook's reminder all go by it."""

import re
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise

from bd_related.text import cues


class Role(IntEnum):
    """From PLAIN on, a statement tells something."""

    LOG = 0
    CODE = 1
    HEADING = 2
    CHATTER = 3
    PLAIN = 4
    DECISION = 5
    CAVEAT = 6
    OPEN = 7


_REFERENCE = re.compile(
    r"https?://\S+"
    r"|(?<![a-z0-9])(?=[a-f]*\d)[a-f0-9]{7,40}(?![a-z0-9])"  # a commit
    r"|(?<=\b(?:of|by|in) )[\w-]+-[a-z0-9]{1,8}(?:\.\d+)*\W*$"  # the ticket that a duplicate points to
)
# A ticket of any tracker, or an agent: "shop-4f2", "agent-3". Without a digit, only where it is pointed to.
_NAME = re.compile(
    r"\b[a-z][a-z0-9]*-(?=[a-z.]*\d)[a-z0-9.]{1,12}\b|@\w+"
    r"|(?:(?<=: )|(?<=to )|(?<=\bas )|(?<=\bunder )|(?<=\bsee ))\w+-\w{1,8}\W*$"
)
_PARTS = re.compile(r"[,;:()+&|，；：、（）]|\s[—–-]\s|\band\b")
_VERDICT = re.compile(
    r"\b(?:pass(?:ed|es|ing)?|green|clean|ok|lgtm|approved|verified|succeed(?:s|ed))\W*(?:locally|on \w+|\d+)?\W*$"
    r"|\b(\d+) ?/ ?(?:\1|\d\d+)\b"
    r"|\b\d+ (?:\S+ ){0,2}(?:tests?|assertions|checks|errors|warnings|failures|passed|failed)\b"
)
_REPORT = re.compile(
    r"\b(?:merged|pushed|prs?|ci|verifi(?:ed|cation)|review(?:ed|er)?|tested|criteria|children|duplicate of)\b"
    r"|\btests?:"
)
# A verdict on a run, and then the checks that it was made of.
_RUN_REPORT = re.compile(
    r"(?:\S+ ){1,2}(?:green|clean|passed)\b[^.;]{0,80}\b(?:pass(?:ed|ing)?|green|clean)\b[^;]{0,60}$"
)
_ASIDE = re.compile(r"\([^()]*\)")
_WHO = re.compile(
    r"\b(?:clos(?:ed|ing)|merged|approved|reviewed|verified|confirmed|signed off|requested|filed|done|claimed)"
    r" (?:\w+ )?(?:by|per|at the request of|on behalf of) (?!\w+ing\b)[\w.@\[\]-]+(?: [\w.-]+)?"
    r"\W*(?=$|[,;(]| on | at | after )"
    r"|\bat \w+['’]s request\b|\b(?:geschlossen|geprüft) von \w+|\b(?:cerrado|aprobado) por \w+"
)
_AUTOMATIC = re.compile(
    r"^\W*(?:this (?:issue|ticket|pr|bead) (?:has been|was|is|will be) )?"
    r"(?:auto(?:matically)?[- ](?:clos(?:ed|ing)|marked)|(?:clos(?:ed|ing)|marked) (?:automatically|as stale))"
)
_AUTOMATIC_WORDS = {"auto", "automatically", "stale"}
_TOOL_WORDS = 3  # a verdict names what was run in so many words: "cargo clippy clean"
_PROCESS_WORDS = cues.BOOKKEEPING | cues.PROCESS
_FIRST_UNSPACED = "\u3000"
_LONGEST_CHATTER = 400  # characters


def judge(text: str, heading: str = "") -> Role:
    """Of one statement of prose. One without a cue of its own is what the `heading` above it announces."""
    words = cues.plain_words(text)
    if not _AUTOMATIC_WORDS.isdisjoint(words) and _AUTOMATIC.search(text.lower()):  # whatever reason the bot gives
        return Role.CHATTER
    role = _cued(words)
    if role == Role.PLAIN and (_RUN_REPORT.match(text) or (_may_be_chatter(text, words) and _is_chatter(text.lower()))):
        return Role.CHATTER
    return _announced_by(heading) if role == Role.PLAIN and heading else role


def reverses(text: str) -> bool:
    """Whether a statement says that something earlier holds no longer."""
    return _is_reversal(cues.plain_words(text))


def is_rule(text: str) -> bool:
    """Whether a statement binds later work. "Never" and "always" do so at a clause's start, or after "we" or "is"."""
    words = cues.plain_words(text)
    if cues.RULE.found_in(words) or cues.COMMANDS.isdisjoint(words):
        return cues.RULE.found_in(words)
    pairs = (pair for part in re.split("[,:;] ", text) for pair in pairwise(["", *cues.plain_words(part)]))
    return any(word in cues.COMMANDS and before in ("", "we", "is", "are") for before, word in pairs)


def leaves_open(text: str) -> bool:
    """Stricter than the role OPEN, which "Removed the TODO" and "nothing left to do" have too."""
    for clause in re.split(r"[;；(—]| but | - ", text):
        words = cues.plain_words(clause)
        asserted = [word for before, word in pairwise(["", *words]) if before not in ("not", "yet", "be")]
        if cues.OPEN.found_in(words) and not cues.DONE.found_in(asserted):
            return True
    return False


def is_stock(reason: str) -> bool:
    """The emptiest chatter, such as "Done" or "Merged in PR #12", whose words are not worth indexing."""
    if len(reason) > _LONGEST_CHATTER:
        return not reason.strip()
    text = _REFERENCE.sub(" ", reason.lower())
    return cues.BOOKKEEPING.issuperset(cues.plain_words(_without(cues.UNSPACED_BOOKKEEPING, text)))


def _is_reversal(words: list[str]) -> bool:
    """Also with "now" and "not", as in: it is now Postgres, not Redis."""
    return cues.REVERSAL.found_in(words) or ("now" in words and "not" in words)


@lru_cache(maxsize=64)
def _announced_by(heading: str) -> Role:
    return _cued(cues.plain_words(heading))


def _may_be_chatter(text: str, words: list[str]) -> bool:
    """A cheap look that most statements end at: a third or more of the words of chatter are about the process."""
    process = sum(map(_PROCESS_WORDS.__contains__, words))
    own = sum(len(word) > 2 for word in words) - process
    return (
        own <= (_TOOL_WORDS if process else 1) or 2 * process >= own or "://" in text or max(words) >= _FIRST_UNSPACED
    )


def _cued(words: list[str]) -> Role:
    if cues.OPEN.found_in(words):
        return Role.OPEN
    if cues.CAVEAT.found_in(words):
        return Role.CAVEAT
    if cues.DECISION.found_in(words) or _is_reversal(words):
        return Role.DECISION
    return Role.PLAIN


def _is_chatter(text: str) -> bool:
    """Every part of it is bookkeeping, a verdict, or the name of a tool in a list that has a verdict."""
    text = _NAME.sub(" ", _REFERENCE.sub(" ", _WHO.sub(" ", text)))
    outside = _ASIDE.sub(" ", text)
    parts = _PARTS.split(outside if _REPORT.search(outside) else text)  # "Merged via PR #12 (its title)"
    in_list = any(map(_VERDICT.search, parts)) or bool(_REPORT.search(parts[0]))
    return all(len(_content(part)) <= _allowance(part, in_list) for part in parts)


def _allowance(part: str, in_list: bool) -> int:
    """How many words of its own a part of a sentence can have, and still only report on the process."""
    if _VERDICT.search(part):
        return _TOOL_WORDS
    if _REPORT.search(part):
        words = cues.plain_words(part)
        return max(sum(word in _PROCESS_WORDS for word in words) // 2, int(in_list))
    return int(in_list)


def _content(text: str) -> list[str]:
    """The words that are about the product. In a script without spaces, two characters count as one."""
    words = cues.plain_words(_without(f"{cues.UNSPACED_BOOKKEEPING}|{cues.UNSPACED_PROCESS}", text))
    pieces = (piece for word in words for piece in (re.findall("..?", word) if word >= _FIRST_UNSPACED else [word]))
    return [piece for piece in pieces if len(piece) > 1 and piece not in _PROCESS_WORDS]


def _without(unspaced: str, text: str) -> str:
    return text if text.isascii() else re.sub(unspaced, " ", text)
