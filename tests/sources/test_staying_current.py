"""Workspaces that are read from a file: which one answers, and what is said when it may be stale."""

import os
import time

import pytest
from factory import Project, fillers, ids, ticket
from git_repository import commit, git

SUBJECT = ticket("lib-1", "Uploader backoff", reason="Capped at a minute"), ticket("lib-2", "Uploader backoff cap")


def backdate(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)


@pytest.mark.parametrize("kept", [0, 40, 400])
def test_the_last_good_state_answers_while_the_export_is_rewritten(project, kept):
    assert ids(project.write(*fillers(), *SUBJECT).open().search("uploader"))
    os.truncate(project.export, kept)
    answer = project.open().related("lib-2")
    assert ids(answer) == ["lib-1"]
    assert "being rewritten" in answer.warnings[0]


def test_an_export_that_stays_small_is_believed(project):
    project.write(*fillers(), *SUBJECT).open().search("uploader")
    backdate(project.write(SUBJECT[1]).export, 60)
    answer = project.open().search("uploader")
    assert (ids(answer), answer.warnings) == (["lib-2"], [])


@pytest.mark.parametrize("written", ["beads.db", "beads.db-wal"])
def test_an_export_older_than_its_sqlite_database_is_given_its_age(project, written):
    (project.write(*SUBJECT).beads / "beads.db").write_text("x")
    assert project.open().search("uploader").warnings == []
    for path in (project.export, project.beads / "beads.db"):
        backdate(path, 10.5 * 86400)
    (project.beads / written).write_text("x")
    assert "issues.jsonl is 10 days old" in project.open().search("uploader").warnings[0]


def test_an_id_follows_its_route(project):
    Project(project.root / "library").write(*fillers(), *SUBJECT)
    sibling = Project(project.root / "web").write(ticket("web-1", "Uploader page"))
    routes = 'no route\n{"prefix": "hq-", "path": "."}\n{"prefix": "lib-", "path": "library"}\n'
    (project.write(ticket("hq-1", "Uploader plans")).beads / "routes.jsonl").write_text(routes)
    assert ids(project.open().related("lib-2")) == ids(sibling.open().related("lib-2")) == ["lib-1"]
    assert "Capped at a minute" in project.hook("bd update lib-2 --claim")
    assert "no ticket 'hq-9'" in project.run("hq-9").stderr


def test_a_subproject_in_a_worktree_is_answered_from_the_main_checkout(tmp_path):
    main = Project(tmp_path / "main/service").write(SUBJECT[0])
    git(tmp_path / "main", "init", "-q")
    commit(tmp_path / "main", "Start", "service/.beads/issues.jsonl")
    git(tmp_path / "main", "worktree", "add", tmp_path / "branch")
    main.write(*SUBJECT)
    assert ids(Project(tmp_path / "branch/service").open().related("lib-2")) == ["lib-1"]


def test_each_of_several_reasons_goes_to_its_own_ticket(project):
    said = project.hook("bd close t-1 t-2 --reason Done --reason 'Retries are capped at five, since more overload it'")
    assert "The close reason of t-1 records no decision" in said
