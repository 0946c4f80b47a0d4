"""Seeing that the hook works: its log, and `status`."""

import json
import os
import time
from dataclasses import replace
from datetime import datetime

import pytest
from factory import cli, day, fillers, ticket
from git_repository import commit, git

from bd_related.store.hook_log import KEPT_DAYS, Call, add_call, calls_of, log_file

CAPPED = "Uploader backoff is capped at a minute."
TICKETS = [*fillers(), ticket("t-1", "Uploader backoff", reason=CAPPED), ticket("t-2", "Uploader backoff cap", on=9)]


@pytest.fixture(autouse=True)
def _own_home(project, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    git(project.root, "init", "-q")
    project.write(*TICKETS)


def claim(project, id, session):
    payload = {"cwd": str(project.root), "session_id": session, "tool_input": {"command": f"bd update {id} --claim"}}
    done = cli("hook", "claude", "--no-vectors", input=json.dumps(payload))
    return done.stdout and json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]


def test_the_log_says_who_was_told_what_and_when_the_hook_was_silent_failed_or_late(project):
    assert "has not run" in project.run("log").stdout
    told = claim(project, "t-2", "ann")
    claim(project, "t-f1", "bob")
    os.mkfifo(stalling := project.beads / "related-verdicts.jsonl")
    claim(project, "t-2", "cy")
    stalling.unlink()
    (settings := project.beads / "related.toml").write_text("archive = [")
    claim(project, "t-2", "di")
    settings.unlink()
    log = project.json("log")
    assert [(entry["agent"], entry["outcome"], entry["told"]) for entry in log["entries"]] == [
        ("di", "failed", []),
        ("cy", "timeout", []),
        ("bob", "silent", []),
        ("ann", "told", ["t-1"]),
    ]
    assert (log["claims"], log["characters"]) == (4, len(told))
    assert (CAPPED in project.run("log", "t-2").stdout, CAPPED in project.run("log", "t-f1").stdout) == (True, False)


@pytest.mark.parametrize("where", ["reason", "commit"])
def test_a_told_ticket_counts_as_used_once_a_later_close_reason_or_commit_names_it(project, where):
    commit(project.root, "Cap the backoff (t-1)")
    project.json("index", "--no-vectors")
    claim(project, "t-2", "ann")
    assert project.json("log")["most_told"] == [{"id": "t-1", "times": 1, "named_later": False}]
    soon = (time.time() + 60 - datetime.fromisoformat(day(0)).timestamp()) / 86400
    if where == "commit":
        commit(project.root, "Keep the cap of t-1", on=soon)
    else:
        project.write(
            *TICKETS[:-1],
            TICKETS[-1] | {"status": "closed", "close_reason": "As in t-1.", "closed_at": day(soon)},
        )
    assert project.json("log")["named_later"] == 1


def test_forget_reaches_the_log(project, tmp_path):
    claim(project, "t-2", "ann")
    claim(project, "t-f1", "bob")
    project.json("index", "--no-vectors")
    project.write(*fillers(), TICKETS[-1]).json("forget", "t-1")
    assert [path for path in (tmp_path / "cache").rglob("*.*") if CAPPED.encode() in path.read_bytes()] == []
    assert [entry["agent"] for entry in project.json("log")["entries"]] == ["bob"]


def test_the_log_is_bounded_in_age_and_size_and_outlasts_half_a_line(project):
    call = Call(time.time(), "claude", "ann", "t-2", ["claim t-2"], "told", text="x" * 50_000)
    add_call(project.beads, replace(call, time=time.time() - (KEPT_DAYS + 1) * 86400, text="long ago"))
    for number in range(60):
        add_call(project.beads, replace(call, agent=str(number)))
    with log_file(project.beads).open("a") as file:
        file.write('\n{"time": 1')
    add_call(project.beads, replace(call, agent="last"))
    kept = log_file(project.beads).read_bytes()
    assert (len(kept) <= 2 * 1024**2, b"long ago" in kept) == (True, False)
    assert [call.agent for call in calls_of(project.beads)[-2:]] == ["59", "last"]


def test_status_says_where_the_hook_is_when_it_ran_and_how_to_mend_a_missing_program(project):
    assert "bd-related setup HARNESS" in project.run("status").stdout
    project.json("setup", "claude")
    project.json("setup", "codex", "--user")
    claim(project, "t-2", "ann")
    status, settings = project.json("status"), project.root / ".claude/settings.json"
    assert [(hook["harness"], hook["command_exists"], bool(hook["last_run"])) for hook in status["hooks"]] == [
        ("claude", True, True),
        ("codex", True, False),
    ]
    assert (status["hooks"][0]["file"], status["memory"], status["warnings"]) == (str(settings), [], [])
    settings.write_text(settings.read_text().replace("/bin/", "/gone/"))
    [problem] = project.json("status")["warnings"]
    assert "`bd-related setup claude` mends" in problem
    project.json("setup", "claude")
    assert project.json("status")["warnings"] == []


def test_status_notices_a_hook_that_no_tool_call_reaches(project):
    project.json("setup", "claude")
    settings = project.root / ".claude/settings.json"
    settings.write_text(settings.read_text().replace('"PostToolUse"', '"PostToolUze"'))
    assert ["sees no claim" in problem for problem in project.json("status")["warnings"]] == [True]


def test_status_says_that_the_judge_and_the_memory_are_on_and_that_a_moved_project_has_lost_its_memory(project, judge):
    project.json("setup", "claude", "--judge")
    project.json("setup", "claude", "--memory")
    status = project.json("status")
    assert (status["judge"]["on"], status["memory"], status["warnings"]) == (True, ["claude"], [])
    moved = project.root.rename(project.root.with_name("moved"))
    assert "`bd-related setup claude --memory` mends" in cli("status", cwd=moved).stderr
