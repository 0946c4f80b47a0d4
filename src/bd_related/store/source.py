"""Where tickets come from: an export file, a stream, or a workspace with its settings and perhaps a live bd."""

import sys
import time
from dataclasses import replace
from pathlib import Path

from bd_related.errors import BdRelatedError
from bd_related.store.cache import cache_folder, digest, key_of
from bd_related.store.files import readable, stamp_of
from bd_related.store.lines import Lines, read_lines
from bd_related.store.reading import Reading, read_file
from bd_related.store.settings import load_settings
from bd_related.store.workspace import Workspace, find_workspace


class Source:
    """An export file. `arguments` lets another process open the same source; a stream has none."""

    live = False

    def __init__(self, path: Path) -> None:
        self.path = path
        self.cache = cache_folder(str(path.resolve()), None)
        self.arguments: list[str] = ["file", str(path)]

    def poll(self, *, ask_bd: bool = True) -> Reading:
        return read_file(self.path)

    def export(self, *, background: bool) -> None:
        """Take a full export, where the tracker is live."""


class StreamSource(Source):
    """Standard input or a pipe, which can be read only once."""

    def __init__(self, path: Path) -> None:
        with readable(path), sys.stdin.buffer if str(path) == "-" else path.open("rb") as stream:
            lines = read_lines(stream, "standard input" if str(path) == "-" else str(path))
        stamp = str(digest(b"\n".join(lines.lines)))
        self._reading = Reading("stream", lines.name, time.time(), stamp, lambda: lines)
        self.cache = cache_folder("standard input", None)
        self.arguments = []

    def poll(self, *, ask_bd: bool = True) -> Reading:
        return self._reading


class WorkspaceSource(Source):
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.cache = cache_folder(str(workspace.beads), workspace.beads)
        self.arguments = ["workspace", str(workspace.beads)]
        self._live = None
        if workspace.dolt_mode:
            from bd_related.store.live import Live

            self._live, self.live = Live(workspace, self.cache), True

    def poll(self, *, ask_bd: bool = True) -> Reading:
        beads = self._workspace.beads
        settings = load_settings(beads)
        if self._live:
            found = self._live.poll(ask_bd=ask_bd, memories=settings.memories)
        elif export := self._workspace.export:
            found = read_file(export)
        else:
            raise BdRelatedError(f"{beads} has neither issues.jsonl nor a Dolt database; export one, or use --tracker")
        warnings = (*self._workspace.warnings, *settings.warnings, *found.warnings)
        found = replace(found, warnings=warnings, memories=settings.memories)
        return _with_markdown(found, beads.parent, settings.markdown) if settings.markdown else found

    def export(self, *, background: bool) -> None:
        if self._live:
            self._live.export(background=background, memories=load_settings(self._workspace.beads).memories)


def open_source(directory: Path, tracker: Path | None) -> Source:
    if tracker is None:
        return WorkspaceSource(find_workspace(directory))
    with readable(tracker):
        if str(tracker) == "-" or tracker.is_fifo():
            return StreamSource(tracker)
        if tracker.is_dir():
            raise BdRelatedError(f"{tracker} is a folder; --tracker takes an export, and -C a project")
        tracker.stat()
    return Source(tracker.absolute())


def reopen_source(arguments: list[str]) -> Source:
    kind, path = arguments
    return Source(Path(path)) if kind == "file" else WorkspaceSource(Workspace(Path(path)))


def _with_markdown(found: Reading, root: Path, globs: tuple[str, ...]) -> Reading:
    from bd_related.store.markdown import find_markdown, section_lines

    def load() -> Lines:
        tickets = found.load()
        return replace(tickets, lines=tickets.lines + [line for file in files for line in section_lines(root, file)])

    with readable(root):
        files, warnings = find_markdown(root, globs)
        stamp = key_of(" ".join(f"{file} {stamp_of(file)}" for file in files))
    return replace(found, stamp=f"{found.stamp}+{stamp}", load=load, warnings=(*found.warnings, *warnings))
