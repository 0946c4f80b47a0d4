"""Against a real bd."""

import json
import os
import subprocess

import live_bd
import pytest
from factory import ids, jsonl, require, ticket, wait_until

from bd_related.sources.beads import mirror
from bd_related.sources.source import open_source


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    require(live_bd.available(), "bd or MariaDB")
    with live_bd.dolt_server(tmp_path_factory.mktemp("db")) as found:
        yield found


@pytest.fixture
def bd(server, project, monkeypatch):
    environment, init = server
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    project.beads.rmdir()
    init(project.root, "demo")

    def run(command):
        done = subprocess.run(command, shell=True, cwd=project.root, capture_output=True, text=True, check=True)
        return done.stdout

    run("bd create 'Pick a retry policy for the uploader' --id demo-a1b -d 'Backoff for failed uploads'")
    run("bd close demo-a1b --reason 'Uploader retries use exponential backoff, capped at five'")
    run("bd create 'Uploader retry on 429' --id demo-c3d -d 'The uploader backoff must honour Retry-After'")
    return run


@pytest.mark.parametrize("envelope", ["0", "1"])
def test_changes_show_in_the_very_next_query(bd, project, monkeypatch, envelope):
    monkeypatch.setenv("BD_JSON_ENVELOPE", envelope)
    bd("bd comments add demo-a1b 'Jitter comes from the osprey library'")
    tracker = project.open()
    assert ids(tracker.search("osprey")) == ["demo-a1b"]
    bd("bd create 'Heron feeder' --id demo-e5f && bd comments add demo-c3d 'Also mind the kestrel header'")
    assert ids(tracker.search("heron")) == ["demo-e5f"]
    assert tracker.search("kestrel").results[0].excerpt.field == "comment"
    bd("bd update demo-a1b --notes 'Plover was tried' && bd close demo-e5f -r 'Fed by avocet'")
    answer = project.open().search("plover avocet osprey")
    assert (sorted(ids(answer)), answer.warnings) == (["demo-a1b", "demo-e5f"], [])
    assert ids(tracker.search("osprey")) == ["demo-a1b"]


def test_a_frozen_export_is_not_believed_and_last_touched_is_left_alone(bd, project):
    project.export.write_text(jsonl([ticket("demo-old", "Stale uploader")]))
    touched = (project.beads / "last-touched").read_text()
    assert ids(project.open().related("a1b")) == ["demo-c3d"]
    assert (project.beads / "last-touched").read_text() == touched
    assert "may lag" in project.run("status").stdout


def test_a_deletion_and_an_edge_arrive_with_the_background_export(bd, project):
    bd("bd create 'Heron feeder' --id demo-e5f")
    assert ids(project.open().search("heron")) == ["demo-e5f"]
    bd("bd delete demo-e5f --force && bd dep add demo-c3d demo-a1b")
    header, _, body = (project.cache / "live-export.txt").read_text().partition("\n")
    aged = json.loads(header) | {"started": json.loads(header)["started"] - 2 * mirror.EXPORT_INTERVAL}
    (project.cache / "live-export.txt").write_text(f"{json.dumps(aged)}\n{body}")
    project.json("c3d", "--no-vectors", BD_RELATED_BACKGROUND="1")
    wait_until(lambda: not ids(project.open().search("heron")))
    assert project.open().related("c3d").results[0].linked
    assert not open_source(project.root, None).poll().export_due
    wait_until(lambda: not project.json("status")["writer_running"])


def test_a_damaged_copy_is_fetched_again(bd, project):
    project.open().search("uploader")
    os.truncate(project.cache / "live-export.txt", (project.cache / "live-export.txt").stat().st_size - 50)
    bd("bd create 'Heron feeder' --id demo-e5f")
    assert len(project.open().search("uploader heron").results) == 3


def test_memories_stay_out_of_the_cache_until_asked_for(bd, project):
    bd("bd remember 'Never deploy on Fridays' --key deploys")
    assert ids(project.open().search("fridays")) == []
    assert "Fridays" not in (project.cache / "live-export.txt").read_text()
    (project.beads / "related.toml").write_text("memories = true")
    assert ids(project.open().search("fridays")) == ["memory:deploys"]


@pytest.mark.parametrize(
    "command",
    [
        "bd update c3d --claim",
        "bd update demo-c3d -s in_progress --json | cat",
        "bd update --claim",
        "bd create Other --id demo-z9z >/dev/null && bd close z9z -r 'Moved to the wiki' --claim-next",
        "bd create Other --id demo-z9z >/dev/null && bd done z9z -r 'Moved to the wiki' --claim-next --json",
    ],
)
def test_the_hook_answers_a_real_claim(bd, project, command):
    assert "exponential backoff, capped at five" in project.hook(command, bd(command))


def test_the_shim_gives_the_literal_bd_related(bd, project):
    export = project.run("setup", "shim").stdout.splitlines()[-1]
    assert "capped at five" in bd(f"{export}; bd related c3d --no-vectors")
    assert bd(f"{export}; bd list --json") == bd("bd list --json")
