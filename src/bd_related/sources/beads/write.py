"""Changing one ticket at a person's request: always through bd, and never an edit of the export."""

import contextlib
import json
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
from bd_related.document import CLOSED, DISCOVERED, Document
from bd_related.errors import BdRelatedError
from bd_related.files import decode, replacing
from bd_related.sources.beads import questions
from bd_related.sources.beads.client import Bd, BdError, rows, started
from bd_related.sources.jsonl import parse_record
from bd_related.sources.workspace import Workspace

_SECONDS = 30.0
_REFUSAL = re.compile(r"^(?:Error|cannot) ", re.MULTILINE)  # after which some versions still exit with 0
_ONE_AT_A_TIME = threading.Lock()  # or the second would take the first one's ticket for the last touched
Field = Literal["title", "description", "priority", "status", "assignee", "parent", "close_reason"]


@dataclass(frozen=True)
class Change:
    """`text` is a comment, a reason or a blocker's ID. `fields` are new values, and `was` those that the person saw.

    A ticket that is created follows up `id`, if there is one.
    With `force`, a ticket is closed although another blocks it, or taken from its assignee.
    """

    id: str
    action: Literal["comment", "edit", "close", "reopen", "delete", "create", "block", "unblock"]
    text: str = ""
    fields: dict[Field, str] = field(default_factory=dict)
    was: dict[Field, str] = field(default_factory=dict)
    force: bool = False


def as_it_is_now(workspace: Workspace, id: str) -> Document:
    """From bd itself and with a write's patience, since a copy may be too old to tell a conflict."""
    try:
        listed = rows(Bd(workspace, _SECONDS).run(*questions.tickets_named([id])))
    except BdError as error:
        raise BdError(f"{error}, so a change by an agent cannot be ruled out; nothing was saved") from error
    records = (parse_record(json.dumps(row).encode()) for row in listed if row.get("id") == id)
    if ticket := next((record.document for record in records if record), None):
        return ticket
    raise BdRelatedError(f"{id} is no longer in the tracker; nothing was saved")


def write(workspace: Workspace, change: Change) -> str:
    """Returns the ticket's ID, which may be new. Raises with bd's own message."""
    _check(change)
    with _ONE_AT_A_TIME, _keeping_last_touched(workspace.beads / "last-touched") as ours:
        ours += [change.id, change.text]
        output = _run(workspace, change)
        if change.action == "create":
            ours += output.split()[-1:]
        if change.action == "reopen" and change.fields:
            _run(workspace, Change(change.id, "edit", fields=change.fields))
        return ours[-1] if change.action == "create" else change.id


def _run(workspace: Workspace, change: Change) -> str:
    with tempfile.TemporaryDirectory() as scratch, started(workspace, _arguments(change, Path(scratch)), {}) as process:
        try:
            output, errors = map(decode, process.communicate(timeout=_SECONDS))
        except subprocess.TimeoutExpired as error:
            raise BdError(f"bd did not answer within {_SECONDS:g} s; look whether the change was made") from error
    if not process.returncode and not _REFUSAL.search(errors):
        return output
    refusal = (errors or output).strip()[:1000] or f"exit code {process.returncode}"
    # Later versions take a ticket from the agent at work on it only when told to, and the person has just done so.
    takes_it = change.action == "edit" and "assignee" in change.fields and change.fields.get("status") != CLOSED
    if takes_it and "--force" in refusal and not change.force:
        return _run(workspace, replace(change, force=True))
    raise BdError(f"bd said: {refusal}")


def _check(change: Change) -> None:
    if change.action in ("comment", "close") and not change.text.strip():
        raise BdRelatedError(f"write a {'comment' if change.action == 'comment' else 'reason'} first")
    if change.action == "edit" and not change.fields:
        raise BdRelatedError("nothing was changed")
    if change.action == "create" and not change.fields.get("title", "").strip():
        raise BdRelatedError("write a title first")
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
    if change.action in ("block", "unblock"):
        return ["dep", "add" if change.action == "block" else "remove", "--", change.id, change.text]
    if change.action in ("close", "reopen"):
        reason = [f"--reason={change.text}"] if change.text else []
        return [change.action, *reason, *["--force"] * change.force, "--", change.id]
    options = [f"--{name}={value}" for name, value in change.fields.items()]
    if "--description=-" in options:  # which bd takes for standard input
        (scratch / "description").write_text("-")
        options[options.index("--description=-")] = f"--body-file={scratch / 'description'}"
    if change.action == "create":
        return ["create", *options, *[f"--deps={DISCOVERED}:{change.id}"] * bool(change.id), "--silent"]
    return ["update", *options, *["--force"] * change.force, "--", change.id]


@contextlib.contextmanager
def _keeping_last_touched(path: Path) -> Iterator[list[str]]:
    """An agent's next claim without an ID would take one of our tickets. What an agent has written there stays."""
    ours: list[str] = []
    before = path.read_bytes() if path.is_file() else None
    try:
        yield ours
    finally:
        after = path.read_bytes() if path.is_file() else None
        if after != before and decode(after or b"").strip() in ("", *ours):
            if before is None:
                path.unlink(missing_ok=True)
            else:
                with replacing(path) as file:
                    os.chmod(file.name, 0o600)
                    file.write(before)
