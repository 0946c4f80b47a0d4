"""Against a real bd."""

import contextlib
import json
import os
import random
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from factory import Project, day, ids, jsonl, ticket, wait_until

from bd_related.locks import resident_of
from bd_related.sources.beads import live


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


def test_a_deletion_and_an_edge_show_in_the_very_next_query(bd, project):
    bd("bd create 'Heron feeder' --id demo-e5f && bd create 'Heron nest' --id demo-g7h")
    assert len(ids(project.open().search("heron"))) == 2
    time.sleep(6)  # so that nothing is listed as updated lately
    project.json("index", "--no-vectors")
    bd("bd delete demo-e5f --force && bd dep add demo-c3d demo-a1b")
    answer = project.open().search("heron")
    assert (ids(answer), answer.warnings) == (["demo-g7h"], [])
    assert project.open().related("c3d").results[0].linked


@pytest.mark.parametrize("count", [1, 120])
def test_tickets_imported_with_old_timestamps_show_at_once(bd, project, count):
    project.open().search("uploader")
    old = [ticket(f"demo-old{n}", "Heron census", reason="Counted at dawn") for n in range(count)]
    old[0]["comments"] = [{"author": "ann", "text": "Mind the kestrel", "created_at": day(1)}]
    (project.root / "old.jsonl").write_text(jsonl(old))
    bd("bd import old.jsonl")
    answer = project.open().search("kestrel")
    assert (ids(answer), answer.warnings) == (["demo-old0"], [])


def age_the_copy(project, seconds):
    project.open().search("uploader")
    header, _, body = (project.cache / "live-export.txt").read_text().partition("\n")
    aged = json.loads(header) | {"started": json.loads(header)["started"] - seconds}
    (project.cache / "live-export.txt").write_text(f"{json.dumps(aged)}\n{body}")


def test_new_tickets_show_after_the_clock_was_set_back(bd, project):
    age_the_copy(project, -3600)
    bd("bd create 'Heron feeder' --id demo-e5f")
    assert ids(project.open().search("heron")) == ["demo-e5f"]
    assert project.open().state.dated <= time.time()


def test_the_resident_process_renews_an_old_export(bd, project):
    age_the_copy(project, 2 * live.EXPORT_INTERVAL)
    assert project.open().state.export_due
    project.json("c3d", "--no-vectors", BD_RELATED_BACKGROUND="1")
    wait_until(lambda: not project.open().state.export_due)


def test_without_bd_sql_deletions_and_comments_show_too(bd, project, tmp_path, monkeypatch):
    (tmp_path / "bd").write_text(f'#!/bin/sh\n[ "$1" = sql ] && exit 1\nexec {shutil.which("bd")} "$@"\n')
    (tmp_path / "bd").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    bd("bd create 'Heron feeder' --id demo-e5f && bd comments add demo-a1b 'Jitter from osprey'")
    assert sorted(ids(project.open().search("heron osprey"))) == ["demo-a1b", "demo-e5f"]
    bd("bd delete demo-e5f --force && bd comments add demo-c3d 'Mind the kestrel'")
    answer = project.open().search("heron kestrel")
    assert (ids(answer), answer.warnings) == (["demo-c3d"], [])
    (project.root / "old.jsonl").write_text(jsonl([ticket("demo-old", "Uploader limits", reason="Ten at once")]))
    bd("bd import old.jsonl")
    assert project.open().related("demo-old").query["title"] == "Uploader limits"
    age_the_copy(project, 7200)
    assert "last full export, which is 2 hours old" in project.open().search("heron").warnings[0]


def test_contributor_routing_does_not_lead_to_another_tracker(bd, project, dolt, tmp_path):
    dolt[1](tmp_path / "planning", "plan")
    bd(f"cd {tmp_path}/planning && bd create 'Heron plans' --id plan-x1y")
    bd("git config beads.role contributor && bd config set routing.mode auto")
    bd(f"bd config set routing.contributor {tmp_path}/planning")
    assert "plan-x1y" in bd("bd list --json")
    assert ids(project.open().search("heron")) == []


def test_a_redirect_keeps_its_own_database(bd, project, dolt, tmp_path):
    dolt[1](tmp_path / "rig", "rig")
    bd(f"cd {tmp_path}/rig && bd create 'Heron nest' --id rig-x1y")
    (tmp_path / "rig/.beads/redirect").write_text(str(project.beads))
    metadata = json.loads((project.beads / "metadata.json").read_text())
    (project.beads / "metadata.json").write_text(json.dumps(metadata | {"project_id": ""}))  # or bd itself refuses
    assert "rig-x1y" in bd(f"cd {tmp_path}/rig && bd list --json")
    assert ids(Project(tmp_path / "rig").open().search("heron uploader")) == ["rig-x1y"]
    assert ids(project.open().search("heron")) == []


def test_five_agents_get_right_answers_while_the_resident_process_is_killed(bd, project, background):
    rng, working = random.Random(0), True

    def kill_at_random():
        while working:
            time.sleep(rng.uniform(0.5, 3))
            if pid := resident_of(project.cache):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)

    def agent(name):
        for step in range(3):
            old, new, subject = f"demo-{name}{step}a", f"demo-{name}{step}b", f"{name}{'xyz'[step]}"
            bd(f"bd create '{subject} nest' --id {old} && bd close {old} -r 'The {subject} nest must face north'")
            bd(f"bd create '{subject} nest roof' --id {new} && bd update {new} --claim")
            answer = project.json(new, "--no-vectors")
            assert (
                answer["warnings"] or answer["results"][0]["excerpt"]["text"] == f"The {subject} nest must face north"
            )

    with ThreadPoolExecutor(6) as pool:
        pool.submit(kill_at_random)
        try:
            list(pool.map(agent, ["heron", "egret", "stork", "crane", "ibis"]))
        finally:
            working = False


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
