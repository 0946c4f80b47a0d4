import json
from datetime import datetime

import pytest
from factory import EXAMPLES, SHARED, Project, day, ids, needs_shared, scores, ticket

import bd_related
from bd_related import UnknownTicketError


def as_it_stood(records, time):
    """The tracker with everything after `time` physically removed, written from the documented rules alone."""

    def by_then(value):
        return bool(value) and datetime.fromisoformat(value) <= time

    for record in records:
        if record.get("status") == "tombstone" or not by_then(record.get("created_at")):
            continue
        record = dict(record)
        if not by_then(record.get("closed_at")):
            record |= {"closed_at": None, "close_reason": ""}
            record["status"] = "in_progress" if by_then(record.get("started_at")) else "open"
            if not by_then(record["updated_at"]):
                record |= {"notes": "", "updated_at": record["created_at"]}
                record["assignee"] = record.get("assignee") if record["status"] == "in_progress" else None
        record["started_at"] = record.get("started_at") if by_then(record.get("started_at")) else None
        record["comments"] = [c for c in record.get("comments") or [] if by_then(c["created_at"])]
        edges = record.get("dependencies") or []
        record["dependencies"] = [
            e for e in edges if "parent" in e["type"] or "child" in e["type"] or by_then(e["created_at"])
        ]
        yield record


def check_against_a_copy(path, folder, *, vectors):
    records = [json.loads(line) for line in path.read_text().split("\n") if line]
    times = sorted(datetime.fromisoformat(r["created_at"]) for r in records if "created_at" in r)
    whole = bd_related.open(path.parents[1] if vectors else path, vectors=vectors)
    for time in (times[len(times) // 3], times[len(times) * 3 // 4]):
        kept = list(as_it_stood(records, time))
        copy = Project(folder / str(time.timestamp())).write(*kept)
        if vectors:
            copy.json("index")
        then = copy.open(vectors=vectors)
        records_then = [r for r in kept if not r.get("ephemeral")][:: len(kept) // 12]
        assert any(then.related(record["id"]).results for record in records_then)
        for record in records_then:
            assert whole.related(record["id"], 10, as_of=time).results == then.related(record["id"], 10).results
            assert scores(whole.search(record["title"], as_of=time)) == scores(then.search(record["title"]))


def test_as_of_ranks_like_a_copy_without_the_future(tmp_path):
    check_against_a_copy(EXAMPLES / ".beads/issues.jsonl", tmp_path, vectors=False)


def test_as_of_ranks_like_a_copy_without_the_future_with_vectors(example, tmp_path):
    check_against_a_copy(example.export, tmp_path, vectors=True)


@needs_shared
@pytest.mark.parametrize("name", ["abacus", "serpent", "genes-ts", "maw"])
def test_as_of_ranks_like_a_copy_on_real_trackers(name, tmp_path):
    check_against_a_copy(SHARED / f"trackers/{name}.jsonl", tmp_path, vectors=False)


def test_each_part_of_a_ticket_appears_at_its_time(project):
    record = ticket("t-1", "Heron", reason="Fed with avocet", notes="Plover", comments=["Osprey"], started_at=day(1.2))
    tracker = project.write(record).open()
    seen = {
        when: ([w for w in ("heron", "osprey", "plover", "avocet") if ids(tracker.search(w, as_of=day(when)))],
               [result.status for result in tracker.search("heron", as_of=day(when)).results])
        for when in (0, 1, 1.3, 2)
    }  # fmt: skip
    assert seen == {
        0: ([], []),
        1: (["heron"], ["open"]),
        1.3: (["heron", "osprey"], ["in_progress"]),
        2: (["heron", "osprey", "plover", "avocet"], ["closed"]),
    }
    with pytest.raises(UnknownTicketError, match="did not exist yet"):
        tracker.related("1", as_of=day(0))


def test_the_later_assignee_does_not_show(project):
    record = ticket("t-1", "Heron", status="in_progress", assignee="agent-2", started_at=day(3), updated_at=day(3))
    tracker = project.write(record).open()
    assert [tracker.search("heron", as_of=day(when)).results[0].assignee for when in (2, 4)] == [None, "agent-2"]
