"""Opting in: a hook for one project or for all, a few lines in AGENTS.md, or the shim."""

import contextlib
import json
import os
import re
from pathlib import Path

from bd_related.agents.install.command import program_for
from bd_related.agents.install.edits import Change, edit
from bd_related.agents.install.guide import set_up_guide
from bd_related.agents.install.hooks import HARNESSES, edit_hooks, user_file
from bd_related.agents.install.memory import is_on, set_up_memory
from bd_related.agents.install.permission import permission_advice
from bd_related.agents.install.shim import set_up_shim
from bd_related.errors import BdRelatedError
from bd_related.sources.trust import trust


def set_up(target: str, directory: Path, *, user: bool, memory: bool, remove: bool) -> str:
    """Returns what it changed. Setting up a project also says that its settings are to be trusted."""
    if memory and user:
        raise BdRelatedError("the memory is for one project and one person; leave out --user")
    if target == "shim" and not memory:
        return set_up_shim(remove=remove)
    if target == "agents" and user:
        raise BdRelatedError("AGENTS.md belongs to one project; leave out --user")
    root = project_root(directory)
    if memory:
        changes = set_up_memory(root, target, remove=remove)
    elif target == "agents":
        changes = set_up_guide(root, remove=remove)
    elif target == "opencode":
        changes = _set_up_opencode(root, user=user, remove=remove)
    else:
        path = user_file(target) if user else root / HARNESSES[target].file
        changes = edit_hooks(path, target, HARNESSES[target].events, ["--user"] * user, remove=remove)
        changes += "" if remove else f"\n{HARNESSES[target].note}"
    if not remove and not memory and target != "agents":
        changes += f"\n{permission_advice(target)}"
    if remove and not user and not memory and is_on(root, target):
        changes += "\n" + set_up_memory(root, target, remove=True)
    if not user and not remove:
        with contextlib.suppress(OSError):  # only a hook for all projects asks
            trust(root)
    return changes


def project_root(start: Path) -> Path:
    if not start.is_dir():
        raise BdRelatedError(f"{start} is not a folder")
    start = start.resolve()
    return next((f for f in (start, *start.parents) if (f / ".beads").is_dir() or (f / ".git").exists()), start)


def _set_up_opencode(root: Path, *, user: bool, remove: bool) -> str:
    """It has no command hooks, so a small plug-in passes each call on."""
    folder = (
        Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode") if user else root / ".opencode"
    )
    path, template = folder / "plugins/bd-related.js", Path(__file__).with_name("opencode.js").read_text("utf-8")
    words = json.dumps([*program_for("opencode"), "hook", "opencode", *["--user"] * user])

    def replaced_by(new: str) -> Change:
        def change(text: str) -> str:
            if text and re.sub(r"(?m)(?<=words\] = ).*", '"@BD_RELATED@"', text) != template:
                raise BdRelatedError(f"{path} is not as this release writes it, and was left as it is; delete it first")
            return new

        return change

    return edit(path, replaced_by(template.replace('"@BD_RELATED@"', words)), replaced_by(""), remove=remove)
