"""Fitting which statements help with an edit, on real commits that are replayed as of their time.

python -m training.edits FOLDER SEED [judged] > batch.md    what the hook says at other commits, for a grader
"""

import random
import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from subprocess import CalledProcessError

from bd_related.answers.files import file_draft
from bd_related.answers.findings import aside
from bd_related.document import Commit
from bd_related.index.history import History
from bd_related.index.view import View
from bd_related.judge.bearing import EDIT, edit_features
from bd_related.judge.weights import Weights
from bd_related.team.bindings import bindings_of
from bd_related.team.files import Edit, checked, gist_beside, on_edit, statement_gist
from bd_related.team.paths import touches_of
from bd_related.tracker import open_tracker
from training.judged import Recorded
from training.pairs import fit_logistic
from training.trackers import checksum, git, table

BRIEF = """A coding agent is making an edit, and is shown a note from the project's records. Grade each note:
1 if it helps with this edit (a rule, pitfall or reason that concerns what is being changed), 0 if not. Be strict."""
_COMMITS, _MOST_FILES = 40, 8  # replayed of each repository; of one commit


class Replay:
    """One indexed workspace. `commits` are the oldest first."""

    def __init__(self, root: Path) -> None:
        tracker = open_tracker(root, vectors=False)
        self._root, self._tickets = root, tracker.view()[0].snapshot
        self._history = (tracker.history_view(View(self._tickets)) or sys.exit(f"{root} has no index")).snapshot
        self.commits = History(self._history).commits
        self._owners = {c.hash: d.id for d in map(self._tickets.document, self._tickets.by_recency) for c in d.commits}

    def before(self, commit: Commit, path: str) -> tuple[View, View, Edit]:
        """The tickets and the history just before a commit, and its change of one file as the edit."""
        change = git(self._root, "show", "--format=", "-U1", commit.hash, "--", path).partition("@@")[2]
        edit = Edit(path, change, self._owners.get(commit.hash, ""))
        return View(self._tickets, commit.time - 1), View(self._history, commit.time - 1), edit


def fit_edits(folder: Path) -> dict[str, Weights]:
    features, truth = [], []
    for name, rows in groupby(table("edits.tsv"), lambda row: row["tracker"]):
        replay = Replay(folder / "plain" / name)
        for (hash, path), labels in groupby(rows, lambda row: (row["commit"], row["path"])):
            view, history, edit = replay.before(next(c for c in replay.commits if c.hash.startswith(hash)), path)
            written, helps = gist_beside(view, edit.text, path), {row["checksum"]: row["helps"] for row in labels}
            for binding in bindings_of(view, history, touches_of(history, path)):
                for statement in binding.evidence:
                    if label := helps.pop(checksum(statement.text), ""):
                        features.append(edit_features(statement, statement_gist(binding, statement), written))
                        truth.append(label == "1")
    return {EDIT: fit_logistic(EDIT, features, truth)}


def notes_of(replay: Replay, seed: int, judge: Recorded | None) -> Iterator[str]:
    """For each edit of some commits, the edit with the hook's note; empty where it is silent."""
    later = [commit for commit in replay.commits[len(replay.commits) // 3 :] if 0 < len(commit.files) <= _MOST_FILES]
    for commit in random.Random(seed).sample(later, min(_COMMITS, len(later))):
        for path in commit.files:
            try:
                view, history, edit = replay.before(commit, path)
            except CalledProcessError:  # a clone may lack its largest files
                continue
            bindings = on_edit(view, history, edit)
            bindings = (checked(bindings, edit, judge) or []) if judge else bindings
            note = aside([(f"On record for {path}:", file_draft("", told)) for told in bindings])
            yield note and f"{path}, for: {commit.message[:300]}\n{edit.text[:1200]}\n\nNote: {note}"


if __name__ == "__main__":
    replays = map(Replay, sorted(Path(sys.argv[1], "plain").iterdir()))
    judge = Recorded(Path(sys.argv[1])) if "judged" in sys.argv[3:] else None
    notes = [note for replay in replays for note in notes_of(replay, int(sys.argv[2]), judge)]
    spoken = [f"### {number}. {note}" for number, note in enumerate(notes) if note]
    print(BRIEF, *spoken, f"There is a note at {len(spoken)} of {len(notes)} edits.", sep="\n\n")
