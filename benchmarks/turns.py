"""Precision and recall of the memory's default selection, on model-written and model-labelled turn endings.

python benchmarks/turns.py benchmarks/turns/held-back.jsonl

A note is right when it is a labelled sentence, a part of one, or one with a label such as "Cause:" in front.
"""

import json
import sys
from pathlib import Path

from bd_related.memory.selection import selected


def main() -> None:
    notes = right = wanted = found = 0
    for turn in map(json.loads, Path(sys.argv[1]).read_text("utf-8").splitlines()):
        kept = [item.note.text for item in selected(turn["text"])]
        pairs = {(note, label) for note in kept for label in turn["keep"] if note in label or label in note}
        notes, right = notes + len(kept), right + len({note for note, _ in pairs})
        wanted, found = wanted + len(turn["keep"]), found + len({label for _, label in pairs})
    print(f"precision {right / notes:.2f} ({right} of {notes}), recall {found / wanted:.2f} ({found} of {wanted})")


if __name__ == "__main__":
    main()
