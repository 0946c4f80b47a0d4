"""Turning the memory on for one person in one project."""

import os
from pathlib import Path

from bd_related.agents.install.committed import git_says
from bd_related.agents.install.hooks import edit_hooks, user_file
from bd_related.borrowed.settings import config_folder
from bd_related.errors import BdRelatedError
from bd_related.memory.capture import Capture
from bd_related.memory.command import PROMPT, PROMPT_FILE
from bd_related.memory.folder import Memory, memory_root

TURN_ENDS = {"claude": "Stop", "codex": "Stop", "gemini": "AfterAgent"}
PERSONAL_FILE = ".claude/settings.local.json"


def is_on(root: Path, harness: str) -> bool:
    return any(Capture(config_folder(), top).choice(harness).exists() for top in (root, memory_root(root)))


def set_up_memory(root: Path, harness: str, *, remove: bool) -> str:
    """Only Claude Code has personal settings for a project. The others get the hook in the user's own settings."""
    if harness not in TURN_ENDS:
        raise BdRelatedError(f"--memory works with {', '.join(TURN_ENDS)}, which tell a hook how a turn ended")
    capture = Capture(config_folder(), memory_root(root))
    choice, path = capture.choice(harness), root / PERSONAL_FILE if harness == "claude" else user_file(harness)
    if harness == "claude" and not remove and git_says(root, "ls-files", PERSONAL_FILE):
        raise BdRelatedError(f"{path} is committed, and the memory is one person's choice; take it out of git first")
    is_used_elsewhere = harness != "claude" and any(
        other != choice for other in capture.folder.parent.glob(f"*/{choice.name}")
    )
    if remove and is_used_elsewhere:
        changes = f"{path}: the hook stays, for your other projects"
    else:
        changes = edit_hooks(path, harness, {TURN_ENDS[harness]: ""}, ["--memory", str(capture.config)], remove=remove)
    if remove:
        for each in (choice, Capture(config_folder(), root).choice(harness)):
            each.unlink(missing_ok=True)
        return f"{changes}\nThe notes in memory/ stay."
    capture.folder.mkdir(0o700, parents=True, exist_ok=True)
    choice.write_bytes(os.fsencode(capture.root))
    if not (capture.config / PROMPT_FILE).exists():
        (capture.config / PROMPT_FILE).write_text(PROMPT, "utf-8")
    if harness == "claude":
        _keep_out_of_git(root)
    with (memory := Memory(capture.root)).locked():
        memory.start()
    return (
        f"{changes}\nNotes go to {memory.folder}; read them before you commit them. "
        "`bd-related memory load` prints them.\n"
        f"A note names the claimed ticket if the main hook (`bd-related setup {harness}`, or the plugin) saw the claim."
    )


def _keep_out_of_git(root: Path) -> None:
    """In this clone's own list, which is not committed either."""
    listed = git_says(root, "rev-parse", "--git-path", "info/exclude")
    if listed and not git_says(root, "check-ignore", PERSONAL_FILE):
        (root / listed).parent.mkdir(exist_ok=True)
        with (root / listed).open("a") as file:
            file.write(f"\n**/{PERSONAL_FILE}\n")
