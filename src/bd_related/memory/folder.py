"""Writing to the memory's files. Only whole lines are added or taken away, so what a person wrote there stays."""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from bd_related.errors import BdRelatedError
from bd_related.files import encode_like, read_text, replacing
from bd_related.locks import in_turn
from bd_related.memory.selection import SECTIONS
from bd_related.sources.notes import DAY_GLOB, FOLDER, FORMAT, LONG_FILE, MARKER, RETIRED, Note, format_of, notes_in
from bd_related.sources.workspace import checkout_of, main_checkout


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
        """With what lets git merge two branches that have each added a note."""
        if not self.long.exists():
            _save(self.long, _new_lines("Long memory", SECTIONS[:-1]))
        attributes = self.folder / ".gitattributes"
        lines = read_text(attributes).splitlines() if attributes.exists() else []
        names = LONG_FILE, DAY_GLOB, RETIRED + DAY_GLOB
        if missing := [f"{name} merge=union" for name in names if not any(line.startswith(name) for line in lines)]:
            _save(attributes, lines + missing)


def memory_root(project: Path) -> Path:
    """Linked worktrees share the main checkout's memory, as they share its tracker; unless only they have one."""
    checkout = checkout_of(project)
    main = checkout and main_checkout(checkout)
    if not checkout or not main or not (main / ".git").exists():
        return project
    shared = main / project.relative_to(checkout)
    return project if Memory(project).long.is_file() and not Memory(shared).long.is_file() else shared


def notes_of(path: Path) -> list[Note]:
    return [note for _, note in notes_in(read_text(path))] if path.is_file() else []


def add_notes(path: Path, title: str, notes: Sequence[Note], in_place_of: Collection[Note] = ()) -> None:
    """Each at the end of its section, which is made if a person has taken it out."""
    if not notes:
        return
    lines = _lines_of(path) if path.exists() else _new_lines(title, ())
    leaving = {
        number for number, note in notes_in("\n".join(lines)) if note in in_place_of and lines[number] == note.line
    }
    lines = [line for number, line in enumerate(lines) if number not in leaving]
    for section in dict.fromkeys(note.section for note in notes):
        heading = f"## {section}"
        if heading not in map(str.rstrip, lines):
            lines += ["", heading]
        start = max(place for place, line in enumerate(lines) if line.rstrip() == heading)
        end = next((place for place in range(start + 1, len(lines)) if lines[place].startswith("## ")), len(lines))
        last = max(place for place in range(start, end) if lines[place].strip())
        lines[last + 1 : last + 1] = [*[""] * (last == start), *(n.line for n in notes if n.section == section)]
    _save(path, lines)


def remove_lines(path: Path, numbers: Collection[int]) -> None:
    if numbers:
        _save(path, [line for number, line in enumerate(_lines_of(path)) if number not in numbers])


def _new_lines(title: str, sections: Sequence[str]) -> list[str]:
    return [f"# {title}", "", MARKER, *(line for section in sections for line in ("", f"## {section}"))]


def _lines_of(path: Path) -> list[str]:
    text = read_text(path)
    if format_of(text) > FORMAT:
        raise BdRelatedError(f"{path} was written by a newer bd-related and is left alone; upgrade to add to it")
    return text.rstrip("\n").split("\n")


def _save(path: Path, lines: Sequence[str]) -> None:
    data = encode_like("".join(f"{line}\n" for line in lines), path.read_bytes() if path.exists() else b"", "replace")
    with replacing(path.resolve(), durable=True) as file:
        file.write(data)
