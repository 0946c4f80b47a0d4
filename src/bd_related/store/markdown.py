"""Markdown files as records, one for each heading, so that they rank beside tickets."""

import glob
import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from bd_related.store.files import read_text
from bd_related.store.ticket import RECORDED
from bd_related.store.times import iso

_SUFFIXES = (".md", ".markdown", ".mdx")  # settings come with a clone, so a glob must not reach just any file
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
_UNDERLINE = re.compile(r" {0,3}(?:=+|--+)[ \t]*")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_FRONT_MATTER = re.compile(r"---\n.*?\n---\n", re.DOTALL)
_DAY = r"(20\d\d-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01]))"
_DATE_LINE = re.compile(rf"^\W{{0,6}}date\W{{1,8}}{_DAY}", re.IGNORECASE | re.MULTILINE)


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
    text = read_text(path)
    name = (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
    dated = _DATE_LINE.search(text, 0, 2000) or re.search(_DAY, path.name)
    seen: Counter[str] = Counter()
    for headings, body in _sections(text):
        title = " › ".join(headings) or path.stem
        anchor = re.sub(r"\W+", "-", headings[-1].lower()).strip("-")[:80] if headings else ""
        seen[anchor] += 1
        day = re.search(_DAY, title) or dated
        record = {
            "_type": "section",
            "id": f"{name}#{anchor}" + (f"~{seen[anchor]}" if seen[anchor] > 1 else ""),
            "title": title,
            "design": body,
            "file": name,
            "status": RECORDED,
            "issue_type": "document",
            "created_at": day[1] if day else iso(path.stat().st_mtime),
        }
        yield json.dumps(record).encode()


def _sections(text: str) -> Iterator[tuple[list[str], str]]:
    front = _FRONT_MATTER.match(text)
    trail: dict[int, str] = {}
    body: list[str] = []
    fence = ""
    for line in text[front.end() if front else 0 :].split("\n"):
        level, title = 0, ""
        if marker := _FENCE.match(line):
            fence = marker[1] if not fence else "" if marker[1].startswith(fence) else fence
        elif not fence and (heading := _HEADING.match(line)):
            level, title = len(heading[1]), heading[2].strip().rstrip("#").strip()
        elif not fence and _UNDERLINE.fullmatch(line) and body and body[-1].strip()[:1].isalnum():
            level, title = 1 if "=" in line else 2, body.pop().strip()
        if not level:
            body.append(line)
            continue
        if section := "\n".join(body).strip():
            yield list(trail.values()), section
        trail = {depth: name for depth, name in trail.items() if depth < level} | {level: title}
        body = []
    if section := "\n".join(body).strip():
        yield list(trail.values()), section
