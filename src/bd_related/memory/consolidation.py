"""Keeping the long memory short. Whatever leaves it goes into a dated file, where a search still finds it."""

import re
from dataclasses import replace
from functools import lru_cache

from bd_related.files import read_text
from bd_related.judge.matter import gist_of, same_matter
from bd_related.judge.reversal import LIKELY, announces_change, given_up, is_negated, reversal_chance
from bd_related.memory.folder import Memory, add_notes, notes_of, remove_notes
from bd_related.memory.selection import RULES
from bd_related.sources.notes import OLD, REPEATS, RETIRED, REVERSED, Note, notes_in
from bd_related.text import cues
from bd_related.text.tokens import words_of

_SURELY_SAME = 0.8  # a note leaves for this, so it takes more than even odds
_TELLING = 0.3  # the weight from which a word that only one of two notes has makes them two
_LEFT_FULL = 0.8  # of the limit, so that the next note does not start it again
_ALWAYS_KEPT = 0.2  # of the limit: the latest notes, even where a person's own lines fill the file
_CHANGE = cues.Cues(
    "now, no longer, any more, anymore, switched, back, jetzt, nicht mehr, ahora, ya no", "现在 不再 改为"
)
_gist = lru_cache(maxsize=4096)(gist_of)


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
    """Notes that differ in a telling word, a number, a name, a negation or what they reject are none."""
    ours, theirs = _gist(one.text), _gist(other.text)
    if max(ours.rarest_beside(theirs), theirs.rarest_beside(ours)) >= _TELLING:
        return False
    is_same = one.wording == other.wording or same_matter(ours, theirs) >= _SURELY_SAME
    return is_same and _particulars(one.text) == _particulars(other.text)


def _overturns(other: Note, note: Note, *, is_below: bool) -> bool:
    """Nothing tells which of a day's notes in two sections came first, so there the wording has to."""
    if other.day != note.day or other.section == note.section:
        return is_below and _reverses(other, note)
    changes = [_CHANGE.found_in(cues.plain_words(each.text)) for each in (other, note)]
    return _reverses(other, note) and (changes == [True, False] or not _reverses(note, other))


def _reverses(later: Note, earlier: Note) -> bool:
    may_reverse = announces_change(later.text) or is_negated(later.text) != is_negated(earlier.text)
    return may_reverse and reversal_chance(later.text, earlier.text) >= LIKELY


def _particulars(text: str) -> tuple[object, ...]:
    names = {word.lower() for word in words_of(text)[1:] if re.search(r"[\dA-Z_/]", word)}
    return names, is_negated(text), announces_change(text), given_up(text)
