"""Tickets and projects for tests."""

import json
import os
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import bd_related

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
SHARED = ROOT.parent / "shared"
PROGRAM = str(Path(sys.executable).with_name("bd-related"))
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the real trackers in ../shared are absent")

_FILLERS = {
    "Rotate staging credentials": "Quarterly routine; vault tokens expire.",
    "Translate onboarding screens": "French copy arrived from the agency.",
    "Compress avatar thumbnails": "WebP halves their weight.",
    "Document keyboard shortcuts": "Nobody discovers them.",
    "Upgrade the linter": "Newer rules flag unused imports.",
    "Archive dormant newsletters": "Subscribers complained.",
}


def day(number):
    return (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=number)).isoformat()


def ticket(id, title="Untitled", description="", *, reason=None, links=(), comments=(), on=1, **fields):
    """`reason` closes the ticket half a day after day `on`; `links` are (type, target) pairs."""
    record = {"id": id, "title": title, "description": description, "status": "open", "issue_type": "task"}
    record |= {"created_at": day(on), "updated_at": day(on)}
    if reason is not None:
        record |= {"status": "closed", "close_reason": reason, "closed_at": day(on + 0.5), "updated_at": day(on + 0.5)}
    record["dependencies"] = [{"depends_on_id": target, "type": type, "created_at": day(on)} for type, target in links]
    record["comments"] = [{"text": text, "created_at": day(on + n / 100)} for n, text in enumerate(comments, 1)]
    return record | fields


def fillers():
    """Tickets that share no word with any test's subject."""
    return [ticket(f"t-f{n}", *texts, on=n) for n, texts in enumerate(_FILLERS.items())]


def example_records():
    return [json.loads(line) for line in (EXAMPLES / ".beads/issues.jsonl").read_text().splitlines()]


def jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def ids(answer):
    return [result.id for result in answer.results]


def scores(answer):
    return [(result.id, result.score, result.confidence) for result in answer.results]


def cli(*arguments, cwd=None, input=None, **environment):
    command = [PROGRAM, *map(str, arguments)]
    options = {"input": input or "", "capture_output": True, "encoding": "utf-8", "timeout": 300}
    return subprocess.run(command, cwd=cwd, env=os.environ | environment, check=False, **options)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.1)


def require(present, what):
    """CI installs everything, so there a missing program is a fault."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"it needs {what}")


class Project:
    def __init__(self, root):
        self.root = root
        self.beads = root / ".beads"
        self.export = self.beads / "issues.jsonl"
        self.cache = self.beads / "related"
        self.beads.mkdir(parents=True, exist_ok=True)

    def write(self, *records):
        self.export.write_text(jsonl(records), "utf-8")
        return self

    def open(self, *, vectors=False):
        return bd_related.open(self.root, vectors=vectors)

    def run(self, *arguments, **options):
        return cli(*arguments, cwd=self.root, **options)

    def json(self, *arguments, **options):
        done = self.run(*arguments, "--json", **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    def hook(self, command, output="", harness="claude", **options):
        """The context that the hook adds after a shell command, or an empty string."""
        payload = {"cwd": str(self.root), "tool_input": {"command": command}, "tool_response": {"stdout": output}}
        done = cli("hook", harness, "--no-vectors", input=json.dumps(payload), **options)
        assert done.returncode == 0
        return done.stdout and json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]

    def edit(self, path, *, session="s", written="", **more):
        """The context that the hook adds after an edit, or an empty string."""
        payload = {"session_id": session, "cwd": str(self.root), "tool_name": "Edit", "hook_event_name": "PostToolUse"}
        payload |= {"tool_input": {"file_path": str(self.root / path), "new_string": written}} | more
        done = cli("hook", "claude", "--no-vectors", input=json.dumps(payload))
        assert done.stderr == ""
        return done.stdout and json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]
