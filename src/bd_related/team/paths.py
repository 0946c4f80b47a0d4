"""The commits and tickets that touched a file or folder, under any name that it has had."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bd_related.document import Commit
from bd_related.index.arrays import Flags, Ints, flagged
from bd_related.index.view import View
from bd_related.text.passages import Field
from bd_related.text.tokens import count_terms

_MOST_COMMITS = 300  # the latest; what is older than that has been rewritten many times
_MOST_NAMES = 8
_REVERT = re.compile(r"This reverts commit ([0-9a-f]{7,64})")
_REVERT_SUBJECT = re.compile(r'Revert "(.*)"')
_GENERATED = re.compile(
    r"\.lock(?:b|file)?$|[.-]lock\.(?:json|ya?ml|hcl|toml)$|\.min\.\w+$"
    r"|(?:^|/)(?:go\.(?:work\.)?sum|npm-shrinkwrap\.json|Package\.resolved|\.beads/.*)$"
)
_MANIFEST = re.compile(
    r"(?:^|/)(?:(?:package|tsconfig|composer|deno)\.json|(?:pyproject|Cargo)\.toml|go\.mod|pom\.xml|requirements\.txt"
    r"|build\.gradle(?:\.kts)?|Gemfile|deps\.edn|pubspec\.yaml)$"
)
_COMPANION = re.compile(r"(?:^|[/_.-])(?:[Tt]est(?:s|data)?|specs?)(?:[/_.-]|$)|[a-z](?:Tests?|Spec)\.|\.md$")
_BUSY_COMMITS, _BUSY_SHARE = 10, 0.12  # a file that so many commits touch, and such a share of all, is about nothing
_PATH_LIKE = re.compile(r"[\w@+.-]*(?:[/\\][\w@+.-]*)+|[\w@+.-]+", re.ASCII)


@dataclass(frozen=True)
class Touches:
    """The past of one file or folder.

    `names` gives each path that it has had, and until when. `commits` are by row of the history, the latest first.
    `undone` holds the hashes of the commits that were reverted, and of their reverts.
    `namesakes` are the other paths that end in the same name.
    """

    names: dict[str, float]
    commits: dict[int, Commit]
    undone: set[str]
    namesakes: set[str]
    is_busy: bool = False

    @cached_property
    def is_prose(self) -> bool:
        """Whether the file is Markdown or the like, by the name that was asked for, which is the first."""
        return next(iter(self.names)).lower().endswith((".md", ".rst"))

    def is_touched_by(self, commit: Commit) -> bool:
        return any(
            commit.time <= until and is_within(file, name)
            for name, until in self.names.items()
            for file in commit.files
        )

    def is_named_in(self, text: str, changed: Collection[str]) -> bool:
        """`changed` are the files of the writer's commits, which tell which of several namesakes is meant."""
        tokens = (token.replace("\\", "/").rstrip(".").removeprefix("./") for token in self._tokens(text))
        return any(self._fits(token) and self._is_meant(token.rstrip("/"), changed) for token in tokens)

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

    def _fits(self, token: str) -> bool:
        """A plain word such as "docs" names a folder only with a slash."""
        for name in self.names:
            is_whole = ("/" in name and f"/{name}/" in f"/{token}/") or token.startswith(f"{name}/")
            looks_like_a_path = "/" in token or "." in token or (token[:1].isupper() and token == name)
            if is_whole or (looks_like_a_path and _ends_with(name, token.rstrip("/"))):
                return True
        return False

    def _is_meant(self, token: str, changed: Collection[str]) -> bool:
        rivals = {path for path in self.namesakes if _ends_with(path, token)}
        if not rivals or any(name in changed and _ends_with(name, token) for name in self.names):
            return True
        return rivals.isdisjoint(changed) and token not in rivals and ("/" in token or token in self.names)


def is_generated(file: str) -> bool:
    return _GENERATED.search(file) is not None


def is_shared_by_all(file: str) -> bool:
    """A lock file or a package manager's manifest, which any work may touch."""
    return is_generated(file) or _MANIFEST.search(file) is not None


def is_companion(file: str) -> bool:
    """A test or a page of documentation, which goes with any change."""
    return _COMPANION.search(file) is not None


def _ends_with(path: str, ending: str) -> bool:
    return f"/{path}".endswith(f"/{ending}")


def is_within(file: str, name: str) -> bool:
    return file == name or file.startswith(f"{name}/")


def touches_of(history: View | None, path: str) -> Touches:
    names: dict[str, float] = {path: float("inf")}
    if history is None:
        return Touches(names, {}, set(), set())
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
    read_share = min(_MOST_COMMITS / max(len(_rows_with(history, path)), 1), 1)
    is_busy = len(commits) / read_share >= max(_BUSY_COMMITS, _BUSY_SHARE * history.count)
    return Touches(names, commits, _undone(list(commits.values())), _namesakes(history, names), is_busy)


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


def _rows_with(history: View, name: str) -> Ints:
    """The commits whose files have the words of a path."""
    snapshot = history.snapshot
    lists = (history.visible & (history.field == Field.FILES))[snapshot.statement_passages]
    return np.flatnonzero(flagged(snapshot.statement_rows[with_words_of(history, name, lists)], history.size))


def _commits_with(history: View, name: str) -> Iterator[tuple[int, Commit]]:
    rows = _rows_with(history, name)
    for row in rows[np.argsort(-history.created[rows], kind="stable")][:_MOST_COMMITS].tolist():
        yield row, history.snapshot.document(row).commits[0]


def _namesakes(history: View, names: dict[str, float]) -> set[str]:
    ending = next(iter(names)).rpartition("/")[2]
    files = (file for _, commit in _commits_with(history, ending) for file in commit.files)
    return {file for file in files if _ends_with(file, ending) and file not in names}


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
