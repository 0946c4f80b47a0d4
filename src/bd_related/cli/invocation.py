"""One run of a command, in the caller's own process or in the resident one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from bd_related.cli.output import Terminal

if TYPE_CHECKING:
    from bd_related.sync.host import Host
    from bd_related.tracker import Tracker


@dataclass(frozen=True)
class Invocation:
    """`given` is the standard input of a hook that was forwarded."""

    terminal: Terminal
    host: Callable[[], Host]
    given: bytes | None = None

    def open(
        self,
        directory: Path,
        export: Path | None,
        model: str | None,
        no_vectors: bool,
        *,
        remember: bool = True,
        downloads: bool = True,
    ) -> Tracker:
        from bd_related.tracker import open_tracker

        return open_tracker(
            directory,
            export,
            vectors=not no_vectors,
            model=model,
            remember=remember,
            downloads=downloads,
            host=self.host(),
        )


def invocation(context: typer.Context) -> Invocation:
    found: Invocation = context.obj
    return found


def terminal(context: typer.Context) -> Terminal:
    return invocation(context).terminal
