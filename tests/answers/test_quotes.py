import pytest
from factory import fillers, ids, ticket

CLAIM = ticket("t-q", "Uploader retry backoff", on=20)
PADDING = "Plenty of ordinary prose comes first. " * 900


def excerpt_for(project, record, *others):
    results = project.write(*fillers(), CLAIM, record, *others).open().related("t-q").results
    return next(result.excerpt for result in results if result.id == record["id"])


@pytest.mark.parametrize(
    ("field", "fields"),
    [
        ("close_reason", {"reason": f"{PADDING}We chose heron."}),
        ("notes", {"reason": "Kept it simple", "notes": f"{PADDING}We chose heron. {PADDING}"}),
        ("design", {"reason": "Kept it simple", "design": "We chose heron."}),
        (
            "comment",
            {"reason": "Kept it simple", "comments": [*(f"Remark {n}" for n in range(29)), "We chose heron.", "Bye"]},
        ),
        ("description", {"reason": "Kept it simple", "description": "x" * 5000 + " We chose heron."}),
    ],
)
def test_the_only_matching_passage_is_the_excerpt(project, field, fields):
    [result] = project.write(*fillers(), ticket("t-1", "Subject", **fields)).open().search("heron").results
    assert result.excerpt.field == field
    assert [result.excerpt.text[start:end] for start, end in result.excerpt.highlights] == ["heron"]


def test_a_usable_close_reason_is_quoted_rather_than_the_description(project):
    record = ticket("t-1", "Uploader", "Retry with backoff in the uploader.", reason="Capped at five attempts.")
    assert excerpt_for(project, record).text == "Capped at five attempts."
    assert project.open().search("uploader").results[0].excerpt.field == "close_reason"


def test_a_note_that_matches_better_displaces_the_close_reason(project):
    record = ticket("t-1", "Sundries", reason="Renamed the folder.", notes="Uploader backoff doubles.")
    assert excerpt_for(project, record).field == "notes"


def test_prose_is_quoted_rather_than_code(project):
    code = "```go\nfunc (u *Uploader) retry() { backoff = u.backoff(); return retry(backoff); }\n```"
    record = ticket("t-1", "Sundries", comments=["The uploader waits, because storage throttles.", code])
    assert excerpt_for(project, record).text.startswith("The uploader waits")


@pytest.mark.parametrize("reason", ["Closed", "Done", "Merged in PR #12"])
def test_stock_close_reason_is_never_quoted(project, reason):
    record = ticket("t-1", "Uploader retry", "The task.", reason=reason, notes="Five attempts.", comments=["Resolved"])
    assert excerpt_for(project, record).text == "Five attempts."
    assert ids(project.open().search(reason)) == []


@pytest.mark.parametrize("reference", ["d7a67ad6", "4821", "2026.4.10"])
def test_a_reference_in_a_stock_reason_is_found(project, reference):
    project.write(*fillers(), ticket("t-1", "Subject", "The task.", reason=f"Fixed in {reference}"))
    [result] = project.open().search(reference).results
    assert (result.excerpt.field, result.excerpt.text) == ("close_reason", f"Fixed in {reference}")


def test_a_reason_pasted_on_many_tickets_neither_ranks_nor_is_quoted(project):
    pasted = "Swept up in the heron cleanup"
    others = [
        record | {"id": f"t-p{n}", "status": "closed", "close_reason": pasted} for n, record in enumerate(fillers())
    ]
    assert (
        excerpt_for(project, ticket("t-1", "Uploader retry", "The task.", reason=pasted), *others).field
        == "description"
    )
    assert ids(project.open().search("heron")) == []


def test_a_reopened_tickets_old_reason_is_not_shown(project):
    record = ticket("t-1", "Uploader retry", "The task.", reason="Use heron backoff", status="open")
    assert excerpt_for(project, record).text == "The task."
    assert ids(project.open().search("heron")) == []


def test_a_cut_excerpt_is_verbatim_and_says_that_it_is_cut(project):
    notes = f"{PADDING}The uploader\tbacks off.\n{PADDING}"
    excerpt = excerpt_for(project, ticket("t-1", "Sundries", notes=notes))
    assert "uploader\tbacks off" in excerpt.text
    assert excerpt.text in notes
    assert (excerpt.more_before, excerpt.more_after) == (True, True)
