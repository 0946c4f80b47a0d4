"""Drawing on the trackers of other projects."""

import json
import os
import shutil

import pytest
from factory import Project, fillers, ids, ticket
from fastapi.testclient import TestClient
from git_repository import git

from bd_related.web.api import create_app

CURSORS = "Webhook pagination uses an opaque cursor, and offset paging is gone."
UTC = "Every timestamp in a response is in UTC."
CLAIM = "bd update app-1 --claim"


@pytest.fixture
def api(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return Project(tmp_path / "the api").write(
        ticket("api-1", "Webhook pagination", "Webhook deliveries need pagination.", reason=CURSORS),
        ticket("api-2", "Reports are an hour off", reason=UTC, on=2),
        ticket("api-3", "Invoices", reason="Took migration 0042 for the invoices table.", on=3),
    )


@pytest.fixture
def app(project, api):
    git(project.root, "init", "-q")
    (project.beads / "related.toml").write_text('trackers = ["../the api"]')
    return project.write(*fillers(), ticket("app-1", "Webhook pagination", "Pagination for webhook deliveries.", on=9))


@pytest.fixture
def approved(app):
    app.json("setup", "agents")
    return app


def elsewhere(answer):
    return [result["id"] for result in answer["elsewhere"]]


def test_a_tracker_is_read_only_once_setup_has_printed_its_path(app, api):
    before = app.json("app-1", "--no-vectors")
    assert (elsewhere(before), "not approved" in before["warnings"][0], api.cache.exists()) == ([], True, False)
    assert str(api.root) in app.run("setup", "claude").stdout
    after = app.json("app-1", "--no-vectors")
    assert (elsewhere(after)[0], after["elsewhere"][0]["tracker"], after["warnings"]) == ("api-1", str(api.root), [])
    assert not [result for result in after["results"] if result["id"].startswith("api-")]


def test_a_pull_adds_no_tracker_by_a_name_or_by_a_changed_link(app, api, tmp_path):
    private = Project(tmp_path / "private").write(ticket("p-1", "Webhook pagination", reason="Salaries leak."))
    (link := app.root / "linked").symlink_to(api.root)
    (app.beads / "related.toml").write_text('trackers = ["linked"]')
    app.json("setup", "agents")
    link.unlink()
    link.symlink_to(private.root)
    assert "Salaries" not in app.run("app-1", "--no-vectors").stdout
    (app.beads / "related.toml").write_text('trackers = ["../the api", "../private"]')
    told = app.hook(CLAIM)
    assert (CURSORS in told, "Salaries" in told) == (True, False)


def test_claims_asks_and_searches_say_where_a_result_is_from_and_how_to_show_it(approved, api):
    told = approved.hook(CLAIM)
    assert all(part in told for part in (CURSORS, "from the api", f"bd-related show -C '{api.root}' api-1"))
    assert elsewhere(approved.json("ask", "app-1", "timestamp UTC")) == ["api-2"]
    assert elsewhere(approved.json("search", "timestamp", "--no-vectors")) == ["api-2"]
    assert UTC in approved.run("show", "api-2").stdout
    client = TestClient(create_app(approved.open()), base_url="http://127.0.0.1")
    assert elsewhere(client.get("/api/search", params={"q": "timestamp"}).json()) == ["api-2"]


def test_a_tracker_on_other_things_stays_silent(approved):
    own = ticket("app-0", "Dark theme for charts", reason="Chart colours come from the theme's tokens.")
    approved.write(*fillers(), own, ticket("app-1", "Dark theme for the charts of reports", on=9))
    told = approved.hook(CLAIM)
    assert ("app-0" in told, "api-" in told) == (True, False)


def test_its_archive_and_retractions_count_but_not_its_pins_or_numbers(approved, api):
    api.json("index", "--no-vectors")
    api.json("pin", "api-2")
    api.json("retract", "api-1", "--because", "Offsets are back for exports.")
    told = approved.hook(CLAIM)
    assert [text in told for text in ("Offsets are back", CURSORS, UTC)] == [True, False, False]
    api.write(*(record for record in map(json.loads, api.export.read_text().splitlines()) if record["id"] != "api-2"))
    [found] = approved.json("search", "timestamp", "--no-vectors")["elsewhere"]
    assert (found["id"], found["archived"]) == ("api-2", True)
    approved.write(*fillers(), ticket("app-1", "Invoices", "The invoices table needs a migration.", on=9))
    assert approved.json("app-1", "--no-vectors")["numbers"] is None


@pytest.mark.parametrize(
    "claimed",
    [
        ticket("app-1", "Clock widget", "Follows api-2.", on=9),
        ticket("app-1", "Clock widget", links=[("blocks", "external:api:api-2")], on=9),
    ],
)
def test_a_mention_or_a_link_is_followed_across_trackers_and_through_routes(approved, claimed):
    approved.write(*fillers(), claimed)
    assert elsewhere(approved.json("app-1", "--no-vectors"))[0] == "api-2"
    (approved.beads / "related.toml").unlink()
    approved.json("setup", "agents")
    (approved.beads / "routes.jsonl").write_text('{"prefix": "api-", "path": "../the api"}\n')
    assert elsewhere(approved.json("app-1", "--no-vectors")) == ["api-2"]
    assert UTC not in approved.hook(CLAIM)  # the route can have come with a pull
    assert "not approved" in approved.json("log")["entries"][0]["problem"]
    approved.json("setup", "claude")
    assert UTC in approved.hook(CLAIM)


def test_a_ticket_elsewhere_that_names_the_claimed_one_is_found(approved, api):
    api.write(ticket("api-9", "Gateway quota", reason="The quota is sixty a minute, which app-1 has to keep.", on=10))
    assert elsewhere(approved.json("app-1", "--no-vectors")) == ["api-9"]


@pytest.mark.parametrize("command", [["api-1"], ["mute", "api-1"], ["log", "api-1"]])
def test_another_trackers_id_is_not_taken_for_a_mistyped_one(approved, api, command):
    assert f"add -C '{api.root}'" in approved.run(*command, "--no-vectors").stderr


def test_one_id_in_two_trackers_is_two_tickets_and_a_copy_is_one(approved, api):
    copy = ticket("t-7", "Heron feeding", reason="Herons are fed at dawn.")
    api.write(copy, ticket("t-8", "Heron ponds", reason="Heron ponds stay deep."))
    approved.write(*fillers(), copy, ticket("t-8", "Heron nests", reason="Heron nests are left alone.", on=4))
    answer = approved.json("search", "heron", "--no-vectors")
    assert sorted(result["title"] for result in answer["results"]) == ["Heron feeding", "Heron nests"]
    assert [result["title"] for result in answer["elsewhere"]] == ["Heron ponds"]
    assert "left alone" in approved.run("show", "t-8").stdout


def test_its_text_goes_to_the_judge_only_if_that_is_on_there_too(approved, api, judge):
    judge.script("cursor", searches=["paging"])
    approved.write(
        *fillers(),
        ticket("app-0", "Webhook logs", reason="Twenty a page."),
        ticket("app-1", "Webhook pagination", on=9),
    )
    approved.json("setup", "claude", "--judge")
    assert "api-1" in elsewhere(approved.json("app-1", "--judge", "--no-vectors"))
    assert (len(judge.calls), any("cursor" in call["prompt"] for call in judge.calls)) == (2, False)
    api.json("setup", "claude", "--judge")
    approved.json("app-1", "--judge", "--no-vectors")
    assert CURSORS in judge.calls[-1]["prompt"]


def remove(api):
    shutil.rmtree(api.root)


def garble(api):
    api.export.write_bytes(b"\xff\x00 no tickets")


def block(api):
    api.export.unlink()
    os.mkfifo(api.export)


@pytest.mark.parametrize("harm", [remove, garble, block])
def test_one_that_is_missing_or_broken_costs_a_warning_and_not_the_answer(approved, api, harm):
    approved.write(
        *fillers(),
        ticket("app-0", "Uploader backoff", reason="Uploader backoff is capped at a minute."),
        ticket("app-1", "Uploader backoff", on=9),
    )
    harm(api)
    answer = approved.open().related("app-1")
    assert (ids(answer)[0], [str(api.root) in warning for warning in answer.warnings]) == ("app-0", [True])
    assert "Uploader backoff is capped at a minute." in approved.hook(CLAIM)


def test_one_whose_bd_hangs_costs_a_warning_and_not_the_answer(approved, api, tmp_path):
    (api.beads / "metadata.json").write_text('{"backend": "dolt", "dolt_mode": "server"}')
    (program := tmp_path / "bin/bd").parent.mkdir()
    program.write_text("#!/bin/sh\nexec sleep 20\n")
    program.chmod(0o755)
    approved.write(
        *fillers(),
        ticket("app-0", "Uploader backoff", reason="Uploader backoff is capped at a minute."),
        ticket("app-1", "Uploader backoff", on=9),
    )
    answer = approved.json("app-1", "--no-vectors", PATH=f"{program.parent}:{os.environ['PATH']}")
    assert (answer["results"][0]["id"], "did not answer within" in answer["warnings"][0]) == ("app-0", True)
