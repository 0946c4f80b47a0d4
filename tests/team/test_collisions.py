"""Which two tickets in progress are flagged."""

import pytest
from factory import fillers, ticket

from bd_related.team.board import Work


@pytest.mark.parametrize(
    ("one", "other", "assignees", "is_flagged"),
    [
        (["Cache the tide tables", "They load slowly."], ["Cache the tide tables", "They load slowly."], "ab", True),
        (["Fix upload timeout"], ["Upload times out on slow lines"], "ab", True),
        (["Fix the backup rollover"], ["Backups roll over twice"], "ab", True),
        (["Upgrade Node.js"], ["Memory leak under Node.js"], "ab", False),
        (["Dark theme", "Add it to package.json."], ["Tide tables", "Needs a script in package.json."], "ab", False),
        (["Cache the tide tables"], ["Cache the tide tables"], "aa", False),
    ],
)
def test_two_agents_on_one_matter_are_flagged(project, one, other, assignees, is_flagged):
    at_work = [
        ticket(f"t-{number}", *texts, status="in_progress", assignee=assignees[number])
        for number, texts in enumerate((one, other))
    ]
    assert bool(Work(project.write(*fillers(), *at_work).open().view()[0]).collisions) == is_flagged
