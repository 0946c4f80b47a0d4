"""Keeping the long memory short. Whatever leaves it goes into a dated file, where a search still finds it."""

from dataclasses import replace

from bd_related.files import read_text
from bd_related.memory.comparing import substance_of
from bd_related.memory.folder import Memory, add_notes, notes_of, remove_lines
from bd_related.memory.selection import RULES
from bd_related.sources.notes import OLD, REPEATS, RETIRED, REVERSED, notes_in

_LEFT_FULL = 0.8  # of the limit, so that the next note does not start it again
_ALWAYS_KEPT = 0.2  # of the limit: the latest notes, even where a person's own lines fill the file


def consolidate(memory: Memory, most_lines: int, day: str) -> dict[str, int]:
    """Returns how many notes left for each reason, of which a reversal is none. Only a dated line of its own can."""
    lines = read_text(memory.long).rstrip("\n").split("\n")
    has_more = {number - 1 for number, line in enumerate(lines) if line[:1] in (" ", "\t") and line.strip()}
    notes = {
        number: note
        for number, note in notes_in("\n".join(lines))
        if note.day and lines[number].startswith("- ") and number not in has_more
    }
    oldest_first = sorted(notes, key=lambda number: notes[number].day)
    last_said = set({substance_of(notes[number].text): number for number in oldest_first}.values())
    leaving = {number: REPEATS for number in oldest_first if number not in last_said}
    if len(lines) - len(leaving) > most_lines:
        staying = [number for number in oldest_first if number in last_said]
        latest = set(staying[-max(int(_ALWAYS_KEPT * most_lines), 1) :])
        too_many = len(lines) - len(leaving) - int(_LEFT_FULL * most_lines)
        others = [number for number in staying if notes[number].section != RULES and number not in latest]
        rules = [number for number in staying if notes[number].section == RULES and number not in latest]
        leaving |= dict.fromkeys([*others, *rules][:too_many], OLD)
    retired = memory.folder / f"{RETIRED}{day}.md"
    moved = dict.fromkeys(replace(notes[number], section=reason) for number, reason in leaving.items())
    there = set(notes_of(retired))  # after a kill between these two steps
    add_notes(retired, f"Taken out of the long memory on {day}", [note for note in moved if note not in there])
    remove_lines(memory.long, leaving)
    return {reason: list(leaving.values()).count(reason) for reason in (REPEATS, REVERSED, OLD)}
