"""Opting in: a hook in a harness's project settings, or a few lines in AGENTS.md."""

import json
import re
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bd_related.agents.install.edits import edit
from bd_related.errors import BdRelatedError

_OURS = re.compile(r"bd[-_]related(?:\.exe)?['\"]? hook ")
_TOOLS = "(claim|update|close)"
_BEGIN, _END = "<!-- bd-related:begin -->", "<!-- bd-related:end -->"
# A begin marker that has lost its end opens no block: what follows it is the user's.
_BLOCK = re.compile(rf"\n?{_BEGIN}(?:(?!{_BEGIN}).)*?{_END}\r?\n?", re.DOTALL)
_GUIDE = f"""{_BEGIN}
## Earlier decisions

- After claiming a ticket, run `bd-related ID` and read the decisions it quotes before you start.
- Before filing a ticket or settling a question, run `bd-related search "a few words"`.
- When closing a ticket, put what was decided and what stays open in `--reason`.
{_END}
"""


@dataclass(frozen=True)
class Harness:
    file: str
    events: tuple[str, ...]
    matcher: str
    timeout: int
    note: str


HARNESSES = {
    "claude": Harness(
        ".claude/settings.json",
        ("PostToolUse", "PostToolUseFailure"),  # a claim still stands when a later command of the same call fails
        f"^(Bash|mcp__.*__{_TOOLS})$",
        10,
        "Claude Code picks the hook up in its next session.",
    ),
    "codex": Harness(
        ".codex/hooks.json",
        ("PostToolUse",),
        f"^(Bash|mcp__.*__{_TOOLS})$",
        10,
        "Codex skips the hook until you trust the project and approve it with /hooks. "
        "It may also need `hooks = true` under [features] in its config.",
    ),
    "gemini": Harness(
        ".gemini/settings.json",
        ("AfterTool",),
        f"^(run_shell_command|mcp_.*_{_TOOLS})$",
        10_000,  # milliseconds
        "Gemini CLI picks the hook up in its next session.",
    ),
    "cursor": Harness(
        ".cursor/hooks.json",
        ("postToolUse",),
        f"Shell|MCP:{_TOOLS}",
        10,
        "Cursor needs a trusted workspace. Some builds drop a hook's reply; `bd-related setup agents` works with all.",
    ),
}


def project_root(start: Path) -> Path:
    if not start.is_dir():
        raise BdRelatedError(f"{start} is not a folder")
    start = start.resolve()
    return next((f for f in (start, *start.parents) if (f / ".beads").is_dir() or (f / ".git").exists()), start)


def own_command() -> str:
    """This installation, whatever PATH is."""
    script = shutil.which("bd-related", path=str(Path(sys.executable).parent))
    return shlex.join([script] if script else [sys.executable, "-P", "-m", "bd_related"])


def set_up_guide(root: Path, *, remove: bool) -> str:
    def add(text: str) -> str:
        # The whole block, with the line break before it, is ours: taking it out leaves the rest as it was.
        block = f"\n{_GUIDE}" if _BLOCK.sub("", text) else _GUIDE
        return _BLOCK.sub(lambda _: block, text, 1) if _BLOCK.search(text) else text + block

    def take_out(text: str) -> str:
        def gap(block: re.Match[str]) -> str:
            """Text that the user added after the block must not run into the line before it."""
            before, after = text[: block.start()], text[block.end() :]
            return "\n" if before and after and not before.endswith("\n") else ""

        return _BLOCK.sub(gap, text)

    return edit(root / "AGENTS.md", add, take_out, remove=remove)


def set_up_hook(root: Path, name: str, *, remove: bool) -> str:
    harness = HARNESSES[name]
    path = root / harness.file

    def add(text: str) -> str:
        settings = _parse(text, path)
        entry = _entry(name, harness)
        if all(entry in settings.get("hooks", {}).get(event, []) for event in harness.events):
            return text
        settings = ({"version": 1} if name == "cursor" else {}) | _without_ours(settings)
        for event in harness.events:
            settings.setdefault("hooks", {}).setdefault(event, []).append(entry)
        return _dump(settings, text)

    def take_out(text: str) -> str:
        settings = _parse(text, path)
        rest = _without_ours(settings)
        return text if rest == settings else _dump(rest, text) if rest else ""

    changes = edit(path, add, take_out, remove=remove)
    return changes if remove else f"{changes}\n{harness.note}"


def _entry(name: str, harness: Harness) -> dict[str, Any]:
    found = shutil.which("bd-related")
    # The bare name also works for teammates, but no virtual environment is on a harness's PATH, and Cursor has its own.
    bare = found and name != "cursor" and not (Path(found).parents[1] / "pyvenv.cfg").exists()
    handler = {"command": f"{'bd-related' if bare else own_command()} hook {name}", "timeout": harness.timeout}
    if name == "cursor":
        return handler | {"matcher": harness.matcher}
    return {"matcher": harness.matcher, "hooks": [{"type": "command"} | handler]}


def _parse(text: str, path: Path) -> dict[str, Any]:
    try:
        settings = json.loads(text) if text.strip() else {}
    except json.JSONDecodeError as error:
        raise BdRelatedError(
            f"{path}, line {error.lineno} is not plain JSON ({error.msg}); it was left as it is"
        ) from error
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    events = {event for harness in HARNESSES.values() for event in harness.events}
    if not isinstance(hooks, dict) or not all(isinstance(hooks.get(event, []), list) for event in events):
        raise BdRelatedError(f"{path} does not hold an object with lists under `hooks`; it was left as it is")
    return dict(settings)


def _without_ours(settings: dict[str, Any]) -> dict[str, Any]:
    """Also drops the lists and objects that held nothing else."""

    def prune(value: Any) -> Any:
        if isinstance(value, list):
            kept = [rest for item in value if (rest := prune(item)) is not None or item is None]
            return kept if kept or not value else None
        if isinstance(value, dict) and _OURS.search(str(value.get("command"))):
            return None
        if isinstance(value, dict) and isinstance(value.get("hooks"), list):
            return None if (hooks := prune(value["hooks"])) is None else value | {"hooks": hooks}
        return value

    before = settings.get("hooks", {})
    after = {
        event: rest for event, entries in before.items() if (rest := prune(entries)) is not None or entries is None
    }
    if after or not before:
        return settings | ({"hooks": after} if before else {})
    return {key: value for key, value in settings.items() if key != "hooks"}


def _dump(settings: dict[str, Any], like: str) -> str:
    indent = re.search(r'\n([ \t]+)"', like)
    return json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
