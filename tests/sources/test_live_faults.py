"""A scripted bd stands in for faults, and for versions that cannot be run here."""

import json
import os
import subprocess
import sys
import time

import pytest
from factory import PROGRAM, fillers, ids, jsonl, ticket, wait_until
from fastapi.testclient import TestClient

from bd_related import BdRelatedError
from bd_related.locks import WRITER_LOCK, is_held
from bd_related.sources.beads import live
from bd_related.web.api import create_app

SCRIPT = """#!/bin/sh
here=${0%/*}
echo "$1" >> "$here/calls"
env > "$here/environment"
[ -e "$here/refuse" ] && for word; do grep -e "$word\\$" "$here/refuse" >&2 && exit 1; done
[ -e "$here/hang" ] && { echo $$ > "$here/pid"; trap 'touch "$here/terminated"; exit' TERM; sleep 600 & wait; }
exec cat "$here/$1"
"""


@pytest.fixture
def scripted(project, tmp_path, monkeypatch):
    folder = tmp_path / "bin"
    folder.mkdir()
    answers = {"bd": SCRIPT, "export": jsonl([ticket("t-1", "Heron")]), "list": "[]", "version": "bd version 1.0.5"}
    for name, text in answers.items():
        (folder / name).write_text(text)
    (folder / "bd").chmod(0o755)
    (project.beads / "embeddeddolt").mkdir()
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    return folder


def assert_ended(scripted):
    with pytest.raises(ProcessLookupError):
        os.kill(int((scripted / "pid").read_text()), 0)


def test_the_envelope_of_newer_versions_is_read(scripted, project):
    (scripted / "list").write_text(json.dumps({"schema_version": 1, "data": [ticket("t-2", "Osprey")]}))
    assert ids(project.open().search("osprey")) == ["t-2"]


def test_a_hanging_bd_is_ended_and_the_cache_answers_with_a_warning(scripted, project, monkeypatch):
    project.open().search("heron")
    (scripted / "hang").touch()
    monkeypatch.setattr(live, "CATCH_UP_SECONDS", 0.5)
    answer = project.open().search("heron")
    assert ids(answer) == ["t-1"]
    assert ["did not answer" in warning for warning in answer.warnings] == [True]
    assert_ended(scripted)
    assert (scripted / "terminated").exists()


def test_the_hook_gives_up_on_a_hanging_bd_and_leaves_none_behind(scripted, project):
    (scripted / "hang").touch()
    assert project.hook("bd update t-1 --claim") == ""
    assert_ended(scripted)


def test_without_bd_the_export_is_read_and_its_age_given(scripted, project, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable))
    with pytest.raises(BdRelatedError, match="bd is not on PATH"):
        project.open().search("osprey")
    assert "bd is not on PATH" in project.run("index").stderr
    project.write(ticket("t-9", "Osprey"))
    os.utime(project.export, (0, project.export.stat().st_mtime - 5 * 86400))
    answer = project.open().search("osprey")
    assert ids(answer) == ["t-9"]
    assert "5 days old" in answer.warnings[0]


@pytest.mark.parametrize(("export", "cause"), [("", "gave no tickets"), ("panic: no table", "not JSON lines")])
def test_a_broken_export_fails_index_and_keeps_the_copy(scripted, project, export, cause):
    project.open().search("heron")
    (scripted / "export").write_text(export)
    (scripted / "list").write_text(json.dumps([ticket("t-2", "Osprey")]))
    done = project.run("index", "--no-vectors")
    assert (done.returncode, cause in done.stderr) == (1, True)
    assert ids(project.open().search("heron")) == ["t-1"]


def test_a_tracker_that_was_emptied_is_believed(scripted, project):
    project.open().search("heron")
    (scripted / "export").write_text("")
    assert project.json("index", "--no-vectors")["tickets"] == 0


def test_the_hook_says_when_it_answers_from_an_old_copy(scripted, project):
    subject = ticket("t-1", "Uploader backoff", reason="Capped at a minute"), ticket("t-2", "Uploader backoff cap")
    (scripted / "export").write_text(jsonl([*fillers(), *subject]))
    assert "Note:" not in project.hook("bd update t-2 --claim")
    (scripted / "list").unlink()
    assert "comes from the cache" in project.hook("bd update t-2 --claim")


def test_the_service_finds_a_ticket_filed_since_its_last_look(scripted, project):
    tracker = project.open()
    tracker.bd_interval = float("inf")
    tracker.view()
    (scripted / "list").write_text(json.dumps([ticket("t-2", "Heron nests")]))
    client = TestClient(create_app(tracker), base_url="http://127.0.0.1")
    assert client.get("/api/related/t-2").json()["query"]["title"] == "Heron nests"


def test_comments_that_cannot_be_had_are_warned_of(scripted, project):
    (scripted / "export").write_text(jsonl([ticket("t-1", "Heron", comment_count=2)]))
    assert "comments are not searched" in project.open().search("heron").warnings[0]


@pytest.mark.parametrize(("version", "exports"), [("1.0.0", False), ("1.0.3", False), ("1.0.4", True), ("1.3.0", True)])
def test_no_export_runs_in_the_background_where_it_would_lock_out_the_agent(
    scripted, project, monkeypatch, version, exports
):
    (scripted / "version").write_text(f"bd version {version}")
    project.open().search("heron")
    (scripted / "calls").write_text("")
    monkeypatch.setattr(live, "EXPORT_INTERVAL", -1.0)
    monkeypatch.setattr(live, "EXPORT_PAUSE", 0.0)
    project.open().source.export(background=True)
    assert bool((scripted / "calls").read_text()) == exports


def test_the_resident_process_leaves_an_exclusive_bd_alone(scripted, project):
    (scripted / "version").write_text("bd version 1.0.2")
    project.json("search", "heron", BD_RELATED_BACKGROUND="1")
    calls = (scripted / "calls").read_text()
    wait_until(lambda: list(project.cache.glob("vectors-*.bin")) and not is_held(project.cache / WRITER_LOCK))
    assert (scripted / "calls").read_text() == calls


def test_the_hook_answers_from_the_export_when_bd_hangs_before_any_copy(scripted, project):
    subject = ticket("t-1", "Uploader backoff", reason="Capped at a minute"), ticket("t-2", "Uploader backoff cap")
    (scripted / "hang").touch()
    said = project.write(*fillers(), *subject).hook("bd update t-2 --claim")
    assert "Capped at a minute" in said
    assert "read issues.jsonl instead" in said
    assert_ended(scripted)


def test_no_bd_outlives_a_caller_that_is_killed(scripted, project):
    (scripted / "hang").touch()
    with subprocess.Popen([PROGRAM, "search", "heron"], cwd=project.root) as caller:
        wait_until((scripted / "pid").exists)
        time.sleep(0.2)
        caller.kill()
    wait_until((scripted / "terminated").exists, 10)


@pytest.mark.parametrize(
    "refusal",
    ["Error: this backend does not support --readonly", "unknown flag: --flat", "unknown flag: --include-gates"],
)
def test_a_flag_that_this_bd_refuses_is_left_out(scripted, project, refusal):
    (scripted / "refuse").write_text(refusal)
    project.open().search("heron")
    (scripted / "list").write_text(json.dumps([ticket("t-2", "Osprey")]))
    answer = project.open().search("osprey")
    assert (ids(answer), answer.warnings) == (["t-2"], [])


def test_our_reads_turn_auto_export_off(scripted, project, monkeypatch):
    monkeypatch.setenv("BD_EXPORT_AUTO", "true")
    project.open().search("heron")
    assert "BD_EXPORT_AUTO=false" in (scripted / "environment").read_text().split()


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("config.yaml", "dolt.shared-server: true"),
        ("config.yaml", "dolt:\n  shared-server: true"),
        ("metadata.json", '{"backend": "http"}'),
        ("metadata.json", '{"backend": "dolt", "dolt_mode": "proxied-server"}'),
        ("", "BEADS_DOLT_SERVER_MODE"),
        ("", "BEADS_DOLT_SHARED_SERVER"),
    ],
)
def test_an_old_export_is_not_read_where_a_server_holds_the_truth(scripted, project, monkeypatch, file, text):
    (project.beads / "embeddeddolt").rmdir()
    (project.beads / "config.yaml").write_text("# dolt.shared-server: true")
    assert ids(project.write(ticket("t-9", "Heron")).open().search("heron")) == ["t-9"]
    if file:
        (project.beads / file).write_text(text)
    else:
        monkeypatch.setenv(text, "1")
    assert ids(project.open().search("heron")) == ["t-1"]
