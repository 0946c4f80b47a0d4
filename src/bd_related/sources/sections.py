"""One Markdown file as its front matter and its sections."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

import yaml
from markdown_it import MarkdownIt

_FRONT_MATTER = re.compile(r"---\n(.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_COMMENT = re.compile(r"^ {0,3}<!--(?:(?!<!--).)*?-->", re.DOTALL | re.MULTILINE)
# HTML blocks are off: by the standard, a heading right after `</details>` is none, which no writer means.
_PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": 100}).disable("inline")


@dataclass(frozen=True)
class Section:
    """`trail` holds the headings down to its own. A section with none below it is a `leaf`."""

    trail: tuple[str, ...]
    body: str
    leaf: bool

    @property
    def heading(self) -> str:
        return self.trail[-1] if self.trail else ""


def split_front_matter(text: str) -> tuple[dict[str, str], str]:
    """Its values as text, by their keys in lower case; and the rest of the file."""
    found = _FRONT_MATTER.match(text)
    if not found:
        return {}, text
    try:
        values = yaml.load(found[1], yaml.BaseLoader)  # which builds nothing but strings, lists and mappings
    except (yaml.YAMLError, RecursionError):  # "title: Queue: the choice" is common, and no YAML
        values = dict(re.findall(r"^([\w-]+):[ \t]*(.*)", found[1], re.MULTILINE))
    if not isinstance(values, dict) or not values:  # a rule, some text and another rule
        return {}, text
    return {str(key).lower(): _flat(value) for key, value in values.items()}, text[found.end() :]


def sections_of(text: str) -> list[Section]:
    """The first has no heading, and is whatever stands before one. Comments are left out."""
    lines = _COMMENT.sub("", text).split("\n")
    sections, position = [], 0
    trail: dict[int, str] = {}
    for level, title, start, end in [*_headings(lines), (0, "", len(lines), len(lines))]:
        body = "\n".join(lines[position:start]).strip()
        sections.append(Section(tuple(trail.values()), body, bool(trail) and level <= max(trail)))
        trail = {depth: name for depth, name in trail.items() if depth < level} | {level: title}
        position = end
    return sections


def _headings(lines: list[str]) -> Iterator[tuple[int, str, int, int]]:
    """The level, title, first line and end of each heading that has a line to itself."""
    for token, content in itertools.pairwise(_PARSER.parse("\n".join(lines))):
        is_heading = token.type == "heading_open" and content.content
        if is_heading and token.map and (token.level == 0 or lines[token.map[0]].lstrip().startswith("#")):
            # An underline makes a heading of the whole paragraph above it, though its writer meant the last line.
            *above, title = content.content.split("\n")
            yield int(token.tag[1]), title.strip(), token.map[0] + len(above), token.map[1]


def _flat(value: object) -> str:
    """What is nested deeper than a list says nothing that is needed, and through aliases can be huge."""
    return ", ".join(item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str))
