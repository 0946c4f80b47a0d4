"""The statement, on a ticket about something else, that binds one clause of a claim."""

import pytest
from factory import example_records, ticket

from bd_related.answers.render import render_answer

RULE = "Never call the SMS provider from inside a database transaction; write to the outbox instead."
PRECEDENT = ticket(
    "velo-x1",
    "Admin screens freeze on Monday mornings",
    "Every Monday the admin screens hang for minutes.",
    reason=f"Found a lock that was held for minutes. {RULE} All 41 tests pass.",
    on=20,
)
REMARK = "Save the code and send it through the SMS provider in one database transaction."
CLAIM = ticket(
    "velo-x2",
    "Refund a fare that was charged twice",
    "A rider who was charged twice gets the second fare back. Support starts the refund from the ride's receipt. "
    f"The refund goes to the card that paid. {REMARK} The invoice shows the refund as its own line.",
    on=90,
)


@pytest.fixture
def claimed(example):
    example.write(*example_records(), PRECEDENT, CLAIM).json("index")
    return example


@pytest.mark.parametrize("vectors", [True, False])
def test_a_remark_in_passing_finds_the_rule_that_binds_it(claimed, vectors):
    answer = claimed.open(vectors=vectors).related("velo-x2", 2)
    also = answer.also[0]
    assert (also.id, also.confidence) == ("velo-x1", "strong")
    assert also.clause.strip("…") in REMARK
    assert RULE in also.excerpt.text
    assert "41 tests" not in " ".join(quote.text for quote in also.quotes)
    assert len(answer.also) <= 2


def test_the_hook_leaves_the_rule_to_the_agents_own_search(claimed):
    assert RULE not in claimed.hook("bd update velo-x2 --claim")
    assert RULE in claimed.run("ask", "velo-x2", "SMS inside a transaction").stdout


def test_a_new_ticket_is_answered_without_loading_the_model(example):
    done = example.write(*example_records(), PRECEDENT, CLAIM).run("velo-x2", PYTHONPROFILEIMPORTTIME="1")
    assert RULE in done.stdout
    assert "onnxruntime" not in done.stderr


def test_without_the_remark_the_rule_is_not_shown(example):
    plain = CLAIM | {"description": CLAIM["description"].replace(REMARK, "")}
    example.write(*example_records(), PRECEDENT, plain).json("index")
    assert "outbox" not in example.run("velo-x2").stdout


def test_every_claim_stays_in_its_budget_and_shows_each_ticket_once(claimed):
    tracker = claimed.open(vectors=True)
    for record in example_records():
        answer = tracker.related(record["id"])
        shown = [result.id for result in answer.results + answer.also]
        assert len(shown) == len(set(shown)) <= 5
        assert len(render_answer(answer)) < 2000
        assert tracker.related(record["id"], explain=True).also == answer.also
