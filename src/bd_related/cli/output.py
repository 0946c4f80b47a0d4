"""Writing to the terminal: answers on stdout, and warnings, errors and progress on stderr."""

from __future__ import annotations

import codecs
import io
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from bd_related.text.harmless import single_line

if TYPE_CHECKING:
    from bd_related.answers.types import Report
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


def _plain(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    return "".join(_PLAIN.get(character, "?") for character in error.object[error.start : error.end]), error.end


class Terminal:
    """A caller's streams. One that is not UTF-8 gets the nearest plain characters."""

    def __init__(self, out: TextIO, err: TextIO) -> None:
        self.out, self.err = out, err
        codecs.register_error("bd-related", _plain)
        for stream in (out, err):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="bd-related")

    def print(self, text: str) -> None:
        print(text, file=self.out, flush=True)

    def print_json(self, value: object) -> None:
        utf8 = codecs.lookup(self.out.encoding or "ascii").name == "utf-8"
        text = json.dumps(value, indent=2, ensure_ascii=not utf8)
        self.print(text.translate({code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029)}))

    def show(self, report: Report, render: Callable[[], str], *, as_json: bool) -> None:
        if as_json:
            self.print_json(report.to_dict())
        else:
            self.print(render())
            self.warn(report.warnings)

    def warn(self, warnings: list[str]) -> None:
        for warning in warnings:
            print(f"Warning: {single_line(warning)}", file=self.err)

    def fail(self, message: str, *, as_json: bool) -> None:
        if as_json:
            self.print_json({"error": single_line(message)})
        else:
            print(f"Error: {single_line(message)}", file=self.err)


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
