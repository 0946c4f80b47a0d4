"""The commits and tickets that touched a file or folder, under any name that it has had."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bd_related.document import Commit
from bd_related.index.arrays import Flags, flagged
from bd_related.index.view import View
from bd_related.text.passages import Field
from bd_related.text.tokens import count_terms

_MOST_COMMITS = 300  # the latest; what is older than that has been rewritten many times
_MOST_NAMES = 8
_REVERT = re.compile(r"This reverts commit ([0-9a-f]{7,64})")
_REVERT_SUBJECT = re.compile(r'Revert "(.*)"')
_PATH_LIKE = re.compile(r"[\w@+.-]*(?:[/\\][\w@+.-]*)+|[\w@+.-]+", re.ASCII)


@dataclass(frozen=True)
class Touches:
    """`names` gives each path that it has had, and until when. `commits` are by row of the history, the latest first.

    `undone` holds the hashes of the commits that were reverted, and of their reverts.
    A bare file name says little when `has_namesakes`.
    """

    names: dict[str, float]
    commits: dict[int, Commit]
    undone: set[str]
    has_namesakes: bool

    def is_touched_by(self, commit: Commit) -> bool:
        return any(
            commit.time <= until and is_within(file, name)
            for name, until in self.names.items()
            for file in commit.files
        )

    def is_named_in(self, text: str) -> bool:
        return any(self._names(token.replace("\\", "/").rstrip(".").removeprefix("./")) for token in self._tokens(text))

    @cached_property
    def _endings(self) -> set[str]:
        return {name.rpartition("/")[2] for name in self.names}

    def _tokens(self, text: str) -> list[str]:
        """A name with spaces or letters beyond ASCII is looked for as it is."""
        endings = [ending for ending in self._endings if ending in text]
        odd = [ending for ending in endings if not _PATH_LIKE.fullmatch(ending)]
        return (
            [*_PATH_LIKE.findall(text), *odd, *(name for name in self.names if odd and name in text)] if endings else []
        )

    def _names(self, token: str) -> bool:
        """A plain word such as "docs" names a folder only with a slash."""
        for name in self.names:
            is_whole = ("/" in name and f"/{name}/" in f"/{token}/") or token.startswith(f"{name}/")
            is_ending = f"/{name}".endswith(f"/{token.rstrip('/')}")
            looks_like_a_file = "." in token or (token[:1].isupper() and token == name)
            if is_whole or (
                is_ending and ("/" in token or (looks_like_a_file and (token == name or not self.has_namesakes)))
            ):
                return True
        return False


def is_within(file: str, name: str) -> bool:
    return file == name or file.startswith(f"{name}/")


def touches_of(history: View | None, path: str) -> Touches:
    names: dict[str, float] = {path: float("inf")}
    if history is None:
        return Touches(names, {}, set(), False)
    commits, pending = {}, [path]
    while pending:
        name = pending.pop()
        for row, commit in _commits_with(history, name):
            if commit.time > names[name]:
                continue
            if any(is_within(file, name) for file in commit.files):
                commits[row] = commit
            if (old := _earlier_name(commit, name)) and old not in names and len(names) < _MOST_NAMES:
                names[old] = commit.time
                pending.append(old)
    commits = dict(sorted(commits.items(), key=lambda pair: (-pair[1].time, pair[1].hash)))
    return Touches(names, commits, _undone(list(commits.values())), _has_namesakes(history, names))


def _earlier_name(commit: Commit, name: str) -> str:
    """Of a folder, only when all that this commit moved into it came from one other, and nothing else was there."""
    moves = [(old, new[len(name) :]) for old, new in commit.renamed if is_within(new, name)]
    sources = {old.removesuffix(rest) if old.endswith(rest) else "" for old, rest in moves}
    was_there = any(is_within(file, name) and file not in commit.added for file in commit.files)
    return sources.pop() if len(sources) == 1 and not was_there else ""


def with_words_of(view: View, name: str, among: Flags) -> Flags:
    """The statements of `among` that have every word of a path; whether they have the path is still to be seen."""
    terms = sorted(count_terms(" ".join(word for word in re.findall(r"[^\W_]+", name) if len(word) > 1)))
    if not terms:
        return among
    counts = np.bincount(view.snapshot.postings(terms).statement, minlength=len(among))
    found: Flags = among & (counts == len(terms))
    return found


def _commits_with(history: View, name: str) -> Iterator[tuple[int, Commit]]:
    snapshot = history.snapshot
    lists = (history.visible & (history.field == Field.FILES))[snapshot.statement_passages]
    rows = np.flatnonzero(flagged(snapshot.statement_rows[with_words_of(history, name, lists)], history.size))
    for row in rows[np.argsort(-history.created[rows], kind="stable")][:_MOST_COMMITS].tolist():
        yield row, snapshot.document(row).commits[0]


def _has_namesakes(history: View, names: dict[str, float]) -> bool:
    ending = "/" + next(iter(names)).rpartition("/")[2]
    files = (file for _, commit in _commits_with(history, ending) for file in commit.files)
    return any(f"/{file}".endswith(ending) and file not in names for file in files)


def _undone(commits: list[Commit]) -> set[str]:
    """`commits` are the latest first, so a revert that was itself reverted undoes nothing."""
    undone: set[str] = set()
    for place, commit in enumerate(commits):
        hashes, subject = tuple(_REVERT.findall(commit.message)), _REVERT_SUBJECT.match(commit.message)
        if (hashes or subject) and commit.hash not in undone:
            subjects = [subject[1]] if subject and not hashes else []
            earlier = commits[:place] * bool(hashes) + commits[place + 1 :]  # times can tie
            undone |= {c.hash for c in earlier if c.hash.startswith(hashes) or c.message.partition("\n")[0] in subjects}
            if len(_REVERT.sub("", commit.message).strip(" .\n").splitlines()) == 1:  # it does not say why
                undone.add(commit.hash)
    return undone
