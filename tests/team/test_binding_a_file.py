"""Which statement binds a file, and when the hook tells it."""

import pytest
from factory import fillers, ticket
from git_repository import commit, git

from bd_related.team.paths import is_companion, is_generated, touches_of

RULE = "Rule: never change src/payroll.py without a second reviewer."


@pytest.fixture
def repository(project, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    git(project.root, "init", "-q")
    return project.write(*fillers())


def indexed(project, *tickets):
    project.write(*fillers(), *tickets).open().index()
    return project


def test_a_later_ticket_that_applies_a_rule_does_not_reverse_it(repository):
    rule = ticket("t-1", "Weights", reason="Weights in src/scale.py must be whole grams.")
    later = ticket("t-2", "Tare", reason="Tares in src/scale.py also use whole grams instead of ounces.", on=5)
    results = indexed(repository, rule, later).open().file("src/scale.py").results
    assert {result.id: result.why for result in results} == {id: ["names src/scale.py"] for id in ("t-1", "t-2")}


def test_a_seeming_reversal_leads_and_hides_nothing(repository):
    rule = ticket("t-1", "Weights", reason="Weights in src/scale.py must be whole grams.")
    later = ticket("t-2", "Weights", reason="src/scale.py has ounces instead of whole grams.", on=5)
    results = indexed(repository, rule, later).open().file("src/scale.py").results
    assert [(result.id, result.why[0]) for result in results] == [
        ("t-2", "may reverse t-1"),
        ("t-1", "names src/scale.py"),
    ]


@pytest.mark.parametrize("text", [{"reason": RULE}, {"description": RULE, "reason": "Done"}, {"description": RULE}])
def test_a_rule_that_names_the_file_is_told_however_busy_the_file_is(repository, text):
    for number in range(12):
        commit(repository.root, f"Step {number}", "src/payroll.py")
    assert RULE in indexed(repository, ticket("t-1", "Reviews", **text)).edit("src/payroll.py")


def test_what_a_closed_bug_describes_is_not_told(repository):
    bug = ticket(
        "t-1", "Stale rates", "refresh_rates in src/rates.py is never called.", reason="Done", issue_type="bug"
    )
    indexed(repository, bug)
    assert repository.edit("src/rates.py", written="def refresh_rates():") == ""
    assert "never called" not in repository.run("file", "src/rates.py").stdout


def test_an_edit_that_got_no_answer_does_not_use_up_the_files_turn(repository):
    commit(repository.root, "Start\n\nThe lines must stay sorted.", "list.py")
    assert repository.edit("list.py") == ""  # the commits have not been read
    assert "sorted" in indexed(repository).edit("list.py")


def test_a_rule_stays_with_the_app_that_its_ticket_changed(repository):
    commit(repository.root, "Settings (t-1)", "apps/till/src/settings.py")
    commit(repository.root, "Settings", "apps/web/src/settings.py")
    indexed(repository, ticket("t-1", "Timeouts", reason="src/settings.py must never read the environment."))
    assert ["t-1" in repository.edit(f"apps/{app}/src/settings.py") for app in ("till", "web")] == [True, False]


def test_a_name_that_only_contains_lock_test_or_spec_is_ordinary():
    assert not any(is_generated(name) or is_companion(name) for name in ("row-lock.go", "contest.py", "respect.rs"))
    assert all(map(is_generated, ("yarn.lock", "web/pnpm-lock.yaml")))
    assert all(map(is_companion, ("a_test.go", "tests/a.py", "a.spec.ts", "CartTest.java")))


def test_a_busy_file_is_known_in_a_history_longer_than_what_is_read(repository, monkeypatch):
    monkeypatch.setattr("bd_related.team.paths._MOST_COMMITS", 4)
    for number in range(12):
        commit(repository.root, f"Step {number}", "log.txt")
    tracker = indexed(repository).open()
    assert touches_of(tracker.history_view(tracker.view()[0]), "log.txt").is_busy
