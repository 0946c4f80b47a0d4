"""Opting in: a hook for one project or for all, a few lines in AGENTS.md, or the shim."""

import contextlib
import json
import os
import re
from pathlib import Path

from bd_related.agents.hook.deadline import USUAL_TIMEOUT
from bd_related.agents.install.command import program_for
from bd_related.agents.install.committed import worktree_advice
from bd_related.agents.install.edits import edit
from bd_related.agents.install.guide import set_up_guide
from bd_related.agents.install.hooks import HARNESSES, edit_hooks, timeout_flag, user_file
from bd_related.agents.install.judge import JudgeSetup, turn_judge_off
from bd_related.agents.install.memory import is_on, set_up_memory
from bd_related.agents.install.permission import permission_advice
from bd_related.agents.install.shim import set_up_shim
from bd_related.caller import Caller
from bd_related.errors import BdRelatedError, NoWorkspaceError, first_line
from bd_related.sources.others import approve
from bd_related.sources.trust import trust
from bd_related.sources.workspace import find_workspace
from bd_related.text.harmless import single_line

_PLUG_IN = "plugins/bd-related.js"
_TIMEOUT = re.compile(r"(?<=timeout: )\d+(?=_000)")  # in the plug-in for opencode


def set_up(target: str, directory: Path, *, user: bool, memory: bool, judge: bool, remove: bool) -> str:
    """Returns what it changed. Setting up a project also says that its settings are to be trusted."""
    if user and (memory or judge):
        raise BdRelatedError(f"the {'memory' if memory else 'judge'} is for one project and person; leave out --user")
    if judge and target in ("agents", "shim"):
        raise BdRelatedError("--judge needs a harness with a hook; by hand, `bd-related ID --judge` needs no setup")
    if target == "shim" and not memory:
        return set_up_shim(remove=remove)
    if target == "agents" and user:
        raise BdRelatedError("AGENTS.md belongs to one project; leave out --user")
    root = project_root(directory)
    judging = JudgeSetup(root, target) if judge and not remove else None
    changes = [set_up_memory(root, target, remove=remove)] if memory else []
    if judging:
        changes += [_set_up_hook(root, target, [timeout_flag(judging.timeout)], remove=False), judging.turn_on()]
    elif judge:
        changes.append(turn_judge_off(root, target) or f"The judge was not set up for {target} here.")
        changes.append(f"The hook stays as it is; `bd-related setup {target} --remove` takes it out.")
    elif not memory:
        changes += _set_up_plainly(root, target, user=user, remove=remove)
    if not user and not remove:
        with contextlib.suppress(OSError):  # only a hook for all projects asks
            trust(root)
        changes.append(_approve_trackers(root))
    return "\n".join(filter(None, changes))


def _approve_trackers(root: Path) -> str:
    try:
        folders = approve(find_workspace(root, Caller()))
    except NoWorkspaceError:
        return ""
    except (BdRelatedError, OSError) as error:
        return f"No other tracker was approved, since {first_line(error)}."
    lines = [f"  {single_line(str(folder))}{' (not there now)' * (not folder.is_dir())}" for folder in folders]
    return "\n".join(["You have approved these other trackers, which answers here now draw on:", *lines] * bool(lines))


def _set_up_plainly(root: Path, target: str, *, user: bool, remove: bool) -> list[str]:
    """Taking a project's hook out also turns off its memory and its judge."""
    if target == "agents":
        return [set_up_guide(root, remove=remove)]
    changes = [_set_up_hook(root, target, ["--user"] * user, remove=remove)]
    if not remove:
        changes.append(permission_advice(target))
    elif not user:
        changes += [
            set_up_memory(root, target, remove=True) if is_on(root, target) else "",
            turn_judge_off(root, target),
        ]
    return changes


def _set_up_hook(root: Path, target: str, flags: list[str], *, remove: bool) -> str:
    if target == "opencode":
        file, changes = f".opencode/{_PLUG_IN}", [_set_up_opencode(root, flags, remove=remove)]
    else:
        file, events = HARNESSES[target].file, HARNESSES[target].events
        path = user_file(target) if "--user" in flags else root / file
        changes = [edit_hooks(path, target, events, flags, remove=remove), HARNESSES[target].note * (not remove)]
    if not remove and "--user" not in flags:
        changes.append(worktree_advice(root, file, target))
    return "\n".join(filter(None, changes))


def project_root(start: Path) -> Path:
    if not start.is_dir():
        raise BdRelatedError(f"{start} is not a folder")
    start = start.resolve()
    return next((f for f in (start, *start.parents) if (f / ".beads").is_dir() or (f / ".git").exists()), start)


def opencode_file(root: Path, *, user: bool) -> Path:
    users = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode")
    return (users if user else root / ".opencode") / _PLUG_IN


def _set_up_opencode(root: Path, flags: list[str], *, remove: bool) -> str:
    """It has no command hooks, so a small plug-in passes each call on."""
    path = opencode_file(root, user="--user" in flags)
    template = Path(__file__).with_name("opencode.js").read_text("utf-8")

    def take_out(text: str) -> str:
        if text and _TIMEOUT.sub("10", re.sub(r"(?m)(?<=words\] = ).*", '"@BD_RELATED@"', text)) != template:
            raise BdRelatedError(f"{path} is not as this release writes it, and was left as it is; delete it first")
        return ""

    def add(text: str) -> str:
        take_out(text)
        own = flags or re.findall(r"--timeout=\d+", text)
        seconds = "".join(own).partition("=")[2] or str(USUAL_TIMEOUT)
        words = json.dumps([*program_for("opencode"), "hook", "opencode", *own])
        return _TIMEOUT.sub(seconds, template).replace('"@BD_RELATED@"', words)

    return edit(path, add, take_out, remove=remove)
