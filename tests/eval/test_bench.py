"""From no labels to the reason for a score."""

import json
import os
import re
import subprocess

import pytest
from factory import PROGRAM, ROOT, cli, day, fillers, ticket


@pytest.fixture
def small(project):
    old, new = (
        ticket("t-old", "Uploader backoff", reason="Capped at a minute"),
        ticket("t-new", "Uploader backoff cap", on=9),
    )
    done = ticket("t-done", "Uploader backoff jitter", reason="Full jitter", started_at=day(20.2), on=20)
    return project.write(*fillers(), old, new, done)


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_the_walk_on_the_evaluation_page_works(example):
    walk = re.search(r"```sh\n(.*?)```", (ROOT / "docs/evaluation.md").read_text(), re.DOTALL)[1].splitlines()
    environment = os.environ | {"PATH": os.path.dirname(PROGRAM)}
    for line in walk:
        said = subprocess.check_output(
            line, shell=True, cwd=example.root, env=environment, input="201" * 200, text=True
        )
        assert "run gold.jsonl" not in line or "unjudged among the three: 0%" in said
    assert (len(walk), "won" in said) == (5, True)


def test_labelling_saves_after_each_grade_and_resumes(small):
    first = small.run("eval", "label", "gold.jsonl", "--ticket", "done", "--no-vectors", input="x2q")
    assert "Full jitter" not in first.stdout
    [gold] = lines_of(small.root / "gold.jsonl")
    assert (gold["ticket"], list(gold["relevant"].values())) == ("t-done", [2])
    small.run("eval", "label", "gold.jsonl", "--no-vectors", input="0" * 20)
    assert sorted(lines_of(small.root / "gold.jsonl")[0]["relevant"].values())[-2:] == [0, 2]
    assert small.json("eval", "label", "gold.jsonl", "--no-vectors", "--pool", "pool.jsonl")["left"] == 0


def test_a_pool_goes_out_and_its_grades_come_back(small):
    command, pool = ["eval", "label", "gold.jsonl", "--no-vectors"], small.root / "pool.jsonl"
    small.json(*command, "--text", "uploader", "--pool", pool)
    pool.write_text(
        "".join(json.dumps(row | {"grade": 2 * (row["result"] == "t-old")}) + "\n" for row in lines_of(pool))
    )
    assert "holds grades" in small.run(*command, "--pool", pool).stderr
    assert small.json(*command, "--grades", pool)["left"] == 0
    assert lines_of(small.root / "gold.jsonl")[0]["relevant"]["t-old"] == 2


def test_any_two_runs_are_compared_without_a_tracker(tmp_path):
    (tmp_path / "gold.qrels").write_text("a 0 x 1\nb 0 y 1\nc 0 z 1\n")
    (tmp_path / "one.run").write_text("a Q0 x 1 1.0 one\nc Q0 z 1 1 one\n")
    (tmp_path / "two.run").write_text("a Q0 q 1 1.0 two\nb Q0 y 1 0.5 two\nc Q0 z 1 1 two\n")
    table = json.loads(
        cli("eval", "compare", "gold.qrels", "--run", "one.run", "--run", "two.run", "--json", cwd=tmp_path).stdout
    )
    cell = table["rankers"]["two.run"]["claim"]
    assert (cell["won"], cell["lost"], cell["p_value"]) == (["b"], ["a"], 1.0)
    assert "one.run lacks 1 queries" in table["warnings"][0]


@pytest.mark.parametrize("text", ["new 0 old 2\nnew 0 t-f1 0\n", "query-id\tcorpus-id\tscore\nt-new\tt-old\t2\n"])
def test_qrels_with_partial_ids_are_a_goldset_and_each_query_has_its_ranks(small, text):
    (small.root / "gold.txt").write_text(text)
    [query] = small.json("eval", "run", "gold.txt", "--no-vectors")["queries"]
    assert (query["ranks"], query["scores"]["recall@3"]) == ({"t-old": query["got"].index("t-old") + 1}, 1.0)


def test_doubtful_rows_are_named_and_all_misses_can_be_listed(small):
    rows = ["ticket,as_of,relevant,grade", "t-new,2026-01-11,t-done,2", "t-new,,t-old,", "t-done,,t-old,1"]
    (small.root / "gold.csv").write_text("\n".join([*rows, *(f"t-f{n},,t-old,2" for n in range(5))]))
    report = small.json("eval", "run", "gold.csv", "--no-vectors", "--all-misses")
    signs = ("line 3: the grade is blank", "line 2: t-done was created after", "line 4: t-done is closed")
    assert [sign in warning for sign, warning in zip(signs, report["warnings"], strict=True)] == [True] * 3
    assert len(report["kinds"]["claim"]["misses"]) > 5


def test_why_not_gives_the_rank_the_signal_or_the_rule(small):
    second = small.json("t-new", "--no-vectors")["results"][1]["id"]
    found = small.json("t-new", "--why-not", second, "-n", 1, "--no-vectors")
    assert (found["other"]["rank"], found["last"]["rank"], found["rule"], bool(found["lacks"])) == (2, 1, None, True)
    assert "shares no word or link" in small.run("t-new", "--why-not", "f1", "--no-vectors").stdout
    assert "did not exist yet" in small.run("t-new", "--why-not", "done", "--as-of", day(10), "--no-vectors").stdout


def test_as_of_claim_looks_the_time_up(small):
    assert small.json("done", "--as-of", "claim", "--no-vectors") == small.json(
        "done", "--as-of", day(20.2), "--no-vectors"
    )
    assert "is an estimate" in small.json("old", "--as-of", "claim", "--no-vectors")["warnings"][0]
    assert "has not been claimed" in small.run("new", "--as-of", "claim").stderr


def test_the_charts_folder_is_checked_before_the_run(project):
    assert "its folder does not exist" in project.run("eval", "compare", "--chart", "nowhere/a.png").stderr


def test_why_not_says_when_a_ticket_is_shown_under_also(example):
    said = example.run("p7t", "--why-not", "c9u", "--no-vectors").stdout
    assert 'shows it under "Also", for "…which needs a migration."' in said


def test_a_run_on_queries_without_grades_says_so(example, tmp_path):
    gold = tmp_path / "gold.jsonl"
    example.run("eval", "label", gold, "--sample", 2, "--pool", tmp_path / "pool.jsonl", "--no-vectors")
    [warning] = example.json("eval", "run", gold, "--no-vectors")["warnings"]
    assert "without any grade count as having no answer, and there are 2" in warning
