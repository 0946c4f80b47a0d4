"""The first ten entries of three trackers' reviews, without the judge and with it, in one shuffled batch.

python -m training.reviews FOLDER > batch.md       for a grader, who sees nothing else
python -m training.reviews FOLDER grades.txt       lines such as `12=1`
"""

import random
import re
import sys
from dataclasses import replace
from pathlib import Path

from bd_related.answers.review import Period, review_of
from bd_related.cli.reports import entry_lines
from bd_related.index.readings import Readings
from bd_related.index.view import View
from bd_related.review.reading import Read, read_first, unread_rows
from bd_related.tracker import open_tracker
from training.judged import Recorded

BRIEF = """Coding agents have closed hundreds of tickets, and the one person who oversees them has a quarter of an hour.
Grade each entry as shown: 1 if it is worth that person's reading (a real reversal or conflict, a rule or a refusal that
binds later work, a risk, or something of substance left open), 0 if it is routine or its stated risk is mistaken.
Answer with one line for each entry, such as `12=0`."""
_TRACKERS, _FIRST = ("goread2", "therminal", "abacus"), 10


def read_by(judge: Recorded, view: View) -> View:
    """As after `index --judge`."""
    rows, reads = unread_rows(view, 0), list[Read]()
    while rows:
        reads.append(read_first(view, rows, judge))
        rows = rows[reads[-1].tickets :]
    readings = Readings(
        {place: role for read in reads for place, role in read.roles.items()},
        tuple(conflict for read in reads for conflict in read.conflicts),
        frozenset(place for read in reads for place in read.weighty),
    )
    return View(replace(view.snapshot, readings=readings))


def first_entries(view: View) -> list[str]:
    entries = review_of(view, None, {}, Period(), _FIRST, [], seen=False).entries
    return ["\n  ".join(entry_lines(entry)) for entry in entries]


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    judge, views = Recorded(folder), {t: open_tracker(folder / "plain" / t, vectors=False).view()[0] for t in _TRACKERS}
    reviews = {name: first_entries(view) for name, view in views.items()}
    reviews |= {f"{name} with the judge": first_entries(read_by(judge, view)) for name, view in views.items()}
    every = sorted({entry for entries in reviews.values() for entry in entries})
    random.Random(1).shuffle(every)
    if sys.argv[2:]:
        worth = {every[int(number)] for number in re.findall(r"(\d+)=1", Path(sys.argv[2]).read_text("utf-8"))}
        print(
            *(f"{name}: {len(worth.intersection(entries))} of {len(entries)}" for name, entries in reviews.items()),
            sep="\n",
        )
    else:
        print(BRIEF, *(f"[{number}] {entry}" for number, entry in enumerate(every)), sep="\n\n")
    print(f"{judge.lacking} replies lacking", file=sys.stderr)
