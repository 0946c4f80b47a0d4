"""Finding the `.beads` folder the way bd does."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from bd_related.cache import cache_folder, key_of
from bd_related.caller import Caller
from bd_related.errors import BdRelatedError, NoWorkspaceError
from bd_related.files import read_state, read_text, readable, version_of
from bd_related.sources.trust import is_inside, is_trusted

ARCHIVE_FOLDER, ARCHIVE_FILE, FORGOTTEN_FILE = "related-archive", "archive.duckdb", "related-forgotten.txt"
EXPORTS = ("issues.jsonl", "beads.jsonl")
_DOLT_FOLDERS = ("dolt", "embeddeddolt")
_JJ_POINTER = ".jj/repo"  # a folder in the primary workspace, and in any other a file with its path
_SERVER_VARIABLES = ("BEADS_DOLT_SERVER_MODE", "BEADS_DOLT_SHARED_SERVER")
# Flat or nested under `dolt`. Loading a YAML parser for these two keys would add a tenth to a claim.
_SERVER_SETTING = re.compile(
    r"""^[^#\n]*\b(?:shared-server["']?:\s*["']?(?:true|1)|mode["']?:\s*["']?server)\b""", re.IGNORECASE | re.MULTILINE
)


@dataclass(frozen=True)
class Workspace:
    """`origin` is the folder that was found, whose redirect may have led to `beads`.

    Nothing outside the `boundary`, if there is one, may be read. `code` is the repository from which it was found,
    where that is not the tracker's own.
    """

    beads: Path
    origin: Path
    caller: Caller
    warnings: tuple[str, ...] = ()
    boundary: Path | None = None
    code: Path | None = None

    @cached_property
    def database(self) -> str:
        """The origin's own database on the target's server, which bd keeps when it follows a redirect."""
        if self.origin == self.beads:
            return ""
        own, target = (read_state(b / "metadata.json").get("dolt_database") for b in (self.origin, self.beads))
        return own if isinstance(own, str) and own != target else ""

    @property
    def home(self) -> Path:
        """Where bd is run and our files are kept."""
        return self.origin if self.database else self.beads

    @property
    def cache(self) -> Path:
        return cache_folder(str(self.home), self.home)

    @property
    def export(self) -> Path | None:
        named = read_state(self.beads / "metadata.json").get("jsonl_export")
        # Some versions recorded the audit log here by mistake.
        names = [named] if isinstance(named, str) and named not in ("", "interactions.jsonl") else []
        return next((path for name in (*names, *EXPORTS) if os.path.lexists(path := self.beads / name)), None)

    @cached_property
    def dolt_mode(self) -> str | None:
        """How bd reaches Dolt, where that holds the truth. A fresh clone has the settings but no database."""
        metadata = read_state(self.beads / "metadata.json")
        mode = str(metadata.get("dolt_mode")).lower()
        if mode in ("server", "proxied-server"):
            return mode
        if metadata.get("backend") == "http" or self._names_a_server():
            return "server"
        if (self.beads / "embeddeddolt").is_dir():
            return "embedded"
        if (self.beads / "dolt").is_dir():
            return "embedded" if mode == "embedded" else "server"
        return "server" if metadata.get("backend") == "dolt" and self.export is None else None

    @property
    def names_another_server(self) -> bool:
        """Than the one that bd runs from this folder."""
        is_named = any(self.caller.setting(f"BEADS_DOLT_SERVER_{part}") for part in ("HOST", "PORT", "SOCKET"))
        host = read_state(self.beads / "metadata.json").get("dolt_server_host") or "127.0.0.1"
        return is_named or host not in ("127.0.0.1", "localhost") or self._names_a_server()

    def _names_a_server(self) -> bool:
        """In the caller's variables or in `config.yaml`. Neither holds for a workspace on SQLite."""
        if any(self.beads.glob("*.db")):
            return False
        if any(self.caller.setting(name).lower() in ("1", "true") for name in _SERVER_VARIABLES):
            return True
        config = self.beads / "config.yaml"
        return config.is_file() and _SERVER_SETTING.search(read_text(config)) is not None


def git_stamp(root: Path) -> str:
    """Differs whenever a branch or `HEAD` may have moved; empty outside a repository. It starts no git."""
    if (root / "HEAD").is_file() and (root / "objects").is_dir():  # a bare repository
        common = root
    elif checkout := checkout_of(root):
        common = git_folders(checkout)[1]
    else:
        return ""
    files = [
        common / "HEAD",
        *common.glob("worktrees/*/HEAD"),
        *(common / name for name in ("packed-refs", "reftable/tables.list")),
    ]
    files += [Path(folder, name) for folder, _, names in os.walk(common / "refs/heads") for name in names]
    moved = key_of(" ".join(f"{file} {version_of(file)}" for file in sorted(files)))
    return f"{moved} {version_of(common / 'shallow')}"


def archive_stamp(home: Path) -> str:
    return f"{version_of(home / ARCHIVE_FOLDER / ARCHIVE_FILE)}/{version_of(home / FORGOTTEN_FILE)}"


def depth_of(git_stamps: str) -> str:
    """The parts of some git stamps, one a line, that change when a shallow clone is deepened."""
    return " ".join(stamp.partition(" ")[2] for stamp in git_stamps.splitlines())


def checkout_of(folder: Path) -> Path | None:
    return next((top for top in (folder, *folder.parents) if (top / ".git").exists()), None)


def find_workspace(start: Path, caller: Caller, beads_dir: str = "") -> Workspace:
    """`beads_dir` stands in for the caller's BEADS_DIR."""
    start, named = caller.folder / start, beads_dir or caller.setting("BEADS_DIR")
    warnings: list[str] = []
    with readable(start):
        if not start.is_dir():
            raise BdRelatedError(f"{start} is not a folder")
        if named and (found := workspace_at(caller.folder / named, caller, warnings)):
            return _used_from(found, start.resolve())
        warnings += [f"BEADS_DIR ({named}) holds no workspace and was ignored"] * bool(named)
        tried = []
        for origin in _places_above(start.resolve()):
            if found := workspace_at(origin, caller, warnings):
                found = _used_from(found, origin.parent) if found.origin != found.beads else found
                return confined(found, origin.parent) if caller.guest else found
            tried.append(origin)
        bare = next((f" ({beads} has no {EXPORTS[0]})" for beads in tried if beads.is_dir()), "")
    raise NoWorkspaceError(
        f"no Beads workspace in or above {start.resolve()}{bare}; use -C DIR, --tracker FILE or `bd init`"
    )


def workspace_at(origin: Path, caller: Caller, warnings: list[str]) -> Workspace | None:
    beads = _redirected(origin.absolute(), warnings)
    return Workspace(beads.resolve(), origin.resolve(), caller, tuple(warnings)) if _is_workspace(beads) else None


def confined(workspace: Workspace, project: Path) -> Workspace:
    boundary = checkout_of(project) or project
    if is_trusted(project) or is_trusted(boundary):
        return workspace
    beads, home = workspace.beads, workspace.home
    ours = [*beads.glob("related*"), *home.glob("related*"), *home.glob("related*/*")]
    if not all(is_inside(path, boundary) for path in (beads, workspace.export or beads, *ours)):
        raise BdRelatedError(
            f"{project} keeps its tracker outside the repository; run `bd-related setup` there to allow that"
        )
    return replace(workspace, boundary=boundary)


def _used_from(workspace: Workspace, folder: Path) -> Workspace:
    checkouts = checkout_of(folder), checkout_of(workspace.beads.parent)
    code, own = (top and (main_checkout(top) or top) for top in checkouts)
    return workspace if code == own else replace(workspace, code=checkouts[0] if code and not git_stamp(code) else code)


def _places_above(start: Path) -> Iterator[Path]:
    """Where bd looks, in its order."""
    folders = [start, *start.parents]
    tops = (folder for folder in folders if (folder / ".git").exists() or (folder / _JJ_POINTER).is_file())
    checkout = next(tops, folders[-1])
    main = main_checkout(checkout)
    for folder in folders[: folders.index(checkout) + 1]:
        own = folder / ".beads"
        # A linked worktree has its branch's copy of the export, which is not the live one.
        if main and _redirected(own, []) == own and not _has_database(own):
            yield main / own.relative_to(checkout)
        yield own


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


def main_checkout(folder: Path) -> Path | None:
    """Of a linked worktree or a secondary jj workspace. A bare repository has none, and stands for it."""
    if (folder / _JJ_POINTER).is_file():
        return (folder / ".jj" / read_text(folder / _JJ_POINTER).strip()).resolve().parent.parent
    own, common = git_folders(folder)
    if own == common:
        return None
    shared = common.resolve()
    return shared if shared.name != ".git" and _is_workspace(shared / ".beads") else shared.parent


def git_folders(checkout: Path) -> tuple[Path, Path]:
    """Its own git folder, and the one that it shares with other worktrees."""
    own = checkout / ".git"
    if own.is_file():
        own = checkout / read_text(own).removeprefix("gitdir:").strip()
    return own, own / read_text(own / "commondir").strip() if (own / "commondir").is_file() else own


def _has_database(beads: Path) -> bool:
    return any((beads / name).is_dir() for name in _DOLT_FOLDERS) or any(beads.glob("*.db"))


def _is_workspace(beads: Path) -> bool:
    return any(os.path.lexists(beads / name) for name in ("metadata.json", "config.yaml", *EXPORTS)) or _has_database(
        beads
    )
