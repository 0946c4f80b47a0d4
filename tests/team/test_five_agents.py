"""Several agents, each in a worktree of its own: numbers, files and decisions."""

import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from factory import cli, fillers, ticket
from git_repository import commit, git

SUBJECTS = ["Herons", "Ospreys", "Plovers", "Avocets", "Egrets"]
NO_REDIS, REDIS = "We do not add Redis; sessions stay in Postgres.", "We add Redis for sessions."


class Agent:
    def __init__(self, project, number):
        self.id, self.folder = f"demo-w{number}", project.root.parent / f"tree {number}"
        git(project.root, "worktree", "add", "-b", f"work-{number}", self.folder)

    def hook(self, **event):
        payload = {"cwd": str(self.folder), "session_id": str(self.folder)} | event
        done = cli("hook", "claude", "--no-vectors", input=json.dumps(payload))
        return done.stdout and json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]

    def ran(self, command, output=""):
        return self.hook(tool_input={"command": command}, tool_response={"stdout": output})

    def run(self, command):
        done = subprocess.run(command, shell=True, cwd=self.folder, capture_output=True, text=True, check=True)
        return self.ran(command, done.stdout)

    def claim(self):
        return self.ran(f"bd update {self.id} --claim")

    def write(self, path):
        (self.folder / path).write_text(f"by {self.id}")
        return self.hook(tool_name="Write", tool_input={"file_path": str(self.folder / path), "content": ""})


def offered(text):
    return text.partition("seems to be ")[2].partition(", and is held")[0]


def start_repository(project):
    git(project.root, "init", "-q")
    for number in (1, 2, 3):
        commit(project.root, "Start", f"db/migrations/000{number}_step{'s' * number}.sql", on=number)
    commit(project.root, "Code", "src/shop.py", "src/cart.py", "package.json")
    project.json("index", "--no-vectors")
    return [Agent(project, number) for number in range(5)]


def write_tickets(project, *more, **changes):
    """`changes` are fields of the first agent's ticket."""
    own = [
        ticket(f"demo-w{n}", subject, "It needs a migration.", status="in_progress", assignee=f"agent-{n}")
        for n, subject in enumerate(SUBJECTS)
    ]
    project.write(*fillers(), own[0] | changes, *own[1:], *more)


@pytest.fixture
def agents(project):
    write_tickets(project)
    return start_repository(project)


def test_five_claims_in_one_instant_get_five_numbers(project, agents):
    with ThreadPoolExecutor(5) as pool:
        told = list(pool.map(Agent.claim, agents))
    assert sorted(map(offered, told)) == ["0004", "0005", "0006", "0007", "0008"]
    first, second = sorted(range(5), key=lambda n: offered(told[n]))[:2]
    assert f"0004 is held for ◐ demo-w{first}  {SUBJECTS[first]} · in progress, agent-{first}" in told[second]
    assert f"bd comments add demo-w{first} 'Reserves migration 0004'" in told[first]
    by_hand = project.json(f"demo-w{second}", "--no-vectors")["numbers"]
    assert (by_hand["next"], by_hand["held"], len(by_hand["holders"])) == ("0005", True, 5)


def test_an_answer_by_hand_holds_nothing_and_says_so(project, agents):
    assert "0004, but is not held" in project.run("demo-w0", "--no-vectors").stdout
    assert offered(agents[1].claim()) == "0004"


@pytest.mark.parametrize("ending", ["closed", "given back", "idle", "deleted"])
def test_no_number_is_held_for_ever(project, agents, ending):
    assert offered(agents[0].claim()) == "0004"
    if ending == "idle":
        stored = json.loads((file := project.cache / "flight.json").read_text())
        stored["holds"][0]["time"] -= 25 * 3600
        file.write_text(json.dumps(stored))
    elif ending == "deleted":
        shutil.rmtree(agents[0].folder)
    else:
        write_tickets(project, status="closed" if ending == "closed" else "open")
    assert offered(agents[1].claim()) == "0004"


def test_an_uncommitted_file_is_taken_and_ends_its_tickets_hold(agents):
    first, second, *_ = agents
    first.claim()
    assert first.write("db/migrations/0006_herons.sql") == ""
    told = second.claim()
    assert (offered(told), "0004" in told) == ("0007", False)
    assert "0006 is taken by ◐ demo-w0" in told
    assert f"0006_herons.sql, in the worktree {first.folder}" in told


def test_a_pulled_file_is_not_the_work_of_the_ticket_in_that_worktree(project, agents):
    first, second, *_ = agents
    assert offered(first.claim()) == "0004"
    commit(first.folder, "Pulled", "db/migrations/0009_pulled.sql")
    assert project.json(first.id, "--no-vectors")["numbers"]["holders"][0]["number"] == "0009"
    assert "0009 is taken in db/migrations/0009_pulled.sql" in second.claim()
    assert "0009 is taken in db/migrations/0009_pulled.sql" in first.write("db/migrations/0009_herons.sql")


@pytest.mark.parametrize(
    ("need", "reserving", "following"),
    [("It needs a new column.", "Reserves migration 0004", "0005"), ("Write an ADR.", "Reserves ADR-3", "ADR-4")],
)
def test_the_comment_that_is_suggested_reserves_the_number_on_other_machines(
    project, agents, need, reserving, following
):
    records = [ticket(f"demo-r{n}", f"Choice {n}", reason=f"Recorded in ADR-{n}.", on=n) for n in (1, 2)]
    write_tickets(project, *records, description=need)
    assert f"bd comments add demo-w0 '{reserving}'" in agents[0].claim()
    (project.cache / "flight.json").unlink()
    elsewhere = ticket("demo-e", "On another machine", comments=[reserving], on=9)
    write_tickets(project, *records, elsewhere, ticket("demo-o", "Other", need, on=10))
    assert offered(agents[1].ran("bd update demo-o --claim")) == following


def test_a_file_whose_number_clashes_is_told_at_once(agents):
    first, second, third, *_ = agents
    for agent in (first, second, third):
        agent.claim()
    told = third.write("db/migrations/0004_plovers.sql")
    assert ("0004 is held for ◐ demo-w0" in told, "0006 is held for your ticket" in told) == (True, True)
    assert offered(agents[3].claim()) == "0007"
    assert (
        second.write("db/migrations/0005_ospreys.up.sql") == second.write("db/migrations/0005_ospreys.down.sql") == ""
    )
    told = first.write("db/migrations/0005_herons.sql")
    assert ("0005 is taken by ◐ demo-w1" in told, "0005_ospreys" in told) == (True, True)


def test_two_tickets_that_took_one_number_lead_the_review_until_one_gives_way(project, agents):
    write_tickets(project, ticket("demo-r", "Money", reason="Never store floats."))
    for day, agent in enumerate(agents[:2], 5):
        commit(agent.folder, f"Work on {agent.id}", f"db/migrations/0004_{agent.id[-2:]}.sql", on=day)
    project.json("index", "--no-vectors")
    first = project.json("review")["entries"][0]
    assert (first["id"], first["risks"]) == ("demo-w1", ["took 0004, which demo-w0 took too"])
    git(agents[1].folder, "mv", "db/migrations/0004_w1.sql", "db/migrations/0005_w1.sql")
    git(agents[1].folder, "commit", "-m", "Renumber", on=8)
    project.json("index", "--no-vectors")
    assert [entry["id"] for entry in project.json("review")["entries"]] == ["demo-r"]


def test_a_file_that_another_agent_has_changed_is_told_until_that_is_merged(project, agents):
    first, second, third, fourth, _ = agents
    first.claim()
    assert first.write("src/shop.py") == first.write("package.json") == first.write("src/new.py") == ""
    told = second.write("src/shop.py")
    assert f"◐ demo-w0  Herons · in progress, agent-0, in the worktree {first.folder}" in told
    assert second.write("src/shop.py") == second.write("package.json") == ""
    git(first.folder, "add", "src")
    git(first.folder, "commit", "-m", "Herons")
    assert "demo-w0" in third.write("src/new.py")
    (third.folder / "src/new.py").unlink()
    git(project.root, "merge", "--squash", "work-0")
    git(project.root, "commit", "-m", "Squashed")
    assert fourth.write("src/new.py") == ""


def close(agent, reason):
    return agent.ran(f'bd close {agent.id} --reason "{reason}"', f"✓ Closed {agent.id}: {reason}")


def test_a_decision_meets_its_opposite_and_both_are_quoted_until_it_is_settled(project, agents):
    earlier, rule = ticket("demo-e", "Session store", reason=NO_REDIS), ticket("demo-r", "Money", reason="Never round.")
    write_tickets(project, earlier, rule)
    assert close(agents[1], "Ospreys are counted at dawn.") == ""
    told = close(agents[0], REDIS)
    assert (
        f'is on the same matter as:\n✓ demo-e  Session store · closed 2026-01-02\n  close reason: "{NO_REDIS}"' in told
    )
    assert ("bd supersede demo-e --with demo-w0" in told, "conflict" in told) == (True, False)
    closed = {"status": "closed", "close_reason": REDIS, "closed_at": "2026-02-01T00:00:00Z"}
    write_tickets(project, earlier, rule, **closed)

    def is_open():
        both = [REDIS in project.run("search", "Postgres", "-n", 1, "--no-vectors").stdout]
        both.append(project.json("review")["entries"][0]["risks"][:1] == ["may conflict with demo-e"])
        assert both[0] == both[1]
        return both[0]

    assert is_open()
    assert NO_REDIS in project.run("search", "Herons", "-n", 1, "--no-vectors").stdout
    project.json("review", "--done", "demo-w0")
    assert not is_open()
    project.json("review", "--undo", "demo-w0")
    assert is_open()
    write_tickets(
        project, ticket("demo-e", "Session store", reason=NO_REDIS, links=[("supersedes", "demo-w0")]), **closed
    )
    assert "conflict" not in project.run("review").stdout


def test_with_the_judge_only_a_real_conflict_is_told(project, agents, judge):
    write_tickets(project, ticket("demo-e", "Session store", comments=[f"Decided: {NO_REDIS}"]))
    project.json("setup", "claude", "--judge")
    assert close(agents[0], REDIS) == ""
    judge.script(conflict=["add Redis for", "do not add"])
    told = agents[1].ran(f"bd comments add demo-w1 '{REDIS}'", "Comment added to demo-w1")
    assert all(part in told for part in ("conflicts with:", "comment of 2026-01-02", "--type supersedes"))


def test_setup_says_when_new_worktrees_will_lack_the_hook(project, agents):
    assert "New worktrees will lack the hook: commit .claude/settings.json" in project.run("setup", "claude").stdout
    git(project.root, "add", ".claude")
    git(project.root, "commit", "-m", "The hook")
    assert "worktrees" not in project.run("setup", "claude").stdout


def test_five_processes_in_five_worktrees_on_a_real_bd(project, bd):
    for number, subject in enumerate(SUBJECTS):
        bd(f"bd create {subject} --id demo-w{number} -d 'It needs a migration.'")
    agents = start_repository(project)
    commands = [f"bd update {agent.id} --claim" for agent in agents]
    outputs = [bd(f"BEADS_ACTOR=agent-{n} BD_ACTOR=agent-{n} {command}") for n, command in enumerate(commands)]
    with ThreadPoolExecutor(5) as pool:
        told = list(pool.map(Agent.ran, agents, commands, outputs))
    assert sorted(map(offered, told)) == ["0004", "0005", "0006", "0007", "0008"]
    first, second, *_ = agents
    assert first.run(f"bd close {first.id} --reason '{NO_REDIS}'") == ""
    told = second.run(f"bd close {second.id} --reason '{REDIS}'")
    assert NO_REDIS in told
    assert "may conflict" in project.run("review").stdout
    bd(told.rpartition("records it: ")[2])
    project.json("index", "--no-vectors")
    assert "may conflict" not in project.run("review").stdout
    assert project.json("show", first.id)["superseded_by"] == second.id
