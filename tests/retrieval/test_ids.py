import pytest
from factory import fillers, ids, ticket

from bd_related import UnknownTicketError


def test_a_name_shaped_like_an_id_is_found_whole_and_by_its_last_part(project):
    project.write(
        *fillers(), ticket("t-1", "Invoices", "They move into t-auth."), ticket("t-2", "See t-abc"), ticket("t-abc")
    )
    tracker = project.open()
    for text in ("auth", "t-auth"):
        assert [result.excerpt.text for result in tracker.search(text).results] == ["They move into t-auth."]
    assert ids(tracker.search("abc")) == ["t-abc"]


def test_a_search_for_an_id_finds_the_ticket_and_then_those_that_name_it(project):
    naming = ticket("t-2", comments=["Unrelated remark here", "Caused by t-a1b and t-gone"])
    tracker = project.write(*fillers(), ticket("t-a1b", "Heron"), naming).open()
    assert ids(tracker.search("t-a1b")) == ["t-a1b", "t-2"]
    assert ids(tracker.search("T-A1B", 10**30)) == ["t-a1b", "t-2"]
    assert ids(tracker.search("a1b")) == ["t-a1b"]
    assert [result.excerpt.text for result in tracker.search("t-gone").results] == ["Caused by t-a1b and t-gone"]


@pytest.fixture
def lookalikes(project):
    return project.write(*map(ticket, ["My_app-a1b", "My_app-a1b.1", "My_app-a1c", "ops-x7z9"])).open()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("a1b", "My_app-a1b"), ("my_app-A1C", "My_app-a1c"), ("7z", "ops-x7z9"), ("ops-x7", "ops-x7z9")],
)
def test_a_partial_id_is_resolved(lookalikes, typed, meant):
    assert lookalikes.related(typed).query["id"] == meant


@pytest.mark.parametrize(
    ("typed", "message"),
    [("a1", "ambiguous: My_app-a1b, My_app-a1b.1, My_app-a1c"), ("ops-x7z8", "nearest ID is ops-x7z9")],
)
def test_an_unclear_id_lists_the_candidates(lookalikes, typed, message):
    with pytest.raises(UnknownTicketError, match=message):
        lookalikes.related(typed)
