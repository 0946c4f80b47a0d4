"""Replays real commits as of their time: what the hook would have said at the first edit of each file.

python benchmarks/edits.py SEED WORKSPACE... > edits.jsonl

Each line has the edit, the hook's text, and `git log -3 -- PATH` cut to the same size, for a labeller to judge.
"""

import json
import random
import subprocess
import sys
from pathlib import Path

from bd_related.answers.files import edit_drafts
from bd_related.answers.findings import ASIDE_CHARS, aside
from bd_related.index.history import load_history
from bd_related.index.view import View
from bd_related.team.edits import Edit
from bd_related.tracker import open_tracker

COMMITS, MOST_FILES = 20, 8


def replay(root: Path, seed: int) -> None:
    def git(*arguments: str) -> str:
        return subprocess.run(["git", "-C", root, *arguments], capture_output=True, check=False).stdout.decode(
            errors="replace"
        )

    tracker = open_tracker(root, vectors=False)
    tracker.index()
    snapshot, history = tracker.view()[0].snapshot, load_history(tracker.source.cache).snapshot
    owners = {c.hash: d for d in map(snapshot.document, range(len(snapshot.alive))) for c in d.commits}
    commits = sorted(
        (history.document(row).commits[0] for row in range(len(history.alive))), key=lambda c: (c.time, c.hash)
    )
    later = [commit for commit in commits[len(commits) // 3 :] if 0 < len(commit.files) <= MOST_FILES]
    for commit in random.Random(seed).sample(later, COMMITS):
        before, ticket = commit.time - 1, owners.get(commit.hash)
        task = f"{ticket.title}\n{ticket.description}" if ticket else ""
        for path in commit.files:
            change = git("show", "--format=", "-U1", commit.hash, "--", path).partition("@@")[2][:3000]
            drafts = edit_drafts(
                View(snapshot, before), View(history, before), Edit(path, change, task), ticket.id if ticket else ""
            )
            row = {"project": root.name, "commit": commit.short_hash, "path": path, "message": commit.message[:500]}
            row |= {"change": change[:1200], "hook": aside([(f"On record for {path}:", draft) for draft in drafts])}
            print(
                json.dumps(
                    row | {"git_log": git("log", "-3", f"{commit.hash}^", "--", path)[:ASIDE_CHARS]}, ensure_ascii=False
                )
            )


if __name__ == "__main__":
    for workspace in sys.argv[2:]:
        replay(Path(workspace), int(sys.argv[1]))
