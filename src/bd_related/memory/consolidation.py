"""Keeping the long memory short. Whatever leaves it goes into a dated file, where a search still finds it."""

import re
from dataclasses import replace
from functools import lru_cache

from bd_related.files import read_text
from bd_related.memory.folder import Memory, add_notes, notes_of, remove_notes
from bd_related.memory.selection import RULES
from bd_related.sources.notes import OLD, REPEATS, RETIRED, REVERSED, Note, notes_in
from bd_related.text import cues
from bd_related.text.everyday import everydayness
from bd_related.text.judgement import reverses
from bd_related.text.tokens import count_terms, words_of

_SAME = 0.8  # of the weight of both notes' words
_SAME_MATTER, _FEWEST_SHARED = 0.5, 1.5  # of an earlier note's weight; and in telling words
_TELLING = 0.5  # the weight from which a word that one note has in place of another's makes them two
_LEFT_FULL = 0.8  # of the limit, so that the next note does not start it again
_ALWAYS_KEPT = 0.2  # of the limit: the latest notes, even where a person's own lines fill the file
_GIVING_UP = cues.Cues("instead, stop using, stopped using, rather than, stattdessen")
_REJECTED = re.compile(r"\b(?:instead of|rather than|in place of|statt|en lugar de|en vez de)\b(.*)", re.IGNORECASE)
_CHANGE = cues.Cues(
    "now, no longer, any more, anymore, switched, back, jetzt, nicht mehr, ahora, ya no", "现在 不再 改为"
)


def consolidate(memory: Memory, most_lines: int, day: str) -> dict[str, int]:
    """Returns how many notes left for each reason. Only a dated line of its own can leave, and rules leave last."""
    lines = read_text(memory.long).rstrip("\n").split("\n")
    has_more = {number - 1 for number, line in enumerate(lines) if line[:1] in (" ", "\t") and line.strip()}
    ours = [
        note
        for number, note in notes_in("\n".join(lines))
        if note.day and lines[number].startswith("- ") and number not in has_more
    ]
    notes = sorted(dict.fromkeys(ours), key=lambda note: note.day)
    leaving: dict[Note, str] = {}
    for place, note in enumerate(notes):
        if any(is_repeat(note, later) for later in notes[place + 1 :]):
            leaving[note] = REPEATS
        elif any(_overturns(other, note, is_below=at > place) for at, other in enumerate(notes) if at != place):
            leaving[note] = REVERSED
    if len(lines) - len(leaving) > most_lines:
        older = [note for note in notes if note not in leaving][: -max(int(_ALWAYS_KEPT * most_lines), 1)]
        older.sort(key=lambda note: note.section == RULES)
        leaving |= dict.fromkeys(older[: len(lines) - len(leaving) - int(_LEFT_FULL * most_lines)], OLD)
    retired = memory.folder / f"{RETIRED}{day}.md"
    moved = [replace(note, section=reason) for note, reason in leaving.items()]
    there = set(notes_of(retired))  # after a kill between these two steps
    add_notes(retired, f"Taken out of the long memory on {day}", [note for note in moved if note not in there])
    if leaving:
        remove_notes(memory.long, leaving)
    return {reason: list(leaving.values()).count(reason) for reason in (REPEATS, REVERSED, OLD)}


def is_repeat(one: Note, other: Note) -> bool:
    """Notes that differ in a number, a name, a negation or what they reject are none."""
    ours, theirs = _weights(one.text), _weights(other.text)
    shared = sum(weight for term, weight in ours.items() if term in theirs)
    if one.wording != other.wording and shared < _SAME * sum((ours | theirs).values()):
        return False
    swaps_a_word = all(
        any(w >= _TELLING and t not in b for t, w in a.items()) for a, b in ((ours, theirs), (theirs, ours))
    )
    return not swaps_a_word and _particulars(one.text) == _particulars(other.text)


def _overturns(other: Note, note: Note, *, is_below: bool) -> bool:
    """Nothing tells which of a day's notes in two sections came first, so there the wording has to."""
    if other.day != note.day or other.section == note.section:
        return is_below and _reverses(other, note)
    changes = [_CHANGE.found_in(cues.plain_words(each.text)) for each in (other, note)]
    return _reverses(other, note) and (changes == [True, False] or not _reverses(note, other))


def _reverses(later: Note, earlier: Note) -> bool:
    decided, said = _weights(earlier.text), _weights(later.text)
    if not _is_reversal(later.text):
        return _telling(decided) == _telling(said) != set() and _is_negated(later.text) != _is_negated(earlier.text)
    shared = sum(weight for term, weight in decided.items() if term in said)
    return shared >= max(_FEWEST_SHARED, _SAME_MATTER * sum(decided.values())) and not _is_variant(later, earlier)


def _is_variant(later: Note, earlier: Note) -> bool:
    """Two notes that each turn from something, in nearly the same words, are about two things."""
    return _is_reversal(earlier.text) and len(_weights(earlier.text).keys() ^ _weights(later.text).keys()) == 2


@lru_cache(maxsize=4096)
def _is_reversal(text: str) -> bool:
    return reverses(text) or _GIVING_UP.found_in(cues.plain_words(text))


@lru_cache(maxsize=4096)
def _weights(text: str) -> dict[bytes, float]:
    terms = sorted(count_terms(text))
    return dict(zip(terms, (1 - everydayness(terms)).tolist(), strict=True))


def _telling(weights: dict[bytes, float]) -> set[bytes]:
    return {term for term, weight in weights.items() if weight > 0}


def _is_negated(text: str) -> bool:
    return cues.NEGATION.found_in(cues.plain_words(text))


def _particulars(text: str) -> tuple[object, ...]:
    names = {word.lower() for word in words_of(text)[1:] if re.search(r"[\dA-Z_/]", word)}
    return names, _is_negated(text), _is_reversal(text), _telling(_weights(" ".join(_REJECTED.findall(text))))
