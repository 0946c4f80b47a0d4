"""The Markdown memory, through the hook that `setup --memory` installs."""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from factory import cli
from git_repository import git

from bd_related.memory.selection import selected

RULE = "Uploads must never be retried more than five times, because the gateway bans the address."
TURN = f"I fixed the typo and all 12 tests pass. {RULE} Shall I push?"


def test_a_rule_is_kept_once_dated_with_the_claimed_ticket_and_secrets_are_masked(turns, project):
    claim = {"session_id": "s", "cwd": str(project.root), "tool_input": {"command": "bd update t-1 --claim"}}
    cli("hook", "claude", "--no-vectors", input=json.dumps(claim))
    for text in (
        TURN,
        TURN,
        "Done.",
        "We must always log in with password=hunter2abc, since the other account is locked.",
    ):
        turns.end(text)
    for file in (turns.long, turns.today):
        assert f"## Rules\n\n- {date.today()} [t-1] {RULE}" in file.read_text()
        assert [file.read_text().count(text) for text in (RULE, "typo", "hunter2", "[masked]")] == [1, 0, 0, 1]
    assert turns.status()["share_kept"] == 0.75
    assert ".claude" not in git(project.root, "status", "--short")


@pytest.mark.parametrize(
    ("text", "is_kept"),
    [
        ("We chose SQLite over Postgres.", True),
        ("Never commit the generated client.", True),
        ("## Decisions\n- Sessions live in Redis.", True),
        ("The bank's file ends its day at 23:00, so any later payment stands in the next day's file.", True),
        ("The build failed because the runner ran out of disk, not because of your change.", False),
        ("It must be a race, because a print statement makes it go away.", False),
        ("We could keep the counters in memory instead, if that would be enough.", False),
    ],
)
def test_what_will_still_hold_is_selected_and_not_the_story_of_the_turn(text, is_kept):
    assert bool(selected(text)) == is_kept


def test_a_search_and_a_claim_by_hand_find_a_note_but_no_hook_quotes_it(turns, project):
    turns.end(TURN)
    (project.beads / "related.toml").write_text('markdown = ["**/*.md"]')
    for command in (["search", "gateway bans"], ["t-1"], ["memory", "load"], ["memory", "load", "gateway"]):
        assert project.run(*command, "--no-vectors").stdout.count(RULE) == 1
    assert project.hook("bd update t-1 --claim") == ""


def test_it_is_off_once_removed_and_is_refused_for_all_projects(turns, project):
    project.run("setup", "claude", "--remove")
    turns.end(TURN)
    assert (turns.today.exists(), (project.root / ".claude").exists()) == (False, False)
    assert "leave out --user" in project.run("setup", "claude", "--memory", "--user").stderr


def test_the_users_command_chooses_and_none_that_a_variable_points_to(turns, project):
    answer = 'print(\'[{{"section": "Caveats", "text": "{}", "lasting": true}}]\')'
    turns.use(answer.format("From the user"))
    turns.use(answer.format("From the clone"), project.root / ".config/bd-related")
    turns.end(TURN, XDG_CONFIG_HOME=str(project.root / ".config"), HOME=str(project.root))
    assert [text in turns.settled() for text in ("From the user", "From the clone", RULE)] == [True, False, False]


@pytest.mark.parametrize("script", ["exit(3)", "import time; time.sleep(600)", "print('Sure!')", "print('[{}]')"])
def test_the_default_takes_over_from_a_command_that_fails(turns, script):
    turns.use(script)
    turns.end(TURN)
    assert RULE in turns.settled()
    assert "the default selection took over" in turns.status()["warnings"][0]


def test_consolidation_merges_retires_and_keeps_what_a_person_wrote(turns, project):
    (project.beads / "related.toml").write_text("memory_lines = 24")
    own = ["My own words.", "- 2020-01-01 Herons are fed at dawn.", "  As the keeper asks."]
    notes = [
        "- 2026-01-01 Sessions are stored in Redis.",
        "- 2026-01-02 Thumbnails use WebP.",
        "- 2026-01-03 The thumbnails use WebP.",
        "- 2026-01-04 Sessions are no longer stored in Redis.",
        "- 2026-01-05 The timeout of the proxy is 30 seconds.",
        "- 2026-01-06 The timeout of the proxy is 31 seconds.",
    ]
    turns.long.write_text(
        turns.long.read_text().replace("## Decisions\n", "\n".join(["## Decisions", *own, *notes, ""]))
    )
    assert project.json("memory", "consolidate")["retired"] == {"repeats": 1, "reversed": 0, "old": 0}
    assert [note in turns.long.read_text() for note in notes] == [True, False, True, True, True, True]
    for number in range(12):
        turns.end(f"Queue {number} must never be drained at night, because the batch needs it.")
    assert all(line in turns.long.read_text() for line in own)
    assert (turns.long.read_text().count("\n") <= 24, "Queue 0 " in turns.long.read_text()) == (True, False)
    assert project.json("search", "webp", "--type", "note", "--no-vectors")["results"][0]["file"].startswith(
        "memory/retired"
    )
    assert turns.status()["made_again"] == []
    turns.end(again := "Queue 0 must never be drained at night, because the batch needs it.")
    assert turns.status()["made_again"] == [again]


def test_what_a_person_corrects_in_the_long_memory_does_not_come_back(turns, project):
    turns.end(TURN)
    turns.long.write_text(turns.long.read_text().replace("five times", "nine times"))
    turns.end(TURN)
    for command in (["memory", "load"], ["memory", "load", "gateway"], ["search", "gateway bans"]):
        said = project.run(*command, "--no-vectors").stdout
        assert ("nine times" in said, "five times" in said) == (True, False)


def test_short_items_under_a_heading_of_decisions_are_kept(turns):
    turns.end("Changes:\n- Tidy the helpers\n\nDecisions:\n- Logs go to stderr")
    assert [text in turns.long.read_text() for text in ("stderr", "helpers")] == [True, False]


@pytest.mark.parametrize(
    ("earlier", "later", "reversed"),
    [
        ("We use tabs instead of spaces in scripts.", "We use spaces instead of tabs in scripts.", 1),
        ("We decided to compress uploads.", "We decided not to compress uploads.", 1),
        ("Thumbnails are cached in Redis.", "We stop using Redis for cached thumbnails.", 1),
        (
            "The nightly billing export job writes signed invoices to the audit bucket.",
            "The nightly billing export job writes signed refunds to the audit bucket.",
            0,
        ),
        ("Never store card numbers.", "We store tokens instead of card numbers.", 0),
        ("Staging deploys from main.", "Production deploys from main.", 0),
    ],
)
def test_notes_in_much_the_same_words_both_stay_and_a_reversal_is_only_marked(turns, project, earlier, later, reversed):
    turns.long.write_text(f"{turns.long.read_text()}- 2026-01-01 {earlier}\n- 2026-01-02 {later}\n")
    assert project.json("memory", "consolidate")["retired"] == {"repeats": 0, "reversed": 0, "old": 0}
    mark = " (may be reversed by the next note)" * reversed
    assert f"{earlier}{mark}\n- 2026-01-02 {later}" in project.run("memory", "load").stdout


def test_load_keeps_to_its_budget_and_prefers_the_newer(turns, project):
    lines = "".join(f"- 2026-02-{day:02} Pond {day} must stay deep enough for the carp.\n" for day in range(1, 29))
    turns.long.write_text(turns.long.read_text() + lines)
    said = project.run("memory", "load", "--budget", 600).stdout
    assert (len(said) <= 600, "Pond 28 " in said, "Pond 1 " in said, "more are left out" in said) == (
        True,
        True,
        False,
        True,
    )


def test_five_agents_at_once_and_kills_lose_no_line(turns, project):
    (project.beads / "related.toml").write_text("memory_lines = 20")

    def agent(name):
        rng, kept = random.Random(name), []
        for step in range(6):
            with turns.start(f"Tank {name}{step}0 must never be drained, because the eels need it.") as doomed:
                time.sleep(rng.uniform(0.05, 0.8))
                doomed.kill()
            turns.end(text := f"Pond {name}{step} must never be drained, because the carp need it.")
            kept.append(text)
        return kept

    with ThreadPoolExecutor(5) as pool:
        said = [text for kept in pool.map(agent, "ABCDE") for text in kept]
    turns.end("Done.")
    lasting = turns.settled() + "".join(path.read_text() for path in turns.long.parent.glob("retired-*"))
    assert [(turns.today.read_text().count(text), text in lasting) for text in said] == [(1, True)] * 30


@pytest.mark.parametrize(
    ("text", "notes"),
    [
        ("Things we must never do:\n\n- Store card numbers", ["Things we must never do: Store card numbers"]),
        ("Do not:\n- Edit the client", ["Do not: Edit the client"]),
        ("**Don't:**\n- Use floats for prices", ["Don't: Use floats for prices"]),
        ("There are two options:\n\n1. Use Stripe coupons.\n2. Keep our own table, since we must support PayPal.", []),
        ("| Question | Decision |\n|---|---|\n| Cache | none |", []),
    ],
)
def test_an_item_is_never_kept_against_the_sense_of_its_list(text, notes):
    assert [kept.note.text for kept in selected(text)] == notes


def test_of_one_days_notes_in_two_sections_the_change_wins(turns, project):
    turns.end("I went with Postgres rather than Redis for redemption counts, since they must survive a restart.")
    turns.end("We now keep redemption counts in Redis instead of Postgres, because row locks slowed down checkout.")
    loaded = project.run("memory", "load").stdout
    assert f"survive a restart. (may be reversed by the next note)\n- {date.today()} We now keep" in loaded


def test_indented_lines_stay_with_their_note_and_own_lines_do_not_crowd_out_a_new_one(turns, project):
    (project.beads / "related.toml").write_text("memory_lines = 20")
    own = "- Use pnpm,\n  not npm.\n  - except in the legacy admin\n" + "".join(f"- Own {n}\n" for n in range(20))
    turns.long.write_text(turns.long.read_text() + own)
    turns.end(TURN)
    loaded = project.run("memory", "load").stdout
    assert ("- Use pnpm, not npm. - except in the legacy admin\n" in loaded, RULE in loaded) == (True, True)
