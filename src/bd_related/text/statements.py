"""Text as statements: the sentences and list items that are matched and quoted, each a verbatim span."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import groupby
from typing import NamedTuple

from bd_related.text.spans import Span, short_spans

STATEMENT_BYTES = 420  # of UTF-8, about 70 words. A longer sentence is cut at its best joint
_FENCE = re.compile(r"\s*(?:```[^`]*|~~~.*)$")
_HEADING = re.compile(r"\s*(?:#{1,6}\s|\*\*[^*]{1,60}\*\*:?\s*$|={3,} .* ={3,}\s*$)")
_MARKER = re.compile(r"\s*(?:(?:[-*+•>]|\d{1,2}[.)])\s+|\d{1,2}、)*(?:\[[ xX]\]\s+)?")
_LABEL = re.compile(r"\s*\**[A-Z][\w /-]{0,30}\**:")
_LOG_LINE = re.compile(
    r"""\s*(?:
        \W{0,2}(?:\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2}\ +\d{1,2}\ )?\d\d:\d\d:\d\d  # a time stamp
      | \W{0,2}(?:TRACE|DEBUG|INFO|WARN|ERROR|FATAL)[] ]                               # a level
      | at\ \S+\ ?\(.*:\d+ | File\ ".*",\ line\ \d | Traceback\ \( | \S+:\d+(?::\d+|\ \+0x\w+)\s*$  # a stack trace
    )""",
    re.VERBOSE,
)
_DRAWING = re.compile(r"\s*(?:\$ \w|[│─┌└├┐┘╭╰═║]|\|[-:| ]+$)")  # also a prompt, and the rule of a table
_SENTENCE_END = re.compile(r"(?<![.!?])[.!?]++[\"')\]*”’`]*+(?=\s)|[。！？；][」』）”]*")
_ABBREVIATION = re.compile(
    r"(?:\b(?:e\.g|i\.e|vs|cf|approx|incl|resp|z\.B|bzw|ggf|inkl|ca|Nr|No)|(?<!\S)[^\W\d]|\.\.)\.$"
)
_LONGEST_ABBREVIATION = 10
_JOINTS = [re.compile(pattern) for pattern in (r";\s", r"\s[—–]\s|:\s|：", r",\s|[，、]", r"\s")]
_WRAPPED_FROM = 50  # a shorter line was ended on purpose; editors and git wrap at 72 or more
_TELLING_CHARS = 400  # of a line, from which its form is told
_LOG_RUN = 5  # lines in a row that begin alike and are no list: people do not write so


class Form(IntEnum):
    """What a statement is by its layout. What prose says is for the judge."""

    LOG = 0
    CODE = 1
    HEADING = 2
    PROSE = 3


class Statement(NamedTuple):
    """A span of a text, and the `heading` that it stands under."""

    start: int
    end: int
    form: Form
    heading: str = ""


@dataclass(slots=True)
class _Block:
    """A line, or the lines of one paragraph, list item or listing. `heading` is the last one above it."""

    start: int
    end: int
    form: Form
    heading: str = ""


def statements_of(text: str) -> Iterator[Statement]:
    """In order. Between them they hold every word of the text, but for list markers."""
    for block in _blocks(text):
        is_prose = block.form == Form.PROSE
        for sentence in _sentences(text, block.start, block.end) if is_prose else [(block.start, block.end)]:
            for start, end in short_spans(text, sentence, STATEMENT_BYTES, _JOINTS):
                yield Statement(start, end, block.form, block.heading)


def _blocks(text: str) -> list[_Block]:
    blocks: list[_Block] = []
    heading = previous = ""
    lines = list(_lines(text))
    for (start, line, after_blank), form in zip(
        lines, _line_forms([line[:_TELLING_CHARS] for _, line, _ in lines]), strict=True
    ):
        goes_on = form <= Form.CODE or (form == Form.PROSE and not after_blank and _wraps(previous, line))
        if blocks and blocks[-1].form == form and goes_on:
            blocks[-1].end = start + len(line)
        else:
            if after_blank and heading.endswith((":", "：")) and previous != heading and not _marker(line).strip():
                heading = ""  # a line that opens a list speaks only of that list
            marker = _marker(line) if form > Form.CODE else ""
            blocks.append(_Block(start + len(marker), start + len(line), form, heading))
        heading = line if form == Form.HEADING else heading
        previous = line
    return blocks


def _lines(text: str) -> Iterator[tuple[int, str, bool]]:
    """Each line that has text: where it starts, the line, and whether a blank line stands before it."""
    escaped = "\n" not in text and text.count("\\n") > 1  # agents often write a backslash and an n for a newline
    line_break = "\\n" if escaped else "\n"
    start, after_blank = 0, True
    for line in text.split(line_break):
        if line.strip():
            yield start, line.rstrip(), after_blank
        after_blank = not line.strip()
        start += len(line) + len(line_break)


def _line_forms(lines: list[str]) -> Iterator[Form]:
    fenced = False
    for opening, group in groupby(lines, _opening):
        run = list(group)
        for line in run:
            is_fence = _FENCE.match(line) is not None
            if _LOG_LINE.match(line) or (opening and len(run) >= _LOG_RUN and not line.endswith((".", "。"))):
                yield Form.LOG
            elif fenced or is_fence or _DRAWING.match(line):
                yield Form.CODE
            elif _HEADING.match(line) or (len(line) < _WRAPPED_FROM and line.endswith((":", "："))):
                yield Form.HEADING
            else:
                yield Form.PROSE
            fenced ^= is_fence


def _opening(line: str) -> str:
    """A line's first word with all numbers alike; nothing for a list item, a heading or a row of a table."""
    first = line.split(maxsplit=1)[0][:12]
    return "" if first[0] in "|#" or _marker(line).strip() else re.sub(r"\d+", "0", first)


def _marker(line: str) -> str:
    found = _MARKER.match(line)
    return found[0] if found else ""


def _wraps(previous: str, line: str) -> bool:
    """Whether `line` goes on with the sentence of the line before."""
    if _marker(line).strip() or line.lstrip().startswith("|") or previous.endswith((":", "：")) or _LABEL.match(line):
        return False
    return len(previous) >= _WRAPPED_FROM or (line.lstrip()[0].islower() and " " in previous.strip())


def _sentences(text: str, start: int, end: int) -> Iterator[Span]:
    for stop in _SENTENCE_END.finditer(text, start, end):
        if not _ABBREVIATION.search(text[max(stop.end() - _LONGEST_ABBREVIATION, start) : stop.end()]):
            yield start, stop.end()
            start = stop.end()
    yield start, end
