"""Against a real bd."""

import contextlib
import json
import os
import random
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import live_bd
import pytest
from factory import Project, day, ids, jsonl, ticket, wait_until
from git_repository import commit, git

from bd_related.locks import resident_of
from bd_related.sources.beads import live
from bd_related.sources.beads.dolt import dolt_stamp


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
    (project.cache / "live-recent.json").unlink(missing_ok=True)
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
    bd("bd update demo-c3d -p 1")
    assert project.open().state.export_due
    project.json("c3d", "--no-vectors", BD_RELATED_BACKGROUND="1")
    wait_until(lambda: not project.open().state.export_due)


def what_bd_keeps(bd, project):
    """Dolt's log is in its journal. A server writes its own log and statistics whenever it likes."""
    files = (path.relative_to(project.beads) for path in project.beads.rglob("*") if path.is_file())
    theirs = [path for path in files if not re.search(r"^related|/stats/|\.(?:log|idx)$", str(path))]
    contents = {path: (project.beads / path).read_bytes() for path in theirs}
    return contents, bd("git status --porcelain"), bd("BD_EXPORT_AUTO=false BD_BACKUP_ENABLED=false bd export")


def test_a_hundred_queries_and_a_background_export_change_nothing(bd, project, dolt, monkeypatch):
    monkeypatch.setattr(live, "EXPORT_INTERVAL", -1)
    monkeypatch.setattr(live, "EXPORT_PAUSE", 0)
    bd("BD_EXPORT_AUTO=false bd export -o old.jsonl")
    project.open().search("uploader")
    bd("bd update demo-c3d --claim && mv old.jsonl .beads/issues.jsonl")
    bd("git remote add origin ../nowhere.git")  # which turns bd's backup on
    before = what_bd_keeps(bd, project)
    for _ in range(100 if dolt.installation.mode != "mariadb" else 10):
        assert project.open().related("a1b").results[0].status == "in_progress"
    project.open().source.export(background=True)
    assert what_bd_keeps(bd, project) == before


def test_dolts_files_change_with_every_write_and_with_no_read(bd, project, dolt):
    if dolt.installation.mode == "mariadb":
        pytest.skip("MariaDB has no Dolt files")
    workspace = project.open().source.workspace
    stamps = [dolt_stamp(workspace)]
    for command in ("comments add demo-a1b Hello", "label add demo-a1b x", "dep add demo-c3d demo-a1b"):
        bd(f"bd {command}")
        stamps.append(dolt_stamp(workspace))
        bd("bd show demo-a1b --json && bd list --json && bd export")  # as text, bd may note that it showed a tip
        assert dolt_stamp(workspace) == stamps[-1]
    assert len(set(stamps)) == 4


def test_what_gc_deletes_is_still_found_and_the_next_command_says_so(bd, project, dolt):
    old = ticket("demo-old", "Heron census", reason="Herons are counted at dawn.", on=-400)
    (project.root / "old.jsonl").write_text(jsonl([old]))
    bd("bd import old.jsonl")
    project.open().search("heron")
    bd("bd gc --force" + " --skip-dolt" * (dolt.installation.mode == "mariadb"))
    answer = project.json("search", "heron", "--no-vectors")
    assert ([found["id"] for found in answer["archived"]], answer["results"]) == (["demo-old"], [])
    assert ["bd-related forget demo-old" in warning for warning in answer["warnings"]] == [True]
    assert project.json("search", "heron", "--no-vectors")["warnings"] == []


def test_what_compaction_erases_is_still_found(bd, project, dolt):
    bd("bd update demo-a1b --notes 'Kestrel was tried first, and lost uploads when the gateway restarted.'")
    project.open().search("kestrel")
    try:
        bd("echo Retries. > summary && bd admin compact --apply --id demo-a1b --summary summary --force")
    except live_bd.RefusedError as error:
        pytest.skip(f"this bd cannot compact: {error}")
    assert project.open().search("kestrel").results[0].excerpt.erased


def test_a_custom_status_that_means_done_closes_a_ticket(bd, project, dolt):
    without = ("0.62.0", "mariadb"), ("1.0.0", "embedded"), ("1.0.4", "server")
    if (dolt.installation.version, dolt.installation.mode) in without:
        pytest.skip("this bd has no categories, or cannot safely be asked for them")
    project.open().search("uploader")
    bd("bd config set status.custom shipped:done && bd update demo-c3d -s shipped")
    assert project.open().related("a1b").results[0].status == "closed"


@pytest.mark.parametrize("bare", [False, True])
def test_a_claim_in_a_worktree_is_answered_from_the_tracker_that_bd_uses(bd, project, dolt, tmp_path, bare):
    if dolt.installation.mode != "embedded" or (bare and dolt.installation.version == "1.0.0"):
        pytest.skip("only embedded data can be moved, and 1.0.0 knows no bare repository")
    project.write(ticket("demo-old", "Stale uploader"))
    commit(project.root, "Start", ".beads/issues.jsonl")
    repository = project.root
    if bare:
        git(tmp_path, "clone", "-q", "--bare", project.root, repository := tmp_path / "bare.git")
        project.beads.rename(repository / ".beads")
    git(repository, "worktree", "add", tmp_path / "branch")
    command = f"cd {tmp_path}/branch && bd update demo-c3d --claim"
    assert "capped at five" in project.hook(command, bd(command))


def test_five_agents_claims_are_answered_and_none_of_their_commands_fails(bd, project, dolt, background):
    if dolt.installation.version == "1.0.0" and dolt.installation.mode == "embedded":
        pytest.skip("agents of this bd fail each other")

    def agent(name):
        bd(f"bd create '{name} nest' --id demo-{name}1 && bd close demo-{name}1 -r 'The {name} nest must face north'")
        command = f"bd create '{name} nest roof' --id demo-{name}2 && bd update demo-{name}2 --claim --actor {name}"
        return f"{name} nest must face north" in project.hook(command, bd(command))

    project.json("c3d", "--no-vectors")
    with ThreadPoolExecutor(5) as pool:
        assert list(pool.map(agent, ["heron", "egret", "stork", "crane", "ibis"])) == [True] * 5


def test_an_agents_commands_all_succeed_while_we_keep_asking(bd, project):
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(lambda: [bd(f"bd comments add demo-c3d 'Kestrel {n}'") for n in range(8)])
        while not working.done():
            project.open().search("kestrel")
        working.result()
    assert len(project.open().show("c3d").sections) == 9


def test_contributor_routing_does_not_lead_to_another_tracker(bd, project, dolt, tmp_path):
    dolt.init(tmp_path / "planning", "plan")
    bd(f"cd {tmp_path}/planning && bd create 'Heron plans' --id plan-x1y")
    bd("git config beads.role contributor && bd config set routing.mode auto")
    bd(f"bd config set routing.contributor {tmp_path}/planning")
    assert "plan-x1y" in bd("bd list --json")
    assert ids(project.open().search("heron")) == []


def test_a_redirect_keeps_its_own_database(bd, project, dolt, tmp_path):
    if dolt.installation.mode != "mariadb":
        pytest.skip("it takes two databases on one server")
    dolt.init(tmp_path / "rig", "rig")
    bd(f"cd {tmp_path}/rig && bd create 'Heron nest' --id rig-x1y")
    (tmp_path / "rig/.beads/redirect").write_text(str(project.beads))
    metadata = json.loads((project.beads / "metadata.json").read_text())
    (project.beads / "metadata.json").write_text(json.dumps(metadata | {"project_id": ""}))  # or bd itself refuses
    assert "rig-x1y" in bd(f"cd {tmp_path}/rig && bd list --json")
    assert ids(Project(tmp_path / "rig").open().search("heron uploader")) == ["rig-x1y"]
    assert ids(project.open().search("heron")) == []


def test_five_agents_get_right_answers_while_the_resident_process_is_killed(bd, project, dolt, background):
    if dolt.installation.version == "1.0.0" and dolt.installation.mode == "embedded":
        pytest.skip("agents of this bd fail each other")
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
            quoted = [result["excerpt"]["text"] for result in answer["results"]]
            assert answer["warnings"] or f"The {subject} nest must face north" in quoted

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
