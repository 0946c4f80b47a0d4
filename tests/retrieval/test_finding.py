from datetime import timedelta

import pytest
from factory import day, example_records, fillers, ids, scores, ticket

from bd_related.judge.weights import shipped_models
from bd_related.retrieval.candidates import claim_candidates
from bd_related.retrieval.claim import claim_of
from bd_related.retrieval.ranker import rank

CLAIM = ticket("t-q", "Uploader retry backoff", "The uploader gives up after a timeout.", on=20)


@pytest.mark.parametrize("vectors", [True, False])
def test_the_migration_story(example, vectors):
    numbers = example.open(vectors=vectors).related("velo-p7t").numbers
    assert [(holder.number, holder.state, holder.ticket.id) for holder in numbers.holders] == [
        ("0013", "taken", "velo-y3m"),
        ("0014", "reserved", "velo-c9u"),
    ]
    assert numbers.next == "0015"


def test_a_search_that_shares_no_word_is_found_by_meaning(example):
    assert "velo-k4k" not in ids(example.open().search("location history retention"))
    assert "velo-k4k" in ids(example.open(vectors=True).search("location history retention", 3))


def test_a_ticket_without_a_vector_can_rank_first(example):
    twin = ticket("velo-new", "Remarks that riders leave after a ride", reason="A remark is a nullable column.", on=81)
    tracker = example.write(*example_records(), twin).open(vectors=True)
    assert ids(tracker.related("velo-p7t"))[0] == "velo-new"
    assert ids(tracker.search("where is ride feedback stored, nullable remark"))[0] in ("velo-new", "velo-p7t")
    assert ids(tracker.related("velo-new"))[0] == "velo-p7t"


def test_a_word_that_occurs_nowhere_does_not_spoil_a_search(example):
    assert ids(example.open().search("idempotency xyzzy key"))[0] == "velo-k1v"


@pytest.mark.parametrize(("size", "matching"), [(0, 0), (1, 1), (2, 1), (2, 2), (4, 2), (4, 4)])
def test_in_a_tiny_tracker_a_match_beats_a_non_match(project, size, matching):
    records = [r | {"notes": "heron" * (n < matching)} for n, r in enumerate(fillers()[:size])]
    tracker = project.write(*records).open()
    assert sorted(ids(tracker.search("heron"))) == [r["id"] for r in records[:matching]]
    if records:
        assert sorted(ids(tracker.related("t-f0"))) == [r["id"] for r in records[1:matching]]
    assert project.json("index")["tickets"] == size
    assert sorted(ids(project.open(vectors=True).search("heron"))[:matching]) == [r["id"] for r in records[:matching]]


def test_a_hundred_near_identical_tickets_take_one_place(project):
    copies = [ticket(f"t-c{n}", f"Uploader timeout in run {n}", f"Retry backoff failed at {n}a7f") for n in range(100)]
    others = ticket("t-a", "Uploader limits"), ticket("t-b", "Backoff jitter")
    answer = project.write(*fillers(), CLAIM, *copies, *others).open().related("t-q")
    assert sorted(id[:3] for id in ids(answer)) == ["t-a", "t-b", "t-c"]
    assert any("stands for 99 more like it" in result.why for result in answer.results)


def test_a_short_ranking_is_the_start_of_a_long_one(example):
    tracker = example.open(vectors=True)
    for record in example_records()[::4]:
        for n in (1, 3):
            assert tracker.related(record["id"], n).results
            assert scores(tracker.related(record["id"], n)) == scores(tracker.related(record["id"], 50))[:n]
            assert scores(tracker.search(record["title"], n)) == scores(tracker.search(record["title"], 50))[:n]


def test_ancestors_and_children_are_never_results_and_cycles_are_harmless(project):
    family = [
        CLAIM | ticket("t-q", CLAIM["title"], links=[("parent-child", "t-p"), ("blocks", "t-s")]),
        ticket("t-p", "Uploader", links=[("parent-child", "t-g")]),
        ticket("t-g", "Uploader backoff", links=[("parent-child", "t-p")]),
        ticket("t-k", "Uploader retry", links=[("parent-child", "t-q")]),
        ticket("t-s", "Backoff", reason="", links=[("parent-child", "t-p"), ("blocks", "t-q"), ("supersedes", "t-z")]),
        ticket("t-z", "Other", reason="", links=[("supersedes", "t-s"), ("blocks", "t-gone")]),
    ]
    results = project.write(*family).open().related("t-q").results
    assert [(result.id, result.superseded_by) for result in results] == [("t-s", None)]
    assert project.json("decisions", "--since", "2026-01-01")["groups"] == []


def test_the_best_unlinked_ticket_gets_a_place_and_unlinked_leaves_out_the_rest(project):
    claim = ticket(
        "t-q", CLAIM["title"], "After t-l0, for a timeout.", links=[("blocks", f"t-l{n}") for n in (1, 2, 3)], on=20
    )
    linked = [
        ticket(f"t-l{n}", f"Uploader retry backoff {word}", f"On timeout, {word} the {word}ger.", on=20)
        for n, word in enumerate(["cap", "log", "ui", "doc"])
    ]
    found = ticket("t-u", "Uploader backoff", "It doubles after a timeout, or whenever storage throttles.", on=9)
    tracker = project.write(*fillers(), claim, *linked, found).open()
    assert [result.linked for result in tracker.related("t-q").results] == [True, True, False]
    view = tracker.view()[0]
    unkept = rank(view, claim_candidates(view, claim_of(view, view.snapshot.row_of("t-q"))), 3, keep_place=False)
    assert "t-u" not in [view.snapshot.id(result.row) for result in unkept]
    assert ids(tracker.related("t-q", unlinked=True)) == ["t-u"]


@pytest.mark.parametrize(
    ("filters", "kept"),
    [
        ({"status": "closed"}, ["t-1"]),
        ({"status": "open,in-progress"}, ["t-2", "t-3"]),
        ({"type": "Bug"}, ["t-2"]),
        ({"label": ["db", "API"]}, ["t-3"]),
        ({"since": day(5)}, ["t-3"]),
    ],
)
def test_filters_say_how_many_matches_they_hid(project, filters, kept):
    third = ticket("t-3", "Heron food", status="in_progress", labels=["api", "db"], on=9)
    project.write(
        ticket("t-1", "Heron", reason="", labels=["db"]), ticket("t-2", "Heron nest", issue_type="bug"), third
    )
    answer = project.open().search("heron", **filters)
    assert (sorted(ids(answer)), answer.hidden) == (kept, 3 - len(kept))


def test_a_filter_that_no_ticket_meets_is_pointed_out(example):
    answer = example.open().search("docks", status="opne", since=timedelta(days=9999))
    assert answer.warnings == ["no ticket has the status 'opne'"]


def test_the_signals_account_for_the_whole_score_unless_a_rule_lifted_it(example):
    tracker = example.open(vectors=True)
    answers = tracker.related("velo-g5c", explain=True), tracker.search("how do docks talk to the server", explain=True)
    results = [result for answer in answers for result in answer.results]
    lifted = [any(reason.startswith("replaces") for reason in result.why) for result in results]
    assert ["replaces" in result.signals for result in results] == lifted
    assert False in lifted
    assert [sum(result.signals.values()) for result in results] == pytest.approx([1] * len(results), abs=0.01)


def test_a_signals_share_is_its_weight_times_its_value(project):
    records = ticket("t-1", "Heron"), ticket("t-2", "Heron nests and heron food", reason="Reeds")
    best = project.write(*fillers(), *records).open().search("heron", explain=True).results[0]
    weight = shipped_models()["search_without_vectors"].signals["coverage"]  # its value is 1: no word is missing
    assert best.signals["coverage"] == pytest.approx(weight / best.score, abs=0.001)


def test_a_search_says_which_short_words_matched_and_when_it_has_none_to_look_for(project):
    tracker = project.write(*fillers(), ticket("t-1", "Drop jj")).open()
    assert tracker.search("drop jj", status=None).results[0].why == ["shares: jj, drop"]
    assert "too common" in tracker.search("why not").warnings[0]


@pytest.mark.parametrize(
    "line",
    [
        "2026-03-01T10:00:{n:02}Z INFO worker-{n} request_id=4c73{n}b3 status=204 took {n}ms",
        "    at Pool.acquire{n} (/srv/node_modules/pool/index.js:{n}:7)",
        "test storage::blocks::case_{n} ... ok",
        '10.0.0.{n} - - "GET /health/{n} HTTP/1.1" 200 {n}',
    ],
)
def test_a_pasted_log_changes_no_ranking(project, line):
    right = ticket("t-1", "Uploader retry backoff cap", reason="Capped at a minute.")
    others = [*fillers(), CLAIM, ticket("t-2", "Uploader limits"), ticket("t-3", "Timeout of exports")]
    without = scores(project.write(right, *others).open().related("t-q"))
    logged = right | {"notes": "\n".join(line.format(n=n) for n in range(60))}
    assert scores(project.write(logged, *others).open().related("t-q")) == without


def test_of_a_crowd_the_latest_is_shown_and_the_others_are_listed(project):
    words = "Uploader retry backoff for shard {}"
    crowd = [ticket(f"t-{n}", words.format(n), reason=f"Took slot {n} for the shard.", on=n) for n in (13, 14, 11, 12)]
    tracker = project.write(*fillers(), CLAIM | {"created_at": day(11)}, *crowd).open()
    [result] = tracker.related("t-q").results
    assert (result.id, result.folded) == ("t-14", ["t-11", "t-12", "t-13"])
    assert ids(tracker.search("shard 12")) == ["t-12"]
