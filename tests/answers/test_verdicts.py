"""Pins, retractions, mutes, and decisions whose code is gone."""

import json
import re

import pytest
from factory import cli, fillers, ticket
from git_repository import commit, git

CENTS, CAPPED, WRONG = "Amounts must be whole cents.", "Capped at a minute.", "It made uploads time out"
MONEY = ticket("t-a1b", "Money", reason=f"The ledger was rewritten. {CENTS}")
TICKETS = [
    *fillers(),
    MONEY,
    ticket("t-1", "Uploader backoff", reason=CAPPED),
    ticket("t-2", "Uploader backoff cap", on=9),
]


@pytest.fixture(autouse=True)
def _tickets(project):
    project.write(*TICKETS)


def claim(project, id="t-2", *options, session=None):
    payload = {"cwd": str(project.root), "session_id": session, "tool_input": {"command": f"bd update {id} --claim"}}
    done = cli("hook", "claude", "--no-vectors", *options, input=json.dumps(payload))
    return done.stdout and json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]


def test_a_pin_leads_any_claim_once_and_in_a_strangers_clone_only_after_setup(project, tmp_path):
    project.json("pin", "a1b", "--statement", "whole cents", BEADS_ACTOR="a reviewer")
    told = claim(project, session=str(tmp_path))
    assert told.index(CENTS) < told.index("pinned by a reviewer") < told.index(CAPPED)
    assert "rewritten" not in told
    assert CENTS not in claim(project, "t-f1", session=str(tmp_path))
    assert CENTS not in claim(project, "t-2", "--user")
    project.json("setup", "claude")
    assert CENTS in claim(project, "t-2", "--user")
    project.json("pin", "a1b", "--undo")
    assert CENTS not in claim(project)
    assert "is not pinned" in project.run("pin", "a1b", "--undo").stderr


def test_a_pin_with_words_and_paths_holds_only_for_those(project, tmp_path):
    project.json(
        "pin", "a1b", "--when", "uploaders", "--when", "heron egret", "--path", "src/billing/**", "--path", "*.sql"
    )
    assert [CENTS in claim(project, id) for id in ("t-2", "t-f1")] == [True, False]
    paths = ["src/billing/tax/vat.py", "db/a.sql", "src/other.py"]
    assert [CENTS in project.edit(path, session=f"{tmp_path}{path}") for path in paths] == [True, True, False]


def test_many_pins_keep_to_the_budget_and_the_rest_come_with_the_next_claim(project, tmp_path):
    rules = [ticket(f"t-r{n}", f"Rule {n}", reason=f"Rule {n} says {'much ' * 60}.") for n in range(15)]
    project.write(*TICKETS, *rules)
    lines = (json.dumps({"verdict": "pin", "id": rule["id"]}) for rule in rules)
    (project.beads / "related-verdicts.jsonl").write_text("\n".join(lines))
    first, second = (claim(project, id, session=str(tmp_path)) for id in ("t-2", "t-f1"))
    assert max(len(first), len(second), len(project.run("t-2", "--no-vectors").stdout)) < 2000
    assert ("t-r14 " in first, "t-r14 " in second, "pinned" in second) == (True, False, True)


def test_a_retracted_decision_gives_way_to_the_reason_everywhere(project):
    assert "--because" in project.run("retract", "t-1").stderr
    project.json("retract", "t-1", "--because", WRONG)
    commands = ("t-2", "search backoff", "ask t-f1 backoff", "decisions --since 2025-01-01", "review --routine")
    for text in (claim(project), *(project.run(*command.split(), "--no-vectors").stdout for command in commands)):
        assert (WRONG in text, CAPPED in text) == (True, False), text
    assert all(text in project.run("show", "t-1").stdout for text in (WRONG, CAPPED))
    assert project.json("t-2", "--no-vectors")["results"][0]["verdict"]["because"] == WRONG
    assert "undo that first" in project.run("pin", "t-1").stderr


def test_what_is_muted_is_not_volunteered_and_still_found(project):
    project.json("mute", "t-1")
    assert CAPPED not in claim(project) + project.run("t-2", "--no-vectors").stdout
    assert all(
        CAPPED in project.run(*words, "--no-vectors").stdout
        for words in (["search", "backoff"], ["ask", "t-2", "backoff"])
    )


def test_commits_and_records_take_verdicts(project, tmp_path):
    git(project.root, "init", "-q")
    own = commit(project.root, "Back off (t-1)\n\nThe uploader backoff cap must stay a prime.", "up.py")
    orphan = commit(project.root, "List the limits\n\nThe lines must stay sorted.", "limits.txt")
    (project.root / "DECISIONS.md").write_text("# Herons\nHerons are counted at dawn.")
    (project.beads / "related.toml").write_text('markdown = ["*.md"]')
    project.json("index", "--no-vectors")
    assert "a prime" in claim(project)
    project.json("retract", own, "--because", WRONG)
    project.json("mute", orphan)
    project.json("pin", "DECISIONS.md")
    assert [text in claim(project) for text in ("a prime", f"commit {own} retracted", CAPPED, "at dawn")] == [
        False,
        *[True] * 3,
    ]
    assert project.edit("limits.txt", session=str(tmp_path)) == ""
    project.json("pin", orphan)
    assert "stay sorted" in claim(project)


def test_an_agents_verdict_goes_to_the_review_and_cannot_silence_a_persons_pin(project):
    project.json("pin", "a1b")
    project.json("review", "--done", "--before", "2030-01-01")
    for words in (["mute"], ["retract", "--because", "No"], ["pin", "--undo"], ["pin", "--when", "never"]):
        assert "has no effect" in project.run(words[0], "a1b", *words[1:], CLAUDECODE="1").stdout
    assert CENTS in claim(project)
    project.json("mute", "t-1", CLAUDECODE="1")
    assert CAPPED not in claim(project)
    assert "for a person to mark" in project.run("review", "--done", "t-1", CLAUDECODE="1").stderr
    project.json("review", "--done", "--before", "2030-01-01", CLAUDECODE="1")
    risks = {entry["id"]: set(entry["risks"]) - {"states a rule"} for entry in project.json("review")["entries"]}
    tried = {f"an agent tried to {wish}" for wish in ("mute it", "retract it", "undo its pin", "pin it")}
    assert risks == {"t-a1b": tried, "t-1": {"an agent muted it"}}
    project.json("review", "--done", "t-1", "a1b")
    assert project.json("review")["total"] == 0


def test_a_verdict_says_what_it_replaces_and_a_mistyped_key_is_pointed_out(project):
    project.json("pin", "a1b", "--when", "ledger")
    said = project.run("pin", "a1b", "--path", project.root / "src/**").stdout
    assert said.startswith('t-a1b is pinned for "/src/**". It was pinned for "ledger", which this replaces.')
    assert CENTS in project.edit("src/fare.py", session=str(project.root))
    with (project.beads / "related-verdicts.jsonl").open("a") as file:
        file.write('{"verdict": "pin", "id": "t-1", "path": ["src/**"]}')
    assert project.json("show", "t-1")["warnings"] == ["related-verdicts.jsonl, line 3 has the unknown key 'path'"]


def test_verdicts_merge_and_outlast_gc_a_new_prefix_and_an_editor(project):
    git(project.root, "init", "-q")
    file = project.beads / "related-verdicts.jsonl"
    project.json("mute", "t-f1")
    for branch, words in (("main", []), ("one", ["pin", "a1b"]), ("two", ["retract", "t-1", "--because", WRONG])):
        if words:
            git(project.root, "switch", "-c", branch, "main")
            project.json(*words)
        git(project.root, "add", file, project.beads / ".gitattributes")
        git(project.root, "commit", "-m", branch)
    git(project.root, "merge", "one", "-m", "Both")
    file.write_text(file.read_text() + '{"verdict": "ban"}\n{oops', "utf-16", newline="\r\n")
    project.json("mute", "t-f2")
    project.export.rename(project.root / "old.jsonl")
    project.write(*(json.loads(json.dumps(each).replace('"t-', '"up-')) for each in TICKETS if each["id"] != "t-1"))
    answer = project.json("up-2", "--no-vectors")
    assert {r["id"][-1]: r["verdict"]["verdict"] for r in answer["results"] + answer["archived"] if r["verdict"]} == {
        "b": "pin",
        "1": "retract",
    }
    assert re.findall(r"verdicts.jsonl, line (\d)", str(answer["warnings"])) == ["4", "5"]


def test_bds_own_pinned_ticket_is_quoted_like_a_decision(project):
    rule = "The uploader backoff cap must be agreed with the gateway team."
    project.write(*TICKETS, ticket("t-p", "Uploader backoff policy", rule, pinned=True))
    assert rule in claim(project)


def test_a_decision_whose_code_is_gone_is_marked_and_ranks_lower(project):
    twins = [
        ticket(f"t-{name}", "Heron census", reason=f"Herons are counted by the {name} way.") for name in ("old", "new")
    ]
    project.write(*TICKETS, *twins)
    git(project.root, "init", "-q")
    for name in ("old", "new"):
        (project.root / f"{name}.py").write_text(name * 50)
        commit(project.root, f"Count (t-{name})", f"{name}.py")
        git(project.root, "mv", f"{name}.py", f"{name}_count.py")
    git(project.root, "commit", "-m", "Rename", on=3)

    def found():
        project.json("index", "--no-vectors")
        return [
            (r["id"], r["stale"] and r["stale"]["commit"])
            for r in project.json("search", "herons", "--no-vectors")["results"]
        ]

    (first, _), (second, _) = before = found()
    assert [stale for _, stale in before] == [None, None]
    git(project.root, "switch", "-c", "clean-up")
    git(project.root, "rm", f"{first[2:]}_count.py")
    git(project.root, "commit", "-m", "Drop it", on=4)
    removing = git(project.root, "rev-parse", "--short=7", "HEAD")
    git(project.root, "switch", "main")
    assert found() == before
    git(project.root, "merge", "clean-up")
    assert found() == [(second, None), (first, removing)]


def test_a_file_that_came_back_in_between_is_stale_by_its_last_deletion(project):
    git(project.root, "init", "-q")
    for start in (1.2, 5):
        commit(project.root, "Cap the backoff (t-1)" if start < 2 else "Bring it back", "backoff.py", on=start)
        git(project.root, "rm", "backoff.py")
        git(project.root, "commit", "-m", "Drop it", on=start + 2)
    project.json("index", "--no-vectors")
    assert git(project.root, "rev-parse", "HEAD").startswith(project.json("show", "t-1")["stale"]["commit"])
