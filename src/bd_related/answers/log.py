"""The hook's log as it is shown, with what became of the tickets that it told."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import numpy as np

from bd_related.answers.types import Report
from bd_related.index.view import View
from bd_related.sources.git import GitError, output_of
from bd_related.store.hook_log import Call, Ending
from bd_related.times import iso

_MOST_TOLD = 5
_WORD = re.compile(r"[\w-]+(?:\.\d+)*")


@dataclass(frozen=True)
class Logged:
    """One call of the hook; `agent` is the harness's session, and `ticket` the one that it had claimed."""

    at: str
    harness: str
    agent: str | None
    ticket: str | None
    events: list[str]
    outcome: Ending
    problem: str | None
    characters: int
    told: list[str]
    text: str


@dataclass(frozen=True)
class OftenTold:
    id: str
    times: int
    named_later: bool


@dataclass(frozen=True, kw_only=True)
class Log(Report):
    """The sums are of all calls `since` a time, and `entries` the latest of them, the newest first.

    Of the `tickets_told`, so many were `named_later` in a commit or in another ticket's close reason.
    """

    since: str
    calls: int
    claims: int
    outcomes: dict[str, int]
    characters: int
    tickets_told: int
    named_later: int
    most_told: list[OftenTold]
    entries: list[Logged]


def log_of(view: View, root: Path, calls: Sequence[Call], since: float, n: int, warnings: list[str]) -> Log:
    calls = [call for call in calls if call.time >= since]
    times = Counter(id for call in calls for id in call.told)
    first_told = {id: call.time for call in reversed(calls) for id in call.told}
    later = _texts_since(view, root, min(first_told.values()), warnings) if times else []
    named = {id for time, text in later for id in _WORD.findall(text) if time >= int(first_told.get(id, 2**62))}
    claims = {(call.agent or call.time, event) for call in calls for event in call.events if event.startswith("claim ")}
    outcomes = Counter(call.outcome for call in calls)
    return Log(
        since=iso(int(since)),
        calls=len(calls),
        claims=len(claims),
        outcomes={outcome: outcomes[outcome] for outcome in get_args(Ending)},
        characters=sum(len(call.text) for call in calls),
        tickets_told=len(times),
        named_later=len(named),
        most_told=[OftenTold(id, count, id in named) for id, count in times.most_common(_MOST_TOLD)],
        entries=[logged(call) for call in calls[::-1][:n]],
        warnings=warnings,
    )


def calls_for(id: str, calls: Sequence[Call]) -> list[Call]:
    """Those of the agents that had claimed this ticket."""
    return [call for call in calls if call.ticket == id or f"claim {id}" in call.events]


def logged(call: Call) -> Logged:
    who = call.harness, call.agent or None, call.ticket or None
    return Logged(
        iso(int(call.time)), *who, call.events, call.outcome, call.problem or None, len(call.text), call.told, call.text
    )


def _texts_since(view: View, root: Path, since: float, warnings: list[str]) -> Iterator[tuple[float, str]]:
    """Close reasons without their own ticket's ID, and commit messages from git itself, since the index may lag."""
    for row in np.flatnonzero(view.closed & (view.last_active >= int(since))).tolist():
        ticket = view.document(row)
        yield float(view.last_active[row]), " ".join(w for w in _WORD.findall(ticket.close_reason) if w != ticket.id)
    if not view.snapshot.stamp.commits:
        return
    try:
        log = output_of(root, "log", "--all", "-z", f"--since={iso(int(since) - 1)}", "--format=%ct %B")
    except GitError as error:
        warnings.append(f"commits were not counted, since {error}")
        return
    for commit in filter(None, log.split("\0")):
        time, _, message = commit.partition(" ")
        yield float(time), message
