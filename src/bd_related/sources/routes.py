"""`routes.jsonl`, by which bd sends an ID to another tracker."""

import contextlib
from collections.abc import Iterator

from bd_related.files import read_text
from bd_related.sources.jsonl import BadRecordError, load_json
from bd_related.sources.trust import is_inside
from bd_related.sources.workspace import Workspace, confined, workspace_at


def routed(workspace: Workspace, id: str) -> Workspace | None:
    """By the longest prefix that fits, in the nearest such file. Gas Town keeps one above all its projects."""
    files = (folder / ".beads/routes.jsonl" for folder in workspace.beads.parents)
    file = next((file for file in files if file.is_file()), None)
    if file is None:
        return None
    fitting = [route for route in _routes(read_text(file)) if id.strip().startswith(route[0].rstrip("-") + "-")]
    if not fitting:
        return None
    path = max(fitting, key=lambda route: len(route[0]))[1]
    project = file.parents[1] / path
    if not is_inside(file, workspace.boundary) or not is_inside(project, workspace.boundary):
        return None
    found = workspace_at(project / ".beads", workspace.caller, [])
    if found and workspace.boundary:
        found = confined(found, project.resolve())
    return found if found and found.home != workspace.home else None


def _routes(text: str) -> Iterator[tuple[str, str]]:
    """Prefixes and paths. As in bd, any other line is skipped."""
    for line in text.splitlines():
        with contextlib.suppress(BadRecordError):
            match load_json(line.encode()):
                case {"prefix": str(prefix), "path": str(path)} if "\0" not in path:
                    yield prefix, path
