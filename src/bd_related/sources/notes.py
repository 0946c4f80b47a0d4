"""The format of the Markdown memory, whose lines are **notes**, and reading them as documents."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from bd_related.cache import key_of
from bd_related.document import RECORDED, Document, Kind
from bd_related.files import read_text
from bd_related.times import parse_stored

FOLDER, LONG_FILE, RETIRED = "memory", "long_memory.md", "retired-"
FORMAT = 1
_MARKER_START = "<!-- bd-related memory, format "
MARKER = f"{_MARKER_START}{FORMAT} -->"
DAY_GLOB = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9].md"
REPEATS, REVERSED, OLD = "Repeats", "Reversed", "Old"  # the sections of a retired file
_COPIED = " <!-- also in the long memory -->"
_MARKS = {REPEATS: "[repeated] ", REVERSED: "[reversed] "}
MERGE_MARKER = re.compile(r"^(?:<{7}|={7}|>{7}|\|{7})(?: |$)", re.MULTILINE)
_NOTE = re.compile(r"\s*(?:[-*+] +)?(?:(\d{4}-\d\d-\d\d) )?(?:\[([^\]\s]+)\] )?(.*\S)")


@dataclass(frozen=True)
class Note:
    """One that a person wrote may have no `day`.

    A day's note that was `copied` to the long memory counts only there, so that a correction there is the last word.
    """

    section: str
    text: str
    day: str = ""
    ticket: str = ""
    copied: bool = field(default=False, compare=False)

    @property
    def line(self) -> str:
        parts = ["-", self.day, self.ticket and f"[{self.ticket}]", self.text]
        return " ".join(filter(None, parts)) + _COPIED * self.copied

    @property
    def wording(self) -> str:
        """The same for two notes that differ only in case, spaces and the marks around words."""
        return " ".join(word.strip("*_`.,;:!\"'") for word in self.text.casefold().split())


def memory_files(root: Path) -> list[Path]:
    """The long memory, the retired files, then the days from the latest. None unless the long memory is ours."""
    folder = root / FOLDER
    if not (folder / LONG_FILE).is_file():
        return []
    days = sorted(folder.glob(DAY_GLOB), reverse=True)
    files = [
        path
        for path in (folder / LONG_FILE, *sorted(folder.glob(RETIRED + DAY_GLOB), reverse=True), *days)
        if path.is_file()
    ]
    return files if any(_MARKER_START in read_text(path) for path in (files[0], files[-1])) else []


def format_of(text: str) -> int:
    found = re.search(rf"{_MARKER_START}(\d{{1,5}})", text)
    return int(found[1]) if found else FORMAT


def notes_in(text: str) -> Iterator[tuple[int, Note]]:
    """With the number of its line, from 0. Any line but a heading, a comment or git's is one, with those under it."""
    section = ""
    for number, line in _unwrapped(text):
        if line.startswith("#"):
            section = line.strip("# ") if line.startswith("##") else ""
        elif (
            not line.startswith("<!--")
            and not MERGE_MARKER.match(line)
            and (found := _NOTE.match(line.replace(_COPIED, "")))
        ):
            yield number, Note(section, found[3], found[1] or "", found[2] or "", _COPIED in line)


def _unwrapped(text: str) -> Iterable[tuple[int, str]]:
    lines: dict[int, str] = {}
    last = 0
    for number, line in enumerate(text.split("\n")):
        if line[:1].isspace() and line.strip() and lines.get(last, "").startswith(("- ", "* ", "+ ")):
            lines[last] += f" {line.strip()}"
        elif line.strip():
            lines[last := number] = line
    return lines.items()


def read_notes(root: Path, files: list[Path]) -> list[Document]:
    """A note that stands in several files is one document, of the first of them."""
    documents: dict[str, Document] = {}
    for path in files:
        name = path.relative_to(root).as_posix()
        for _, note in notes_in(read_text(path)):
            if note.copied:
                continue
            written = _time_of(note.day) or path.stat().st_mtime
            mark = _MARKS.get(note.section, "") if path.name.startswith(RETIRED) else ""
            document = Document(
                id=f"{name}#{key_of(note.wording) >> 32:08x}",
                title=mark + (f"Noted during {note.ticket}" if note.ticket else "Noted"),
                design=note.text,
                file=name,
                status=RECORDED,
                type="note",
                created=written,
                updated=written,
                kind=Kind.NOTE,
            )
            documents.setdefault(note.wording, document)
    return list(documents.values())


def _time_of(day: str) -> float | None:
    try:
        return parse_stored(day)
    except ValueError:
        return None
