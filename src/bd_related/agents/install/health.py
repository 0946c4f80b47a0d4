"""What is installed for a project and whether it works. Each problem comes with the command that mends it."""

import contextlib
import json
import re
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from bd_related.agents.install.hooks import HARNESSES, commands_in, user_file
from bd_related.agents.install.memory import PERSONAL_FILE, TURN_ENDS
from bd_related.agents.install.setup import opencode_file, project_root
from bd_related.borrowed.settings import Choice, config_folder
from bd_related.errors import BdRelatedError
from bd_related.files import read_text
from bd_related.memory.capture import Capture
from bd_related.memory.folder import Memory, memory_root
from bd_related.sources.source import Source
from bd_related.store.hook_log import Call, calls_of
from bd_related.sync.status import HookStatus, Status
from bd_related.times import iso


class _Installed(NamedTuple):
    harness: str
    file: Path
    command: str
    is_users: bool

    @property
    def is_for_the_memory(self) -> bool:
        return " --memory " in self.command

    @property
    def setup(self) -> str:
        option = " --memory" if self.is_for_the_memory else " --user" * self.is_users
        return f"`bd-related setup {self.harness}{option}`"


def with_health(status: Status, source: Source, directory: Path) -> Status:
    """Of the checkout that `directory` is in, since each worktree has its own settings files."""
    if source.root is None:
        return status
    root, calls, problems = project_root(directory), calls_of(source.path), list[str]()
    installed = list(dict.fromkeys(_installed(root, problems)))
    hooks = [each for each in installed if not each.is_for_the_memory]
    last = {call.harness: call for call in calls}
    last_run = {harness: iso(int(call.time)) for harness, call in last.items()}
    listed = [HookStatus(h.harness, str(h.file), h.command, _exists(h.command), last_run.get(h.harness)) for h in hooks]
    unlisted = sorted(last.keys() - {hook.harness for hook in hooks})
    listed += (HookStatus(harness, None, None, True, last_run[harness]) for harness in unlisted)
    writing = Capture(config_folder(), memory_root(root)).harnesses()
    problems += (
        f"the hook in {each.file} starts a program that is not there; {each.setup} mends that"
        for each in installed
        if not _exists(each.command) and (each.harness in writing or not each.is_for_the_memory)
    )
    problems += filter(None, map(_failure_of, last.values()))
    problems += _of_the_judge(Choice(source.path).harnesses, hooks)
    problems += _of_the_memory(root, writing, installed)
    return replace(status, hooks=listed, memory=writing, warnings=[*status.warnings, *problems])


def memory_problems(root: Path) -> list[str]:
    writing = Capture(config_folder(), memory_root(root)).harnesses()
    return list(_of_the_memory(root, writing, list(_installed(root, []))))


def _installed(root: Path, problems: list[str]) -> Iterator[_Installed]:
    files = [(name, root / harness.file, False) for name, harness in HARNESSES.items()]
    files += [("claude", root / PERSONAL_FILE, False), *((name, user_file(name), True) for name in HARNESSES)]
    for harness, file, is_users in files:
        try:
            commands = commands_in(file)
            own = [_Installed(harness, file, command, is_users) for command in commands]
            problems += _deafness([each for each in own if not each.is_for_the_memory], commands)
            yield from own
        except BdRelatedError as error:
            problems.append(f"{error}; mend it by hand, then run `bd-related setup {harness}{' --user' * is_users}`")
    for is_users in (False, True):
        with contextlib.suppress(BdRelatedError, ValueError, TypeError):
            file = opencode_file(root, user=is_users)
            if words := re.search(r"words\] = (\[.*\])", read_text(file)):
                yield _Installed("opencode", file, shlex.join(json.loads(words[1])), is_users)


def _deafness(hooks: list[_Installed], events: dict[str, list[str]]) -> Iterator[str]:
    """Of the hooks in one file. A harness's first event is the one after a tool call."""
    for hook in hooks[:1]:
        needed = next(iter(HARNESSES[hook.harness].events))
        if not any(needed in events[each.command] for each in hooks):
            yield f"the hook in {hook.file} is not under {needed}, and so sees no claim; {hook.setup} mends that"


def _exists(command: str) -> bool:
    """A line that the user has put more around counts as right, unless it plainly names a program of ours."""
    with contextlib.suppress(ValueError):
        words = shlex.split(command)
        ours = next((word for word in words[: words.index("hook")] if re.search(r"bd-related|python", word)), "")
        return not ours or "$" in ours or shutil.which(Path(ours).expanduser()) is not None
    return True


def _failure_of(last: Call) -> str:
    if last.outcome not in ("failed", "timeout"):
        return ""
    mend = "`bd-related index` builds what it was waiting for"
    mend = mend if last.outcome == "timeout" else "`bd-related log` shows the call"
    return f"the last call of the hook from {last.harness} failed ({last.problem}); {mend}"


def _of_the_judge(harnesses: list[str], hooks: list[_Installed]) -> Iterator[str]:
    for harness in harnesses:
        if not any(hook.harness == harness and "--timeout" in hook.command for hook in hooks):
            setup = f"`bd-related setup {harness} --judge`"
            yield f"the judge is on, but no hook of {harness} here has time for it; {setup} mends that"


def _of_the_memory(root: Path, writing: list[str], installed: list[_Installed]) -> Iterator[str]:
    """A choice is kept by the project's path, and so is lost when its folder is renamed."""
    feeding = {each.harness: each for each in installed if each.is_for_the_memory}
    home = memory_root(root)
    was_moved = Memory(home).long.is_file() and not writing
    orphans = Capture(config_folder(), home).orphans() if was_moved else []
    for harness in TURN_ENDS:
        setup = f"`bd-related setup {harness} --memory`"
        if harness in writing and harness not in feeding:
            yield f"the memory gets no notes from {harness} here, since its hook is missing; {setup} mends that"
        elif was_moved and harness in feeding and (harness in orphans or not feeding[harness].is_users):
            yield f"the memory gets no notes from {harness} any more, as after a move; {setup} mends that"
