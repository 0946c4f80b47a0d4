"""Decisions since a date, the review and the board."""

import shutil

import pytest
from factory import day, ticket
from git_repository import commit, git

from bd_related.answers.board import Selection, board_of


def listed(project, *options):
    found = project.json("decisions", "--since", day(2), *options)
    return [
        (g["epic"] and g["epic"]["id"], [(d["id"], d["superseded_by"]) for d in g["decisions"]])
        for g in found["groups"]
    ]


def test_decisions_are_newest_first_by_epic_without_stock_reasons(project):
    child = [("parent-child", "t-e")]
    project.write(
        ticket("t-e", "Epic", issue_type="epic"),
        ticket("t-0", reason="Too long ago", on=0),
        ticket("t-1", reason="Poll every second", links=[*child, ("supersedes", "t-4")], on=3),
        ticket("t-2", reason="Done", links=child, on=4),
        ticket("t-3", reason="Cents everywhere", on=5),
        ticket("t-4", reason="Push instead", links=[("parent-child", "t-2")], on=6),
    )
    assert listed(project) == [("t-e", [("t-4", None), ("t-1", "t-4")]), (None, [("t-3", None)])]
    assert listed(project, "-n", 1) == [("t-e", [("t-4", None)])]
    assert listed(project, "--since", "1d", "--as-of", day(6)) == [(None, [("t-3", None)])]
    assert "superseded by t-4" in project.run("decisions", "--since", day(2)).stdout
    assert "last active on 2026-01-07" in project.run("decisions", "--since", "2026-06-01").stdout


def test_a_comment_that_records_a_decision_counts(project):
    late = ticket("t-1", reason="Done", on=0) | {"comments": [{"text": "Decided: keep polling", "created_at": day(8)}]}
    project.write(
        late, ticket("t-2", comments=["Decision: no CAPTCHA"], on=3), ticket("t-3", comments=["Looking"], on=3)
    )
    assert listed(project) == [(None, [("t-1", None), ("t-2", None)])]


def test_every_decided_comment_stays_beside_the_close_and_a_question_is_none(project):
    comments = ["Decided: poll", "Decision needed: how often?", "Decided: every second"]
    unsettled = ticket("t-2", reason="Done", comments=["Decision needed: which queue?"], on=3)
    project.write(
        ticket("t-1", reason="Kept the poller.", comments=comments, on=3),
        unsettled,
        ticket("t-3", reason="ci.sh green", on=3),
    )
    [group] = project.json("decisions", "--since", day(2))["groups"]
    assert [d["excerpt"]["text"] for d in group["decisions"]] == [
        "Kept the poller.",
        "Decided: every second",
        "Decided: poll",
    ]


def test_a_reason_that_many_tickets_share_is_listed_once(project):
    project.write(*(ticket(f"t-{n}", reason="We drop Windows 7, which nobody uses.", on=3 + n) for n in range(6)))
    [decision] = project.json("decisions", "--since", day(2))["groups"][0]["decisions"]
    assert (decision["id"], decision["shared_with"]) == ("t-5", [f"t-{n}" for n in range(5)])


def test_decisions_can_be_ordered_filtered_paged_and_read_in_full(project):
    long = " ".join(f"Sentence {n} is about the poller." for n in range(60))
    child = [("parent-child", "t-e")]
    project.write(
        ticket("t-e", "Epic", issue_type="epic"),
        ticket("t-1", reason=long, links=child, on=3),
        ticket("t-2", reason="Cents everywhere. Rounding is still open.", labels=["money"], on=4),
        ticket("t-3", reason="Push instead", links=child, on=5),
    )

    def ids(*options):
        return [id for _, decisions in listed(project, *options) for id, _ in decisions]

    assert (ids(), ids("--order", "date"), ids("--offset", 2)) == (
        ["t-3", "t-1", "t-2"],
        ["t-3", "t-2", "t-1"],
        ["t-1"],
    )
    assert (ids("--epic", "t-e"), ids("--label", "money"), ids("--open")) == (["t-3", "t-1"], ["t-2"], ["t-2"])
    assert "--offset 1" in project.run("decisions", "--since", day(2), "-n", 1).stdout
    assert long in project.run("decisions", "--since", day(2), "--full").stdout


def test_the_review_puts_the_riskiest_first_and_says_why(project):
    project.write(
        ticket("t-0", "Sessions", reason="Sessions are stored in Redis with a sliding expiry.", on=0),
        ticket(
            "t-1", "Move sessions", reason="Sessions are no longer stored in Redis; the sliding expiry went too.", on=2
        ),
        ticket("t-2", "Orders", reason="Took migration 0007 for the orders table.", on=3),
        ticket("t-p", "Coupons", "Needs migration 0007 for the coupon table.", on=1),
        ticket("t-3", "Refunds", reason="Full refunds work. Partial ones are still open.", on=4),
        ticket("t-4", "Money", reason="Amounts must be whole cents.", on=5),
        ticket("t-5", "Taxes", reason="Rounding is still open.", on=6),
        ticket("t-f", "Round taxes", links=[("discovered-from", "t-5")], on=7),
    )
    assert [(entry["id"], entry["risks"]) for entry in project.json("review")["entries"]] == [
        ("t-1", ["may reverse t-0"]),
        ("t-2", ["takes 0007, which t-p plans"]),
        ("t-3", ["leaves something open that has no follow-up ticket"]),
        ("t-4", ["states a rule"]),
        ("t-5", []),
        ("t-0", []),
    ]


def test_a_mark_outlasts_the_cache_can_be_undone_and_goes_when_the_decision_changes(project):
    (project.write(ticket("t-1", reason="Poll every second")).beads / "related.toml").write_text("archive = false")
    assert project.json("review", "--done", "1") == {"seen": ["t-1"]}
    shutil.rmtree(project.cache)
    assert project.json("review")["total"] == 0
    assert project.write(ticket("t-1", reason="Poll every minute")).json("review")["entries"][0]["changed"]
    project.json("review", "--done", "t-1")
    project.json("review", "--undo", "t-1")
    assert project.json("review")["total"] == 1


@pytest.mark.parametrize("commented", [1.2, 30])
def test_a_remark_does_not_replace_the_decision_in_the_notes(project, commented):
    remark = {"comments": [{"text": "I disagree", "author": "a reviewer", "created_at": day(commented)}]}
    project.write(ticket("t-1", reason="Done", notes="Receipts are kept as PDF and not as HTML.") | remark)
    assert "as PDF" in project.json("review")["entries"][0]["excerpt"]["text"]


def test_orders_for_the_work_are_no_decision(project):
    project.write(
        ticket("t-1", reason="All green", notes="The second wave is in.\n1. Run ./scripts/ci.sh\n2. Look at the map")
    )
    assert project.json("review")["total"] == 0


def test_a_reversal_quotes_the_earlier_statement_and_a_split_or_a_repeat_is_none(project):
    project.write(
        ticket("t-0", "Hide the console", reason="The spawner sets the hidden-window flag.", on=0),
        ticket("t-1", "Console is dead", "Since t-0.", reason="Fixed: reverted the hidden-window flag.", on=2),
        ticket("t-big", "Labels", reason="Split into t-part and others.", links=[("supersedes", "t-part")], on=3),
        ticket("t-part", "Static labels", reason="Every icon has its label.", on=4),
        *(ticket(f"t-g{n}", f"Gate {n}", reason=f"Duplicate gate, wired on t-g{n + 9} instead", on=n) for n in (5, 6)),
    )
    first, *rest = project.json("review")["entries"]
    assert (first["risks"], [entry["risks"] for entry in rest if entry["risks"]]) == (["may reverse t-0"], [])
    assert "The spawner sets" in project.run("review").stdout


def test_what_is_routine_or_old_is_marked_in_one_step_that_can_be_undone(project):
    routine = [ticket(f"t-{n}", reason=f"Pond {n} got a new bench.", on=n) for n in range(1, 5)]
    project.write(*routine, ticket("t-rule", reason="Amounts must be whole cents.", on=9))
    text = project.run("review").stdout
    assert ("bench" in text, "4 are routine" in text) == (False, True)
    assert sorted(project.json("review", "--done", "--before", day(3))["seen"]) == ["t-1", "t-2"]
    assert [entry["id"] for entry in project.json("review", "--seen")["entries"]] == ["t-2", "t-1"]
    assert "hides 3 more" in project.run("review", "--since", day(50)).stdout
    assert len(project.json("review", "--undo", "--before", day(3))["unseen"]) == 2
    project.json("review", "--done", "--routine")
    assert [entry["id"] for entry in project.json("review")["entries"]] == ["t-rule"]


def board(project, **selection):
    return board_of(project.open().view()[0], Selection(**selection), [])


def test_each_ticket_stands_under_its_true_state(project):
    project.write(
        ticket("t-ready", defer_until=day(0)),
        ticket("t-later", defer_until=day(9000)),
        ticket("t-deferred", status="deferred", on=0),
        ticket("t-review", status="in_review"),
        ticket("t-hold", status="blocked"),
        ticket("t-waits", links=[("blocks", "t-ready")]),
        ticket("t-busy", status="in_progress"),
    )
    assert {name: [card.id for card in column.cards] for name, column in board(project).columns.items()} == {
        "ready": ["t-ready"],
        "blocked": ["t-waits"],
        "in_progress": ["t-busy"],
        "deferred": ["t-later", "t-deferred"],
        "in_review": ["t-review"],
        "on_hold": ["t-hold"],
        "closed": [],
    }


def test_every_unfinished_epic_has_a_lane_with_its_true_count(project):
    children = [ticket(f"t-{n}", reason="Done" if n else None, links=[("parent-child", "t-e")]) for n in range(19)]
    project.write(ticket("t-e", issue_type="epic", on=2), ticket("t-empty", issue_type="epic"), *children)
    assert [(lane.epic.id, lane.closed, lane.total) for lane in board(project, by_epic=True).lanes] == [
        ("t-e", 18, 19),
        ("t-empty", 0, 0),
    ]


def test_a_deep_hierarchy_is_listed_whole(project):
    project.write(
        *(
            ticket(f"t-{n}", reason=f"Level {n} is kept.", links=[("parent-child", f"t-{n - 1}")], on=3)
            for n in range(3000)
        )
    )
    found = project.json("decisions", "--since", day(2), "-n", 3000)
    assert [(group["epic"]["id"], len(group["decisions"])) for group in found["groups"]] == [("t-0", 3000)]


def test_the_same_subject_is_flagged_with_its_reason_and_a_template_is_not(project):
    form = "Read every function, check naming and docstrings, and list the findings by severity."
    reviews = [
        ticket(f"t-{name}", f"Correctness audit: {name} module", form, status="in_progress")
        for name in ("router", "parser", "cache")
    ]
    rivals = [
        ticket(f"t-{n}", title, "It is in src/fares.py.", status="in_progress")
        for n, title in enumerate(["Round up", "Cap at night"])
    ]
    cards = board(project.write(*reviews, *rivals)).columns["in_progress"].cards
    flagged = {card.id: [(other.id, other.why) for other in card.same_subject] for card in cards if card.same_subject}
    assert flagged == {
        "t-0": [("t-1", "both have the file src/fares.py")],
        "t-1": [("t-0", "both have the file src/fares.py")],
    }


def test_a_file_that_many_tickets_touch_is_no_common_subject(project):
    git(project.root, "init")
    for number in range(9):
        commit(project.root, f"Work on t-{number}", "package.json", *["fares.py"] * (number < 2))
    titles = ["Round up", "Cap at night", "Dark theme"]
    at_work = [ticket(f"t-{n}", title, status="in_progress") for n, title in enumerate(titles)]
    project.write(*at_work, *(ticket(f"t-{n}", reason="Done") for n in range(3, 9))).open().index()
    cards = board(project).columns["in_progress"].cards
    assert {other.why for card in cards for other in card.same_subject} == {"both have the file fares.py"}


def test_nothing_left_to_do_is_no_open_point(project):
    project.write(ticket("t-1", "Fares", reason="All cases are covered, so there is nothing left to do."))
    assert [entry["risks"] for entry in project.json("review")["entries"]] == [[]]
