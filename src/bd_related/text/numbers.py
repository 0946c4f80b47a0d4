"""Numbers that name something ("migration 0007", "ADR-4", "0x2a"), as opposed to those that count or measure."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bd_related.text import cues
from bd_related.text.tokens import is_unspaced, spelled_terms

_NUMBER = re.compile(
    r"""(?<![0-9A-Za-z.,%$€£~+*])(?<!\d[-/:_])(?<![a-z]:)
        (?P<prefix>[A-Z]{1,6}[-_]?|[A-Za-z]{1,6}[-_](?=0\d))?
        (?P<digits>0[xX][0-9A-Fa-f]{1,6}|\d{1,6})
        (?![0-9A-Za-z%°]|[.,:/]\d|-\d\d-\d)
        (?P<name>[-_]+[A-Za-z][\w-]*(?P<ending>\.[a-z]+)*)?""",
    re.VERBOSE,
)
_DIGIT = re.compile(r"\d")
_FOLDER = re.compile(r"([\w.-]+)/$")
_MARK = re.compile(r"(?:#|=|\b(?:no|nr)\.|\bnumber) ?$", re.IGNORECASE)
_GOES_ON = re.compile(r"\s*(?:,|-|–|to|through|and|or|, and)\s*")
_NEXT_WORD = re.compile(r" ([^\W\d]+)")
_INSIDE_A_NAME = re.compile(r"[A-Za-z][-_\[]$")
PADDED, HEXADECIMAL = "0", "x"
_CUE_REACH = 4  # words: "the next migration takes 0015"
_LOOK_BACK = 60  # characters
LONG = 1000  # from here on a number's first digits say what it is, as those of a port or an error code do
_YEARS = range(1990, 2100)


class Number(NamedTuple):
    """`label` is the term that says what it numbers, and `shape` how it is written, if that is special.

    A `marked` number is surely a name. One that is `next` is spoken of as free.
    """

    value: int
    written: str
    label: str
    shape: str
    marked: bool
    next: bool

    @property
    def padded(self) -> bool:
        return self.shape.startswith(PADDED)


def numbers_in(text: str) -> Iterator[Number]:
    """`text` is a statement or a path, without ticket IDs."""
    previous, previous_end = None, 0
    for found in _NUMBER.finditer(text) if _DIGIT.search(text) else ():
        before, digits = text[max(found.start() - _LOOK_BACK, 0) : found.start()], found["digits"]
        value = int(digits, 16 if digits[1:2] in ("x", "X") else 10)
        shape, label = _shape(found, value), _label(found, before)
        marked = bool(found["prefix"] or (shape and value < LONG) or _MARK.search(before))
        words = cues.plain_words(before)[-_CUE_REACH:]
        if previous and _GOES_ON.fullmatch(text, previous_end, found.start()):  # "fields 21 through 23"
            label, marked = previous.label, marked or previous.marked
        following = _NEXT_WORD.match(text, found.end())
        counts = following is not None and bool(_term(following[1])) and not shape  # "30 minutes"
        is_name = marked or (bool(label or shape) and not counts and value not in _YEARS)
        if is_name and label not in _COUNTED and not _INSIDE_A_NAME.search(before):
            is_next = cues.NEXT.found_in(words)
            marked = marked or (bool(label) and cues.TAKES.found_in(words[-3:-1]))  # "took migration 7"
            previous = Number(value, (found["prefix"] or "") + digits, label, shape, marked, is_next)
            previous_end = found.end()
            yield previous


def file_number(path: str) -> Number | None:
    """Of a file whose name begins with one, such as `migrations/0007_orders.sql` or `V12__orders.sql`."""
    folder, _, name = path.rpartition("/")
    found = _NUMBER.match(name)
    if not found or not found["name"]:
        return None
    return next(numbers_in(f"{re.sub(r'[0-9]', '', folder.rpartition('/')[2])}/{name}"), None)


def _shape(found: re.Match[str], value: int) -> str:
    """Its letters, its base, a leading zero, or a long number's length and first digits."""
    digits = found["digits"]
    if found["prefix"]:
        return found["prefix"].rstrip("-_").upper()
    if digits[1:2] in ("x", "X"):
        return HEXADECIMAL
    if digits.startswith("0") and len(digits) > 1:
        return PADDED + (found["ending"] or "")
    return f"{len(digits)}:{digits[:2]}" if value >= LONG and value not in _YEARS else found["ending"] or ""


def _label(found: re.Match[str], before: str) -> str:
    """Its folder, its letters, or the word before it. A word like "is" or "up" between the two is passed over."""
    if (found["ending"] or "").lower() == ".sql":
        return MIGRATION
    prefix, folder = (found["prefix"] or "").rstrip("-_"), _FOLDER.search(before)
    if len(prefix) > 1 or folder:
        return _term(prefix if len(prefix) > 1 or not folder else folder[1])
    words = _MARK.sub("", before).lower().rstrip(" (`*").split()
    while words and words[-1] in cues.BETWEEN_NAME_AND_NUMBER:
        words.pop()
    word = words[-1].strip("(`*") if words else ""
    if word.upper() in before:  # a constant, such as SCHEMA_VERSION
        word = word.rpartition("_")[2]
    is_name = word.isalpha() and word not in ("file", "name")  # "the file is 0014_clans.sql"
    return _term(word[-2:] if is_unspaced(word[-1:]) else word) if is_name else ""


def _term(word: str) -> str:
    terms = spelled_terms(word.lower()) if word else []
    return terms[0][0].decode(errors="ignore") if terms else ""


# The two series that are known beforehand. A numbered SQL file is a migration.
MIGRATION, DECISION_RECORD = _term("migration"), _term("ADR")
_COUNTED = {_term(word) for word in cues.NUMBERED_BY_POSITION}
