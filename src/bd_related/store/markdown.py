"""Markdown files as records, one for each heading, so that they rank beside tickets."""

import contextlib
import glob
import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from bd_related.store.files import read_text
from bd_related.store.ticket import RECORDED
from bd_related.store.times import DAY, iso, parse_stored

_SUFFIXES = (".md", ".markdown", ".mdx")  # settings come with a clone, so a glob must not reach just any file
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
_UNDERLINE = re.compile(r" {0,3}(?:=+|--+)[ \t]*")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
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


def section_lines(root: Path, path: Path) -> Iterator[bytes]:
    """A section's date is the one in its heading, on the file's `Date:` line or in its name, else the last save."""
    text, saved = read_text(path), path.stat().st_mtime
    name = (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
    dated = " ".join([*_DATE_LINE.findall(text, 0, 2000), path.name])
    withdrawn = _WITHDRAWN.search(text, 0, 2000)
    mark = "[{}] ".format(re.sub(r"[][*\"']|\(.*?\)", "", withdrawn[1]).strip()[:60]) if withdrawn else ""
    seen: Counter[str] = Counter()
    for headings, body in _sections(text):
        title = " › ".join(headings) or path.stem
        anchor = re.sub(r"\W+", "-", headings[-1].lower()).strip("-")[:80] if headings else ""
        if anchor == "status" and _STATUS.fullmatch(body):
            continue
        seen[anchor] += 1
        record = {
            "_type": "section",
            "id": f"{name}#{anchor}" + (f"~{seen[anchor]}" if seen[anchor] > 1 else ""),
            "title": mark + title,
            "design": body,
            "file": name,
            "status": RECORDED,
            "issue_type": "document",
            "created_at": iso(next(_days(f"{title} {dated}", saved), saved)),
        }
        yield json.dumps(record).encode()


def _days(text: str, saved: float) -> Iterator[float]:
    """Nothing was written after the file was saved: a later date is a deadline or an expiry."""
    for found in re.findall(_DAY, text):
        with contextlib.suppress(ValueError):
            if (day := parse_stored(found)) and day < saved + DAY:
                yield day


def _sections(text: str) -> Iterator[tuple[list[str], str]]:
    """A heading without text counts, unless it has headings below it. Lines such as `Date:` alone are no text."""
    front = _FRONT_MATTER.match(text)
    trail: dict[int, str] = {}
    body = front[1].split("\n") if front else []
    fence = ""

    def section(next_level: int) -> Iterator[tuple[list[str], str]]:
        has_text = any(line.strip() and not _METADATA.match(line) for line in body)
        if has_text or (trail and next_level <= max(trail)):
            yield list(trail.values()), "\n".join(body).strip()

    for line in ["", *text[front.end() if front else 0 :].split("\n")]:
        level, title = 0, ""
        if marker := _FENCE.match(line):
            fence = marker[1] if not fence else "" if marker[1].startswith(fence) else fence
        elif not fence and (heading := _HEADING.match(line)):
            level, title = len(heading[1]), re.sub(r"(?<!\S)#+$", "", heading[2].strip()).strip()
        elif not fence and _UNDERLINE.fullmatch(line) and body and body[-1].strip()[:1].isalnum():
            level, title = 1 if "=" in line else 2, body.pop().strip()
        if not level:
            body.append(line)
            continue
        yield from section(level)
        trail = {depth: name for depth, name in trail.items() if depth < level} | {level: title}
        body = []
    yield from section(0)
