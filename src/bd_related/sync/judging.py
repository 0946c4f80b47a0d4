"""The judge's background work, and what `status` says of the judge."""

from dataclasses import dataclass
from functools import lru_cache

from bd_related.borrowed.judge import Borrowed, Work, is_on, settings_for
from bd_related.borrowed.ledger import Ledger
from bd_related.borrowed.settings import SETTINGS_FILE, Choice, config_folder
from bd_related.caller import Caller
from bd_related.errors import BdRelatedError
from bd_related.index.build import Progress
from bd_related.index.readings import add_readings
from bd_related.index.view import View
from bd_related.locks import WRITER_LOCK
from bd_related.review.reading import read_first, unread_rows
from bd_related.sources.source import Source


@dataclass(frozen=True)
class JudgeStatus:
    """The counts are this person's, of today and in all projects. `unread` counts this tracker's closed tickets."""

    on: bool
    program: str | None = None  # where it can be run
    calls: int = 0
    background_calls: int = 0
    daily_calls: int = 0
    characters: int = 0
    failures: int = 0
    unread: int = 0


def newly_closed(view: View, source: Source) -> list[int]:
    """The unread tickets that have closed since the judge was turned on; none while it is off."""
    choice = Choice(source.path) if source.root else None
    return _unread(view, choice.since) if choice and choice.is_on else []


def may_read(source: Source, caller: Caller) -> bool:
    try:
        ledger = Ledger(settings_for(source, caller))
    except BdRelatedError:  # which `status` and every claim report
        return False
    return not ledger.refusal(ledger.today(), background=True)


def read_some(view: View, rows: list[int], source: Source, caller: Caller) -> int:
    """One call's worth of these tickets. Returns how many those were, or raises why there were none."""
    judge = Borrowed(source, caller, Work.BACKGROUND)
    read = read_first(view, rows, judge)
    if judge.failure:
        raise BdRelatedError(f"the judge has not read {len(rows):,} of the closed tickets, since {judge.failure}")
    add_readings(source.cache, read.roles, read.conflicts, read.weighty)
    return read.tickets


def read_all(view: View, rows: list[int], source: Source, caller: Caller, progress: Progress | None) -> list[str]:
    """Returns why it stopped short, if it did. The next run goes on from there."""
    from filelock import FileLock

    done = 0
    try:
        while done < len(rows):
            with FileLock(source.cache / WRITER_LOCK):  # or the keeper might send the same
                done += read_some(view, rows[done:], source, caller)
            if progress:
                progress("Judge", done, len(rows))
    except BdRelatedError as error:
        return [str(error)]
    return []


def judge_status(view: View, source: Source, caller: Caller) -> tuple[JudgeStatus | None, list[str]]:
    """With its warnings. None when there is no judge, even by hand."""
    if not is_on(source) and not (config_folder() / SETTINGS_FILE).exists():
        return None, []
    try:
        judge = Borrowed(source, caller)
        program = judge.command.program()
    except BdRelatedError as error:
        return JudgeStatus(is_on(source)), [f"the judge cannot be used: {error}"]
    ledger = Ledger(judge.settings)
    day = ledger.today()
    counts = day.calls, day.background_calls, judge.settings.daily_calls, day.characters, day.failures
    trouble = ledger.refusal(day, background=False) or (day.in_a_row and f"its last call failed: {day.last_failure}")
    status = JudgeStatus(is_on(source), program, *counts, len(unread_rows(view, 0)))
    return status, [f"the judge is not answering, since {trouble}"] if trouble else []


_unread = lru_cache(maxsize=1)(unread_rows)  # the keeper asks every few seconds
