import pytest
from hypothesis import given
from hypothesis import strategies as st

from bd_related.text.judgement import Role, judge, leaves_open
from bd_related.text.statements import STATEMENT_BYTES, statements_of, tells_something


def split(text):
    return [text[statement.start : statement.end] for statement in statements_of(text)]


@pytest.mark.parametrize(
    ("text", "statements"),
    [
        ("Took 0007. It is final! Why?", ["Took 0007.", "It is final!", "Why?"]),
        ("Use a cap, e.g. five. See v1.2 in a.py.", ["Use a cap, e.g. five.", "See v1.2 in a.py."]),
        ("## Plan\n- first item\n2. second item\n- [x] third", ["## Plan", "first item", "second item", "third"]),
        (f"{'word ' * 13}goes\non in the next line. End", [f"{'word ' * 13}goes\non in the next line.", "End"]),
        ("Status: fine\nOwner: nobody", ["Status: fine", "Owner: nobody"]),
        ("One\\nTwo\\nThree", ["One", "Two", "Three"]),
        ("缓存不落盘。重试三次；完", ["缓存不落盘。", "重试三次；", "完"]),
        ("Run it\n```\na. b\n```", ["Run it", "```\na. b\n```"]),
    ],
)
def test_text_is_split_into_sentences_and_items(text, statements):
    assert split(text) == statements


@given(st.text("ab 缓。.\n`#:", max_size=1500))
def test_statements_are_short_and_lose_no_word(text):
    pieces = split(text)
    assert all(len(piece.encode()) <= STATEMENT_BYTES for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())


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
        ("The socket is closed by the server after a minute.", Role.PLAIN),
    ],
)
def test_a_statement_is_judged(text, role):
    assert judge(text) == role


def test_a_heading_speaks_for_the_items_below_it():
    roles = [statement.role for statement in statements_of("Out of scope:\n- Partial refunds\n\nThe ledger has rows.")]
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
        ("All cases are covered, so there is nothing left to do.", False),
        ("Follow-up tickets were filed.", False),
    ],
)
def test_what_was_open_and_is_done_leaves_nothing_open(text, is_open):
    assert leaves_open(text) == is_open
