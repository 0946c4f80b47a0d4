"""A scripted bd stands in for faults, and for the versions that CI cannot install."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from factory import PROGRAM, day, fillers, ids, ticket, wait_until
from fastapi.testclient import TestClient
from scripted_bd import ScriptedBd

from bd_related import BdRelatedError
from bd_related.sources.beads import dolt, live, mirror
from bd_related.sources.beads.write import Change, write
from bd_related.sources.state import Look
from bd_related.web.api import create_app

HERON, OSPREY = ticket("t-1", "Heron"), ticket("t-2", "Osprey")
DECIDED, CLAIMED = ticket("t-3", "Uploader backoff", reason="Capped at a minute"), ticket("t-4", "Uploader backoff cap")


@pytest.fixture
def install(project, tmp_path, monkeypatch):
    def install(**options):
        scripted = ScriptedBd(tmp_path / "bin", project.beads, **options)
        scripted.store(HERON)
        monkeypatch.setenv("PATH", f"{scripted.folder}:{os.environ['PATH']}")
        return scripted

    return install


@pytest.fixture
def scripted(install):
    return install()


@pytest.fixture
def read_once(scripted, project):
    scripted.store(*fillers(), HERON, DECIDED, CLAIMED)
    project.open().search("heron")
    scripted.take_calls()
    return scripted


def change(scripted, *tickets):
    scripted.store(*(scripted.stored() | {ticket["id"]: ticket for ticket in tickets}).values())


def commented(record, *texts):
    return record | {"comments": [{"text": text, "created_at": day(9)} for text in texts]}


def assert_ended(scripted):
    with pytest.raises(ProcessLookupError):
        os.kill(int((scripted.folder / "pid").read_text()), 0)


def test_bd_is_not_asked_until_dolts_files_change_and_then_only_once(read_once, project):
    assert (ids(project.open().search("heron")), read_once.take_verbs()) == (["t-1"], [])
    with pytest.raises(BdRelatedError, match="no ticket"):
        project.open().related("t-nope")
    change(read_once, OSPREY, ticket("t-wisp-1", "Osprey", ephemeral=True))
    assert [ids(project.open().search("osprey")) for _ in range(2)] == [["t-2"]] * 2
    assert read_once.take_verbs() == ["list"]


def test_of_five_agents_at_once_one_asks_for_all(read_once, project):
    change(read_once, OSPREY)
    read_once.set(seconds=0.5)
    with ThreadPoolExecutor(5) as pool:
        assert list(pool.map(lambda _: ids(project.open().search("osprey")), range(5))) == [["t-2"]] * 5
    assert read_once.take_verbs().count("list") == 1


@pytest.mark.parametrize("version", ["1.0.0", "1.0.5"])
def test_a_comment_on_a_closed_ticket_and_a_deletion_show_at_once(read_once, project, version):
    read_once.set(version=version)
    change(read_once, commented(DECIDED, "Jitter comes from kestrel."))
    assert ids(project.open().search("kestrel")) == ["t-3"]
    read_once.store(*(record for record in read_once.stored().values() if record["id"] != "t-1"))
    answer = project.open().search("heron kestrel")
    assert (ids(answer), answer.warnings) == (["t-3"], [])


def test_a_comment_that_the_hook_saw_takes_no_call_of_its_own(read_once, project):
    change(read_once, commented(DECIDED, "Jitter comes from kestrel."))
    project.hook("bd comments add 3 'Jitter comes from kestrel.'", "Comment added to t-3")
    assert project.open().search("kestrel").results[0].excerpt.text == "Jitter comes from kestrel."
    assert read_once.take_verbs() == ["list"]


def test_a_comment_that_the_shell_built_is_asked_of_bd(read_once, project):
    change(read_once, commented(DECIDED, "Jitter comes from kestrel."))
    project.hook('bd comment t-3 "Jitter comes from $LIBRARY."', "✓ Comment added to t-3 — Uploader backoff")
    assert ids(project.open().search("kestrel")) == ["t-3"]


def test_what_the_hook_saw_stands_in_for_a_bd_that_does_not_answer(read_once, project):
    change(read_once)
    read_once.set(refuses={"list": "database is locked"})
    project.hook("bd close t-1 -r 'Heron feeders face north, never south'", "✓ Closed t-1 — Heron: Heron feeders")
    project.hook("bd create 'Move the heron feeders south'", "✓ Created issue: t-9 — Move the heron feeders south")
    said = project.hook("bd update t-9 --claim", "✓ Updated issue: t-9")
    assert ("face north" in said, "comes from the cache" in said) == (True, True)


def test_the_first_claim_is_answered_by_a_slow_bd(scripted, project):
    scripted.store(*fillers(), DECIDED, CLAIMED)
    scripted.set(seconds=1.4)
    said = project.hook("bd update t-4 --claim")
    assert ("Capped at a minute" in said, "Note:" in said, scripted.take_verbs()) == (
        True,
        False,
        ["version", "export"],
    )


def test_a_large_tracker_is_asked_only_for_its_updates(read_once, project, monkeypatch):
    monkeypatch.setattr(mirror, "MOST_LISTED", 3)
    change(read_once, ticket("t-2", "Osprey", on=9000), ticket("t-old", "Imported"))
    assert ids(project.open().search("osprey")) == ["t-2"]
    assert ["--updated-after" in call["words"] for call in read_once.take_calls()] == [True]
    assert project.open().related("t-old").query["title"] == "Imported"


@pytest.mark.parametrize("version", ["1.0.4", "a development build"])
def test_a_query_never_makes_bd_import_the_export_over_the_database(install, project, version):
    scripted = install(embedded=False)
    scripted.set(version=version)
    project.write(HERON)
    scripted.store(claimed := HERON | {"status": "in_progress"}, OSPREY | {"status": "in_review"})
    for _ in range(2):
        assert project.open().search("heron").results[0].status == "in_progress"
    assert (scripted.stored()["t-1"], set(scripted.take_verbs())) == (claimed, {"version", "export", "list"})


def test_a_refused_read_only_call_is_not_made_again_with_the_right_to_write(read_once, project):
    change(read_once, OSPREY)
    read_once.set(refuses={"--readonly": "the schema is behind, and cannot be migrated in read-only mode"})
    assert "the schema is behind" in project.open().search("heron").warnings[0]
    assert "the schema is behind" in project.run("index", "--no-vectors").stderr
    assert all("--readonly" in call["words"] for call in read_once.take_calls())


def test_an_upgraded_bd_is_not_the_first_to_open_the_database(read_once, project):
    change(read_once, OSPREY)
    (project.beads / ".local_version").write_text("1.0.4\n")
    assert "would migrate the database" in project.open().search("osprey").warnings[0]
    assert read_once.take_verbs() == ["version"]
    (project.beads / ".local_version").write_text("1.0.5\n")
    assert ids(project.open().search("osprey")) == ["t-2"]


def test_our_reads_start_no_backup_export_or_report_and_pass_a_row_cap(scripted, project, monkeypatch):
    for name, value in {"BD_EXPORT_AUTO": "true", "BEADS_MAX_ROWS": "1", "BD_JSON_ENVELOPE": "1"}.items():
        monkeypatch.setenv(name, value)
    project.open().search("heron")
    change(scripted, OSPREY)
    answer = project.open().search("osprey")
    assert (ids(answer), answer.warnings) == (["t-2"], [])
    assert [path.name for path in project.beads.iterdir() if path.name in ("backup", "issues.jsonl")] == []
    environments = [call["environment"] for call in scripted.take_calls()]
    assert {(each["BD_DISABLE_METRICS"], each["DOLT_METRICS_DISABLED"]) for each in environments} == {("1", "1")}


def test_a_custom_status_of_the_category_done_closes_a_ticket(read_once, project):
    read_once.set(statuses={"shipped": "done", "review": "wip"})
    change(read_once, HERON | {"status": "shipped"}, OSPREY | {"status": "review"})
    found = project.open().search("heron osprey").results
    assert sorted((result.id, result.status) for result in found) == [("t-1", "closed"), ("t-2", "review")]
    read_once.store(OSPREY)
    assert [result.id for result in project.open().search("heron").archived] == ["t-1"]


def test_a_ticket_can_be_taken_from_an_agent_where_bd_wants_force_for_that(scripted, project):
    scripted.store(HERON | {"status": "in_progress", "assignee": "agent-2"})
    write(project.open().source.workspace, Change("t-1", "edit", fields={"status": "open", "assignee": ""}))
    assert (scripted.stored()["t-1"]["status"], scripted.stored()["t-1"]["assignee"]) == ("open", "")


def reads_of_the_real_database(scripted, project):
    calls = [call for call in scripted.take_calls() if call["words"][0] != "version"]
    return [call["environment"]["BEADS_DIR"] == str(project.beads) for call in calls]


@pytest.mark.parametrize(
    ("version", "look", "in_place"),
    [("1.0.0", Look.FOR_CHANGES, False), ("1.0.5", Look.ASIDE, False), ("1.0.5", Look.FOR_CHANGES, True)],
)
def test_bd_reads_a_copy_where_it_would_fail_or_needlessly_delay_an_agent(read_once, project, version, look, in_place):
    read_once.set(version=version)
    change(read_once, OSPREY)
    tracker = project.open()
    tracker.look = look
    assert ids(tracker.search("osprey")) == ["t-2"]
    assert (reads_of_the_real_database(read_once, project), list(project.cache.glob("*.tmp"))) == ([in_place], [])


@pytest.mark.parametrize(
    ("version", "most_copied", "reads"), [("1.0.3", 10**6, [False]), ("1.0.3", 0, []), ("1.0.4", 0, [True])]
)
def test_a_background_export_locks_nobody_out(read_once, project, monkeypatch, version, most_copied, reads):
    read_once.set(version=version)
    for module, name, value in (
        (live, "EXPORT_INTERVAL", -1),
        (live, "EXPORT_PAUSE", 0),
        (dolt, "_MOST_COPIED", most_copied),
    ):
        monkeypatch.setattr(module, name, value)
    project.open().source.export(background=True)
    assert read_once.take_verbs() == []  # nothing has changed
    change(read_once, OSPREY)
    project.open().search("osprey")
    read_once.take_calls()
    project.open().source.export(background=True)
    assert reads_of_the_real_database(read_once, project) == reads


def test_a_hanging_bd_is_ended_and_the_cache_answers_with_a_warning(read_once, project, monkeypatch):
    change(read_once)
    read_once.set(hangs=True)
    monkeypatch.setattr(live, "CATCH_UP_SECONDS", 1.5)
    answer = project.open().search("heron")
    assert ids(answer) == ["t-1"]
    assert ["did not answer" in warning for warning in answer.warnings] == [True]
    assert_ended(read_once)
    assert (read_once.folder / "terminated").exists()


def test_the_hook_gives_up_on_a_hanging_bd_and_leaves_none_behind(scripted, project):
    scripted.set(hangs=True)
    assert project.hook("bd update t-1 --claim") == ""
    assert_ended(scripted)


def test_the_hook_answers_from_the_export_when_bd_hangs_before_any_copy(scripted, project):
    scripted.set(hangs=True)
    said = project.write(*fillers(), DECIDED, CLAIMED).hook("bd update t-4 --claim")
    assert "Capped at a minute" in said
    assert "read issues.jsonl instead" in said
    assert_ended(scripted)


def test_no_bd_outlives_a_caller_that_is_killed(scripted, project):
    scripted.set(hangs=True)
    with subprocess.Popen([PROGRAM, "search", "heron"], cwd=project.root) as caller:
        wait_until((scripted.folder / "pid").exists)
        time.sleep(0.2)
        caller.kill()
    wait_until((scripted.folder / "terminated").exists, 10)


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
def test_a_broken_export_fails_index_and_keeps_the_copy(read_once, project, export, cause):
    read_once.set(prints={"export": export})
    done = project.run("index", "--no-vectors")
    assert (done.returncode, cause in done.stderr) == (1, True)
    assert ids(project.open().search("heron")) == ["t-1"]


def test_a_tracker_that_was_emptied_is_believed(read_once, project):
    read_once.store()
    assert project.json("index", "--no-vectors")["tickets"] == 0


def test_the_service_finds_a_ticket_filed_since_its_last_look(scripted, project):
    tracker = project.open()
    tracker.bd_interval = float("inf")
    tracker.view()
    change(scripted, ticket("t-2", "Heron nests"))
    client = TestClient(create_app(tracker), base_url="http://127.0.0.1")
    assert client.get("/api/related/t-2").json()["query"]["title"] == "Heron nests"


def test_comments_that_cannot_be_had_are_warned_of(scripted, project):
    scripted.set(version="1.0.0", refuses={"comments": "no such table"})
    scripted.store(commented(HERON, "Fed at dawn"))
    assert "comments are not searched" in project.open().search("heron").warnings[0]


@pytest.mark.parametrize(
    "refusal", ["this backend does not support --readonly", "unknown flag: --flat", "unknown flag: --include-gates"]
)
def test_a_flag_that_this_bd_does_not_have_is_left_out(scripted, project, refusal):
    scripted.set(refuses={refusal.split()[-1]: refusal})
    project.open().search("heron")
    change(scripted, OSPREY)
    answer = project.open().search("osprey")
    assert (ids(answer), answer.warnings) == (["t-2"], [])


def test_a_forgotten_ticket_is_in_no_copy_of_a_live_tracker(read_once, project):
    change(read_once, commented(DECIDED | {"notes": "Kestrel was tried."}, "Kestrel again."))
    project.hook("bd comments add t-3 'Kestrel again.'", "Comment added to t-3")
    project.open().search("kestrel")
    read_once.store(HERON)
    assert project.json("forget", "t-3")["warnings"] == []
    assert [path for path in project.beads.glob("related*/*") if b"Kestrel" in path.read_bytes()] == []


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
def test_an_old_export_is_not_read_where_a_server_holds_the_truth(install, project, monkeypatch, file, text):
    install(embedded=False)
    (project.beads / "metadata.json").write_text(json.dumps({}))
    (project.beads / "config.yaml").write_text("# dolt.shared-server: true")
    assert ids(project.write(ticket("t-9", "Heron")).open().search("heron")) == ["t-9"]
    if file:
        (project.beads / file).write_text(text)
    else:
        monkeypatch.setenv(text, "1")
    assert ids(project.open().search("heron")) == ["t-1"]
