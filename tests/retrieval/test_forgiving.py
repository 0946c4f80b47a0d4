"""Searching with what a person half remembers."""

import pytest
from factory import example_records, fillers, ids, ticket

TICKETS = [
    ticket("t-c1", "Port the driver to C"),
    ticket("t-c2", "Bindings for C++17", "Built with g++."),
    ticket("t-c3", "A client in C#, for Windows"),
    ticket("t-c4", "Target .NET 8"),
    ticket("t-c5", "Show net amounts, and net them out"),
    ticket("t-h1", "Trim logs", reason="Rotated weekly in 4e1f0aa."),
    ticket("t-h2", "Pin images", reason="By digest, see 9b7c2d41e6f30a58c7d9e1b2a3f4c5d6e7f80912."),
    ticket("t-h3", "Sort rows", reason="Collation was changed in 3141592."),
    ticket("t-e1", "Crash on save", external_ref="JIRA-481"),
    ticket("t-e2", "Follow JIRA-481 up", "JIRA-481 has more. JIRA-481 is long."),
    ticket("t-qzv", "Feed the heron"),
    ticket("t-707", "Count the egrets"),
    ticket("t-k7q9", "Ring the storks"),
    ticket("t-w1", "Webhooks must be idempotent", "Deliveries are retried with authentication."),
    ticket("t-g1", "Die Datenbankverbindungen laufen ab"),
    ticket("t-g2", "Schlüssel tauschen"),
    ticket("t-g3", "Pruefung der Laenge"),
    ticket("t-g4", "Hausnummer fehlt"),
    ticket("t-a1", "تحديث المكتبة"),
    ticket("t-z1", "数据库锁超时"),
    ticket("t-m1", "Nightly job", metadata={"team": {"name": "marmoset"}}),
    ticket("t-m2", "Weekly job", metadata='{"team": "lemur"}', spec_id="specs/pelican.md"),
    ticket("t-p1", "Expire entries", "The hold queue is swept at night."),
    ticket("t-p2", "Queue on hold", "Hold the queue; a queue may hold much."),
    ticket("t-n1", "Cache sessions in Redis"),
    ticket("t-n2", "Cache covers on disk", "Try it with --dry-run or -race."),
]


@pytest.fixture
def tracker(project):
    return project.write(*fillers(), *TICKETS).open()


NAMES = {
    **{"C": "t-c1", "C++": "t-c2", "c#": "t-c3", ".NET": "t-c4", "JIRA-481": "t-e1", "9b7c2d4": "t-h2"},
    **{"4e1f0aa52c9d8e7f6a5b4c3d2e1f0a9b8c7d6e5f": "t-h1", "3141592aaa": "t-h3"},
}
OTHERS = {
    **{"qzv": "t-qzv", "707": "t-707", "k7q": "t-k7q9", "t-7q9": "t-k7q9", "birds-k7q9": "t-k7q9"},
    **{"Verbindung": "t-g1", "Schluessel": "t-g2", "Prüfung": "t-g3", "مكتبة": "t-a1", "锁": "t-z1", "时": "t-z1"},
    **{"marmoset": "t-m1", "lemur": "t-m2", "pelican": "t-m2", "Nummer": "t-g4"},
}


@pytest.mark.parametrize(("text", "id"), (NAMES | OTHERS).items())
def test_it_finds_its_own_ticket_first(tracker, text, id):
    assert ids(tracker.search(text))[0] == id


def test_a_name_finds_its_own_ticket_first_with_vectors_too(example):
    example.write(*example_records(), *TICKETS).json("index")
    tracker = example.open(vectors=True)
    firsts = {text: tracker.search(text).results[0] for text in NAMES}
    assert {text: first.id for text, first in firsts.items() if first.confidence == "strong"} == NAMES


def test_only_what_is_close_in_meaning_is_called_so(example):
    example.json("index")
    tracker = example.open(vectors=True)
    called_close = {
        text: any("close in meaning" in result.why for result in tracker.search(text).results)
        for text in ("xqzvk wrtpl", "lorem ipsum dolor", "who won the world cup", "background worker")
    }
    assert [text for text, is_close in called_close.items() if is_close] == ["background worker"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("webhoks", "webhooks"),
        ("webhok", "webhook"),
        ("idempotnet", "idempotent"),
        ("autentication", "authentication"),
        ("msut", "must"),
    ],
)
def test_a_typo_is_corrected_and_that_is_said(tracker, project, typed, meant):
    answer = tracker.search(typed)
    assert (ids(answer), answer.corrections) == (["t-w1"], {typed: meant})
    assert f'"{typed}" was read as "{meant}".' in project.run("search", typed, "--no-vectors").stdout


def test_a_real_word_that_occurs_nowhere_is_not_corrected(tracker):
    assert tracker.search("might").corrections == {}


def test_a_missed_double_letter_is_corrected_although_another_language_spells_it_so(project):
    tracker = project.write(*fillers(), ticket("t-1", "One address for each session")).open()
    assert tracker.search("sesion adress").corrections == {"sesion": "session", "adress": "address"}


def test_a_phrase_that_occurs_nowhere_is_said_to(tracker):
    assert tracker.search('"purple heron"').warnings == [
        'the phrase "purple heron" occurs nowhere; its words were looked for'
    ]


def test_a_mistyped_id_gets_the_nearest(tracker):
    assert "the nearest ID is t-k7q9" in tracker.search("t-k7w9").warnings[0]


def test_half_an_id_that_fits_two_tickets_finds_both(project):
    project.write(*fillers(), *TICKETS, ticket("t-k7q2", "Weigh the cranes"))
    assert sorted(ids(project.open().search("k7q"))) == ["t-k7q2", "t-k7q9"]


def test_a_claim_finds_the_ticket_that_it_names_under_an_old_prefix(project):
    project.write(*fillers(), *TICKETS, ticket("t-new", "Order bands", "As in birds-k7q9.", on=9))
    assert project.open().related("t-new").results[0].id == "t-k7q9"


def test_phrases_and_minus_words(tracker, project):
    assert ids(tracker.search('"hold queue"')) == ["t-p1"]
    assert ids(tracker.search('"queue hold"')) == ids(tracker.search("queue hold"))
    assert ids(tracker.search('queue -"hold queue"')) == ["t-p2"]
    assert (
        ids(tracker.search("cache -redis"))
        == ids(tracker.search("--dry-run"))
        == ids(tracker.search("-race"))
        == ["t-n2"]
    )
    assert [result["id"] for result in project.json("search", "cache", "-redis", "-n", 5)["results"]] == ["t-n2"]
