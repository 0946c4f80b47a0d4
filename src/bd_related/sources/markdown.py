"""Markdown files as documents, one for each heading, so that they rank beside tickets."""

import contextlib
import glob
import itertools
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from bd_related.document import RECORDED, Document, Kind
from bd_related.files import read_text
from bd_related.times import DAY, parse_stored

_SUFFIXES = (".md", ".markdown", ".mdx")  # settings come with a clone, so a glob must not reach just any file
_OPENING = 2000  # the characters in which a record states its date and status
_FRONT_MATTER = re.compile(r"---\n(.*?)\n---\n", re.DOTALL)
_DAY = r"(20\d\d-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01]))"
_DATE_LINE = re.compile(rf"^\W{{0,6}}date\W{{1,8}}{_DAY}", re.IGNORECASE | re.MULTILINE)
_METADATA = re.compile(r"\W{0,6}(?:date|status|deciders?|authors?|tags|layout|parent|nav_order)\**:", re.IGNORECASE)
_STATUS = re.compile(r"\W*(?:accepted|proposed|draft|super[sc]eded|deprecated|rejected)\b.*", re.IGNORECASE)
_WITHDRAWN = re.compile(
    r"^\W{0,6}status\W{1,10}((?:super[sc]eded|deprecated|rejected)\b.*)", re.IGNORECASE | re.MULTILINE
)


def find_markdown(root: Path, globs: Sequence[str]) -> tuple[list[Path], list[str]]:
    """The files, and a warning for each glob that matches none."""
    files: set[Path] = set()
    warnings = []
    for pattern in globs:
        names = glob.glob(os.path.expanduser(pattern), root_dir=root, recursive=True)
        paths = (root / name for name in names)
        found = {path for path in paths if path.resolve().suffix.lower() in _SUFFIXES and path.is_file()}
        if not found:
            warnings.append(f"related.toml: {pattern} matches no Markdown file")
        files |= found
    return sorted(files), warnings


def read_markdown(root: Path, files: Sequence[Path]) -> list[Document]:
    return [document for file in files for document in _documents(root, file)]


def _documents(root: Path, path: Path) -> Iterator[Document]:
    """A section's date is the one in its heading, on the file's `Date:` line or in its name, else the last save."""
    text, saved = read_text(path), path.stat().st_mtime
    name = (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
    dated = " ".join([*_DATE_LINE.findall(text, 0, _OPENING), path.name])
    withdrawn = _WITHDRAWN.search(text, 0, _OPENING)
    mark = "[{}] ".format(re.sub(r"[][*\"']|\(.*?\)", "", withdrawn[1]).strip()[:60]) if withdrawn else ""
    seen: Counter[str] = Counter()
    for headings, body in _sections(text):
        title = " › ".join(headings) or path.stem
        anchor = re.sub(r"\W+", "-", headings[-1].lower()).strip("-")[:80] if headings else ""
        if anchor == "status" and _STATUS.fullmatch(body):
            continue
        seen[anchor] += 1
        written = next(_days(f"{title} {dated}", saved), saved)
        yield Document(
            id=f"{name}#{anchor}" + (f"~{seen[anchor]}" if seen[anchor] > 1 else ""),
            title=mark + title,
            design=body,
            file=name,
            status=RECORDED,
            type="document",
            created=written,
            updated=written,
            kind=Kind.MARKDOWN,
        )


def _days(text: str, saved: float) -> Iterator[float]:
    """Nothing was written after the file was saved: a later date is a deadline or an expiry."""
    for found in re.findall(_DAY, text):
        with contextlib.suppress(ValueError):
            if (day := parse_stored(found)) and day < saved + DAY:
                yield day


def _sections(text: str) -> Iterator[tuple[list[str], str]]:
    """Each section's trail of headings, and its text.

    A heading without text counts, unless it has headings below it. Lines such as `Date:` alone are no text.
    """
    front = _FRONT_MATTER.match(text)
    lines = text[front.end() if front else 0 :].split("\n")
    body = front[1].split("\n") if front else []
    trail: dict[int, str] = {}
    position = 0
    for level, title, start, end in [*_headings(lines), (0, "", len(lines), len(lines))]:
        body += lines[position:start]
        has_text = any(line.strip() and not _METADATA.match(line) for line in body)
        if has_text or (trail and level <= max(trail)):
            yield list(trail.values()), "\n".join(body).strip()
        trail = {depth: name for depth, name in trail.items() if depth < level} | {level: title}
        body, position = [], end


def _headings(lines: list[str]) -> Iterator[tuple[int, str, int, int]]:
    """The level, title, first line and end of each heading that is in no list or quotation."""
    from markdown_it import MarkdownIt  # only when a file has changed

    tokens = MarkdownIt("commonmark").disable("inline").parse("\n".join(lines))
    for token, content in itertools.pairwise(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            # An underline makes a heading of the whole paragraph above it, though its writer meant the last line.
            *above, title = content.content.split("\n")
            yield int(token.tag[1]), title.strip(), token.map[0] + len(above), token.map[1]
