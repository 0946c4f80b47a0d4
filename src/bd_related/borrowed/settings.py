"""`judge.toml`, the presets, and one person's choice for one project. All are in the user's configuration folder."""

import contextlib
import os
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from bd_related.cache import folder_name
from bd_related.errors import BdRelatedError, first_line
from bd_related.files import read_state, read_text, write_state

SETTINGS_FILE = "judge.toml"
_MOST_SECONDS = 300
_CODEX_FEATURES = "hooks plugins apps shell_tool unified_exec multi_agent goals view_image image_generation sleep_tool"
# Each takes away as many tools as its harness allows, with the user's hooks, MCP servers and the saved session.
PRESETS = {
    "claude": [
        *("claude", "-p", "--model", "haiku", "--safe-mode", "--tools", "", "--no-session-persistence"),
        *("--system-prompt", "You judge the records of a software project, and reply with JSON alone."),
    ],
    "codex": [
        *("codex", "exec", "--skip-git-repo-check", "--ephemeral", "--ignore-user-config", "-s", "read-only"),
        *("-c", "model_reasoning_effort=low", "-c", "web_search=disabled"),
        *(word for feature in _CODEX_FEATURES.split() for word in ("--disable", feature)),
    ],
}


@dataclass(frozen=True)
class JudgeSettings:
    command: tuple[str, ...]
    seconds: float = 20.0
    daily_calls: int = 200  # some forty tickets, from their claim to their close


def config_folder() -> Path:
    import platformdirs

    return platformdirs.user_config_path("bd-related")


class Choice:
    """Whether the judge is on for the tracker in `home`, which all its worktrees share. `since` is when it came on."""

    def __init__(self, home: Path) -> None:
        self._file = config_folder() / "projects" / folder_name(str(home)) / "judge.json"
        stored = read_state(self._file)
        self.harnesses: list[str] = stored.get("harnesses", [])
        self.since: float = stored.get("since", time.time())

    @property
    def is_on(self) -> bool:
        return bool(self.harnesses)

    def change(self, harness: str, *, on: bool) -> None:
        self.harnesses = [other for other in self.harnesses if other != harness] + [harness] * on
        if self.harnesses:
            self._file.parent.mkdir(0o700, parents=True, exist_ok=True)
            write_state(self._file, {"harnesses": self.harnesses, "since": int(self.since)})
        else:
            self._file.unlink(missing_ok=True)


def load_judge_settings(harnesses: list[str], projects: list[Path]) -> JudgeSettings:
    """Without a command in the file, it is the preset of the last of `harnesses` that has one."""
    import tomllib

    path = config_folder() / SETTINGS_FILE
    if any(_could_come_with(project, path) for project in projects):
        raise BdRelatedError(f"{path} lies inside the project, and is not read; check XDG_CONFIG_HOME and HOME")
    try:
        raw = tomllib.loads(read_text(path)) if path.exists() else {}
    except (ValueError, RecursionError) as error:
        raise BdRelatedError(f"{path} is not valid TOML: {first_line(error)}") from error
    preset = next((PRESETS[harness] for harness in reversed(harnesses) if harness in PRESETS), None)
    command = raw.pop("command", preset)
    seconds, calls = raw.pop("seconds", JudgeSettings.seconds), raw.pop("daily_calls", JudgeSettings.daily_calls)
    if raw:
        raise BdRelatedError(f"{path}: unknown key {min(raw)!r}; the keys are command, seconds and daily_calls")
    if command is None:
        raise BdRelatedError(
            f'no judge is named; put a line such as command = ["llm"] in {path}, '
            "or run `bd-related setup claude --judge` or `bd-related setup codex --judge`"
        )
    if not isinstance(command, list) or not command or not all(isinstance(word, str) for word in command):
        raise BdRelatedError(f'{path}: command must be a list of words, such as ["ollama", "run", "NAME"]')
    if type(seconds) not in (int, float) or not 0 < seconds <= _MOST_SECONDS:
        raise BdRelatedError(f"{path}: seconds must be a number above 0, and at most {_MOST_SECONDS}")
    if type(calls) is not int or calls < 0:
        raise BdRelatedError(f"{path}: daily_calls must be a whole number, 0 or more")
    return JudgeSettings(tuple(command), float(seconds), calls)


def _could_come_with(project: Path, path: Path) -> bool:
    """A repository can set variables for a hook. But a home folder that is a repository is the user's own."""
    if not path.parent.resolve().is_relative_to(project):
        return False
    if sys.platform == "win32":
        return not Path.home().is_relative_to(project)
    import pwd

    with contextlib.suppress(KeyError):  # an account without an entry
        return not Path(pwd.getpwuid(os.getuid()).pw_dir).resolve().is_relative_to(project)
    return True
