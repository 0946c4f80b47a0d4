"""Precision and recall of the memory's default selection, on model-written and model-labelled turn endings.

python benchmarks/turns.py benchmarks/turns/held-back.jsonl
python benchmarks/turns.py benchmarks/turns/tuning.jsonl --fit

A note is right when it is a labelled sentence, a part of one, or one with a label such as "Cause:" in front.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from bd_related.eval.solvers import fit_logistic
from bd_related.memory.reading import standalone_statements
from bd_related.memory.selection import selected
from bd_related.memory.signs import signs_of

RIDGE = 1.0


def print_scores(turns: list[dict]) -> None:
    notes = right = wanted = found = 0
    for turn in turns:
        kept = [item.note.text for item in selected(turn["text"])]
        pairs = {(note, label) for note in kept for label in turn["keep"] if note in label or label in note}
        notes, right = notes + len(kept), right + len({note for note, _ in pairs})
        wanted, found = wanted + len(turn["keep"]), found + len({label for _, label in pairs})
    print(f"precision {right / notes:.2f} ({right} of {notes}), recall {found / wanted:.2f} ({found} of {wanted})")


def print_weights(turns: list[dict]) -> None:
    signs, labels = [], []
    for turn in turns:
        for statement, role in standalone_statements(turn["text"]):
            signs.append(signs_of(statement, role))
            labels.append(any(statement in label or label in statement for label in turn["keep"]))
    features = np.array([list(row.values()) for row in signs])
    weights = fit_logistic(features, np.array(labels, float), np.ones(len(labels)), RIDGE)
    print(json.dumps(dict(zip(signs[0], weights.round(1).tolist(), strict=True)), indent=4))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("turns", type=Path)
    parser.add_argument("--fit", action="store_true", help="print the weights for memory/selection.py")
    arguments = parser.parse_args()
    turns = [json.loads(line) for line in arguments.turns.read_text("utf-8").splitlines()]
    (print_weights if arguments.fit else print_scores)(turns)


if __name__ == "__main__":
    main()
