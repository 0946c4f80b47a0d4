"""One person's calls of the judge today, in all projects: their count, their limit, and the pause after failures."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import date

from bd_related.borrowed.command import CommandError
from bd_related.borrowed.settings import SETTINGS_FILE, JudgeSettings, config_folder
from bd_related.cache import key_of
from bd_related.errors import first_line
from bd_related.files import read_state, write_state
from bd_related.locks import in_turn

_FILE = "judge-calls.json"
_FAILURES_IN_A_ROW, _PAUSE_SECONDS = 3, 600


@dataclass
class Day:
    """`in_a_row` counts the latest calls if they failed, under the settings with the key `tried`."""

    day: str = ""
    calls: int = 0
    background_calls: int = 0
    characters: int = 0
    failures: int = 0
    last_failure: str = ""
    failed_at: float = 0.0
    in_a_row: int = 0
    tried: int = 0


class Ledger:
    """Other settings may work where these failed, so a change of them ends a pause."""

    def __init__(self, settings: JudgeSettings) -> None:
        self._settings, self._file = settings, config_folder() / _FILE

    def today(self) -> Day:
        stored, today = read_state(self._file), date.today().isoformat()
        known = {f.name: stored[f.name] for f in fields(Day) if type(stored.get(f.name)) is type(f.default)}
        day = Day(**known) if known.get("day") == today else Day(today)
        if day.tried != (tried := key_of(repr(self._settings))):
            day.tried, day.in_a_row = tried, 0
        return day

    def refusal(self, day: Day, *, background: bool, pauses: bool = True) -> str:
        """Why no call may be made now, if so."""
        limit, left = self._settings.daily_calls, day.failed_at + _PAUSE_SECONDS - time.time()
        mend = f"raise daily_calls in {config_folder() / SETTINGS_FILE}"
        if day.calls >= limit:
            return f"today's limit of calls, {limit:,}, is reached; {mend}"
        if background and day.background_calls >= limit // 2:
            return f"background work has spent its {limit // 2:,} calls for today; {mend}"
        if pauses and day.in_a_row >= _FAILURES_IN_A_ROW and 0 < left <= _PAUSE_SECONDS:
            return f"it is left alone for {left // 60 + 1:.0f} more minutes, after failing: {day.last_failure}"
        return ""

    def charge(self, characters: int, *, background: bool, pauses: bool) -> None:
        """Counts a call that is about to be made, or raises `CommandError`."""
        with self._changing() as day:
            if refusal := self.refusal(day, background=background, pauses=pauses):
                raise CommandError(refusal)
            day.calls += 1
            day.background_calls += background
            day.characters += characters

    def note_ending(self, failure: str) -> None:
        with self._changing() as day:
            day.in_a_row = day.in_a_row + 1 if failure else 0
            if failure:
                day.failures, day.last_failure, day.failed_at = day.failures + 1, failure, time.time()

    @contextlib.contextmanager
    def _changing(self) -> Iterator[Day]:
        """Without a count there would be no limit, so a call that cannot be counted is not made."""
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with in_turn(self._file.parent):
                day = self.today()
                yield day
                write_state(self._file, vars(day))
        except OSError as error:
            raise CommandError(f"its calls cannot be counted in {self._file} ({first_line(error)})") from error
