"""What the hook volunteers at a claim, and how it asks for searches."""

import json
import subprocess

import pytest
from factory import Project, cli, fillers, ticket

ZONE = "Store every timestamp in UTC, and convert it only when it is shown."
CAP = "Uploader backoff is capped at a minute."
CLAIM = ticket("t-9", "Uploader backoff after a 429", "Show when the next try is due.", on=20)
REQUEST = "Before you plan, look up 2 to 4 things"


def closed(count):
    others = [filler | {"status": "closed"} for filler in fillers()]
    return [ticket("t-1", "Reports are an hour off in summer", reason=ZONE), *others][:count]


def told(project, session, agent=None):
    payload = {"cwd": str(project.root), "session_id": session, "tool_input": {"command": "bd update t-9 --claim"}}
    payload |= {"agent_id": agent} if agent else {}
    return cli("hook", "claude", "--no-vectors", input=json.dumps(payload)).stdout


def test_an_outcome_is_quoted_without_its_task_or_a_why(project):
    done = ticket("t-2", "Uploader backoff", "The uploader backoff after a 429 is endless.", reason=CAP, on=19)
    lines = project.write(*fillers(), done, CLAIM).hook("bd update t-9 --claim").splitlines()
    assert lines[2:] == ["Related to t-9:", "✓ t-2  Uploader backoff · closed 2026-01-20", f'  close reason: "{CAP}"']


def test_a_plan_on_the_same_subject_is_not_volunteered(project):
    plan = ticket("t-3", "Jitter for sync", "The uploader backoff after a 429 needs jitter.", on=19)
    project.write(*fillers(), plan, CLAIM)
    assert project.open().related("t-9").results[0].confidence == "strong"
    assert project.hook("bd update t-9 --claim") == ""


def test_a_duplicate_gets_one_line_unless_it_is_a_step_of_the_same_plan(project):
    twin = ticket("t-3", "Uploader backoff after 429", "Wait longer.", on=20)
    last = project.write(*fillers(), twin, CLAIM).hook("bd update t-9 --claim").splitlines()[-1]
    assert last == "○ t-3  Uploader backoff after 429 · open · may be the same work"
    steps = [step | {"dependencies": [{"depends_on_id": "t-f0", "type": "parent-child"}]} for step in (twin, CLAIM)]
    assert project.write(*fillers(), *steps).hook("bd update t-9 --claim") == ""


def test_work_in_the_way_gets_one_line_with_its_assignee(example):
    [line] = [line for line in example.hook("bd update g5c --claim").splitlines() if "velo-h8e" in line]
    assert "in progress, agent-3 · may collide" in line


def test_by_hand_a_weak_result_takes_one_line_after_what_matters(example):
    results, lines = example.json("p7t")["results"], example.run("p7t").stdout.splitlines()
    assert [(result["confidence"], bool(result["quotes"])) for result in results] == [("weak", True)] * 3
    first = next(place for place, line in enumerate(lines) if results[0]["id"] in line)
    assert "0014 is reserved" in "".join(lines[:first])
    assert all(line.endswith("weak match") for line in lines[first:])


@pytest.mark.parametrize(("count", "settings", "asks"), [(5, "", True), (4, "", False), (5, "ask_hook = false", False)])
def test_searches_are_asked_for_from_five_closed_tickets_unless_that_is_off(project, count, settings, asks):
    (project.beads / "related.toml").write_text(settings)
    assert (REQUEST in project.write(*closed(count), CLAIM).hook("bd update t-9 --claim")) == asks


def test_they_are_asked_for_once_for_each_agent_and_session(project):
    project.write(*closed(5), CLAIM)
    calls = [("a",), ("a",), ("a", "helper"), ("b",)]
    assert [REQUEST in told(project, *call) for call in calls] == [True, False, True, True]


@pytest.mark.parametrize("elsewhere", [False, True])
def test_the_command_runs_in_the_agents_shell(project, tmp_path, elsewhere):
    claimed = Project(tmp_path / "it's elsewhere") if elsewhere else project
    project.write(*fillers())
    claimed.write(*closed(5), CLAIM)
    command = project.hook(f'(cd "{claimed.root}" && bd update t-9 --claim)').splitlines()[-1]
    command = command.replace("WORDS", "timestamp UTC", 1)
    assert ZONE in subprocess.check_output(command, shell=True, cwd=project.root, text=True)


def test_an_id_cannot_add_to_the_command(project):
    project.write(*closed(5), CLAIM | {"id": "t-9$(touch${IFS}x)"})
    command = project.hook("bd update t-9 --claim").splitlines()[-1]
    subprocess.run(command, shell=True, cwd=project.root, capture_output=True, check=True)
    assert not (project.root / "x").exists()
