"""Numbers already taken."""

import re

import pytest
from factory import Project, day, fillers, ticket
from git_repository import commit, git

TASK = "Labels in other scripts come out garbled. Convert them on import, and keep the original bytes."


def numbers_for(project, remark, *records, **options):
    claim = ticket("t-q", "Text encodings of imported labels", f"{TASK} {remark}", on=30)
    return project.write(*fillers(), claim, *records).open().related("t-q", **options).numbers


def holders(numbers):
    return [(holder.number, holder.state, holder.ticket and holder.ticket.id) for holder in numbers.holders]


MIGRATIONS = (
    ticket("t-a", "Coupons", reason="The coupon table is migration 0006.", on=2),
    ticket("t-b", "Order history", "Planned as migration 0006.", reason="Took 0007, since 0006 went elsewhere.", on=4),
    ticket("t-c", "Gift cards", "Reserves migration 0008; the next migration takes 0009.", on=5),
    ticket("t-d", "Queue choice", reason="Written up in docs/adr/0009-queue.md, after ADR 0008.", on=6),
)


@pytest.mark.parametrize(
    "remark", ["This needs a migration.", "That means one more migration, sadly.", "Plus a migration."]
)
def test_a_claim_that_needs_a_number_is_told_the_highest_and_the_reserved(project, remark):
    numbers = numbers_for(project, remark, *MIGRATIONS)
    assert (holders(numbers), numbers.next) == ([("0007", "taken", "t-b"), ("0008", "reserved", "t-c")], "0009")
    assert numbers.holders[0].quote.text == "Took 0007, since 0006 went elsewhere."
    context = project.hook("bd update t-q --claim")
    assert "0007 is taken by ✓ t-b" in context
    assert "0008 is reserved by ○ t-c" in context


def test_the_highest_holder_is_also_an_entry_of_also(project):
    numbers_for(project, "This needs a migration.", *MIGRATIONS)
    answer = project.json("t-q", "--no-vectors", "-n", 1)
    assert "t-b" in [entry["id"] for entry in answer["results"] + answer["also"]]


@pytest.mark.parametrize(("planned", "state"), [("0007", "taken"), ("0008", "reserved"), ("0009", None)])
def test_a_planned_number_is_checked(project, planned, state):
    numbers = numbers_for(project, f"The column goes into migration {planned}.", *MIGRATIONS)
    assert (numbers.planned, numbers.planned_is_taken) == (planned, bool(state))
    said = re.findall(rf"{planned} is already (\w+)", project.run("t-q", "--no-vectors").stdout)
    assert said == [state] * bool(state)


@pytest.mark.parametrize("remark", ["The column goes into migration 0004.", "Add db/migrations/0004_labels.sql."])
def test_a_number_that_names_its_series_is_not_answered_from_another(project, remark):
    records = [
        ticket("t-a", "Coupons", reason="Took migration 0021.", on=2),
        ticket("t-b", "Order history", reason="Took migration 0022.", on=4),
        ticket("t-c", "Queue choice", reason="Written up as ADR 0003.", on=5),
        ticket("t-d", "Cache choice", reason="Written up as ADR 0004.", on=6),
    ]
    assert numbers_for(project, "Write it up as ADR 0004.", *records).next == "0005"
    assert numbers_for(project, remark, *records).next == "0023"


def test_numbers_are_as_they_stood(project):
    late = ticket("t-z", "Later work", reason="Took migration 0009.", on=40)
    assert numbers_for(project, "Needs a migration.", *MIGRATIONS, late).next == "0010"
    assert numbers_for(project, "Needs a migration.", *MIGRATIONS, late, as_of=day(31)).next == "0009"


@pytest.mark.parametrize(
    ("first", "second", "remark", "free"),
    [
        ("Listens on port 8081.", "The worker got port 8082.", "The converter needs its own port.", "8083"),
        ("Refusals use error code E1041.", "Timeouts are error code E1042.", "Add a new error code for it.", "E1043"),
        ("Recorded in ADR-3.", "See the reasons in ADR-4.", "Write an ADR.", "ADR-5"),
        ("Recorded in ADR-3.", "See the reasons in ADR-4.", "That deserves a decision record.", "ADR-5"),
        ("The table is migration 0003.", "Its table is in migration 0004.", "This needs a new table.", "0005"),
        ("Took migration 0003.", "Took migration 0004.", "Orders get two new columns.", "0005"),
        ("Nothing to number.", "The file is V11__coupons.sql.", "Expect one migration.", "V12"),
        ("Refusals answer E1041.", "Timeouts give E1042.", "It needs its own error code.", "E1043"),
        ("Ping is opcode 0x0E.", "Pong became 0x0F.", "We will take opcode 0x0F.", "0x10"),
        ("Nothing to number.", "Took migration 7, since 6 went to the coupon work.", "It needs a migration.", "8"),
        ("迁移 0006 已合并到主干。", "订单表使用了迁移 0007。", "需要一个新的迁移。", "0008"),
        ("Sits in locker 11.", "Moved into locker 12.", "It needs a locker.", "13"),
        ("Migration 0021 legt die Tabelle an.", "Migration 0022 ist vergeben.", "Das braucht eine Migration.", "0023"),
    ],
)
def test_any_series_is_learnt_from_the_tickets(project, first, second, remark, free):
    records = ticket("t-a", "Coupons", reason=first, on=2), ticket("t-b", "Order history", reason=second, on=4)
    assert numbers_for(project, remark, *records).next == free


@pytest.mark.parametrize(
    ("first", "second", "remark"),
    [
        ("Took migration 0006.", "Took migration 0007.", "Nothing else changes."),
        ("Took migration 0006.", "Took migration 0007.", "See migration 0007 for the column."),
        ("Took migration 0006.", "Took migration 0007.", "Update the migration guide."),
        ("Took migration 0006.", "Took migration 0007.", "No migration is needed for the new column."),
        ("Took migration 0006.", "Took migration 0007.", "A migration is not needed."),
        ("Took migration 0006.", "Took migration 0007.", "This does not need a migration."),
        ("Took migration 0026.", "Took migration 0027.", "The column was added in migration 0003."),
        ("Finished phase 1.", "Finished phase 2.", "This needs a new phase."),
        ("Raised the timeout to 30.", "Lowered the timeout to 25.", "It needs a timeout."),
        ("Added 11 retries.", "Added 12 retries.", "Needs new retries."),
        ("Coupons follow pattern CP-1.", "Orders follow pattern CP-2.", "Pick the cleaner path."),
        ("Nothing to number.", "The loop is at L1204.", "Pick a local name."),
        ("Wrote migration M-3 of the guide.", "Wrote migration M-4 of the guide.", "Add a table to the README."),
        ("Nothing to number.", "Closed by amendment A7.", "That is a small amendment."),
    ],
)
def test_other_numbers_are_no_series(project, first, second, remark):
    records = ticket("t-a", "Coupons", reason=first, on=2), ticket("t-b", "Order history", reason=second, on=4)
    assert numbers_for(project, remark, *records) is None


@pytest.mark.parametrize(
    ("remark", "written_on", "is_told"),
    [
        ("RULE-3 still fails on labels.", 30, False),
        ("This will be RULE-3.", 30, True),
        ("Labels get RULE-3.", 1, True),
        ("Labels get RULE-5.", 30, True),
    ],
)
def test_an_older_number_is_cited_unless_the_claim_plans_it_or_was_written_first(project, remark, written_on, is_told):
    rules = [ticket(f"t-{n}", f"Check {n}", reason=f"Added RULE-{n}.", on=n) for n in (2, 3, 4, 5)]
    claim = ticket("t-q", "Text encodings of imported labels", f"{TASK} {remark}", on=written_on)
    numbers = project.write(*fillers(), claim, *rules).open().related("t-q").numbers
    assert (numbers and numbers.next) == ("RULE-6" if is_told else None)


@pytest.mark.parametrize(("file", "free"), [("0042_wishlist.sql", None), ("0042_labels.sql", "0043")])
def test_a_claim_that_names_an_existing_file_does_not_plan_its_number(project, file, free):
    numbers_for(project, f"The column is in db/migrations/{file}.")
    git(project.root, "init")
    commit(project.root, "Coupons", "db/migrations/0041_coupons.sql", on=3)
    commit(project.root, "Wishlist", "db/migrations/0042_wishlist.sql", on=4)
    project.open().index()
    numbers = project.open().related("t-q").numbers
    assert (numbers and numbers.next) == free


def test_a_series_is_learnt_from_file_names_on_any_branch(project):
    numbers_for(project, "This needs a migration.", ticket("t-a", "Coupons", reason="Done"))
    git(project.root, "init")
    commit(project.root, "Coupons (t-a)", "db/migrations/0041_coupons.sql", on=3)
    project.open().index()
    assert holders(project.open().related("t-q").numbers) == [("0041", "taken", "t-a")]
    git(project.root, "switch", "-c", "other")
    commit(project.root, "Work of no ticket", "db/migrations/0042_wishlist.sql", on=4)
    git(project.root, "switch", "main")
    project.open().index()
    assert "0042 is taken in db/migrations/0042_wishlist.sql" in project.hook("bd update t-q --claim")
    assert project.open().related("t-q").numbers.next == "0043"


def test_many_long_holders_stay_in_the_budget(project):
    long = "Labels in other scripts are converted on import, " * 7
    records = [
        ticket(f"t-{n}", f"{word} {long}", f"{long}. Reserves migration 000{n}, {long}", on=n, assignee="a" * 50)
        | ({"status": "closed", "close_reason": f"Took migration 000{n} for {word}, {long}"} if n < 5 else {})
        for n, word in enumerate(["heron", "osprey", "plover", "avocet", "egret", "stork"], 1)
    ]
    assert len(numbers_for(project, "It goes in migration 0003.", *records).holders) == 4
    for text in (project.run("t-q", "--no-vectors").stdout, project.hook("bd update t-q --claim")):
        assert "0003 is already taken" in text
        assert len(text) < 2000


DECISION_RECORDS = (
    ticket("t-r", "Cache choice", reason="Recorded in ADR-3.", on=2),
    ticket("t-s", "Font choice", reason="Recorded in ADR-4.", on=3),
)


@pytest.mark.parametrize("remark", ["It needs a migration and a new ADR.", "Write ADR-4. It needs a migration."])
def test_a_claim_can_need_several_series(project, remark):
    numbers_for(project, remark, *MIGRATIONS[:3], *DECISION_RECORDS)
    answer = project.json("t-q", "--no-vectors")
    assert sorted(each["next"] for each in (answer["numbers"], *answer["more_numbers"])) == ["0009", "ADR-5"]


def test_an_ask_answers_with_the_series_that_it_names(project):
    assert numbers_for(project, "Nothing else.", *MIGRATIONS) is None
    assert project.open().ask("t-q", ["keyboard", "migration t-a t-c"]).numbers.next == "0009"
    assert "0009, but is not held" in project.run("ask", "t-q", "migration", "--no-vectors").stdout


def test_a_shallow_clone_knows_the_files_but_gives_them_to_no_ticket(project, tmp_path):
    origin = tmp_path / "origin"
    git(tmp_path, "init", origin)
    commit(origin, "Coupons (t-a)", "db/migrations/0041_coupons.sql", on=3)
    commit(origin, "Reword the help (t-b)", on=4)
    git(tmp_path, "clone", "--depth=1", origin.as_uri(), tmp_path / "shallow")
    shallow = Project(tmp_path / "shallow")
    numbers_for(shallow, "This needs a migration.", ticket("t-b", "Help", reason="Done"))
    shallow.open().index()
    assert holders(shallow.open().related("t-q").numbers) == [("0041", "taken", None)]
