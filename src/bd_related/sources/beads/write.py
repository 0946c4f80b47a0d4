"""Changing one ticket at a person's request: one call of bd, and never an edit of the export."""

import contextlib
import os
import re
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from bd_related import limits
from bd_related.document import CLOSED
from bd_related.errors import BdRelatedError
from bd_related.files import decode, replacing
from bd_related.sources.beads.client import BdError, started
from bd_related.sources.workspace import Workspace

_SECONDS = 30.0
_REFUSAL = re.compile(r"^(?:Error|cannot) ", re.MULTILINE)  # after which some versions still exit with 0
_ONE_AT_A_TIME = threading.Lock()  # or the second would take the first one's ticket for the last touched
Field = Literal["title", "description", "priority", "status", "assignee"]


@dataclass(frozen=True)
class Change:
    """`text` is a comment or a reason, and `fields` are an edit's new values. `was` are those that the person saw.

    With `force`, a ticket is closed although another blocks it, or taken from its assignee.
    """

    id: str
    action: Literal["comment", "edit", "close", "reopen", "delete"]
    text: str = ""
    fields: dict[Field, str] = field(default_factory=dict)
    was: dict[Field, str] = field(default_factory=dict)
    force: bool = False


def write(workspace: Workspace, change: Change) -> None:
    """Raises with bd's own message."""
    _check(change)
    with _ONE_AT_A_TIME, _keeping_last_touched(workspace.beads / "last-touched", change.id):
        refusal = _refusal(workspace, change)
        # Later versions take a ticket from the agent at work on it only when told to, and the person has just done so.
        if "--force" in refusal and "assignee" in change.fields and change.fields.get("status") != CLOSED:
            refusal = _refusal(workspace, replace(change, force=True))
    if refusal:
        raise BdError(f"bd said: {refusal}")


def _refusal(workspace: Workspace, change: Change) -> str:
    """Runs bd. Returns what it said if it did not make the change."""
    with tempfile.TemporaryDirectory() as scratch, started(workspace, _arguments(change, Path(scratch)), {}) as process:
        try:
            output, errors = map(decode, process.communicate(timeout=_SECONDS))
        except subprocess.TimeoutExpired as error:
            raise BdError(f"bd did not answer within {_SECONDS:g} s; look whether the change was made") from error
    if process.returncode or _REFUSAL.search(errors):
        return (errors or output).strip()[:1000] or f"exit code {process.returncode}"
    return ""


def _check(change: Change) -> None:
    if change.action in ("comment", "close") and not change.text.strip():
        raise BdRelatedError(f"write a {'comment' if change.action == 'comment' else 'reason'} first")
    if change.action == "edit" and not change.fields:
        raise BdRelatedError("nothing was changed")
    for text in (change.text, *change.fields.values()):
        if re.search("[\0\ud800-\udfff]", text):
            raise BdRelatedError("the text has a character that bd cannot be given; take out what was pasted last")
        if len(text.encode()) > limits.WRITTEN_BYTES:
            raise BdRelatedError(f"the text is longer than the limit of {limits.WRITTEN_BYTES:,} bytes")


def _arguments(change: Change, scratch: Path) -> list[str]:
    """A value is joined to its option, and the ID and a comment follow `--`. So no text is ever read as an option."""
    if change.action == "comment":
        return ["comments", "add", "--", change.id, change.text]
    if change.action == "delete":
        return ["delete", "--force", "--", change.id]
    if change.action != "edit":
        reason = [f"--reason={change.text}"] if change.text else []
        return [change.action, *reason, *["--force"] * change.force, "--", change.id]
    options = [f"--{name}={value}" for name, value in change.fields.items()]
    if "--description=-" in options:  # which bd takes for standard input
        (scratch / "description").write_text("-")
        options[options.index("--description=-")] = f"--body-file={scratch / 'description'}"
    return ["update", *options, *["--force"] * change.force, "--", change.id]


@contextlib.contextmanager
def _keeping_last_touched(path: Path, id: str) -> Iterator[None]:
    """An agent's next claim without an ID would take this ticket. What an agent has written there meanwhile stays."""
    before = path.read_bytes() if path.is_file() else None
    try:
        yield
    finally:
        after = path.read_bytes() if path.is_file() else None
        if after != before and (after or b"").strip() in (id.encode(), b""):
            if before is None:
                path.unlink(missing_ok=True)
            else:
                with replacing(path) as file:
                    os.chmod(file.name, 0o600)
                    file.write(before)
