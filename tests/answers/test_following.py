"""Decisions since a date, and the board."""

from factory import day, ticket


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


def test_the_board_tells_ready_from_blocked_and_flags_a_collision(example):
    columns = example.open(vectors=True).board().columns
    cards = {name: {card.id: card for card in column.cards} for name, column in columns.items()}
    blocked = {id: [blocker.id for blocker in card.blocked_by] for id, card in cards["blocked"].items()}
    assert blocked == {"velo-d4w": ["velo-c9u"], "velo-k6i": ["velo-h8e"], "velo-l9k": []}
    assert list(cards["ready"])[:2] == ["velo-m3n", "velo-c9u"]
    rivals = {id: [other.id for other in card.same_subject] for id, card in cards["in_progress"].items()}
    assert rivals == {"velo-g5c": ["velo-h8e"], "velo-h8e": ["velo-g5c"], "velo-p7t": []}
    assert all(len(card.related) == 3 for card in cards["in_progress"].values())
