"""Floors on the labels that the repository holds whole. Each is a little below what the shipped weights reach."""

import pytest

from bd_related.eval.report import summarise
from bd_related.eval.runs import run
from training.trackers import story_benches


@pytest.fixture(scope="module")
def kinds():
    return summarise(run(list(story_benches(vectors=False)), ["ours"])["ours"])


@pytest.mark.parametrize(
    ("kind", "metric", "floor"),
    [
        ("story/side", "found", 0.55),
        ("story/side", "delivered", 0.47),
        ("story/taken", "found", 0.73),
        ("story/plain", "delivered", 0.95),
        ("story/plain", "hook_found", 0.85),
        ("story/graded", "ndcg@3", 0.93),
    ],
)
def test_the_made_up_trackers_are_answered_no_worse(kinds, kind, metric, floor):
    assert kinds[kind].metrics[metric] >= floor
