"""The command line by which a harness or the shim starts this installation."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

_WORD = r"""(?:'[^']*'|"[^"]*"|[^\s'";&|=])+"""
_PROGRAM = rf"(?:& |cmd /c )?{_WORD}(?: -P)?(?: -m bd_related)?"
_PLAIN = re.compile(
    rf"{_PROGRAM} hook \w+(?: --memory {_WORD})?((?: --(?:no-vectors|user|timeout=\d+))*)", re.IGNORECASE
)
_OURS = re.compile(r"bd[-_]related(?:\.exe)?['\"]? hook ", re.IGNORECASE)


def own_words() -> list[str]:
    """This installation, whatever PATH is."""
    script = shutil.which("bd-related", path=str(Path(sys.executable).parent))
    return [script] if script else [sys.executable, "-P", "-m", "bd_related"]


def program_for(harness: str, path: str | None = None) -> list[str]:
    """The bare name also works for teammates. But no virtual environment is on a harness's PATH; Cursor has its own."""
    found = shutil.which("bd-related", path=path)
    is_on_path = found and harness != "cursor" and not (Path(found).parents[1] / "pyvenv.cfg").exists()
    return ["bd-related"] if is_on_path else own_words()


def line_of(words: list[str], harness: str, *, windows: bool = os.name == "nt") -> str:
    """On Windows, Claude Code runs it in Git's bash, Codex in cmd or PowerShell, and the others in PowerShell."""
    if not windows:
        return shlex.join(words)
    program, rest = (
        words[0].replace("\\", "/"),
        " ".join(f'"{word}"' if re.search(r"[ \\]", word) else word for word in words[1:]),
    )
    if re.fullmatch(r"[\w:/.~-]+", program):
        return f"{program} {rest}"
    if harness == "claude":
        return f"{shlex.quote(program)} {rest}"
    if harness == "codex":
        return f'cmd /c "{words[0]}" {rest}'
    return "& '" + words[0].replace("'", "''") + f"' {rest}"


def ask_command(harness: str, path: str | None = None) -> str:
    """How `ask` begins in an agent's shell, and so what a permission rule has to allow."""
    return line_of([*program_for(harness, path), "ask"], harness)


def is_ours(line: object) -> bool:
    return isinstance(line, str) and _OURS.search(line) is not None


def flags_of(line: str) -> list[str] | None:
    """None when the user has added more to our line than flags of ours."""
    plain = _PLAIN.fullmatch(line.strip())
    return plain[1].split() if plain else None
