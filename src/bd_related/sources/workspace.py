"""Finding the `.beads` folder the way bd does."""

import os
from dataclasses import dataclass
from pathlib import Path

from bd_related.cache import key_of
from bd_related.errors import BdRelatedError
from bd_related.files import read_state, read_text, readable, version_of

_EXPORTS = ("issues.jsonl", "beads.jsonl")
_DOLT_FOLDERS = ("dolt", "embeddeddolt")


@dataclass(frozen=True)
class Workspace:
    beads: Path
    warnings: tuple[str, ...] = ()

    @property
    def export(self) -> Path | None:
        named = read_state(self.beads / "metadata.json").get("jsonl_export")
        # Some versions recorded the audit log here by mistake.
        names = [named] if isinstance(named, str) and named not in ("", "interactions.jsonl") else []
        return next((path for name in (*names, *_EXPORTS) if os.path.lexists(path := self.beads / name)), None)

    @property
    def dolt_mode(self) -> str | None:
        """`server` or `embedded` where Dolt holds the truth. A fresh clone has the settings but no database."""
        metadata = read_state(self.beads / "metadata.json")
        if metadata.get("dolt_mode") == "server":
            return "server"
        if (self.beads / "embeddeddolt").is_dir():
            return "embedded"
        if (self.beads / "dolt").is_dir():
            return "embedded" if metadata.get("dolt_mode") == "embedded" else "server"
        return "server" if metadata.get("backend") == "dolt" and self.export is None else None


def git_stamp(root: Path) -> str:
    """Differs whenever a branch or `HEAD` may have moved; empty outside a repository. It starts no git."""
    own = next((folder / ".git" for folder in (root, *root.parents) if (folder / ".git").exists()), None)
    if own is None:
        return ""
    own, common = _git_folders(own.parent)
    files = [own / "HEAD", *(common / name for name in ("packed-refs", "reftable/tables.list"))]
    files += [Path(folder, name) for folder, _, names in os.walk(common / "refs/heads") for name in names]
    moved = key_of(" ".join(f"{file} {version_of(file)}" for file in sorted(files)))
    return f"{moved} {version_of(common / 'shallow')}"


def depth_of(git_stamp: str) -> str:
    """The part of a git stamp that changes when a shallow clone is deepened."""
    return git_stamp.partition(" ")[2]


def find_workspace(start: Path, beads_dir: str = "") -> Workspace:
    with readable(start):
        if not start.is_dir():
            raise BdRelatedError(f"{start} is not a folder")
        warnings: list[str] = []
        beads = _named(beads_dir or os.environ.get("BEADS_DIR", ""), warnings) or _walk_up(start.resolve(), warnings)
    if beads is None:
        raise BdRelatedError(
            f"no Beads workspace in or above {start.resolve()}; use -C DIR, --tracker FILE or `bd init`"
        )
    return Workspace(beads.resolve(), tuple(warnings))


def _named(named: str, warnings: list[str]) -> Path | None:
    if not named:
        return None
    beads = _redirected(Path(named).absolute(), warnings)
    if _is_workspace(beads):
        return beads
    warnings.append(f"BEADS_DIR ({named}) holds no workspace and was ignored")
    return None


def _walk_up(start: Path, warnings: list[str]) -> Path | None:
    for folder in (start, *start.parents):
        own = folder / ".beads"
        beads = _redirected(own, warnings)
        main = _main_checkout(folder)
        # A linked worktree has its branch's copy of the export, which is not the live one.
        if main and beads == own and not _has_database(own):
            shared = _redirected(main / ".beads", warnings)
            if _is_workspace(shared):
                return shared
        if _is_workspace(beads):
            return beads
        if (folder / ".git").exists():
            break
    return None


def _redirected(beads: Path, warnings: list[str]) -> Path:
    if not (beads / "redirect").is_file():
        return beads
    lines = (line.strip() for line in read_text(beads / "redirect").splitlines())
    named = next((line for line in lines if line and not line.startswith("#")), None)
    if named is None:
        return beads
    if not (beads.parent / named).is_dir():
        warnings.append(f"{beads / 'redirect'} points to {named}, which does not exist, and was ignored")
        return beads
    return beads.parent / named


def _main_checkout(folder: Path) -> Path | None:
    own, common = _git_folders(folder)
    return None if own == common else common.resolve().parent


def _git_folders(checkout: Path) -> tuple[Path, Path]:
    """Its own git folder, and the one that it shares with other worktrees."""
    own = checkout / ".git"
    if own.is_file():
        own = checkout / read_text(own).removeprefix("gitdir:").strip()
    return own, own / read_text(own / "commondir").strip() if (own / "commondir").is_file() else own


def _has_database(beads: Path) -> bool:
    return any((beads / name).is_dir() for name in _DOLT_FOLDERS) or any(beads.glob("*.db"))


def _is_workspace(beads: Path) -> bool:
    return any(os.path.lexists(beads / name) for name in ("metadata.json", "config.yaml", *_EXPORTS)) or _has_database(
        beads
    )
