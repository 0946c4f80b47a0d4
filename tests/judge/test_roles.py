"""What a statement is."""

import pytest
from factory import ticket

from bd_related.judge.roles import Role, Written, judged, tells_something


def roles_in(text):
    return [said.role for said in judged([Written(text, "close_reason")])[0]]


@pytest.mark.parametrize(
    ("text", "role"),
    [
        ("We chose Postgres because the jobs need its locks.", Role.DECISION),
        ("Never retry a payment.", Role.DECISION),
        ("Wir haben uns bewusst gegen Redis entschieden.", Role.DECISION),
        ("决定不落盘。", Role.DECISION),
        ("Beware: the replica lags by a minute.", Role.CAVEAT),
        ("Partial refunds are still open.", Role.OPEN),
        ("Decision needed: which queue?", Role.OPEN),
        ("Fixed a race in the uploader, tests pass.", Role.PLAIN),
        ("Merged the two caches into one.", Role.PLAIN),
        ("Gates close at dusk.", Role.PLAIN),
        ("Idle sockets are automatically closed.", Role.PLAIN),
        ("Reviews are cached for an hour.", Role.PLAIN),
    ],
)
def test_a_statement_is_judged(text, role):
    assert roles_in(text) == [role]


def test_a_heading_speaks_for_the_items_below_it():
    roles = roles_in("Out of scope:\n- Partial refunds\n\nThe ledger has rows.")
    assert roles == [Role.HEADING, Role.OPEN, Role.PLAIN]


@pytest.mark.parametrize(
    "reason",
    [
        "Reviewer PASS 95; 219/219",
        "ci.sh green",
        "All 412 tests pass, clippy clean.",
        "Lint, typecheck and build all green. LGTM.",
        "Closed by Maria.",
        "Closing per user request",
        "Approved by agent-3, merged via PR #88 (refund rows)",
        "Auto-closed after 30 days of inactivity.",
        "This issue has been automatically marked as stale because it has had no activity.",
        "Closed at Mike's request",
        "See shop-4f2",
        "测试全部通过，已合并",
    ],
)
def test_chatter_tells_nothing(reason):
    assert not tells_something(reason)
    assert tells_something(f"{reason}\n\nRefunds are rows of their own.")


@pytest.mark.parametrize(
    ("text", "is_open"),
    [
        ("Partial refunds are not implemented.", True),
        ("Added the export; paging is deferred.", True),
        ("Fixed the crash but the root cause is still open.", True),
        ("Removed the TODO from the parser.", False),
        ("Follow-up tickets were filed.", False),
    ],
)
def test_what_was_open_and_is_done_leaves_nothing_open(text, is_open):
    assert (Role.OPEN in roles_in(text)) == is_open


@pytest.mark.parametrize("text", ["Added an attention layer", "Removed the TODO", "CI took four minutes"])
def test_a_cue_word_in_another_sense_binds_nobody(text):
    assert max(roles_in(text)) <= Role.PLAIN


@pytest.mark.parametrize(
    "reason",
    [
        "Children pay nothing.",
        "Pensioners ride free.",
        "At dawn.",
        "Oak, not pine",
        "The socket is closed by the server after a minute.",
    ],
)
def test_a_terse_answer_is_no_chatter(reason):
    assert tells_something(reason)


def test_show_gives_each_statement_its_role(project):
    project.write(ticket("t-1", reason="We chose Postgres because the jobs need its locks. All 412 tests pass."))
    [section] = project.json("show", "t-1")["sections"]
    assert section["statements"] == [
        {"text": "We chose Postgres because the jobs need its locks.", "role": "decision"},
        {"text": "All 412 tests pass.", "role": "chatter"},
    ]
