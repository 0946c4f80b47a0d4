"""Score the user's model, as far as its replies are recorded. Prompts that have none go to FOLDER/unanswered.

python -m training.judged FOLDER claims    found, delivered and the characters sent; no vectors
python -m training.judged FOLDER roles     F1 for binding statements, on tickets that have one of the first labels
python -m training.judged FOLDER memory    precision and recall of the notes from the held-back turn endings
"""

import json
import random
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean

from bd_related.eval import runs
from bd_related.eval.delivery import delivery
from bd_related.judge.prompts import Read
from bd_related.judge.roles import Role
from bd_related.memory.selection import selected_by_judge
from bd_related.review.reading import read_first, unread_rows
from bd_related.tracker import open_tracker
from benchmarks.recorded import reply_to
from training.roles import print_memory_scores
from training.trackers import all_benches, checksum, table

_SAMPLE = 45  # tickets of each tracker


class Recorded:
    """A `Judge` without a process. `sent` counts the characters of its prompts."""

    def __init__(self, folder: Path) -> None:
        self._unanswered, self.sent, self.lacking = folder / "unanswered", 0, 0

    def answer(self, prompt: str, read: Callable[[object], Read]) -> Read | None:
        reply = reply_to(prompt, self._unanswered)
        self.sent, self.lacking = self.sent + len(prompt), self.lacking + (reply is None)
        return None if reply is None else read(json.loads(reply))


def score_claims(folder: Path) -> None:
    judges: list[Recorded] = []

    def next_judge() -> Recorded:
        judges.append(Recorded(folder))
        return judges[-1]

    benches = [
        replace(bench, queries=[gold for gold in bench.queries if gold.kind in ("needed", "side")], judge=next_judge)
        for bench in all_benches(folder, vectors=False)
    ]
    outcomes = runs.run(benches, ["ours"])["ours"]
    for kind in ("side", "needed"):
        hooks = [(outcome.gold, outcome.hook) for outcome in outcomes if outcome.gold.kind == kind and outcome.hook]
        scores = [score for gold, hook in hooks if (score := delivery(gold, hook))]
        means = {name: round(fmean(score[name] for score in scores), 3) for name in scores[0]}
        print(kind, means, f"{fmean(len(hook.text) for _, hook in hooks):.0f} characters")
    sent = [judge.sent for judge in judges]
    print(f"sent: {fmean(sent):.0f}, at most {max(sent)}; {sum(judge.lacking for judge in judges)} replies lacking")


def score_roles(folder: Path) -> None:
    judge, pairs = Recorded(folder), []  # of a label and the model's answer: whether a statement is binding
    labels = {(row["tracker"], row["checksum"]): row["role"] for row in table("roles.tsv") if row["sample"] == "first"}
    for root in sorted((folder / "plain").iterdir()):
        view = open_tracker(root, vectors=False).view()[0]
        snapshot, labelled = view.snapshot, {}
        for row in unread_rows(view, 0):
            numbers = view.statements_in(row, view.visible_statements)
            roles = (labels.get((root.name, checksum(text))) for text in snapshot.texts_of(row, numbers))
            if own := {int(snapshot.statement_places[n]): role for n, role in zip(numbers, roles, strict=True) if role}:
                labelled[row] = own
        rows = random.Random(1).sample(list(labelled), min(_SAMPLE, len(labelled)))
        wanted = {place: role for row in rows for place, role in labelled[row].items()}
        while rows:
            read = read_first(view, rows, judge)
            found = ((wanted.pop(place), role) for place, role in read.roles.items() if place in wanted)
            pairs += [(Role[label.upper()] > Role.PLAIN, role > Role.PLAIN) for label, role in found]
            rows = rows[read.tickets :]
    both, labelled_so, said_so = (sum(map(test, pairs)) for test in (all, lambda p: p[0], lambda p: p[1]))
    f1 = 2 * both / max(labelled_so + said_so, 1)
    print(f"{len(pairs)} statements, {labelled_so} binding, {said_so} said so: F1 {f1:.3f}; {judge.lacking} lacking")


def score_memory(folder: Path) -> None:
    judge = Recorded(folder)
    print_memory_scores(partial(selected_by_judge, judge=judge))
    print(f"{judge.lacking} replies lacking")


if __name__ == "__main__":
    {"claims": score_claims, "roles": score_roles, "memory": score_memory}[sys.argv[2]](Path(sys.argv[1]))
