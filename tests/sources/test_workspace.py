import subprocess

import pytest
from factory import Project, ticket
from git_repository import git

from bd_related import BdRelatedError
from bd_related.caller import Caller
from bd_related.sources.workspace import find_workspace


def test_workspace_is_found_from_a_folder_below_it(project):
    (deep := project.write().root / "src/deep").mkdir(parents=True)
    assert find_workspace(deep, Caller()).beads == project.beads


def test_the_walk_stops_at_the_git_root(project):
    (inner := project.write().root / "vendored").mkdir()
    git(inner, "init")
    with pytest.raises(BdRelatedError, match="no Beads workspace"):
        find_workspace(inner, Caller())


def test_a_beads_folder_that_lost_its_export_is_named(project):
    (project.write().beads / "issues.jsonl").unlink()
    with pytest.raises(BdRelatedError, match=r"\.beads has no issues\.jsonl"):
        find_workspace(project.root, Caller())


def test_beads_dir_wins_and_an_empty_one_is_ignored_with_a_warning(project, tmp_path, monkeypatch):
    other = Project(tmp_path / "other").write()
    monkeypatch.setenv("BEADS_DIR", str(other.beads))
    assert find_workspace(project.write().root, Caller()).beads == other.beads
    monkeypatch.setenv("BEADS_DIR", str(tmp_path / "nowhere"))
    found = find_workspace(project.root, Caller())
    assert found.beads == project.beads
    assert "BEADS_DIR" in found.warnings[0]


def test_a_redirect_is_followed_for_one_hop(project, tmp_path):
    other, third = Project(tmp_path / "other").write(), Project(tmp_path / "third").write()
    (project.beads / "redirect").write_text("# moved\r\n\r\n../other/.beads\r\n")
    (other.beads / "redirect").write_text(str(third.beads))
    assert find_workspace(project.root, Caller()).beads == other.beads


def test_a_redirect_to_nowhere_warns_and_is_ignored(project):
    (project.write().beads / "redirect").write_text("../gone/.beads")
    found = find_workspace(project.root, Caller())
    assert found.beads == project.beads
    assert "../gone/.beads" in found.warnings[0]


def test_a_worktree_uses_the_main_checkout_unless_it_has_a_database(project, tmp_path):
    project.write(ticket("t-1"))
    for command in ("init", "add .", "commit -m tickets"):
        git(project.root, *command.split())
    git(project.root, "worktree", "add", tmp_path / "branch")
    assert find_workspace(tmp_path / "branch", Caller()).beads == project.beads
    (tmp_path / "branch/.beads/beads.db").touch()
    assert find_workspace(tmp_path / "branch", Caller()).beads == tmp_path / "branch/.beads"


def test_the_audit_log_is_not_read_as_tickets(project):
    (project.beads / "config.yaml").touch()
    (project.beads / "interactions.jsonl").write_text('{"id": "int-1", "kind": "field_change"}\n')
    with pytest.raises(BdRelatedError, match=r"neither issues\.jsonl"):
        project.open().search("change")


def test_the_legacy_export_name_and_a_symlink_are_read(project, tmp_path):
    target = Project(tmp_path / "elsewhere").write(ticket("t-1", "Heron")).export
    (project.beads / "beads.jsonl").symlink_to(target)
    assert project.open().search("heron").results[0].id == "t-1"


def test_the_cache_ignores_itself_in_git(project):
    git(project.write(ticket("t-1")).root, "init")
    project.json("index", "--no-vectors")
    listed = subprocess.check_output(["git", "status", "--porcelain", "-uall"], cwd=project.root, text=True)
    assert listed == "?? .beads/issues.jsonl\n"


def test_a_secondary_jj_workspace_uses_the_primarys_tracker(project, tmp_path):
    (project.write(ticket("t-1")).root / ".jj/repo").mkdir(parents=True)
    second = Project(tmp_path / "second").write(ticket("t-stale"))
    (second.root / ".jj").mkdir()
    (second.root / ".jj/repo").write_text(f"../../{project.root.name}/.jj/repo", "utf-8")
    assert find_workspace(second.root, Caller()).beads == project.beads


def test_a_bare_repositorys_worktree_uses_the_tracker_and_the_commits_inside_it(project, tmp_path):
    project.write(ticket("t-stale"))
    for command in ("init", "add .", "commit -m tickets"):
        git(project.root, *command.split())
    git(tmp_path, "clone", "--bare", project.root, "bare.git")
    git(tmp_path / "bare.git", "worktree", "add", tmp_path / "branch")
    bare = Project(tmp_path / "bare.git").write(ticket("t-1"))
    status = Project(tmp_path / "branch").json("index", "--no-vectors")
    assert (status["source"], status["commits"]) == (str(bare.export), 1)
