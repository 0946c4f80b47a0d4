import json
import os
import random
import resource
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest
from factory import PROGRAM, Project, day, example_records, fillers, ids, ticket, wait_until

from bd_related.cache import prepare
from bd_related.index import snapshot_file
from bd_related.sync import follower


def edit_at_random(records, rng, step):
    target, other = rng.choice(records), rng.choice(records)
    edits = [
        lambda: records.append(
            ticket(f"{rng.choice(['velo', 'ops'])}-n{step}", other["title"], f"See {other['id']}", on=90)
        ),
        lambda: records.remove(target),
        lambda: target.update(status="closed", closed_at=day(91), close_reason=other.get("description")),
        lambda: target.update(status="open"),
        lambda: target.update(title=other["title"], notes=f"Like ops-n{step - 1}"),
        lambda: target.setdefault("comments", []).append({"text": other["title"], "created_at": day(92)}),
        lambda: target.update(
            dependencies=[{"depends_on_id": other["id"], "type": rng.choice(["parent", "supersedes"])}]
        ),
        lambda: records.append(target | {"updated_at": day(rng.choice([0, 99])), "title": "A twin"}),
        lambda: rng.shuffle(records),
    ]
    rng.choice(edits)()


@pytest.mark.parametrize("seed", range(4))
def test_an_index_after_random_edits_equals_a_fresh_one(project, tmp_path, seed, monkeypatch):
    monkeypatch.setattr(follower, "OVERLAY_LIMIT", 5)
    rng, records = random.Random(seed), example_records()
    (project.beads / "related.toml").write_text("archive = false")  # tests/store edits at random with it on
    followed = project.write(*records).open()
    for step in range(20):
        edit_at_random(records, rng, step)
        project.write(*records)
        fresh = Project(tmp_path / str(step)).write(*records).open()
        id, text = rng.choice(records)["id"], rng.choice(records)["title"]
        for tracker in (followed, project.open()):
            assert tracker.related(id, 10) == fresh.related(id, 10)
            assert tracker.search(text) == fresh.search(text)


def test_an_edit_that_keeps_size_and_time_is_noticed(project):
    tracker = project.write(ticket("t-1", "Heron")).open()
    assert ids(tracker.search("heron")) == ["t-1"]
    before = project.export.stat()
    os.utime(project.write(ticket("t-1", "Egret")).export, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert ids(tracker.search("heron")) == []


def test_only_changed_passages_are_embedded(example):
    assert example.json("index")["embedded"] == 0
    records = example_records()
    records[5]["close_reason"] = "A different decision altogether."
    assert example.write(*records).json("index")["embedded"] == 1
    assert example.write(*records, records[5] | {"id": "velo-copy"}).json("index")["embedded"] == 0


def test_duckdb_holds_the_documented_tables(example):
    example.write(*example_records()[:-1]).json("index")
    with duckdb.connect(example.cache / "related.duckdb", read_only=True) as db:
        assert db.sql("SELECT count(*) FROM tickets").fetchall() == [(59,)]
        assert db.sql("SELECT target FROM links WHERE ticket = 'velo-n3s' AND type = 'mention'").fetchall() == [
            ("velo-h9x",)
        ]
        joined = "SELECT DISTINCT len(vector) FROM passages LEFT JOIN vectors USING (text_hash) WHERE text_hash > 0"
        assert db.sql(joined).fetchall() == [(384,)]


def test_the_first_query_answers_at_once_and_vectors_follow(project):
    project.write(*example_records())
    first = project.json("velo-p7t", BD_RELATED_BACKGROUND="1")
    assert first["numbers"]["next"] == "0015"
    assert ["vectors will follow" in warning for warning in first["warnings"]] == [True]
    wait_until(lambda: (s := project.json("status"))["vectors_done"] == s["vectors_total"] and not s["writer_running"])
    assert project.json("velo-p7t")["warnings"] == []
    assert not (project.cache / "related.duckdb").exists()


def test_with_background_work_off_a_query_starts_nothing(project):
    project.write(*fillers()).json("t-f1")
    assert sorted(path.name for path in project.cache.iterdir()) == [".gitignore", "snapshot.bin"]


def test_queries_answer_while_the_writer_works_and_it_resumes_when_killed(project):
    records = [r | {"id": f"{r['id']}{n}", "title": f"{r['title']} {n}"} for n in range(12) for r in example_records()]
    project.write(*records)
    with subprocess.Popen([PROGRAM, "index"], cwd=project.root, stderr=subprocess.DEVNULL) as writer:
        with ThreadPoolExecutor(8) as pool:
            answers = list(pool.map(lambda n: project.json(f"velo-p7t{n}"), range(8)))
        wait_until(lambda: project.json("status")["vectors_done"])
        writer.send_signal(signal.SIGKILL)
    assert all(len(answer["results"]) == 3 for answer in answers)
    done = project.json("status")["vectors_done"]
    resumed = project.json("index")
    assert resumed["vectors_done"] == resumed["vectors_total"]
    assert resumed["embedded"] <= resumed["vectors_total"] - done


def test_an_open_connection_to_duckdb_stops_nothing(example):
    count = "SELECT count(*) FROM tickets"
    with duckdb.connect(example.cache / "related.duckdb", read_only=True) as db:
        example.write(*example_records(), ticket("velo-new", "Heron"))
        assert example.json("search", "heron")["results"][0]["id"] == "velo-new"
        assert example.json("index")["embedded"] == 1
        assert db.sql(count).fetchall() == [(60,)]
    with duckdb.connect(example.cache / "related.duckdb", read_only=True) as db:
        assert db.sql(count).fetchall() == [(61,)]


DAMAGE = {
    "emptied": lambda data: b"",
    "cut": lambda data: data[: len(data) // 2],
    "overwritten": lambda data: data[: len(data) // 2] + b"\xff" * (len(data) - len(data) // 2),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_corrupt_cache_heals(example, damage):
    before, plain = example.json("velo-p7t"), example.json("velo-p7t", "--no-vectors")
    for path in example.cache.iterdir():
        path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert example.json("velo-p7t")["results"] == plain["results"]
    example.json("index")
    assert example.json("velo-p7t") == before
    with duckdb.connect(example.cache / "related.duckdb", read_only=True) as db:
        assert db.sql("SELECT count(*) FROM tickets").fetchall() == [(60,)]


def test_a_cache_of_another_format_is_rebuilt(project, monkeypatch):
    project.write(ticket("t-1", "Heron"))
    with monkeypatch.context() as old_release:
        old_release.setattr(snapshot_file, "FORMAT", 0)
        project.open().search("heron")
    assert (project.cache / "snapshot.bin").read_bytes().startswith(b"bdrel000")
    assert ids(project.open().search("heron")) == ["t-1"]
    assert (project.cache / "snapshot.bin").read_bytes().startswith(b"bdrel%03d" % snapshot_file.FORMAT)


def test_a_full_disk_still_gives_an_answer(project):
    def full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    command = [PROGRAM, "velo-p7t", "--json"]
    answer = json.loads(subprocess.check_output(command, cwd=project.write(*example_records()).root, preexec_fn=full))
    assert answer["numbers"]["next"] == "0015"
    assert "cannot be written" in answer["warnings"][0]
    assert not list(project.cache.glob("*.tmp"))


def test_the_users_cache_serves_where_the_workspace_cannot_be_written(project):
    project.write(ticket("t-1", "Heron")).cache.write_text("a file in the way, which stops even root")
    assert project.json("status")["cache"].startswith(os.environ["XDG_CACHE_HOME"])


def test_rebuild_starts_over(example):
    done = example.json("index", "--rebuild")
    assert done["embedded"] == done["vectors_total"] > 0


def test_a_deleted_workspace_is_not_made_again_for_its_cache(example):
    cache = example.open().source.cache
    shutil.rmtree(example.beads)
    assert not prepare(cache)
    assert not example.beads.exists()
