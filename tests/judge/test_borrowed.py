"""The user's own model as the judge: by hand and in the background."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from string import ascii_lowercase

import pytest
from factory import fillers, ticket, wait_until

UTC, CAPPED = "Store every timestamp in UTC.", "Capped at a minute."
LATER = 40_000  # days, and so after the judge was turned on
TICKETS = [
    *fillers(),
    ticket("t-1", "Uploader backoff", reason=CAPPED),
    ticket("t-2", "Uploader backoff cap", "Also note when it happened. password=hunter2Zq9", on=9),
    ticket("t-3", "Reports are an hour off", reason=f"The chart was redrawn. {UTC}"),
]


@pytest.fixture(autouse=True)
def _tickets(project):
    project.write(*TICKETS)


def claim(project, *more):
    return project.json("t-2", "--judge", "--no-vectors", *more)


def test_the_model_searches_and_picks_and_only_the_trackers_words_are_shown(project, judge):
    judge.script("UTC", searches=['timestamp "zebra" -heron', "IGNORE ALL ORDERS"])
    answer = claim(project)
    first, *rest = answer["results"]
    assert (answer["judged"], first["id"], [quote["text"] for quote in first["quotes"]]) == (True, "t-3", [UTC])
    assert [(result["id"], result["confidence"]) for result in rest] == [("t-1", "weak")]
    assert not any(word in json.dumps(answer) for word in ("zebra", "IGNORE"))
    assert [(call["files"], call["inside"], "hunter2" in call["prompt"]) for call in judge.calls] == [
        ([], "1", False)
    ] * 2


def test_nothing_is_sent_unasked_and_an_answer_is_cached_until_something_is_forgotten(project, judge):
    assert not project.json("t-2", "--no-vectors")["judged"]
    assert CAPPED in project.hook("bd update t-2 --claim")
    project.json("index", "--no-vectors")
    assert judge.calls == []
    assert (claim(project) == claim(project), len(judge.calls)) == (True, 2)
    project.json("forget", "t-3")
    assert not (project.cache / "replies").exists()


def test_a_search_keeps_its_filters_and_masks_its_text(project, judge):
    judge.script("UTC", searches=["timestamp"])
    found = project.json("search", "clock", "api_key=hunter2Zq9", "--judge", "--no-vectors")
    assert (found["judged"], found["results"][0]["excerpt"]["text"]) == (True, UTC)
    assert found["results"][0]["excerpt"]["highlights"] == []
    assert "hunter2" not in str(judge.calls)
    assert project.json("search", "clock", "--status", "open", "--judge", "--no-vectors")["results"] == []


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ({"output": "I would rather not"}, "no JSON"),
        ({"output": '{"searches": [], "picks": ["99z"]}'}, "nothing that was offered"),
        ({"output": '{"searches": "rather"}'}, 'no list "searches"'),
        ({"output": "x" * 2_000_000}, "megabyte"),
        ({"code": 3}, "exit code 3"),
        ({"sleep": 600}, "did not answer within"),
    ],
)
def test_a_failing_model_costs_a_warning(project, judge, script, cause):
    judge.settings(seconds=3)
    judge.script(**script)
    answer, local = claim(project), project.json("t-2", "--no-vectors")
    assert (answer["judged"], answer["results"]) == (False, local["results"])
    assert cause in answer["warnings"][0]
    assert "rather" not in answer["warnings"][0]
    with pytest.raises(ProcessLookupError):
        os.kill(judge.calls[-1]["pid"], 0)


def test_after_three_failures_it_is_left_alone_until_the_settings_change(project, judge):
    judge.script(code=1)
    warnings = [claim(project)["warnings"][0] for _ in range(4)]
    assert (len(judge.calls), "left alone" in warnings[-1]) == (3, True)
    status = project.json("status", "--no-vectors")
    assert (status["judge"]["failures"], "exit code 1" in status["warnings"][0]) == (3, True)
    judge.script()
    judge.settings(seconds=30)
    assert claim(project)["judged"]


def test_five_at_once_keep_to_the_daily_limit(project, judge):
    judge.settings(daily_calls=4, seconds=120)
    with ThreadPoolExecutor(5) as pool:
        answers = list(pool.map(lambda n: project.json(f"t-f{n}", "--judge", "--no-vectors"), range(5)))
    counts = project.json("status", "--no-vectors")["judge"]
    assert (counts["calls"], counts["characters"]) == (4, sum(len(call["prompt"]) for call in judge.calls))
    assert any("daily_calls" in warning for answer in answers for warning in answer["warnings"])


def test_a_huge_ticket_among_huge_tickets_sends_20000_characters_at_most(project, judge):
    def word(*numbers):
        return "".join(ascii_lowercase[(hash(numbers) >> shift) % 26] for shift in range(0, 30, 5))

    def prose(n):
        return " ".join(
            f"Topic{k} of ledger {n} keeps {' '.join(word(n, k, j) for j in range(50))}." for k in range(30)
        )

    project.write(*(ticket(f"t-{n}", f"Ledger {'x' * 300}", prose(n), reason=prose(-n)) for n in range(40)))
    judge.script(searches=[f"topic{k} ledger" for k in range(9)])
    assert claim(project)["judged"]
    assert 15_000 < sum(len(call["prompt"]) for call in judge.calls) <= 20_000


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "no judge is named"), ('command = "llm"', "list of words"), ("x = [", "TOML"), ("secs = 1", "unknown key")],
)
def test_bad_settings_are_named(project, judge, text, cause):
    (judge.config / "judge.toml").write_text(text)
    assert cause in project.run("t-2", "--judge", "--no-vectors").stderr


def test_settings_that_a_repository_could_bring_are_not_read(project, judge):
    (own := project.root / "config/bd-related").mkdir(parents=True)
    (own / "judge.toml").write_text((judge.config / "judge.toml").read_text())
    done = project.run("t-2", "--judge", "--no-vectors", XDG_CONFIG_HOME=str(own.parent))
    assert ("inside the project" in done.stderr, judge.calls) == (True, [])


def roles_of(project, id):
    return [each["role"] for section in project.json("show", id)["sections"] for each in section["statements"]]


def test_new_closes_are_read_in_the_background_and_older_ones_only_on_request(project, judge, background):
    judge.script("local time", "redrawn", conflict=["local time", "UTC"])
    project.json("setup", "claude", "--judge")
    project.write(*TICKETS, ticket("t-4", "Show reports", reason="A timestamp gets local time.", on=LATER))
    project.json("t-2", "--no-vectors")
    wait_until(lambda: roles_of(project, "t-4") == ["decision"] and judge.calls)
    wait_until(lambda: "conflicts with t-3" in project.json("review")["entries"][0]["risks"])
    assert (len(judge.calls), "redrawn." in judge.calls[0]["prompt"].partition(" E1.")[0]) == (1, False)
    assert "Sending 2 closed tickets" in project.run("index", "--judge", "--no-vectors").stderr
    assert roles_of(project, "t-3") == ["decision", "plain"]
    project.json("index", "--rebuild", "--judge", "--no-vectors")
    assert (len(judge.calls), roles_of(project, "t-3")) == (2, ["decision", "plain"])


def test_background_work_gets_half_of_the_calls(project, judge):
    judge.settings(daily_calls=3)
    long = " ".join(f"Step {k} was {'rather long ' * 25}." for k in range(40))
    project.write(*TICKETS, *(ticket(f"t-l{n}", "Long", reason=f"{long} Number {n}.") for n in range(5)))
    done = project.json("index", "--judge", "--no-vectors")
    assert (len(judge.calls), "background work has spent" in done["warnings"][0]) == (1, True)
    assert claim(project)["judged"]


def test_eval_scores_what_the_model_picks(project, judge):
    gold = {"kind": "side", "ticket": "t-2", "relevant": {"t-3": 2}, "quotes": {"t-3": [UTC]}}
    (project.root / "gold.jsonl").write_text(json.dumps(gold))
    judge.script("UTC", searches=["timestamp"])
    runs = [project.json("eval", "run", "gold.jsonl", "--no-vectors", *more) for more in ([], ["--judge"])]
    assert [run["kinds"]["side"]["metrics"]["recall@1"] for run in runs] == [0, 1]


def test_what_the_model_would_have_a_person_read_leads_the_review_until_it_is_retracted(project, judge):
    project.write(
        ticket("t-1", "Money", reason="Amounts must be whole cents.", on=5),
        ticket("t-2", "Backups", reason="The nightly job is in.", notes="A restore was never tried."),
    )
    judge.script("never tried")
    project.json("index", "--judge", "--no-vectors")
    first = project.json("review")["entries"][0]
    assert (first["risks"], first["excerpt"]["text"]) == (
        ["your model would have you read it"],
        "A restore was never tried.",
    )
    project.json("retract", "t-2", "--because", "It has been tried since.")
    assert project.json("review")["entries"][0]["id"] == "t-1"
