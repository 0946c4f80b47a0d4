import pytest
from factory import day, fillers, ids, ticket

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


def test_a_usable_close_reason_is_quoted_even_if_only_the_description_matches(project):
    record = ticket("t-1", "Uploader", "Retry with backoff in the uploader.", reason="Capped at five attempts.")
    [result] = project.write(*fillers(), CLAIM, record).open().related("t-q").results
    assert "Capped at five attempts." in [quote.text for quote in result.quotes]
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


FILLER = " ".join(
    f"The uploader retry number {word} waits with backoff for storage." for word in "abcdefghijklmnopqrst"
)


@pytest.mark.parametrize("ending", ["Resuming a large file is still open.", "Beware that the clock can jump."])
def test_a_closing_caveat_survives_the_cut_and_one_line_names_the_rest(project, ending):
    project.write(*fillers(), CLAIM, ticket("t-1", "Uploader retry backoff cap", reason=f"{FILLER} {ending}"))
    for text in (project.run("t-q", "--no-vectors").stdout, project.hook("bd update t-q --claim")):
        assert f' … {ending}"' in text
        assert text.strip().endswith("bd show t-1")
    assert ending in project.run("decisions", "--since", "2026-01-01").stdout


def test_whole_quotes_need_no_pointer(project):
    project.write(*fillers(), CLAIM, ticket("t-1", "Uploader retry backoff cap", reason="Capped at a minute."))
    assert "bd show" not in project.run("t-q", "--no-vectors").stdout


def test_several_statements_are_quoted_whole_and_chatter_is_left_out(project):
    reason = (
        "The uploader stops after five tries. Reviewer PASS 95; 219/219. Backoff doubles, because storage throttles."
    )
    [result] = project.write(CLAIM, ticket("t-1", "Uploader retry", reason=reason)).open().related("t-q").results
    assert [quote.text for quote in result.quotes] == [
        "The uploader stops after five tries.",
        "Backoff doubles, because storage throttles.",
    ]
    assert result.excerpt in result.quotes


def test_a_lone_strong_result_gets_more_room_than_a_weak_one(project):
    weak = ticket("t-2", "Paint the shed", reason=FILLER.replace("uploader retry", "brush").replace("backoff", "care"))
    weak["close_reason"] += " No retry."
    answer = project.write(*fillers(), CLAIM, ticket("t-1", CLAIM["title"], reason=FILLER), weak).open().related("t-q")
    sizes = {result.confidence: sum(len(quote.text) for quote in result.quotes) for result in answer.results}
    assert sizes["strong"] > 2 * sizes["weak"] > 0


@pytest.mark.parametrize("reason", ["Reviewer PASS 95; 219/219", "Closed by Maria", "ci.sh green"])
def test_chatter_is_not_quoted_is_no_decision_and_gets_the_reminder(project, reason):
    assert excerpt_for(project, ticket("t-1", "Uploader retry", "The cap.", reason=reason)).text == "The cap."
    assert project.json("decisions", "--since", "2026-01-01")["groups"] == []
    assert "records no decision" in project.hook(f"bd close t-1 -r '{reason}'", f"✓ Closed t-1 — A: {reason}")


def test_an_apps_note_is_not_quoted(project):
    note = {"author": "stale[bot]", "text": "The uploader retry backoff has had no attention.", "created_at": day(2)}
    assert excerpt_for(project, ticket("t-1", "Uploader retry", "The cap.") | {"comments": [note]}).text == "The cap."


def test_secrets_are_masked_on_every_way_out(project):
    login = "postgres://feed:made-up-pw@db.example/feed"
    record = ticket("t-1", f"Uploader retry backoff {login}", reason=f"Uploader retry works with {login} as of now.")
    project.write(*fillers(), CLAIM | {"description": f"The uploader must retry with {login} and backoff."}, record)
    texts = [project.hook("bd update t-q --claim")]
    for command in (["t-q"], ["search", "uploader"], ["decisions", "--since", "2026-01-01"]):
        texts += [project.run(*command, "--no-vectors", *form).stdout for form in ([], ["--json"])]
    assert [("feed:[masked]@" in text, "made-up" in text) for text in texts] == [(True, False)] * len(texts)


def test_the_last_word_of_a_close_reason_is_quoted_where_there_is_room(project):
    reason = (
        "Uploader retry has backoff. " + "The uploader gives up a retry after its backoff. " * 20 + "Nights differ."
    )
    [result] = project.write(CLAIM, ticket("t-1", "Uploader retry", reason=reason)).open().related("t-q").results
    assert sum(quote.text.count("gives up") for quote in result.quotes) == 1
    assert result.quotes[-1].text == "Nights differ."
