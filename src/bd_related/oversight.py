"""What the one person does: the review, its marks, and verdicts."""

import contextlib
import getpass
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from bd_related import limits
from bd_related.answers.review import Period, Review, Sight, earlier_ids, review_of, sights_of
from bd_related.caller import Caller
from bd_related.document import SHORT_HASH
from bd_related.errors import BdRelatedError, UnknownTicketError
from bd_related.index.readings import settle
from bd_related.index.view import View
from bd_related.sources.git import GitError, output_of
from bd_related.sources.verdicts import VERDICT_WORDS, Verdict, add_verdict
from bd_related.store.faults import ArchiveError
from bd_related.store.marks import change_marks, read_marks
from bd_related.team.pins import statements_with
from bd_related.text.harmless import single_line
from bd_related.tracker import Tracker

# A variable that each harness sets for the commands that its agent runs.
_HARNESSES = {
    "CLAUDECODE": "claude",
    "CODEX_THREAD_ID": "codex",
    "CODEX_SANDBOX": "codex",
    "GEMINI_CLI": "gemini",
    "OPENCODE": "opencode",
    "CURSOR_AGENT": "cursor",
}


def harness_of(caller: Caller) -> str:
    """That in which the caller runs; empty for a person."""
    return next((name for key, name in _HARNESSES.items() if caller.setting(key)), "")


def review(tracker: Tracker, n: int, period: Period, *, seen: bool = False) -> Review:
    view, warnings = tracker.view()
    marks = _marks_of(tracker, warnings)
    return review_of(view, tracker.history_view(view), marks, period, n, warnings, seen=seen)


def mark(tracker: Tracker, ids: Sequence[str], *, seen: bool, fingerprint: str = "", agent: str = "") -> list[str]:
    """Returns the whole IDs. With a `fingerprint`, only that text of a decision counts as seen."""
    view = tracker.view()[0]
    sights = {sight.id: sight for sight in sights_of(view, tracker.history_view(view))}
    whole = [id if id in sights else _whole_id(tracker, view, id) for id in ids]
    if without := [id for id in whole if id not in sights and seen]:
        raise BdRelatedError(f"{without[0]} has no decision to review; nothing was marked")
    if reserved := [id for id in whole if agent and seen and sights[id].is_for_a_person]:
        raise BdRelatedError(
            f"{reserved[0]} is for a person to mark, on the page or outside {agent}; nothing was marked"
        )
    return _changed(tracker, view, {id: fingerprint or sights[id].fingerprint if seen else None for id in whole})


def mark_many(tracker: Tracker, period: Period, *, only_routine: bool, seen: bool, agent: str = "") -> list[str]:
    """All in a period that wait, or that were seen. A conflict is left to be settled by itself."""
    view = tracker.view()[0]
    marks = _marks_of(tracker, [])

    def is_meant(sight: Sight) -> bool:
        is_left = sight.is_for_a_person if agent else sight.is_in_conflict
        return period.has(sight.time) and not (only_routine and sight.risks) and not is_left

    sights = filter(is_meant, sights_of(view, tracker.history_view(view)))
    changes = {s.id: s.fingerprint if seen else None for s in sights if (marks.get(s.id) == s.fingerprint) != seen}
    return _changed(tracker, view, changes)


def give_verdict(tracker: Tracker, asked: Verdict, caller: Caller, *, by_a_person: bool = False) -> tuple[str, str]:
    """Records it under the document's whole ID. Returns that, and what came of it in words."""
    home, view = _home_of(tracker, "verdicts"), tracker.view()[0]
    _check(asked)
    try:
        own, row = _find(tracker, view, asked.id)
    except UnknownTicketError:
        if not asked.undo or asked.id not in {verdict.id for verdict, _ in view.rulings.standing}:
            raise
        own, row = view, -1  # its document has gone
    id = own.snapshot.id(row) if row >= 0 else asked.id
    standing = {v.verdict for v, at in own.rulings.standing if (at == row if row >= 0 else v.id == id)}
    if asked.undo and asked.verdict not in standing:
        raise BdRelatedError(f"{id} is not {VERDICT_WORDS[asked.verdict]}")
    if asked.verdict == "pin" and not asked.undo:
        _check_pin(own, row, asked, standing)
    agent = "" if by_a_person else harness_of(caller)
    latest = max((line.at for line in view.snapshot.verdicts.lines if line.id == id), default=0.0)  # clocks differ
    created = float(own.created[row]) if row >= 0 and own.tickets[row] else 0.0
    verdict = replace(
        asked, id=id, by=_author(home, caller), at=max(time.time(), latest + 1), agent=agent, created=created
    )
    root = f"{tracker.source.root}/"
    paths = ("/" + path.removeprefix(root) if path.startswith(root) else path for path in verdict.paths)
    verdict = replace(verdict, paths=tuple(paths))
    add_verdict(home, verdict)
    return id, _outcome(tracker, verdict, view)


def _outcome(tracker: Tracker, verdict: Verdict, before: View) -> str:
    name = verdict.id[:SHORT_HASH] if len(verdict.id) >= 40 and verdict.id.isalnum() else verdict.id
    rulings = tracker.view()[0].rulings
    if any((each.id, each.at) == (verdict.id, int(verdict.at)) for each, _ in rulings.overruled):
        return single_line(f"Recorded for the review. It has no effect, since a person has given {name} a verdict.")
    earlier, standing = ([v for v, _ in each.standing if v.id == verdict.id] for each in (before.rulings, rulings))
    sentences = [f"{name} is {'no longer ' * verdict.undo}{_in_words(verdict)}."]
    if verdict.undo:
        sentences += (f"It is still {_in_words(each)}." for each in standing)
    else:
        sentences += (f"It was {_in_words(each)}, which this replaces." for each in earlier if each not in standing)
    sentences += ["It is marked as an agent's verdict, and goes to the review."] * bool(verdict.agent)
    return single_line(" ".join(sentences))


def _in_words(verdict: Verdict) -> str:
    scope = " or ".join(f'"{each}"' for each in (*verdict.when, *verdict.paths))
    statement = f' at "{verdict.statement}"' * bool(verdict.statement)
    return VERDICT_WORDS[verdict.verdict] + statement + f" for {scope}" * bool(scope)


def _check(asked: Verdict) -> None:
    if asked.verdict == "retract" and not asked.undo and not asked.because.strip():
        raise BdRelatedError("say why it no longer holds, with --because; agents are told that in its place")
    texts = asked.because, asked.statement, *asked.paths, *asked.when
    if sum(map(len, texts)) > limits.VERDICT_CHARS:
        raise BdRelatedError(f"a verdict's texts are longer than the limit of {limits.VERDICT_CHARS:,} characters")
    if not all(text.strip() for text in (*asked.paths, *asked.when)):
        raise BdRelatedError("--path and --when cannot be empty")


def _check_pin(view: View, row: int, asked: Verdict, standing: Collection[str]) -> None:
    id = view.snapshot.id(row)
    if "retract" in standing:
        raise BdRelatedError(f"{id} is retracted; undo that first, with `bd-related retract {id} --undo`")
    if asked.statement and not len(statements_with(view, row, asked.statement)):
        raise BdRelatedError(f"no statement of {id} has those words; `bd-related show {id}` prints its text")


def _find(tracker: Tracker, view: View, typed: str) -> tuple[View, int]:
    """A ticket or a record, or else a commit by the start of its hash."""
    try:
        return view, tracker.resolved(view, typed)
    except UnknownTicketError:
        history = tracker.history_view(view)
        hashes = history.snapshot.ids() if history and len(typed) >= SHORT_HASH else []
        rows = [row for row, hash in enumerate(hashes) if hash.startswith(typed.lower())]
        if history is None or len(rows) != 1:
            raise
        return history, rows[0]


def _whole_id(tracker: Tracker, view: View, typed: str) -> str:
    own, row = _find(tracker, view, typed)
    return own.snapshot.id(row)


def _author(home: Path, caller: Caller) -> str:
    """As bd finds its actor."""
    with contextlib.suppress(GitError):
        return (
            caller.setting("BEADS_ACTOR")
            or caller.setting("BD_ACTOR")
            or output_of(home, "config", "user.name").strip()
        )
    with contextlib.suppress(KeyError, OSError):
        return getpass.getuser()
    return "unknown"


def _marks_of(tracker: Tracker, warnings: list[str]) -> Mapping[str, str]:
    try:
        return read_marks(tracker.state.home) if tracker.state.home else {}
    except ArchiveError as error:
        warnings.append(str(error))
        return {}


def _changed(tracker: Tracker, view: View, marks: dict[str, str | None]) -> list[str]:
    change_marks(_home_of(tracker, "marks"), marks, partial(earlier_ids, view))
    settle(tracker.source.cache, marks, settled=any(marks.values()))
    return list(marks)


def _home_of(tracker: Tracker, what: str) -> Path:
    if tracker.state.home is None:
        raise BdRelatedError(f"an export that is read with --tracker has no place for {what}")
    return tracker.state.home
