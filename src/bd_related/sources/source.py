"""Where tickets come from: an export file, a stream, or a workspace with its settings and perhaps a live bd."""

import contextlib
import sys
import time
from dataclasses import replace
from pathlib import Path

from bd_related.cache import cache_folder, digest, key_of
from bd_related.caller import Caller
from bd_related.document import Document
from bd_related.errors import BdRelatedError
from bd_related.files import read_state, readable, stamp_of, write_state
from bd_related.sources.lines import read_lines
from bd_related.sources.settings import Settings, load_settings
from bd_related.sources.state import Look, SourceState, Stamp, read_file
from bd_related.sources.trust import is_inside
from bd_related.sources.workspace import Workspace, archive_stamp, find_workspace, git_stamp, workspace_at
from bd_related.times import age

CODE_FILE = "repositories.json"
_MOST_REPOSITORIES = 8
_FLUSH_SECONDS = 35.0  # bd on SQLite writes its export up to 30 s after a change


class Source:
    """An export file. `arguments` lets another process open the same source; a stream has none."""

    live = False
    is_a_strangers = False  # a guest has found it in a clone where nobody has run `setup`
    root: Path | None = None  # the project's folder

    def __init__(self, path: Path) -> None:
        self.path = path
        self.cache = cache_folder(str(path.resolve()), None)
        self.arguments: list[str] = ["file", str(path)]

    def poll(self, look: Look = Look.FOR_CHANGES) -> SourceState:
        return read_file(self.path)

    def export(self, *, background: bool) -> None:
        """Take a full export, where the tracker is live."""

    def settings(self) -> Settings:
        return Settings()

    def routed(self, id: str) -> "Source | None":
        """The other tracker that bd would ask for this ID."""
        return None


class StreamSource(Source):
    """Standard input or a pipe, which can be read only once."""

    def __init__(self, path: Path) -> None:
        with readable(path), sys.stdin.buffer if str(path) == "-" else path.open("rb") as stream:
            lines = read_lines(stream, "standard input" if str(path) == "-" else str(path))
        stamp = Stamp(str(digest(b"\n".join(lines.lines))))
        self._state = SourceState("stream", lines.name, time.time(), stamp, lambda: lines)
        self.cache = cache_folder("standard input", None)
        self.arguments = []

    def poll(self, look: Look = Look.FOR_CHANGES) -> SourceState:
        return self._state


class WorkspaceSource(Source):
    def __init__(self, workspace: Workspace, cache: Path | None = None) -> None:
        self.workspace = workspace
        self.path, self.root = workspace.home, workspace.beads.parent
        self.cache = cache or workspace.cache
        self.arguments = ["guest" if workspace.boundary else "workspace", str(workspace.home)]
        self._live, self.is_a_strangers = None, workspace.boundary is not None
        if workspace.dolt_mode:
            from bd_related.sources.beads.live import Live

            self._live, self.live = Live(workspace, self.cache), True

    def poll(self, look: Look = Look.FOR_CHANGES) -> SourceState:
        beads = self.workspace.beads
        settings = self.settings()
        if self._live:
            found = self._live.poll(look, memories=settings.memories)
        elif export := self.workspace.export:
            found = _beside_sqlite(read_file(export), beads)
        else:
            raise BdRelatedError(f"{beads} has neither issues.jsonl nor a Dolt database; export one, or use --tracker")
        warnings = (*self.workspace.warnings, *settings.warnings, *found.warnings)
        stamps = {root: own for root in (beads.parent, *self._code()) if settings.commits and (own := git_stamp(root))}
        moved = "\n".join(stamps.values())
        home = self.workspace.home
        archive = archive_stamp(home) if settings.archive else ""
        stamp = found.stamp._replace(memories=settings.memories, commits=bool(moved), archive=archive)
        found = replace(found, warnings=warnings, stamp=stamp, repositories=tuple(stamps), git_stamp=moved, home=home)
        return _with_markdown(found, self.workspace, settings.markdown)

    def export(self, *, background: bool) -> None:
        if self._live:
            self._live.export(background=background, memories=self.settings().memories)

    def settings(self) -> Settings:
        return load_settings(self.workspace.beads)

    def routed(self, id: str) -> Source | None:
        from bd_related.sources.routes import routed

        other = routed(self.workspace, id)
        return WorkspaceSource(other) if other else None

    def _code(self) -> list[Path]:
        """The other repositories from which this tracker has been used. The cache remembers them for all callers."""
        known, own = read_state(self.cache / CODE_FILE).get("folders", []), self.workspace.code
        if own and str(own) not in known:
            known = [*known, str(own)][-_MOST_REPOSITORIES:]
            with contextlib.suppress(OSError):
                write_state(self.cache / CODE_FILE, {"folders": known})
        return [folder for folder in map(Path, known) if is_inside(folder, self.workspace.boundary) and folder.is_dir()]


def open_source(directory: Path, tracker: Path | None, caller: Caller, beads_dir: str = "") -> Source:
    """The export `tracker`, or else the workspace found from `directory`. `beads_dir` stands in for BEADS_DIR."""
    if tracker is None:
        return WorkspaceSource(find_workspace(directory, caller, beads_dir))
    tracker = caller.folder / tracker
    with readable(tracker):
        if str(tracker) == "-" or tracker.is_fifo():
            return StreamSource(tracker)
        if tracker.is_dir():
            raise BdRelatedError(f"{tracker} is a folder; --tracker takes an export, and -C a project")
        tracker.stat()
    return Source(tracker.absolute())


def reopen_source(arguments: list[str], caller: Caller) -> Source:
    kind, path = arguments
    if kind == "file":
        return Source(Path(path))
    if kind == "guest":
        return WorkspaceSource(find_workspace(Path(path).parent, replace(caller, guest=True)))
    if workspace := workspace_at(Path(path), caller, []):
        return WorkspaceSource(workspace)
    raise BdRelatedError(f"{path} is no workspace any more")


def _beside_sqlite(found: SourceState, beads: Path) -> SourceState:
    """Warns when the database has changes that were never written to the export."""
    changed = 0.0
    for file in (*beads.glob("*.db"), *beads.glob("*.db-wal")):
        with contextlib.suppress(OSError):  # the log comes and goes, and is empty while it is only read
            if file.suffix == ".db" or file.stat().st_size:
                changed = max(changed, file.stat().st_mtime)
    if changed - found.dated <= _FLUSH_SECONDS:
        return found
    warning = (
        f"{Path(found.name).name} is {age(time.time() - found.dated)} old and older than the database beside it, "
        "so it may be stale; `bd sync --flush-only` writes it again"
    )
    return replace(found, warnings=(warning,), stale=warning)


def _with_markdown(found: SourceState, workspace: Workspace, globs: tuple[str, ...]) -> SourceState:
    """The files that the settings name, and those of the memory."""
    root = workspace.beads.parent
    if not globs and not (root / "memory").is_dir():
        return found
    from bd_related.sources.markdown import find_markdown
    from bd_related.sources.notes import memory_files, read_notes

    def read_records() -> list[Document]:
        from bd_related.sources.records import read_markdown  # its parsers load only when a file has changed

        with readable(root):
            return [*read_markdown(root, files), *read_notes(root, notes)]

    with readable(root):
        notes = [path for path in memory_files(root) if is_inside(path, workspace.boundary)]
        named, warnings = find_markdown(root, globs, workspace.boundary)
        files = [path for path in named if path not in notes]
        stamp = key_of(" ".join(f"{file} {stamp_of(file)}" for file in (*files, *notes)))
    return replace(
        found,
        stamp=found.stamp._replace(markdown=str(stamp)),
        read_markdown=read_records,
        warnings=(*found.warnings, *warnings),
    )
