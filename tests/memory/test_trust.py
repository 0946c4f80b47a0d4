"""What the memory must never keep, and never lose."""

import pytest
from git_repository import commit, git
from scripted_judge import ScriptedJudge

from bd_related.memory.selection import selected

CENTS = "Prices must always be stored as integer cents, because floats lost a cent."
UTC = "Timestamps must always be stored in UTC, because the servers differ in their zones."


@pytest.mark.parametrize(
    "text",
    [
        "Went with the first one.",
        "We decided on option B.",
        "It must stay that way.",
        "Should we always store prices as integer cents?",
        "| Prices | must always be integer cents, because floats lose a cent |",
        f"> {CENTS}",
    ],
)
def test_what_makes_no_sense_alone_is_not_kept(text):
    assert selected(text) == []


def test_a_sentence_that_points_back_comes_with_the_one_that_it_needs():
    text = "The importer runs on a single thread. It must never be made parallel, because the feed has no order."
    assert [kept.note.text for kept in selected(text)] == [text]


def test_what_holds_only_for_now_stays_out_of_the_long_memory(turns):
    turns.end(passing := "We decided to skip the Windows job for now, because its runner is broken.")
    assert (passing in turns.today.read_text(), passing in turns.long.read_text()) == (True, False)


@pytest.mark.parametrize(
    "text",
    [
        "Wir haben entschieden, Preise immer in Cent zu speichern, weil Gleitkommazahlen falsch runden.",
        "Decidimos guardar siempre los precios en céntimos, porque los flotantes redondean mal.",
        "Мы решили всегда хранить цены в копейках, потому что числа с плавающей точкой дают ошибку.",
        "我们决定价格一律以分为单位存储，因为浮点数会产生舍入误差。",
        "浮動小数点では丸め誤差が出るため、価格は常に整数で保存することに決めました。",
    ],
)
def test_a_decision_in_another_language_is_kept(text):
    assert [kept.note.text for kept in selected(text)] == [text]


@pytest.mark.parametrize("hidden", ["<private>{}</private>", "<think>\n{}\n</think>", "<PRIVATE>{}"])
def test_private_text_and_thoughts_are_not_kept(turns, hidden):
    turns.end(f"{UTC}\n\n{hidden.format(CENTS)}")
    assert (UTC in turns.today.read_text(), "cents" in turns.today.read_text()) == (True, False)


def test_a_deleted_note_does_not_come_back_when_a_turn_quotes_it(turns):
    turns.end(CENTS)
    for file in (turns.long, turns.today):
        file.write_text("".join(line for line in file.read_text().splitlines(True) if CENTS not in line))
    turns.end(f'As you asked, I deleted the note "{CENTS}"')
    turns.end(CENTS)
    assert "cents" not in turns.long.read_text() + turns.today.read_text()


def test_a_decision_that_is_made_again_is_the_last_word(turns, project):
    first = "We decided to keep sessions in Redis, because they must expire by themselves."
    second = "We decided to keep sessions in Postgres instead of Redis, because Redis lost them."
    for text in (first, second, "Never let a tour of the ponds expire.", first):
        turns.end(text)
    for words in ([], ["sessions", "--no-vectors"]):
        loaded = project.run("memory", "load", *words).stdout
        assert (loaded.index(second) < loaded.index(first), f"{first} (may" in loaded) == (True, False)


def test_a_note_that_went_with_an_abandoned_branch_can_be_made_again(turns, project):
    commit(project.root, "Start", "memory/long_memory.md")
    git(project.root, "switch", "-c", "abandoned")
    turns.end(CENTS)
    commit(project.root, "Cents", "memory/long_memory.md", f"memory/{turns.today.name}")
    git(project.root, "switch", "main")
    turns.end(CENTS)
    assert CENTS in turns.long.read_text()


@pytest.mark.parametrize("text", ["Niemals Kartennummern speichern.", "We switched the mailer from SMTP to an API."])
def test_a_terse_rule_or_change_of_course_is_kept(text):
    assert [kept.note.text for kept in selected(text)] == [text]


def test_a_linked_worktree_writes_to_the_one_memory(turns, project, tmp_path):
    commit(project.root, "Start", ".beads/issues.jsonl")
    git(project.root, "worktree", "add", tmp_path / "second")
    turns.end(CENTS, cwd=tmp_path / "second")
    assert (CENTS in turns.long.read_text(), (tmp_path / "second/memory").exists()) == (True, False)


def test_two_branches_that_each_add_a_note_merge_cleanly(turns, project):
    def save(message):
        git(project.root, "add", "memory")
        git(project.root, "commit", "-m", message)

    save("Start")
    git(project.root, "switch", "-c", "other")
    turns.end(CENTS)
    save("Cents")
    git(project.root, "switch", "main")
    turns.end(UTC)
    save("Times")
    git(project.root, "merge", "other")
    loaded = project.run("memory", "load").stdout
    assert (loaded.count(CENTS), loaded.count(UTC)) == (1, 1)


def test_the_markers_of_a_merge_are_no_notes(turns, project):
    sides = f"<<<<<<< HEAD\n- 2026-01-01 {CENTS}\n=======\n- 2026-01-02 {UTC}\n>>>>>>> other\n"
    turns.long.write_text(turns.long.read_text() + sides)
    done = project.run("memory", "load")
    assert done.stdout.rstrip().endswith(f"- 2026-01-01 {CENTS}\n- 2026-01-02 {UTC}")
    assert ("HEAD" in done.stdout, "markers of a merge" in done.stderr) == (False, True)


def test_a_file_keeps_its_byte_order_mark_and_its_line_ends(turns):
    turns.long.write_bytes(b"\xef\xbb\xbf" + turns.long.read_bytes().replace(b"\n", b"\r\n"))
    turns.end(CENTS)
    saved = turns.long.read_bytes()
    assert (saved[:4], saved.count(b"\n"), CENTS.encode() in saved) == (b"\xef\xbb\xbf#", saved.count(b"\r\n"), True)


def test_by_age_rules_are_retired_last(turns, project):
    (project.beads / "related.toml").write_text("memory_lines = 20")
    facts = "".join(f"- 2026-02-{day:02} Pond {day} has carp.\n" for day in range(1, 21))
    text = turns.long.read_text().replace("## Decisions\n", f"## Decisions\n{facts}")
    turns.long.write_text(text.replace("## Rules\n", f"## Rules\n- 2020-01-01 {CENTS}\n"))
    project.json("memory", "consolidate")
    assert [text in turns.long.read_text() for text in (CENTS, "Pond 1 ", "Pond 20 ")] == [True, False, True]


def test_with_the_judge_a_note_is_a_sentence_that_it_picked(turns, project, tmp_path):
    (turns.config / "judge.toml").write_text(
        (judge := ScriptedJudge(tmp_path / "judge")).config.joinpath("judge.toml").read_text()
    )
    judge.script(output='{"decision": [2, 9], "rule": [], "caveat": [], "open": [], "passing": []}')
    project.json("setup", "claude", "--judge")
    turns.end(f"{CENTS} Herons eat at dawn. <private>Salaries are low.</private>")
    assert [text in turns.settled() for text in ("Herons eat at dawn.", CENTS)] == [True, False]
    assert [call["prompt"] for call in judge.calls if "Salaries" in call["prompt"]] == []
