import pytest
from hypothesis import given
from hypothesis import strategies as st

from bd_related.text.statements import STATEMENT_BYTES, statements_of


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
