import unicodedata

import pytest
from factory import fillers, ids, ticket
from hypothesis import given
from hypothesis import strategies as st

from bd_related.document import Document
from bd_related.text.mentions import Mentions
from bd_related.text.passages import PASSAGE_BYTES, passages_of
from bd_related.text.stock import is_stock


@pytest.mark.parametrize(
    ("text", "search"),
    [
        ("缩略图缓存不落盘", "缓存"),
        ("認証トークンを更新する", "認証"),
        ("결제를 다시 시도", "결제"),
        ("缩略图缓存", "缓"),
        ("Größe der Übersicht", "grösse"),
        ("Проверка миграций", "миграция"),
        (unicodedata.normalize("NFD", "Café résumé"), "café"),
        ("Café", unicodedata.normalize("NFD", "café")),
        ("Café", "cafe"),
        ("ＡＰＩ keys", "api"),
        ("retrying failed uploads", "retried upload"),
        ("real-time feed", "time"),
        ("set retry_policy", "RetryPolicy"),
        ("set RetryPolicy", "policy"),
        ("uses GitHub", "github"),
        ("see src/a/b.rs:12", "b.rs"),
        ("first line\\nheron", "heron"),
        ("\x1b[31mheron\x1b[0m", "heron"),
        ("migrations", "migrati"),
    ],
)
def test_words_are_found_in_any_script_and_spelling(project, text, search):
    project.write(*fillers(), ticket("t-1", "Subject", text))
    assert ids(project.open().search(search)) == ["t-1"]


@pytest.mark.parametrize(
    ("whole", "decoy"),
    [
        ("real-time", "real time"),
        ("2026.4.10", "2026.10.4"),
        ("retry_policy", "policy retry"),
        ("RetryPolicy", "policy retry"),
        ("src/a/b.rs", "src/c/b.rs"),
        ("V3", "V4 3"),
    ],
)
def test_a_compound_matches_whole_before_its_parts(project, whole, decoy):
    project.write(*fillers(), ticket("t-1", "Subject", f"about {whole} here"), ticket("t-2", "Subject", decoy))
    assert ids(project.open().search(whole))[0] == "t-1"


def test_an_external_reference_is_found(project):
    project.write(*fillers(), ticket("t-1", external_ref="JIRA-4711"), ticket("t-2", external_ref="JIRA-4712"))
    assert ids(project.open().search("JIRA-4711"))[0] == "t-1"


def test_ids_are_taken_out_of_text_by_their_shape():
    mentions = Mentions(["my-app", "Shop", "my-app-mol"])
    text, found = mentions.take("见shop-a1b.2。After my-app-mol-9 (my-app-zzz), not workshop-a1b.")
    assert found == ["Shop-a1b.2", "my-app-mol-9", "my-app-zzz"]
    assert text.split() == ["见", "。After", "(", "),", "not", "workshop-a1b."]


def test_ids_that_each_bring_their_own_prefix_leave_the_real_one_working():
    mentions = Mentions(["shop", *(f"shop-some-slug-{n}" for n in range(5000))])
    assert len(mentions.prefixes) == 50
    assert mentions.take("See shop-a1b")[1] == ["shop-a1b"]


@given(st.text("ab 缓.\n😀", max_size=3000))
def test_passages_are_short_and_lose_no_text(text):
    pieces = [passage.text for passage in passages_of(Document("t-1", notes=text))]
    assert all(len(piece.encode()) <= PASSAGE_BYTES for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())


@pytest.mark.parametrize(
    "reason",
    [
        "",
        "Closed",
        "done.",
        "all steps complete",
        "Fixed in commit 5cbb447",
        "PR #12 merged",
        "已完成",
        "Implementado.",
    ],
)
def test_bookkeeping_is_stock(reason):
    assert is_stock(reason)


@pytest.mark.parametrize("reason", ["Took migration 0007", "Won't fix", "Not a bug", "Done: kept Postgres", "改用缓存"])
def test_a_short_decision_is_not_stock(reason):
    assert not is_stock(reason)
