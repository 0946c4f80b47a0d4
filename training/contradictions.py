"""Fitting and scoring what the hook says of a new decision: planted contradictions, and real closes as of their time.

python -m training.contradictions FOLDER [judged]    on the held-back half; `judged` uses the recorded replies
"""

import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bd_related.index.view import View
from bd_related.judge.contradiction import CONTRADICTION, contradiction_features
from bd_related.judge.weights import Weights
from bd_related.review.contradictions import NewText, contradictions_of, pairs_of
from bd_related.tracker import open_tracker
from training.judged import Recorded
from training.pairs import fit_logistic
from training.trackers import LABELS

_CLOSES, _JUDGED_CLOSES = 50, 12  # of each tracker, for each half
Case = tuple[View, NewText, int]  # with the row that it was written to contradict, or -1 for a real close


def cases_of(folder: Path, half: str, closes: int = _CLOSES) -> Iterator[Case]:
    """Only closes with a usable reason count, since the hook can speak at no other."""
    planted = list(map(json.loads, (LABELS / f"contradictions/{half}.jsonl").read_text("utf-8").splitlines()))
    for root in sorted((folder / "plain").iterdir()):
        view = open_tracker(root, vectors=False).view()[0]
        snapshot = view.snapshot
        for each in (each for each in planted if each["tracker"] == root.name):
            yield view, NewText("new", each["title"], each["reason"], "close_reason"), snapshot.row_of(each["earlier"])
        ids = sorted(map(snapshot.id, np.flatnonzero(view.has_reason).tolist()))
        random.Random(1).shuffle(ids)
        for ticket in (snapshot.document(snapshot.row_of(id)) for id in ids[half == "tuning" :: 2][:closes]):
            new = NewText(ticket.id, ticket.title, ticket.close_reason, "close_reason")
            yield View(snapshot, ticket.closed), new, -1


def fit_contradictions(folder: Path) -> dict[str, Weights]:
    """A real close is taken to contradict nothing."""
    pairs = [(pair, wanted) for view, new, wanted in cases_of(folder, "tuning") for pair in pairs_of(view, new)]
    pairs = [(pair, wanted) for pair, wanted in pairs if wanted in (-1, pair.row)]
    features = [contradiction_features(pair.evidence) for pair, _ in pairs]
    return {CONTRADICTION: fit_logistic(CONTRADICTION, features, [wanted >= 0 for _, wanted in pairs])}


def print_scores(folder: Path, judge: Recorded | None) -> None:
    """With the judge it also prints every conflict that was not planted, for a grader."""
    planted, real = [], []
    for view, new, wanted in cases_of(folder, "held-back", _JUDGED_CLOSES if judge else _CLOSES):
        found = contradictions_of(view, new, judge)
        planted += [any(each.row == wanted for each in found)] * (wanted >= 0)
        real += [bool(found)] * (wanted < 0)
        for each in (each for each in found if judge and each.row != wanted):
            [earlier] = view.snapshot.texts_of(each.row, np.array([each.statement]))
            sides = {"earlier": [view.document(each.row).title, earlier], "later": [new.title, each.text]}
            print(json.dumps(sides | {"real": wanted < 0}, ensure_ascii=False))
    print(f"found {sum(planted)} of {len(planted)} planted; spoke at {sum(real)} of {len(real)} real closes")


if __name__ == "__main__":
    print_scores(Path(sys.argv[1]), Recorded(Path(sys.argv[1])) if sys.argv[2:] == ["judged"] else None)
