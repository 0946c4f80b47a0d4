"""`routes.jsonl`, by which bd sends an ID to another tracker."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path

from bd_related.files import read_text
from bd_related.sources.jsonl import BadRecordError, load_json
from bd_related.sources.trust import is_inside
from bd_related.sources.workspace import Workspace, confined, workspace_at


def routes_file(workspace: Workspace) -> Path | None:
    """The nearest. Gas Town keeps one above all its projects."""
    files = (folder / ".beads/routes.jsonl" for folder in workspace.beads.parents)
    return next((file for file in files if file.is_file()), None)


def routes_of(workspace: Workspace) -> dict[str, Path]:
    """The project of each prefix. As in bd, any other line is skipped."""
    file, routes = routes_file(workspace), {}
    if file is None or not is_inside(file, workspace.boundary):
        return {}
    for line in read_text(file).splitlines():
        with contextlib.suppress(BadRecordError):
            match load_json(line.encode()):
                case {"prefix": str(prefix), "path": str(path)} if "\0" not in path:
                    routes[prefix.rstrip("-")] = Path(os.path.realpath(file.parents[1] / path))
    return routes


def route_folders(workspace: Workspace) -> list[Path]:
    return [folder for folder in routes_of(workspace).values() if folder != workspace.beads.parent]


def route_for(workspace: Workspace, routes: Mapping[str, Path], id: str) -> Path | None:
    """By the longest prefix that fits."""
    prefix = max((prefix for prefix in routes if id.strip().startswith(f"{prefix}-")), key=len, default=None)
    return routes[prefix] if prefix is not None and is_inside(routes[prefix], workspace.boundary) else None


def routed(workspace: Workspace, id: str) -> Workspace | None:
    project = route_for(workspace, routes_of(workspace), id)
    found = workspace_at(project / ".beads", workspace.caller, []) if project else None
    if found and project and workspace.boundary:
        found = confined(found, project)
    return found if found and found.home != workspace.home else None
