"""The other trackers that a project draws on: those that its settings name, and those that its routes lead to."""

import os
from pathlib import Path

from bd_related.errors import BdRelatedError
from bd_related.files import read_state, readable, write_state
from bd_related.sources.routes import route_folders, routes_file
from bd_related.sources.settings import load_settings
from bd_related.sources.trust import choice_file
from bd_related.sources.workspace import Workspace, checkout_of, workspace_at


def named_folders(workspace: Workspace) -> list[Path]:
    """After following every link, so that no later change of one can redirect an approval."""
    root = workspace.beads.parent
    folders = (
        Path(os.path.realpath(root / os.path.expanduser(name))) for name in load_settings(workspace.beads).trackers
    )
    projects = (folder.parent if folder.name == ".beads" else folder for folder in folders)
    return [project for project in dict.fromkeys(projects) if project != root]


def approved_folders(workspace: Workspace) -> list[Path]:
    return list(map(Path, read_state(choice_file("trackers", workspace.home)).get("folders", [])))


def approve(workspace: Workspace) -> list[Path]:
    """Those that are named or routed to now, and no others."""
    folders = list(
        dict.fromkeys([*named_folders(workspace), *(route_folders(workspace) if _owns_routes(workspace) else ())])
    )
    file = choice_file("trackers", workspace.home)
    if folders:
        file.parent.mkdir(parents=True, exist_ok=True)
        write_state(file, {"folders": list(map(str, folders))})
    else:
        file.unlink(missing_ok=True)
    return folders


def may_follow_route(workspace: Workspace) -> bool:
    """Without approval. A route that can have come with a pull puts nothing into an agent's context by itself."""
    return not (workspace.caller.unasked and _owns_routes(workspace))


def other_workspace(workspace: Workspace, folder: Path) -> Workspace:
    """Of the project in `folder` itself, and never one above it."""
    with readable(folder):
        found = workspace_at(folder / ".beads", workspace.caller, [])
        if found is None:
            raise BdRelatedError("it has no Beads workspace" if folder.is_dir() else "there is no such folder")
        if found.export and not found.dolt_mode and not found.export.is_file():
            raise BdRelatedError(f"its {found.export.name} is no regular file")
    return found


def _owns_routes(workspace: Workspace) -> bool:
    file, root = routes_file(workspace), workspace.beads.parent
    return file is not None and file.is_relative_to(checkout_of(root) or root)
