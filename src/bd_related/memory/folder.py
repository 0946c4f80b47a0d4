"""Writing to the memory's files. Only whole lines are added or taken away, so what a person wrote there stays."""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from bd_related.errors import BdRelatedError
from bd_related.files import read_text, replacing
from bd_related.locks import in_turn
from bd_related.memory.selection import SECTIONS, Kept
from bd_related.sources.notes import DAY_GLOB, FOLDER, FORMAT, LONG_FILE, MARKER, RETIRED, Note, format_of, notes_in


class Memory:
    """Whoever changes it holds `locked`."""

    def __init__(self, root: Path) -> None:
        self.root, self.folder = root, root / FOLDER
        self.long = self.folder / LONG_FILE

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        self.folder.mkdir(exist_ok=True)
        with in_turn(self.folder):
            for draft in self.folder.glob("*.md.????????.tmp"):  # left by a killed writer
                draft.unlink()
            yield

    def days(self) -> list[Path]:
        """The latest first."""
        return sorted(self.folder.glob(DAY_GLOB), reverse=True)

    def retired(self) -> list[Path]:
        return sorted(self.folder.glob(RETIRED + DAY_GLOB))

    def start(self) -> None:
        if not self.long.exists():
            _save(self.long, _new_lines("Long memory", SECTIONS[:-1]))

    def keep(self, found: Sequence[Kept], day: str) -> None:
        """Each once. What was retired and is said again comes back; what a person deleted does not.

        The long memory is written first, so that doing it all again after a kill adds just what is missing.
        """
        in_long, today = _wordings([self.long]), self.folder / f"{day}.md"
        said_before = _wordings(self.days()) - (_wordings(self.retired()) - in_long)
        new = list({kept.note.wording: kept for kept in found if kept.note.wording not in said_before}.values())
        self.start()
        add_notes(self.long, "", [kept.note for kept in new if kept.lasting and kept.note.wording not in in_long])
        of_today = (replace(kept.note, copied=kept.lasting) for kept in new)
        add_notes(today, day, [note for note in of_today if note.wording not in _wordings([today])])


def notes_of(path: Path) -> list[Note]:
    return [note for _, note in notes_in(read_text(path))] if path.is_file() else []


def add_notes(path: Path, title: str, notes: Sequence[Note]) -> None:
    """Each at the end of its section, which is made if a person has taken it out."""
    if not notes:
        return
    lines = _lines_of(path) if path.exists() else _new_lines(title, ())
    for note in notes:
        heading = f"## {note.section}"
        if heading not in map(str.rstrip, lines):
            lines += ["", heading]
        start = [line.rstrip() for line in lines].index(heading)
        end = next((place for place in range(start + 1, len(lines)) if lines[place].startswith("## ")), len(lines))
        last = max(place for place in range(start, end) if lines[place].strip())
        lines[last + 1 : last + 1] = [*[""] * (last == start), note.line]
    _save(path, lines)


def remove_notes(path: Path, notes: Collection[Note]) -> None:
    lines = _lines_of(path)
    leaving = {number for number, note in notes_in("\n".join(lines)) if note in notes}
    _save(path, [line for number, line in enumerate(lines) if number not in leaving])


def _wordings(files: Sequence[Path]) -> set[str]:
    return {note.wording for path in files for note in notes_of(path)}


def _new_lines(title: str, sections: Sequence[str]) -> list[str]:
    return [f"# {title}", "", MARKER, *(line for section in sections for line in ("", f"## {section}"))]


def _lines_of(path: Path) -> list[str]:
    text = read_text(path)
    if format_of(text) > FORMAT:
        raise BdRelatedError(f"{path} was written by a newer bd-related and is left alone; upgrade to add to it")
    return text.rstrip("\n").split("\n")


def _save(path: Path, lines: Sequence[str]) -> None:
    with replacing(path.resolve(), durable=True) as file:
        file.write("".join(f"{line}\n" for line in lines).encode(errors="replace"))
