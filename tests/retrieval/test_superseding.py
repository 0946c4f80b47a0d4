import pytest
from factory import fillers, ids, ticket

CLAIM = ticket("t-q", "Uploader retry backoff", "The uploader gives up after a timeout.", on=20)


@pytest.mark.parametrize(
    "closing",
    [
        {"reason": "", "links": [("supersedes", "t-new")]},
        {"reason": "", "links": [("duplicates", "t-new")]},
        {"reason": "Superseded by t-new"},
        {"reason": "Obsolete, superseded by the new design in T-NEW"},
        {"reason": "This is a duplicate of t-new."},
        {"reason": "验收不通过；由 t-new 接替。"},
        {"reason": "Closed as a duplicate of t-new."},
        {"reason": "", "links": [("supersedes", "t-mid")]},
    ],
)
def test_the_ticket_that_holds_leads_and_the_old_one_names_it(project, closing):
    old = ticket("t-old", "Uploader retry backoff is fixed", **closing)
    middle = ticket("t-mid", "Interim", reason="", links=[("supersedes", "t-new")])
    tracker = project.write(*fillers(), CLAIM, old, middle, ticket("t-new", "Use a queue", reason="Queue it")).open()
    for answer in (tracker.related("t-q"), tracker.search("backoff fixed")):
        assert [(r.id, r.superseded_by) for r in answer.results[:2]] == [("t-new", None), ("t-old", "t-new")]


@pytest.mark.parametrize(
    ("old", "new", "holds"),
    [
        ("Kept", "Cedar now. Supersedes t-old.", "t-new"),
        ("Not a duplicate of t-new", "Cedar", None),
        ("The tubs were replaced by bins, as in t-new", "Cedar", None),
        ("Removed duplicate rows in t-new", "Cedar", None),
    ],
)
def test_only_wording_about_the_ticket_itself_supersedes_it(project, old, new, holds):
    project.write(ticket("t-old", "Plastic", reason=old), ticket("t-new", "Wood", reason=new))
    assert project.open().search("plastic").results[-1].superseded_by == holds


@pytest.mark.parametrize("pointer", ["COVERED: t-new", "See t-new", "Handled in t-new.", "Folded into t-new", "t-new"])
def test_a_bare_pointer_leads_to_its_target_and_is_not_quoted(project, pointer):
    old = ticket("t-old", CLAIM["title"], "The task.", reason=pointer)
    answer = project.write(*fillers(), CLAIM, old, ticket("t-new", "Queue", reason="Queue it")).open().related("t-q")
    assert ids(answer)[:2] == ["t-new", "t-old"]
    assert [quote.text for quote in answer.results[1].quotes] == ["The task."]


@pytest.mark.parametrize(
    "reversal",
    ["Uploader retries no longer use exponential backoff; they wait ten seconds.", "Dropped the exponential backoff."],
)
def test_a_later_reversal_leads_without_an_edge(project, reversal):
    old = ticket(
        "t-old", CLAIM["title"], CLAIM["description"], reason="Uploader retries use exponential backoff.", on=8
    )
    new = ticket("t-new", "Slow uploader on Mondays", "The uploader idles after a timeout.", reason=reversal, on=10)
    tracker = project.write(*fillers(), CLAIM, old, new).open()
    for answer in (tracker.related("t-q"), tracker.search("uploader retry backoff", status="closed")):
        assert [(result.id, result.closed_at[:10]) for result in answer.results] == [
            ("t-new", "2026-01-11"),
            ("t-old", "2026-01-09"),
        ]
    assert "may reverse t-old" in tracker.related("t-q").results[0].why


@pytest.mark.parametrize(
    "reversal", ["We no longer use exponential backoff.", "Reverted t-old. It waits ten seconds between attempts."]
)
def test_a_reversal_on_a_ticket_about_something_else_leads(project, reversal):
    old = ticket(
        "t-old", CLAIM["title"], CLAIM["description"], reason="Uploader retries use exponential backoff.", on=8
    )
    new = ticket("t-new", "Cut hosting costs", "The uploader idles.", reason=reversal, on=10)
    answer = project.write(*fillers(), CLAIM, old, new).open().related("t-q")
    assert [result.id for result in answer.results[:2]] == ["t-new", "t-old"]
