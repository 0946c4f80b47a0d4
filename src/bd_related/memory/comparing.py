"""Whether one note repeats another, or seems to reverse it."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from bd_related.judge.reversal import LIKELY, announces_change, is_negated, reversal_chance
from bd_related.sources.notes import Note
from bd_related.text import cues
from bd_related.text.tokens import count_terms

_FRAME = re.compile(
    r"^(?:(?:we|i)(?: have|'ve)? (?:decided|agreed)(?: to| that)?|decision|decided) |\b(?:the|an?) (?=\S)"
)
_CHANGE = cues.Cues(
    "now, no longer, any more, anymore, switched, back, jetzt, nicht mehr, ahora, ya no", "现在 不再 改为"
)
_MOST_COMPARED, _MOST_SHARING = 4, 50  # earlier notes for one; notes that have a word which is then no lead


def substance_of(text: str) -> str:
    """The same only for true repeats: the same words in the same order, but for articles and "We decided to"."""
    return _FRAME.sub("", Note("", text).wording)


def reversals_among(notes: Sequence[Note]) -> dict[Note, Note]:
    """For each note that another seems to reverse, the first such other. It is a guess, and only ever a mark."""
    notes = sorted(notes, key=lambda note: note.day)
    terms, having = [count_terms(note.text) for note in notes], defaultdict[bytes, list[int]](list)
    for place, own in enumerate(terms):
        for term in own:
            having[term].append(place)
    found: dict[Note, Note] = {}
    for place, note in enumerate(notes):
        shared = Counter(at for t in terms[place] if len(having[t]) <= _MOST_SHARING for at in having[t] if at != place)
        for at, _ in shared.most_common(_MOST_COMPARED):
            if _overturns(note, notes[at], is_below=place > at) and found.get(note) != notes[at]:
                found.setdefault(notes[at], note)
    return found


def terms_in_common(one: Note, other: Note) -> int:
    return len(count_terms(substance_of(one.text)).keys() & count_terms(substance_of(other.text)))


def _overturns(other: Note, note: Note, *, is_below: bool) -> bool:
    """Nothing tells which of a day's notes in two sections came first, so there the wording has to."""
    if other.day != note.day or other.section == note.section:
        return is_below and _reverses(other, note)
    changes = [_CHANGE.found_in(cues.plain_words(each.text)) for each in (other, note)]
    return _reverses(other, note) and (changes == [True, False] or not _reverses(note, other))


def _reverses(later: Note, earlier: Note) -> bool:
    may_reverse = announces_change(later.text) or is_negated(later.text) != is_negated(earlier.text)
    return may_reverse and reversal_chance(later.text, earlier.text) >= LIKELY
