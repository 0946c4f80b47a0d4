"""What the tracker loses stays findable."""

import random
import resource
import shutil
import subprocess
import sys
import time

import duckdb
import pytest
from factory import PROGRAM, Project, day, fillers, ids, jsonl, ticket, wait_until
from git_repository import commit, git

from bd_related.store import migrations

REASON = "Uploads back off exponentially, capped at a minute."
DECIDED = ticket(
    "t-old", "Uploader backoff", "Retry storms hit the gateway.", reason=REASON, notes="Kestrel was tried."
)
CLAIMED = ticket("t-new", "Uploader backoff cap", on=20)
REOPENED = DECIDED | {"status": "open", "close_reason": "", "updated_at": day(9)}
COMPACTED = DECIDED | {"description": "A summary.", "notes": "", "compaction_level": 1, "updated_at": day(40)}


def tombstone(record, reason):
    return record | {"status": "tombstone", "deleted_at": day(50), "delete_reason": reason}


def seen(project, *records):
    """Writes the export, and lets a query see it."""
    return project.write(*fillers(), CLAIMED, *records).open().search("uploader backoff")


def archived(answer):
    return [result.id for result in answer.archived]


def index(project, *options):
    return project.json("index", "--no-vectors", *options)


def database(project):
    return project.beads / "related-archive/archive.duckdb"


def test_a_closed_ticket_that_leaves_is_found_marked_and_shown(project):
    seen(project, DECIDED)
    seen(project)
    answer = project.json("t-new", "--no-vectors")
    assert ([r["id"] for r in answer["results"]], [(r["id"], r["rank"]) for r in answer["archived"]]) == (
        [],
        [("t-old", 1)],
    )
    assert "t-old  Uploader backoff · closed 2026-01-02, archived" in project.hook("bd update t-new --claim")
    assert all(text in project.run("show", "old").stdout for text in (REASON, "Kestrel was tried.", "archived"))
    status = project.json("status", "--no-vectors")
    assert (status["tickets"], status["archived"]) == (7, 1)


def test_a_ticket_that_was_closed_only_between_two_queries_is_kept(project):
    seen(project)
    seen(project, DECIDED)
    assert archived(seen(project)) == ["t-old"]


@pytest.mark.parametrize("wipe", ["cache", "rebuild"])
@pytest.mark.parametrize("noticed", [False, True])
def test_it_survives_the_loss_of_the_cache(project, wipe, noticed):
    index(project.write(*fillers(), DECIDED))
    seen(project) if noticed else project.write(*fillers())
    shutil.rmtree(project.cache) if wipe == "cache" else index(project, "--rebuild")
    assert archived(seen(project)) == ["t-old"]


@pytest.mark.parametrize(
    ("last", "kept"),
    [
        ([REOPENED], False),
        ([tombstone(DECIDED, "Filed by mistake, with a customer's name")], False),
        ([tombstone(DECIDED, "batch delete")], True),
        ([tombstone(DECIDED | {"id": id}, "Spring cleaning") for id in ("t-old", "t-x", "t-y")], True),
    ],
)
def test_an_open_ticket_and_one_deleted_for_a_reason_just_go(project, last, kept):
    index(project.write(*fillers(), DECIDED))
    seen(project, *last)
    assert archived(seen(project)) == ["t-old"] * kept
    index(project, "--rebuild")
    assert archived(seen(project)) == ["t-old"] * kept


def test_text_erased_by_compaction_stays_searchable(project):
    seen(project, DECIDED)
    seen(project, COMPACTED)
    assert 'notes before compaction: "Kestrel was tried."' in project.run("search", "kestrel", "--no-vectors").stdout
    [decision] = project.json("decisions", "--since", "2026-01-01")["groups"][0]["decisions"]
    assert decision["excerpt"]["text"] == REASON


def test_an_ordinary_edit_keeps_nothing(project):
    seen(project, DECIDED)
    seen(project, DECIDED | {"notes": "", "updated_at": day(9)})
    assert ids(project.open().search("kestrel")) == []


def test_a_reason_erased_by_reopening_is_dated_and_is_no_decision(project):
    seen(project, DECIDED)
    seen(project, REOPENED)
    said = project.run("search", "exponentially", "--no-vectors").stdout
    assert f'former close reason of 2026-01-02, since reopened: "{REASON}"' in said
    assert project.json("decisions", "--since", "2026-01-01")["groups"] == []
    seen(project, DECIDED | {"close_reason": "Linear backoff after all.", "closed_at": day(12), "updated_at": day(12)})
    [decision] = project.json("decisions", "--since", "2026-01-01")["groups"][0]["decisions"]
    assert [quote["text"] for quote in decision["quotes"]] == ["Linear backoff after all."]


@pytest.mark.parametrize("id", ["t-old", "up-old", "t-a1b"])
def test_a_ticket_that_comes_back_is_not_doubled(project, id):
    index(project.write(*fillers(), DECIDED))
    seen(project)
    index(project)
    answer = seen(project, DECIDED | {"id": id})
    assert (sorted(ids(answer)), answer.archived) == (sorted([id, "t-new"]), [])
    assert archived(seen(project)) == [id]


@pytest.mark.parametrize("indexing", [False, True])
def test_an_old_branch_loses_nothing_and_leaves_no_marks(project, indexing):
    other = ticket("t-two", "Uploader backoff jitter", reason="Full jitter is used.", on=5)
    before = seen(project, DECIDED, other), seen(project, other)
    for records in (
        [DECIDED | {"status": "open", "updated_at": day(1)}],
        [other | {"status": "open", "updated_at": day(5)}],
    ):
        assert "exponentially" not in str(seen(project, *records).results)
        if indexing:
            index(project)
    assert seen(project, other) == before[1]
    assert seen(project, DECIDED, other) == before[0]


def test_archiving_can_be_turned_off_without_a_loss(project):
    seen(project, DECIDED)
    seen(project)
    (project.beads / "related.toml").write_text("archive = false")
    assert archived(seen(project)) == []
    (project.beads / "related.toml").unlink()
    assert archived(seen(project)) == ["t-old"]


def with_history(project):
    git(project.root, "init", "-q")
    for records in ([DECIDED, ticket("t-open", "Uploader draft")], [DECIDED | {"id": "up-old"}], []):
        project.write(*fillers(), CLAIMED, *records)
        commit(project.root, "Save the tracker", ".beads/issues.jsonl")
    return project


def test_what_left_before_installation_is_recovered_once_and_said_once(project):
    [news] = index(with_history(project))["warnings"]
    assert all(words in news for words in ("1 closed ticket", "bd-related forget", "archive = false"))
    assert len(archived(seen(project))) == 1
    assert index(project)["warnings"] == []
    assert "related-archive" not in git(project.root, "status", "--short")


def test_a_ticket_that_was_imported_again_and_again_is_recovered_once(project):
    git(project.root, "init", "-q")
    for number, notes in enumerate(["Kestrel was tried.", "Osprey was tried.", "Kestrel was tried."], 1):
        copy = DECIDED | {"id": f"t-{number}", "notes": notes, "created_at": day(number), "updated_at": day(9 + number)}
        commit(project.write(*fillers(), copy).root, "Import", ".beads/issues.jsonl")
    index(project.write(*fillers()))
    assert sorted(archived(seen(project))) == ["t-2", "t-3"]


def test_the_resident_process_recovers_too(project, background):
    with_history(project)
    wait_until(lambda: "came back" in project.run("t-new", "--no-vectors").stderr)
    assert len(project.json("t-new", "--no-vectors")["archived"]) == 1


def test_a_forgotten_ticket_is_in_no_file_of_ours_and_no_clone_recovers_it(project, tmp_path):
    index(with_history(project))
    [id] = archived(seen(project))
    assert "whole ID" in project.run("forget", "old").stderr
    assert project.json("forget", id) == {"forgotten": [id], "warnings": []}
    ours = [path for path in project.beads.glob("related*/*") if path.is_file()]
    assert [path for path in ours if b"exponential" in path.read_bytes() or b"estrel" in path.read_bytes()] == []
    for path in project.beads.glob("*/*.duckdb"):  # which may compress text
        with duckdb.connect(path, read_only=True) as db:
            assert "Kestrel" not in str(db.sql("FROM tickets").fetchall())
    commit(project.root, "Forget", ".beads/related-forgotten.txt")
    git(tmp_path, "clone", "-q", project.root, "clone")
    assert index(Project(tmp_path / "clone"))["archived"] == 0


def filled(project):
    seen(project, DECIDED, COMPACTED | {"id": "t-two", "created_at": day(0)})
    seen(project)
    assert index(project)["archived"] == 2
    return project


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:20_000], lambda data: data[:12_288] + bytes(len(data))]
)
def test_a_damaged_file_is_set_aside_and_filled_again(project, damage):
    database(filled(project)).write_bytes(damaged := damage(database(project).read_bytes()))
    assert "is damaged" in seen(project).warnings[0]
    done = index(project)
    assert (done["archived"], ["set aside" in warning for warning in done["warnings"]]) == (2, [True])
    assert [path.read_bytes() for path in database(project).parent.glob("*.damaged-*")] == [damaged]


def test_a_newer_file_is_left_alone(project):
    with duckdb.connect(database(filled(project))) as db:
        db.execute("UPDATE meta SET format = 99")
    newer = database(project).read_bytes()
    assert ["newer bd-related" in warning for warning in index(project, "--rebuild")["warnings"]] == [True]
    assert database(project).read_bytes() == newer


@pytest.mark.parametrize("format", range(1, len(migrations.MIGRATIONS) + 1))
def test_every_format_is_migrated_to_the_documented_tables(project, monkeypatch, format):
    seen(project, DECIDED)
    seen(project, REOPENED)
    with monkeypatch.context() as earlier:
        earlier.setattr(migrations, "MIGRATIONS", dict(list(migrations.MIGRATIONS.items())[:format]))
        project.open().index()
    shutil.rmtree(project.cache)
    assert index(project)["erased"] == 1
    with duckdb.connect(database(project), read_only=True) as db:
        assert db.sql("SELECT name FROM migrations").fetchall() == [(name,) for name in migrations.MIGRATIONS]
        erased = db.sql("SELECT ticket, field, text, dated::DATE::TEXT FROM erased").fetchall()
        assert erased == [("t-old", "close_reason", REASON, "2026-01-02")]


def test_a_query_does_not_wait_for_whoever_holds_the_file(project):
    shutil.rmtree(filled(project).cache)
    script = "import duckdb, sys; db = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, database(project)], **pipes) as holder:
        holder.stdout.readline()
        assert "cannot be opened just now" in project.open().search("uploader").warnings[0]
        assert "cannot be opened just now" in index(project)["warnings"][0]
    assert len(project.open().search("uploader").archived) == 2


def test_a_killed_writer_and_a_full_disk_lose_no_record(project):
    rng = random.Random(0)
    filled(project)
    started = time.monotonic()
    index(project)
    seconds = time.monotonic() - started
    for step in range(8):
        seen(project, ticket(f"t-k{step}", f"Uploader rule {step}", reason=f"Rule {step} holds.", on=step))
        seen(project)
        limit = (rng.choice([2000, 20_000, 300_000]) if step % 2 else resource.RLIM_INFINITY,) * 2
        with subprocess.Popen(
            [PROGRAM, "index", "--no-vectors"],
            cwd=project.root,
            preexec_fn=lambda limit=limit: resource.setrlimit(resource.RLIMIT_FSIZE, limit),
        ) as writer:
            time.sleep(rng.uniform(0.6, 1.4) * seconds)
            writer.kill()
        shutil.rmtree(project.cache)
        status = project.json("status", "--no-vectors")
        assert (status["archived"], status["warnings"]) == (3 + step, [])


def test_a_ticket_deleted_from_a_live_tracker_is_archived(bd, project):
    project.open().search("uploader")
    bd("bd delete demo-a1b --force")
    assert archived(project.open().related("c3d")) == ["demo-a1b"]


@pytest.mark.parametrize("seed", range(4))
def test_after_random_clean_ups_the_archive_holds_what_was_lost(project, tmp_path, seed):
    rng, live = random.Random(seed), {f"t-{n}": ticket(f"t-{n}", f"Chore {n}", on=n / 100) for n in range(8)}
    gone, words = {}, {}
    for step in range(2, 42):
        id = rng.choice(sorted(live))
        record, action = live[id], rng.choice(["close", "close", "reopen", "compact", "delete", "return", "forget"])
        record["updated_at"] = day(step)
        if action == "close" and record["status"] == "open":
            record.update(status="closed", closed_at=day(step), close_reason=f"Kept r{step}x", notes=f"Tried n{step}x")
            words[id] = sorted({*words.get(id, []), f"r{step}x", f"n{step}x"} - {*record.get("replaced", [])})
            record["replaced"] = [f"n{step}x"]
        elif action == "reopen":
            record.update(status="open", close_reason="")
        elif action == "compact" and record["status"] == "closed":
            record.update(notes="", replaced=[], compaction_level=record.get("compaction_level", 0) + 1)
        elif action == "delete" and len(live) > 3:
            gone[id] = live.pop(id)
        elif action == "return" and gone:
            back = rng.choice(sorted(gone))
            live[back] = gone.pop(back)
        elif action == "forget" and (closed := sorted(id for id in gone if gone[id]["status"] == "closed")):
            project.open().forget(closed[:1])
            del gone[closed[0]]
        (tmp_path / "draft").write_text(jsonl(live.values()))
        (tmp_path / "draft").replace(project.export)
        tracker = project.open()
        tracker.index() if step % 13 == 0 else tracker.view()
        if step % 26 == 0:
            shutil.rmtree(project.cache)
        lost = {id for id, record in gone.items() if record["status"] == "closed"}
        for id, own in words.items():
            for word in own:
                answer = tracker.search(word)
                assert (ids(answer), archived(answer)) == ([id] * (id in live), [id] * (id in lost)), (
                    step,
                    action,
                    word,
                )


def test_a_forgotten_ticket_stays_forgotten_on_a_branch_without_the_list(project):
    seen(project, DECIDED)
    project.json("forget", "t-old")
    (project.beads / "related-forgotten.txt").unlink()
    index(project)
    assert archived(seen(project)) == []


def test_a_tombstone_that_is_not_yet_committed_stops_the_recovery(project):
    git(project.write(*fillers(), DECIDED).root, "init", "-q")
    commit(project.root, "Save the tracker", ".beads/issues.jsonl")
    assert index(project.write(*fillers(), tombstone(DECIDED, "It holds a secret")))["archived"] == 0
