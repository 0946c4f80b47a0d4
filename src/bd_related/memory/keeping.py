"""Adding a turn's notes to the memory: each once, unless it has become the last word again."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from bd_related.cache import key_of
from bd_related.memory.comparing import terms_in_common
from bd_related.memory.folder import Memory, add_notes, notes_of
from bd_related.memory.selection import Kept
from bd_related.sources.notes import Note

_QUOTED = re.compile(r'["“„«「`*_]+([^"“”„«»「」]{12,}?)(?:["”“»」]|[`*_]*\W*$)|\d{4}-\d\d-\d\d (?:\[\S+\] )?(.{12,})')


def keep(memory: Memory, found: Sequence[Kept], day: str, written: set[int], branch: str) -> None:
    """What was retired and is said again comes back. What a person deleted does not, and nor does a quoted note.

    `written` has the keys of all that this person's turns have left. A note that is missing was deleted only if it was
    written on this `branch`. The long memory is written first, so that doing it all again after a kill adds just what
    is missing.
    """
    memory.start()
    long, today = notes_of(memory.long), memory.folder / f"{day}.md"
    of_days = [note for path in reversed(memory.days()) for note in notes_of(path)]
    standing = sorted([*long, *(note for note in of_days if not note.copied)], key=lambda note: note.day)
    there = {note.wording for note in standing}
    retired = {note.wording for path in memory.retired() for note in notes_of(path)}
    deleted = {note.wording for note in of_days} - there - retired
    known = written | set(map(key_of, there | retired | deleted))
    own, new = {kept.note.wording: kept for kept in found}, []
    for wording, kept in own.items():
        if any(f" {gone} " in f" {wording} " for gone in deleted) or _quotes_a_note(kept.note, known):
            continue
        if wording not in there:
            new += [kept] * (wording in retired or key_of(f"{branch} {wording}") not in written)
        elif later := _said_since(kept.note, [n for n in standing if n.wording == wording or n.wording not in own]):
            section = later.section if later.day == day and later in long else kept.note.section  # so as to be below it
            new.append(Kept(replace(kept.note, section=section), any(note.wording == wording for note in long)))
    lasting = [kept.note for kept in new if kept.lasting]
    said_again = {note.wording for note in lasting}
    add_notes(memory.long, "", lasting, in_place_of=[note for note in long if note.day and note.wording in said_again])
    again = {kept.note.wording for kept in new}
    of_today = [replace(kept.note, copied=kept.lasting) for kept in new]
    copied = {note.wording for note in of_days if note.copied}
    of_today += (replace(n, copied=True) for n in long if n.day == day and n.wording in own.keys() - copied - again)
    add_notes(today, day, of_today, in_place_of=[note for note in notes_of(today) if note.wording in again])


def keys_of(found: Sequence[Kept], branch: str) -> list[int]:
    """What `keep` knows these notes by, once they are written."""
    return [key_of(text) for kept in found for text in (kept.note.wording, f"{branch} {kept.note.wording}")]


def _quotes_a_note(note: Note, known: set[int]) -> bool:
    quoted = (text for found in _QUOTED.findall(note.text) for text in found if text)
    return any(key_of(wording := Note("", text).wording) in known and wording != note.wording for text in quoted)


def _said_since(note: Note, standing: Sequence[Note]) -> Note | None:
    """The note likeliest to have taken this one's place. On one day, those of any other section may have."""
    place = max(place for place, other in enumerate(standing) if other.wording == note.wording)
    last = standing[place]
    beside = [other for other in standing[:place] if other.day == last.day and other.section != last.section]
    since = [other for other in reversed([*beside, *standing[place + 1 :]]) if other.wording != note.wording]
    likeliest = max(since, key=partial(terms_in_common, note), default=None)
    return likeliest if likeliest and last.day and terms_in_common(note, likeliest) else None
