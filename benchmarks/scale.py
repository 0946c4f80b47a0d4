"""Building and querying at 2,000 and 35,000 tickets. Needs `pip install bm25s`.

python benchmarks/scale.py TRACKERS [SIZE...]

The tickets are the real ones of the folder TRACKERS, repeated under new IDs with their links kept. In each repeat one
word in twenty gets a suffix, so that the vocabulary grows and texts differ. The vectors are random unit vectors of the
default model's width: they cost a query what real ones do, and say nothing about quality.
"""

import itertools
import json
import random
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import ALONE, PROGRAM, Case, Project, compare, measure, read_tickets

from bd_related.embed.loading import prepare_model
from bd_related.embed.models import DEFAULT_MODEL
from bd_related.index.vectors import Vectors, save_vectors, vectors_path
from bd_related.tracker import open_tracker

TEXTS = ("title", "description", "design", "acceptance_criteria", "notes", "close_reason")
BM25S = f"""
import json, bm25s, Stemmer
tickets = map(json.loads, open(".beads/issues.jsonl", "rb"))
texts = [" ".join([*(t.get(f) or "" for f in {TEXTS}), *(c["text"] for c in t.get("comments") or ())]) for t in tickets]
bm25s.BM25().index(bm25s.tokenize(texts, stemmer=Stemmer.Stemmer("english"), show_progress=False), show_progress=False)
"""


def repeated(folder: Path) -> Iterator[dict]:
    trackers = [read_tickets(path) for path in sorted(folder.glob("*.jsonl"))]
    pool = [(number, ticket) for number, tickets in enumerate(trackers) for ticket in tickets]
    rng = random.Random(0)
    rng.shuffle(pool)
    names = [re.compile(rf"\b{re.escape(tickets[0]['id'].split('-')[0])}-(?=\w)") for tickets in trackers]
    for repeat, (number, ticket) in ((repeat, entry) for repeat in itertools.count() for entry in pool):
        copy = json.loads(names[number].sub(f"big-{repeat}x{number}x", json.dumps(ticket)))
        copy["id"] = copy["id"] if copy["id"].startswith("big-") else f"big-{repeat}y{copy['id'].replace('-', '')}"
        for field in TEXTS if repeat else ():
            words = (copy.get(field) or "").split(" ")
            copy[field] = " ".join(w + f"q{repeat}" * (w.isalpha() and rng.random() < 0.05) for w in words)
        yield copy


def add_random_vectors(project: Project) -> None:
    tracker = open_tracker(project.root, None)
    keys = tracker.view()[0].snapshot.text_keys
    codes = np.random.default_rng(0).integers(-127, 128, (len(keys), 384), np.int8)
    scales = 1 / np.sqrt(np.einsum("ij,ij->i", codes, codes, dtype=np.float32))
    save_vectors(
        Vectors(prepare_model(DEFAULT_MODEL), keys, scales, codes), vectors_path(tracker.source.cache, DEFAULT_MODEL)
    )


def main() -> None:
    for size in map(int, sys.argv[2:] or (2_000, 35_000)):
        with tempfile.TemporaryDirectory() as scratch:
            project = Project(Path(scratch), list(itertools.islice(repeated(Path(sys.argv[1])), size)))
            print(f"\n{size:,} tickets, {project.export.stat().st_size / 2**20:.0f} MB")
            build = Case("index --no-vectors", [PROGRAM, "index", "--no-vectors"])
            for case in (Case("bm25s, the words alone", [sys.executable, "-c", BM25S]), build):
                seconds, megabytes = measure(case, project.root)
                print(f"{case.name:52} {seconds:7.1f} s {megabytes:15.0f} MB", flush=True)
            add_random_vectors(project)
            cases = [
                Case("ID, tracker unchanged", [PROGRAM, project.claimed]),
                Case("search", [PROGRAM, "search", "why did we change how errors are reported"]),
                Case("ID, without the resident process", [PROGRAM, project.claimed], environment=ALONE),
                Case("ID after a claim and a close", [PROGRAM, project.claimed], project.claim_and_close),
            ]
            compare(cases, project.root, 5, between_rounds=project.settle)
            project.report_resident()
            project.run("stop")


if __name__ == "__main__":
    main()
