"""Turning the judge on for one person in one project and its worktrees."""

import shlex
from pathlib import Path

from bd_related.borrowed.command import Command
from bd_related.borrowed.judge import projects_of
from bd_related.borrowed.settings import SETTINGS_FILE, Choice, JudgeSettings, config_folder, load_judge_settings
from bd_related.caller import Caller
from bd_related.errors import BdRelatedError
from bd_related.sources.source import open_source
from bd_related.text.harmless import single_line

_BESIDE_THE_JUDGE = 15  # seconds that a hook needs for bd and for its own work, with some to spare
_SENT = """What is sent to it, with secrets masked:
  at a claim, 2 calls: the ticket and some statements of about 35 others, 20,000 characters at most;
  at an edit that has a note, 1 call: the changed text and the note's statements, about 4,000 characters;
  at a close reason, a comment or a new ticket, 1 call: that text and earlier statements, about 6,000 characters;
  after a close from now on, in the background: its outcome and earlier statements, about 3,000 characters;
  with --memory, at the end of a turn, in the background: the agent's last message, twice."""


class JudgeSetup:
    """Everything is checked here, before any file is changed."""

    def __init__(self, directory: Path, harness: str) -> None:
        caller = Caller(directory.absolute())
        source = open_source(Path(), None, caller)
        self._harness, self._choice, projects = harness, Choice(source.path), projects_of(source, caller)
        self._settings: JudgeSettings = load_judge_settings([*self._choice.harnesses, harness], projects)
        try:
            Command(self._settings.command, config_folder(), projects, caller.environment).program()
        except BdRelatedError as error:
            raise BdRelatedError(f"{error}; put it on PATH, or name a command in {_settings_file()}") from error

    @property
    def timeout(self) -> int:
        """For the hook, in seconds."""
        return round(self._settings.seconds) + _BESIDE_THE_JUDGE

    def turn_on(self) -> str:

        self._choice.change(self._harness, on=True)
        settings = self._settings
        return (
            f"The judge is on, for you in this project and its worktrees. It is this program, and its model's cost is "
            f"yours:\n  {single_line(shlex.join(settings.command))}\n{_SENT}\n"
            f"It gets at most {settings.daily_calls:,} calls a day, and {settings.seconds:g} s for a claim; "
            f"{_settings_file()} can change all three.\n"
            f"`bd-related status` counts the calls. `bd-related setup {self._harness} --judge --remove` turns it off."
        )


def turn_judge_off(directory: Path, harness: str) -> str:
    """Empty if it was not on for this harness."""
    try:
        choice = Choice(open_source(directory, None, Caller()).path)
    except BdRelatedError:
        return ""
    if harness not in choice.harnesses:
        return ""
    choice.change(harness, on=False)
    others = " and ".join(choice.harnesses)
    return f"The judge stays on, since you also set it up for {others}." if others else "The judge is off."


def _settings_file() -> Path:
    return config_folder() / SETTINGS_FILE
