"""`.beads/related.toml`: where else decisions live."""

from dataclasses import dataclass
from pathlib import Path

from bd_related import limits
from bd_related.errors import BdRelatedError
from bd_related.files import read_text

_SWITCHES = ("memories", "commits", "archive", "edit_hook", "ask_hook")
_FEWEST_LINES = 10


@dataclass(frozen=True)
class Settings:
    markdown: tuple[str, ...] = ()
    trackers: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    memories: bool = False
    commits: bool = True
    archive: bool = True
    edit_hook: bool = True
    ask_hook: bool = True
    memory_lines: int = 300


def load_settings(beads: Path) -> Settings:
    path = beads / "related.toml"
    if not path.exists():
        return Settings()
    import tomllib

    try:
        raw = {key.lower(): value for key, value in tomllib.loads(read_text(path)).items()}
    except RecursionError as error:
        raise BdRelatedError(f"{path} is nested too deeply") from error
    except ValueError as error:
        raise BdRelatedError(f"{path} is not valid TOML: {error}") from error
    globs = _paths(raw.pop("markdown", []), f'{path}: markdown must be a list of globs, such as ["docs/adr/*.md"]')
    trackers = _paths(raw.pop("trackers", []), f'{path}: trackers must be a list of folders, such as ["../api"]')
    if len(trackers) > limits.TRACKERS:
        raise BdRelatedError(f"{path}: trackers names more than the limit of {limits.TRACKERS} folders")
    switches = {name: raw.pop(name) for name in _SWITCHES if name in raw}
    for name, value in switches.items():
        if not isinstance(value, bool):
            raise BdRelatedError(f"{path}: {name} must be true or false, without quotes")
    lines = raw.pop("memory_lines", Settings.memory_lines)
    if type(lines) is not int or lines < _FEWEST_LINES:
        raise BdRelatedError(f"{path}: memory_lines must be a whole number, {_FEWEST_LINES} or more")
    known = ", ".join(("markdown", "trackers", "memory_lines", *_SWITCHES))
    unknown = (f"{path}: unknown key {key!r} was ignored; the keys are {known}" for key in raw)
    return Settings(globs, trackers, tuple(unknown), memory_lines=lines, **switches)


def _paths(value: object, refusal: str) -> tuple[str, ...]:
    paths = [value] if isinstance(value, str) else value
    if not isinstance(paths, list) or not all(isinstance(path, str) and "\0" not in path for path in paths):
        raise BdRelatedError(refusal)
    return tuple(path.replace("\\", "/") for path in paths)
