"""Commits as a source, with real git."""

import os
import shutil
import sys

import pytest
from factory import Project, day, fillers, ids, ticket, wait_until
from git_repository import commit, git

RULE = "Amounts are negative, so that a sum over the refund table is the balance."
REFUNDS = ticket("t-r1", "Refund by bank transfer", reason="Done"), ticket("t-r2", "Refund reason and amounts", on=9)


@pytest.fixture
def repository(project):
    git(project.write(*fillers(), *REFUNDS).root, "init")
    return project


def indexed(project):
    tracker = project.open()
    tracker.index()
    return tracker


def quotes_of(answer):
    return [(quote.field, quote.commit, quote.text) for result in answer.results for quote in result.quotes]


@pytest.mark.parametrize(
    "message", [f"Add refunds (t-r1)\n\n{RULE}", f"Add refunds\n\n{RULE}\n\nCloses t-r1", f"{RULE}\n\nRefs: t-r1"]
)
def test_a_commit_that_names_a_ticket_is_quoted_for_it(repository, message):
    hash = commit(repository.root, message)
    assert ("commit", hash, RULE) in quotes_of(indexed(repository).related("t-r2"))
    assert f"commit {hash}: " in repository.hook("bd update t-r2 --claim")


def test_a_commit_that_the_ticket_names_adds_its_message_and_files(repository):
    hash = commit(repository.root, RULE, "src/ledger_rows.py")
    tracker = indexed(repository)
    assert ids(tracker.search("negative")) == []
    repository.write(*fillers(), REFUNDS[0] | {"close_reason": f"Fixed in {hash}"})
    assert [ids(tracker.search(text)) for text in ("negative", "ledger_rows.py")] == [["t-r1"], ["t-r1"]]


def test_trailers_and_commits_of_the_tracker_alone_say_nothing(repository):
    commit(repository.root, "Add refunds (t-r1)\n\nGenerated with Osprey\n\nCo-Authored-By: Heron <h@example.com>")
    commit(repository.root, "Sync t-r1 with plover", ".beads/interactions.jsonl")
    tracker = indexed(repository)
    assert ids(tracker.search("osprey heron plover")) == []
    assert tracker.search("add refunds").results[0].excerpt.text == "Add refunds (t-r1)"


def test_other_commits_are_found_only_as_commits(repository):
    hash = commit(repository.root, f"Tidy the ledger\n\n{RULE}")
    tracker = indexed(repository)
    assert ids(tracker.search("ledger")) == []
    [result] = tracker.search("negative balance", type="commit").results
    assert (result.id[:7], result.type, result.title, result.excerpt.text) == (hash, "commit", "Tidy the ledger", RULE)


def test_a_commit_is_visible_from_its_later_time(repository):
    commit(repository.root, "t-r1: negative amounts", on=3)
    git(repository.root, "commit", "--amend", "--no-edit", on=5)
    tracker = indexed(repository)
    assert [ids(tracker.search("negative", as_of=day(when))) for when in (4, 6)] == [[], ["t-r1"]]


def test_branches_are_followed_and_a_rewritten_commit_is_dropped(repository):
    commit(repository.root, "Start")
    git(repository.root, "switch", "-c", "agent/refunds")
    commit(repository.root, "t-r1: use the heron ledger")
    git(repository.root, "switch", "main")
    assert ids(indexed(repository).search("heron")) == ["t-r1"]
    git(repository.root, "switch", "agent/refunds")
    git(repository.root, "commit", "--amend", "-m", "t-r1: use the osprey ledger")
    tracker = indexed(repository)
    assert (ids(tracker.search("heron")), ids(tracker.search("osprey"))) == ([], ["t-r1"])


def test_only_new_commits_are_read(repository, tmp_path, monkeypatch):
    commit(repository.root, "t-r1: heron")
    indexed(repository)
    commit(repository.root, "t-r1: osprey")
    (spy := tmp_path / "bin/git").parent.mkdir()
    spy.write_text(
        f'#!/bin/sh\ncase "$*" in *" log "*) to={tmp_path}/asked;; esac\ntee -a $to | {shutil.which("git")} "$@"\n'
    )
    spy.chmod(0o755)
    monkeypatch.setenv("PATH", f"{spy.parent}:{os.environ['PATH']}")
    assert ids(indexed(repository).search("heron osprey")) == ["t-r1"]
    assert (tmp_path / "asked").read_text().split() == [git(repository.root, "rev-parse", "HEAD")]


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none", "--filter=tree:0"])
def test_a_partial_clone_is_read_without_its_origin(repository, tmp_path, option):
    commit(repository.root, "Start", "first.txt")
    commit(repository.root, "t-r1: heron")
    git(repository.root, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--no-checkout", option, repository.root.as_uri(), "clone")
    shutil.rmtree(repository.root)
    answer = indexed(Project(tmp_path / "clone").write(*REFUNDS)).search("heron")
    assert (ids(answer), answer.warnings) == (["t-r1"], [])


def test_a_repository_without_commits_and_a_machine_without_git_still_answer(repository, monkeypatch):
    assert indexed(repository).related("t-r2").warnings == []
    commit(repository.root, "t-r1: heron")
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable))
    status = repository.json("index", "--no-vectors")
    assert ["git cannot be run" in warning for warning in status["warnings"]] == [True]
    assert ids(repository.open().related("t-r2")) == ["t-r1"]


def test_a_claim_does_not_wait_for_commits_and_they_follow(repository):
    commit(repository.root, f"t-r1: {RULE}")
    assert "negative" not in repository.run("t-r2", "--no-vectors", BD_RELATED_BACKGROUND="1").stdout
    wait_until(lambda: "negative" in repository.run("t-r2", "--no-vectors").stdout)


def test_commits_can_be_turned_off_and_on_again(repository):
    commit(repository.root, "t-r1: heron")
    tracker = indexed(repository)
    (repository.beads / "related.toml").write_text("commits = false")
    assert ids(tracker.search("heron")) == ids(indexed(repository).search("heron", type="commit")) == []
    (repository.beads / "related.toml").unlink()
    assert ids(tracker.search("heron")) == ["t-r1"]


def test_a_commit_stays_with_its_ticket_when_the_prefix_changes(repository):
    commit(repository.root, f"Add refunds (old-r7k)\n\n{RULE}", on=3)
    commit(repository.root, "Refund fees elsewhere (other-r8k)\n\nRefund amounts must be rounded.", on=3)
    renamed, later = ticket("t-r7k", "Refund by card", reason="Done"), ticket("t-r8k", "Refund fees", on=5)
    tracker = indexed(repository.write(*fillers(), renamed, later))
    assert [any(s.field == "commit" for s in tracker.show(id).sections) for id in ("r7k", "r8k")] == [True, False]


def test_a_subject_does_not_run_into_its_body(repository):
    commit(repository.root, f"Store refund amounts for t-r1\n\n{RULE}")
    quoted = [text for _, _, text in quotes_of(indexed(repository).search("store refund amounts negative", 1))]
    assert quoted[:2] == ["Store refund amounts for t-r1", RULE]


@pytest.mark.parametrize(
    ("ending", "is_sentence"),
    [
        ("Follow-up: herons are not counted yet.", True),
        ("Trade-off: herons wait 3 s longer", True),
        ("Co-authored-by: Heron <heron@example.com>", False),
        ("Change-Id: heron4711", False),
    ],
)
def test_a_last_line_with_a_label_is_a_sentence_unless_it_is_attribution_or_an_id(repository, ending, is_sentence):
    commit(repository.root, f"t-r1: refunds\n\n{ending}")
    assert (ending in indexed(repository).show("t-r1").sections[-1].text) == is_sentence


@pytest.mark.parametrize("is_merged", [True, False])
def test_a_deleted_branch_counts_only_if_it_was_squashed(repository, is_merged):
    commit(repository.root, "Start")
    git(repository.root, "switch", "-c", "work")
    commit(repository.root, f"t-r1: refunds\n\n{RULE}", "refunds.py")
    commit(repository.root, "Tidy", "refunds.py")
    indexed(repository)
    git(repository.root, "switch", "main")
    if is_merged:
        git(repository.root, "merge", "--squash", "work")
        git(repository.root, "commit", "-m", "Refunds")
    git(repository.root, "branch", "-D", "work")
    indexed(repository).index(rebuild=True)
    assert ids(repository.open().search("negative")) == ["t-r1"] * is_merged


def test_the_detached_head_of_another_worktree_is_read(repository, tmp_path):
    commit(repository.root, "Start")
    git(repository.root, "worktree", "add", "--detach", tmp_path / "other")
    indexed(repository)
    commit(tmp_path / "other", f"t-r1: refunds\n\n{RULE}")
    assert ids(indexed(repository).search("negative")) == ["t-r1"]


@pytest.mark.parametrize("by_redirect", [True, False])
def test_the_commits_of_the_code_are_read_when_the_tracker_has_its_own_repository(repository, tmp_path, by_redirect):
    code = Project(tmp_path / "code")
    git(code.root, "init")
    commit(code.root, f"t-r1: refunds\n\n{RULE}", "refunds.py")
    if by_redirect:
        (code.beads / "redirect").write_text(str(repository.beads))
    environment = {} if by_redirect else {"BEADS_DIR": str(repository.beads)}
    code.json("index", "--no-vectors", **environment)
    assert RULE in code.run("file", "refunds.py", **environment).stdout
    assert ids(indexed(repository).search("negative")) == ["t-r1"]
