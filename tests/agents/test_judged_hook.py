"""The hook with the user's own model as its judge."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from factory import cli, fillers, ticket, wait_until
from git_repository import commit, git

UTC, CAPPED = "Store every timestamp in UTC.", "Capped at a minute."


@pytest.fixture(autouse=True)
def _tickets(project):
    closed = [ticket("t-1", "Uploader backoff", reason=CAPPED), ticket("t-3", "Reports are off", reason=UTC)]
    chores = [ticket(f"t-c{n}", f"Chore {n}", reason="Done") for n in range(3)]
    project.write(*fillers(), *closed, *chores, ticket("t-2", "Uploader backoff cap", on=9))


def handlers(project, file=".claude/settings.json"):
    entries = json.loads((project.root / file).read_text())["hooks"]["PostToolUse"]
    return {entry["matcher"]: entry["hooks"][0] for entry in entries}


def claim(folder, *options, session="s"):
    payload = {"cwd": str(folder), "session_id": session, "tool_input": {"command": "bd update t-2 --claim"}}
    return cli("hook", "claude", "--no-vectors", *options, input=json.dumps(payload))


def test_it_is_on_in_one_project_and_its_worktrees_and_then_asks_the_agent_nothing(project, judge, example, tmp_path):
    git(project.root, "init", "-q")
    commit(project.root, "Start", ".beads/issues.jsonl")
    git(project.root, "worktree", "add", tmp_path / "second")
    judge.script("UTC", searches=["timestamp"])
    said = project.run("setup", "claude", "--judge").stdout
    assert all(part in said for part in ("scripted_judge.py", "20,000 characters", "200 calls a day"))
    example.hook("bd update velo-p7t --claim")
    assert judge.calls == []
    told = claim(tmp_path / "second", session=str(tmp_path)).stdout
    assert (UTC in told, CAPPED in told, "bd-related ask" in told) == (True, False, False)
    assert CAPPED in project.run("ask", "t-2", "uploader backoff", "--no-vectors").stdout
    assert "is off" in project.run("setup", "claude", "--judge", "--remove").stdout
    assert "bd-related ask" in project.hook("bd update t-2 --claim")


@pytest.mark.parametrize(("harness", "file"), [("claude", ".claude/settings.json"), ("codex", ".codex/hooks.json")])
def test_setup_raises_the_timeout_and_lets_no_edit_wait(project, judge, harness, file):
    project.json("setup", harness)
    project.json("setup", harness, "--judge")
    assert "nothing to change" in project.run("setup", harness).stdout
    judge.settings(seconds=40)
    project.json("setup", harness, "--judge")
    found = handlers(project, file)
    assert [("Bash" in m, h["timeout"], h.get("async")) for m, h in found.items()] == [
        (True, 55, None),
        (False, 55, True),
    ]
    assert {handler["command"].partition(" hook ")[2] for handler in found.values()} == {f"{harness} --timeout=55"}
    assert "is off" in project.run("setup", harness, "--remove").stdout
    assert not (project.root / file).exists()


def test_other_harnesses_need_a_command_and_get_their_own_timeouts(project, judge):
    project.json("setup", "opencode", "--judge")
    project.json("setup", "opencode")
    assert "timeout: 35_000" in (project.root / ".opencode/plugins/bd-related.js").read_text()
    project.json("setup", "opencode", "--remove")
    (judge.config / "judge.toml").unlink()
    assert "no judge is named" in project.run("setup", "gemini", "--judge").stderr
    assert "claude was not found" in project.run("setup", "claude", "--judge", PATH="/nowhere").stderr
    assert [path.name for path in project.root.glob(".[cgo]*/*.json")] == []


def test_a_hook_with_the_old_timeout_gives_the_local_answer_and_a_patient_one_waits(project, judge, tmp_path):
    project.json("setup", "claude", "--judge")
    judge.script("UTC", searches=["timestamp"], sleep=7)
    done = claim(project.root, session=f"{tmp_path} 1")
    assert (CAPPED in done.stdout, "did not answer within" in done.stderr) == (True, True)
    with pytest.raises(ProcessLookupError):
        os.kill(judge.calls[0]["pid"], 0)
    judge.script("UTC", searches=["timestamp"], sleep=5)
    with ThreadPoolExecutor(1) as pool:  # the project's hook, and the plugin's beside it
        patient = pool.submit(claim, project.root, "--timeout=35", session=f"{tmp_path} 2")
        wait_until(lambda: len(judge.calls) == 2)
        assert claim(project.root, "--user", session=f"{tmp_path} 2").stdout == ""
    assert (UTC in patient.result().stdout, len(judge.calls)) == (True, 3)


def test_the_resident_process_hands_the_call_back(project, judge, background):
    project.json("setup", "claude", "--judge")
    judge.script("UTC", searches=["timestamp"])
    project.json("t-2", "--no-vectors")
    with ThreadPoolExecutor(5) as pool:
        answers = list(pool.map(lambda n: claim(project.root, "--timeout=60", session=f"{project.root} {n}"), range(5)))
    assert [UTC in done.stdout for done in answers] == [True] * 5


def test_an_edits_note_is_checked_and_a_file_gets_three_checks(project, judge, tmp_path):
    git(project.root, "init", "-q")
    commit(project.root, "List the limits\n\nThe lines must stay sorted, since they are bisected.", "limits.txt")
    project.json("index", "--no-vectors")
    project.json("setup", "claude", "--judge")
    assert [project.edit("limits.txt", session=f"{tmp_path}", written=f"line {n}") for n in range(5)] == [""] * 5
    assert len(judge.calls) == 3
    judge.script("sorted")
    assert "must stay sorted" in project.edit("limits.txt", session=f"{tmp_path} 2", written="token=ghp_" + "a1B" * 12)
    assert "ghp_" not in judge.calls[-1]["prompt"]
