"""What was decided about a file: asked for, and at an agent's first edit."""

import json

import pytest
from factory import Project, cli, fillers, ticket
from fastapi.testclient import TestClient
from git_repository import commit, git

from bd_related.web.api import create_app

RULE = "The service must find this folder at start, or it crashes."


@pytest.fixture
def repository(project):
    git(project.root, "init", "-q")
    return project.write(*fillers())


def indexed(project):
    project.open().index()
    return project


def quoted(answer):
    return [result.excerpt.text for result in answer.results]


def test_rules_come_before_routine_changes_and_work_in_progress_before_both(repository):
    commit(repository.root, f"Load themes at start (t-1)\n\n{RULE}", "assets/themes/dark.css", "app.py", on=2)
    commit(repository.root, "Brighten the links", "assets/themes/dark.css", on=5)
    commit(repository.root, "Tidy\n\nImports must be sorted.", "other.py", on=6)
    at_work = ticket("t-2", "Contrast", "Rework assets/themes/dark.css.", status="in_progress", assignee="ann")
    indexed(repository.write(*fillers(), ticket("t-1", "Themes", reason="Done"), at_work))
    answer = repository.open().file("assets/themes")
    assert quoted(answer) == ["Rework assets/themes/dark.css.", RULE, "Brighten the links"]
    text = cli("file", "themes/dark.css", cwd=repository.root / "assets").stdout
    assert "t-2  Contrast · in progress, ann" in text
    client = TestClient(create_app(repository.open()), base_url="http://127.0.0.1")
    assert client.get("/api/file", params={"path": "assets/themes"}).json() == answer.to_dict()


@pytest.mark.parametrize(("old", "new", "asked"), [("a/pool.py", "a/workers.py", "a/workers.py"), ("a", "b", "b")])
def test_renames_are_followed(repository, old, new, asked):
    commit(repository.root, f"Start a pool\n\n{RULE}", "a/pool.py")
    git(repository.root, "mv", old, new)
    git(repository.root, "commit", "-m", "Move it", on=3)
    commit(repository.root, "Start anew\n\nThis one must be short.", "a/pool.py", on=4)
    assert quoted(indexed(repository).open().file(asked)) == [RULE, "Move it"]


def test_reverted_and_superseded_work_is_left_out(repository):
    commit(repository.root, "Start", "pool.py")
    commit(repository.root, "Pin the pool (t-1)\n\nThe pool must have one worker.", "pool.py", on=3)
    git(repository.root, "revert", "--no-edit", "HEAD", on=4)
    old = ticket("t-2", "Size", reason="pool.py must never grow.", links=[("supersedes", "t-3")])
    records = ticket("t-1", "Pin", reason="One worker, always."), old, ticket("t-3", "Size", reason="pool.py may grow.")
    assert set(quoted(indexed(repository.write(*fillers(), *records)).open().file("pool.py"))) == {
        "pool.py may grow.",
        "Start",
    }


def test_a_namesake_and_a_plain_word_do_not_name_a_path(repository):
    commit(repository.root, "Start", "web/index.ts", "api/index.ts", "docs/a.md")
    records = (
        ticket("t-1", "Exports", reason="index.ts must export the docs."),
        ticket("t-2", "Web", reason="web/index.ts must be empty."),
    )
    tracker = indexed(repository.write(*fillers(), *records)).open()
    assert quoted(tracker.file(["api/index.ts", "docs"])) == ["Start"]


def test_many_long_decisions_stay_within_the_budget(repository):
    for n in range(9):
        commit(
            repository.root,
            f"Change {n} " + "wide " * 30 + f"\n\nRule {n} must hold" + " and hold" * 40 + ".",
            "pool.py",
        )
    assert 1500 < len(indexed(repository).run("file", "pool.py").stdout) <= 2000
    for name in ("one.py", "two.py"):
        rule = f"It must never import {name} twice" + " and hold" * 40 + "."
        commit(repository.root, f"Change {name} " + "wide " * 30 + f"\n\n{rule}", name, "lake.py")
    assert 300 < len(indexed(repository).edit("lake.py")) <= 600
    assert "not a file or folder inside this project" in repository.run("file", "../elsewhere").stderr


def test_the_hook_speaks_once_for_each_agent_until_a_compaction(repository):
    commit(repository.root, f"Load themes\n\n{RULE}", "themes.css", "more.css")
    indexed(repository)
    assert RULE in repository.edit("themes.css")
    assert repository.edit("themes.css") == repository.edit("more.css") == ""
    assert RULE in repository.edit("themes.css", agent_id="helper")
    assert RULE in repository.edit("themes.css", session="another")
    for event, is_compaction in (
        ({"hook_event_name": "PreCompress"}, False),
        ({"hook_event_name": "SessionStart", "source": "compact"}, True),
    ):
        cli("hook", "gemini", input=json.dumps({"session_id": "s"} | event))
        assert bool(repository.edit("themes.css")) == is_compaction


@pytest.fixture(autouse=True)
def _new_sessions(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def test_the_hook_is_silent_on_routine_changes_lock_files_and_busy_files_and_when_turned_off(repository):
    commit(repository.root, "Brighten the links", "plain.css")
    for name in ("Cargo.lock", "package-lock.json", "themes.css", *["CHANGELOG.md"] * 12):
        commit(repository.root, f"Change {name}\n\n{RULE}", name)
    indexed(repository)
    assert [repository.edit(name) for name in ("plain.css", "Cargo.lock", "package-lock.json", "CHANGELOG.md")] == [
        ""
    ] * 4
    (repository.beads / "related.toml").write_text("edit_hook = false")
    assert repository.edit("themes.css") == ""


def test_the_hook_leans_to_the_claimed_ticket(repository):
    commit(repository.root, "Cap it\n\nThe websocket heartbeat must stay under the proxy timeout.", "net.py")
    commit(repository.root, "Sort it\n\nThe cipher list must stay sorted.", "net.py", on=9)
    indexed(repository.write(*fillers(), ticket("t-1", "Slow the websocket heartbeat")))
    claim = {"session_id": "s", "cwd": str(repository.root), "tool_input": {"command": "bd update t-1 --claim"}}
    cli("hook", "claude", "--no-vectors", input=json.dumps(claim))
    said = repository.edit("net.py")
    assert "heartbeat" in said.splitlines()[3]
    assert "cipher" in repository.edit("net.py", session="unclaimed").splitlines()[3]


def test_a_reason_from_a_wide_commit_is_said_only_when_the_edit_touches_its_subject(repository):
    reason = "`flush_ledger` fsyncs the journal before the checkpoint, because a torn checkpoint loses postings."
    commit(repository.root, f"Rework the storage\n\n{reason}", *(f"{name}.py" for name in "abcdef"))
    indexed(repository)
    assert repository.edit("a.py", written="banner = colour('teal')") == ""
    touching = "def flush_ledger(journal, postings):\n    checkpoint(journal)\n    fsync(journal)"
    assert reason in repository.edit("a.py", written=touching, session="another")


def test_a_claim_is_answered_once_in_a_session(project):
    project.write(
        *fillers(),
        ticket("t-1", "Uploader backoff", reason="Capped at a minute"),
        ticket("t-2", "Uploader backoff cap"),
    )
    claim = json.dumps(
        {"session_id": "s", "cwd": str(project.root), "tool_input": {"command": "bd update t-2 --claim"}}
    )
    assert ["Capped" in cli("hook", "claude", "--no-vectors", input=claim).stdout for _ in range(2)] == [True, False]


@pytest.mark.parametrize(
    ("title", "said"),
    [
        ("Compress the avatar thumbnails", "t-9 may be a duplicate of:\n○ t-f2"),
        ("Use Redis for the job queue", "t-9 may already be decided by:\n✓ t-1"),
        ("Compress the nightly backups", ""),
        ("Show the job queue's length on the dashboard", ""),
    ],
)
@pytest.mark.parametrize(("command", "output"), [("bd create x", "✓ Created issue: t-9 — x"), ("bd q x", "t-9\n")])
def test_a_new_ticket_is_checked_against_earlier_ones(project, title, said, command, output):
    decided = ticket("t-1", "Pick a job queue", reason="We use Postgres. Redis was rejected: one more server to run.")
    context = project.write(*fillers(), decided, ticket("t-9", title, on=30)).hook(command, output)
    assert said in context
    assert bool(context) == bool(said)


def test_a_hook_for_all_projects_stays_inside_a_clone_until_setup_is_run_there(repository, tmp_path):
    (tmp_path / "private.md").write_text("# Uploader backoff\n\nThe uploader backoff secret is in the safe.")
    Project(tmp_path / "other").write(
        *fillers(), ticket("o-1", "Heron census", reason="At dawn."), ticket("o-2", "Heron census")
    )
    (repository.beads / "related.toml").write_text('markdown = ["../*.md", "link/**/*.md"]')
    (repository.root / "link").symlink_to(tmp_path)
    (repository.beads / "routes.jsonl").write_text('{"prefix": "o-", "path": "../other"}')
    repository.write(*fillers(), ticket("t-2", "Uploader backoff cap"))

    def said(folder, command):
        payload = json.dumps({"cwd": str(folder), "tool_input": {"command": command}})
        return cli("hook", "claude", "--user", "--no-vectors", input=payload).stdout

    assert said(repository.root, "bd update t-2 o-2 --claim") == said(tmp_path, "bd close t-2") == ""
    repository.run("setup", "agents")
    assert all(text in said(repository.root, "bd update t-2 o-2 --claim") for text in ("in the safe", "At dawn"))


def test_a_file_of_a_patch_for_which_there_was_no_room_gets_its_turn_later(repository):
    for name in "abc":
        commit(repository.root, f"Add {name}\n\nThe lines of part {name} must stay sorted.", name)
    indexed(repository)
    patch = {
        "tool_name": "apply_patch",
        "tool_input": {"command": "".join(f"*** Update File: {name}\n" for name in "abc")},
    }
    said = [repository.edit("", **patch) for _ in range(4)]
    assert ([sum(f"part {name} must" in text for text in said) for name in "abc"], said[-1]) == ([1, 1, 1], "")


def test_a_small_edit_gets_the_reason_for_the_very_line_and_a_routine_subject_is_not_said(repository):
    reason = "The database plan allows 20 connections, so more would exhaust it."
    commit(repository.root, f"Set the pool size to 5\n\n{reason}", "db.py")
    commit(repository.root, "Remove an import that is no longer needed", "views.py")
    indexed(repository)
    assert reason in repository.edit("db.py", written="POOL_SIZE = 5\nPOOL_SIZE = 20")
    assert repository.edit("views.py", written="render('index')") == ""


def test_a_close_reason_is_quoted_with_the_plain_sentence_before_its_rule(repository):
    reason = "Prices are integer cents. Totals are summed in cents, never in floats."
    commit(repository.root, "Fix totals (t-1)", "money.py")
    indexed(repository.write(*fillers(), ticket("t-1", "Totals are off", reason=reason)))
    [result] = repository.open().file("money.py").results
    assert (result.confidence, result.excerpt.text) == ("strong", reason)
