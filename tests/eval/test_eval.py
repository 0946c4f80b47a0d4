import json

import ir_measures
import numpy as np
import pytest
from factory import EXAMPLES, SHARED, cli, day, jsonl, needs_shared, ticket
from ir_measures import RR, R, Success, nDCG
from rank_bm25 import BM25Okapi

from bd_related.eval.benches import open_benches
from bd_related.eval.goldset import load_goldset
from bd_related.eval.metrics import interval, paired_p_value
from bd_related.eval.mine import mine
from bd_related.eval.report import summarise
from bd_related.eval.runs import ABLATIONS, RANKERS, run
from bd_related.retrieval.search import search_of
from bd_related.tracker import open_tracker

GOLDSET = EXAMPLES / "goldset.jsonl"


@pytest.mark.parametrize("ranker", RANKERS)
def test_the_metrics_equal_ir_measures(example, ranker):
    report = example.json("eval", "run", GOLDSET, "--ranker", ranker, "--run-file", "run", "--qrels-file", "qrels")
    for kind in ("claim", "search"):
        names = {query.id for query in load_goldset(GOLDSET).queries if query.kind == kind}
        qrels = [q for q in ir_measures.read_trec_qrels(str(example.root / "qrels")) if q.query_id in names]
        ranked = [r for r in ir_measures.read_trec_run(str(example.root / "run")) if r.query_id in names]
        measures = {"recall": R, "success": Success(rel=2), "ndcg": nDCG(gains={0: 0, 1: 1, 2: 3}), "mrr": RR}
        for name, k in ((name, k) for name in measures for k in (1, 3, 10)):
            theirs = sum(m.value for m in ir_measures.iter_calc([measures[name] @ k], qrels, ranked)) / len(names)
            assert report["kinds"][kind]["metrics"][f"{name}@{k}"] == pytest.approx(theirs)


def test_eval_ranks_as_a_users_query_does(example):
    example.json("eval", "run", GOLDSET, "--run-file", "run")
    rows = [line.split() for line in (example.root / "run").read_text().splitlines()]
    for name, command in (("feedback", ["velo-p7t"]), ("celery", ["search", "why not Celery"])):
        ranked = [row[2] for row in rows if row[0] == name]
        assert len(ranked) == 10
        assert ranked == [result["id"] for result in example.json(*command, "-n", 10)["results"]]


def test_eval_waits_for_its_vectors(project):
    project.write(ticket("t-1", "Dog food"), ticket("t-2", "Tax forms"), ticket("t-3", "Linker flags"))
    (project.root / "gold").write_text(jsonl([{"text": "puppy nutrition", "relevant": ["t-1"]}]))
    assert project.json("eval", "run", "gold")["kinds"]["search"]["metrics"]["mrr@1"] == 1


def test_no_results_and_unknown_ids_score_zero_and_are_listed(example):
    rows = [{"text": "xyzzy", "relevant": ["velo-k1v"]}, {"ticket": "velo-nope", "relevant": ["velo-gone"]}]
    (example.root / "gold").write_text(jsonl(row | {"kind": "any name"} for row in rows))
    report = example.json("eval", "run", "gold", "--no-vectors")
    assert report["kinds"]["any name"]["metrics"]["recall@10"] == 0
    assert report["unknown_ids"] == ["velo-gone", "velo-nope"]
    text = example.run("eval", "run", "gold", "--no-vectors").stdout
    assert "wanted velo-k1v; got nothing" in text
    assert "velo-gone, velo-nope" in text


def test_compare_gives_a_table_and_a_chart(example):
    table = example.json("eval", "compare", GOLDSET, "--chart", "chart.png")["rankers"]
    assert list(table) == [*RANKERS, *ABLATIONS]
    assert table["ours"]["search"]["p_value"] is None
    assert table["no-kept-place"]["search"]["p_value"] == 1
    assert table["links"]["search"]["value"] == 0
    assert (example.root / "chart.png").read_bytes().startswith(b"\x89PNG")
    assert "no-graph" in example.run("eval", "compare", "--no-vectors").stdout


def test_the_statistics_agree_with_known_values():
    assert interval([0.0, 1.0] * 200) == pytest.approx((0.451, 0.549), abs=0.006)
    assert paired_p_value([1] * 5, [0] * 5) == pytest.approx(2 / 2**5, abs=0.01)
    assert paired_p_value([1, 0], [0, 1]) == 1


def test_our_bm25_orders_like_rank_bm25(project):
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{n}x" for n in rng.integers(0, 300, rng.integers(5, 40))) for _ in range(60)]
    project.write(*(ticket(f"t-{n}", "", text) for n, text in enumerate(texts)))
    ours = search_of(project.open().view()[0], "w1x w2x w3x w4x").bm25
    theirs = BM25Okapi([text.split() for text in texts], k1=1.2).get_scores(["w1x", "w2x", "w3x", "w4x"])
    assert np.corrcoef(ours, theirs)[0, 1] > 0.999


def test_mining_follows_the_rules(project):
    claimed = {"started_at": day(5.1), "on": 5}
    project.write(
        *(ticket(f"t-{n}", on=1) for n in range(7)),
        ticket(
            "t-a",
            "A",
            "Follows t-1",
            reason="Like t-1, t-2, t-0 and t-late",
            links=[("parent-child", "t-0")],
            **claimed,
        ),
        ticket("t-late", on=5.2),
        ticket("t-roll", reason="t-1 t-2 t-3 t-4 t-5 t-6", **claimed),
        ticket("t-epic", reason="See t-1", issue_type="epic", **claimed),
    )
    mined = [json.loads(line) for line in project.run("eval", "mine").stdout.splitlines()]
    assert [(q["id"], list(q["relevant"]), q.get("exclude"), q.get("mask")) for q in mined] == [
        ("cited:t-a", ["t-1", "t-2"], None, None),
        ("masked:t-a", ["t-1"], None, True),
        ("unlinked:t-a", ["t-2"], ["t-0", "t-1"], None),
    ]
    kinds = project.json("eval", "run", "--ranker", "links")["kinds"]
    assert (kinds["cited"]["metrics"]["mrr@1"], kinds["masked"]["metrics"]["mrr@1"]) == (1, 0)


@needs_shared
@pytest.mark.parametrize("name", ["abacus", "goread2", "maw", "serpent"])
def test_mining_finds_nearly_the_shared_queries(name):
    view = open_tracker(SHARED, SHARED / f"trackers/{name}.jsonl", vectors=False).view()[0]
    ours = {(query.id, *query.relevant) for query in mine(view)}
    shared = load_goldset(SHARED / f"goldsets/{name}.jsonl").queries
    theirs = {(q.id, *sorted(q.relevant)) for q in shared if q.kind in ("cited", "unlinked", "masked")}
    assert len(ours & theirs) / len(ours | theirs) > 0.9


@needs_shared
def test_words_and_graph_alone_stay_above_the_quick_blend():
    benches, _ = open_benches(SHARED / "goldsets", SHARED, SHARED / "trackers", vectors=False)
    kinds = summarise(run(benches, ["ours"])["ours"])
    floors = {"cited": 0.59, "unlinked": 0.40, "masked": 0.68, "judged": 0.73, "asked": 0.59, "unanswerable": 0.7}
    assert {name: min(kind.metrics[kind.headline], floors[name]) for name, kind in kinds.items()} == floors


@needs_shared
@pytest.mark.parametrize(("name", "tickets"), [("beads", 2372), ("jsrc", 72), ("reformer", 82), ("genes-ts", 464)])
def test_trackers_without_a_goldset_can_be_read_and_scored(name, tickets):
    path = SHARED / f"trackers/{name}.jsonl"
    status = json.loads(cli("status", "--tracker", path, "--json").stdout)
    assert (status["tickets"], status["warnings"]) == (tickets, [])
    kinds = json.loads(cli("eval", "run", "--tracker", path, "--no-vectors", "--json").stdout)["kinds"]
    assert max(kind["metrics"]["recall@10"] for kind in kinds.values()) > 0.5


def test_found_and_delivered_are_scored_on_the_text_that_a_user_gets(example):
    took = "Took migration 0013 in db/migrations, which adds a nullable opening_hours column."
    claim = {"ticket": "velo-p7t", "relevant": {"velo-y3m": 2}}
    rows = [
        claim | {"kind": "said", "quotes": {"velo-y3m": [took.upper()]}},
        claim | {"kind": "unsaid", "quotes": {"velo-y3m": ["A sentence that the ticket does not have."]}},
        claim | {"kind": "needed", "relevant": {"velo-y3m": 2, "velo-a1q": 2}, "quotes": {"velo-y3m": took}},
        {"kind": "needed", "ticket": "velo-p7t", "relevant": {"velo-y3m": 1}},
    ]
    (example.root / "gold").write_text(jsonl(rows))
    kinds = example.json("eval", "run", "gold")["kinds"]
    found = {
        name: [kind["metrics"][m] for m in ("found", "delivered", "hook_delivered")] for name, kind in kinds.items()
    }
    assert found == {"said": [1, 1, 1], "unsaid": [1, 0, 0], "needed": [0.5, 0.5, 0.5]}
    assert kinds["needed"]["needless_also_lines"] >= 1
    table = example.json("eval", "compare", "gold")
    assert (table["rankers"]["ours"]["said"]["metric"], table["queries"]["needed found"]) == ("delivered", 1)
    assert table["rankers"]["no-clauses"]["said"]["value"] == 0


def test_a_folder_of_goldsets_is_paired_with_workspaces(example, tmp_path):
    (goldsets := tmp_path / "goldsets").mkdir()
    (goldsets / f"{example.root.name}.jsonl").write_text(jsonl([{"ticket": "velo-g5c", "relevant": ["velo-h8e"]}]))
    assert example.json("eval", "run", goldsets, "--tracker", tmp_path)["kinds"]["claim"]["metrics"]["mrr@1"] == 1
