"""`.beads/related.toml`: where else decisions live."""

from dataclasses import dataclass
from pathlib import Path

from bd_related.errors import BdRelatedError
from bd_related.files import read_text


@dataclass(frozen=True)
class Settings:
    markdown: tuple[str, ...] = ()
    memories: bool = False
    warnings: tuple[str, ...] = ()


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
    markdown, memories = raw.pop("markdown", []), raw.pop("memories", False)
    globs = [markdown] if isinstance(markdown, str) else markdown
    if not isinstance(globs, list) or not all(isinstance(glob, str) for glob in globs):
        raise BdRelatedError(f'{path}: markdown must be a list of globs, such as ["docs/adr/*.md"]')
    if not isinstance(memories, bool):
        raise BdRelatedError(f"{path}: memories must be true or false, without quotes")
    unknown = (f"{path}: unknown key {key!r} was ignored; the keys are markdown and memories" for key in raw)
    return Settings(tuple(glob.replace("\\", "/") for glob in globs), memories, tuple(unknown))
