"""Writing to the terminal: answers on stdout, and warnings, errors and progress on stderr."""

from __future__ import annotations

import codecs
import io
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from bd_related.answers.render import render_answer
from bd_related.text.harmless import single_line

if TYPE_CHECKING:
    from bd_related.answers.types import Answer, Report
    from bd_related.index.build import Progress

_PLAIN = {
    "✓": "x",
    "○": "o",
    "◐": ">",
    "●": "!",
    "❄": "*",
    "◇": "-",
    "§": "#",
    "·": "-",
    "…": "...",
    "—": "-",
    "›": ">",
}


def prepare_streams() -> None:
    """A terminal that is not UTF-8 gets the nearest plain characters."""

    def plain(error: UnicodeError) -> tuple[str, int]:
        if not isinstance(error, UnicodeEncodeError):
            raise error
        return "".join(_PLAIN.get(character, "?") for character in error.object[error.start : error.end]), error.end

    codecs.register_error("bd-related", plain)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="bd-related")


def print_json(value: object) -> None:
    utf8 = codecs.lookup(sys.stdout.encoding or "ascii").name == "utf-8"
    text = json.dumps(value, indent=2, ensure_ascii=not utf8)
    print(text.translate({code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029)}))


def show(report: Report, render: Callable[[], str], *, as_json: bool) -> None:
    if as_json:
        print_json(report.to_dict())
        return
    print(render())
    sys.stdout.flush()
    warn(report.warnings)


def show_answer(answer: Answer, *, as_json: bool) -> None:
    show(answer, lambda: render_answer(answer), as_json=as_json)


def warn(warnings: list[str]) -> None:
    for warning in warnings:
        print(f"Warning: {single_line(warning)}", file=sys.stderr)


def fail(message: str, *, as_json: bool) -> None:
    if as_json:
        print_json({"error": single_line(message)})
    else:
        print(f"Error: {single_line(message)}", file=sys.stderr)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, TaskID, TextColumn, TimeRemainingColumn
    from rich.progress import Progress as Bars

    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    bars = Bars(*columns, console=Console(stderr=True), redirect_stdout=False, refresh_per_second=4)
    tasks: dict[str, TaskID] = {}

    def advance(stage: str, done: int, total: int) -> None:
        if stage not in tasks:
            bars.start()
            tasks[stage] = bars.add_task(stage, completed=done, total=total)
        bars.update(tasks[stage], completed=done, total=total)

    try:
        yield advance
    finally:
        if tasks:
            bars.stop()
