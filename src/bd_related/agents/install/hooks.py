"""Our entries in a harness's JSON settings."""

import json
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from bd_related.agents.hook.deadline import USUAL_TIMEOUT
from bd_related.agents.install.command import flags_of, is_ours, line_of, program_for
from bd_related.agents.install.edits import edit
from bd_related.errors import BdRelatedError
from bd_related.files import read_text

Json = dict[str, Any]
_TOOLS = "(claim|update|close|create)"
_CLAUDE_EDITS = "Edit|Write|MultiEdit|NotebookEdit"
_TIMEOUT = "--timeout="
_HOME_VARIABLES = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME"}
_AFRESH = {"SessionStart": "compact|clear"}


@dataclass(frozen=True)
class Harness:
    """`file` is from the project's root, or from the home folder. `events` gives each event's matcher.

    `ticks` are the units of its timeout in a second. With `edit_tools`, their hook can run beside the agent.
    """

    file: str
    events: Mapping[str, str]
    note: str
    ticks: int = 1
    edit_tools: str = ""


HARNESSES = {
    "claude": Harness(
        ".claude/settings.json",
        {
            "PostToolUse": f"^(Bash|{_CLAUDE_EDITS}|mcp__.*__{_TOOLS})$",
            "PostToolUseFailure": "^Bash$",  # a claim still stands when a later command of the same call fails
            **_AFRESH,
        },
        "Claude Code picks the hook up in its next session.",
        edit_tools=_CLAUDE_EDITS,
    ),
    "codex": Harness(
        ".codex/hooks.json",
        {"PostToolUse": f"^(Bash|apply_patch|mcp__.*__{_TOOLS})$", **_AFRESH},
        "Codex skips the hook until you trust the project and approve it with /hooks.",
        edit_tools="apply_patch",
    ),
    "gemini": Harness(
        ".gemini/settings.json",
        {
            "AfterTool": f"^(run_shell_command|replace|write_file|invoke_agent|mcp_.*_{_TOOLS})$",
            "BeforeTool": "^invoke_agent$",  # nothing else tells a subagent's calls from its parent's
        },
        "Gemini CLI picks the hook up in its next session.",
        ticks=1000,
    ),
    "cursor": Harness(
        ".cursor/hooks.json",
        {"postToolUse": f"Shell|Write|MCP:{_TOOLS}"},
        "Cursor needs a trusted workspace. Some builds drop a hook's reply; `bd-related setup agents` works with all.",
    ),
}


def user_file(harness: str) -> Path:
    default = Path.home() / HARNESSES[harness].file
    moved = os.environ.get(_HOME_VARIABLES.get(harness, ""))
    return Path(moved, default.name) if moved else default


def edit_hooks(path: Path, name: str, events: Mapping[str, str], flags: list[str], *, remove: bool) -> str:
    """Our hook with these flags on these events. The hook for the memory and the other one leave each other be."""

    def is_this(handler: object) -> bool:
        line = handler.get("command") if isinstance(handler, dict) else None
        return is_ours(line) and ("--memory" in str(line)) == ("--memory" in flags)

    def add(text: str) -> str:
        settings = _parse(text, path, events)
        taken = _without(settings, is_this)[1]
        entries = [(e, entry) for e in events for entry in _entries(name, events[e], flags, taken.get(e, {}))]
        if all(entry in settings.get("hooks", {}).get(event, []) for event, entry in entries):
            return text
        rest: Json = ({"version": 1} if name == "cursor" else {}) | _without(settings, is_this, events)[0]
        for event, entry in entries:
            rest.setdefault("hooks", {}).setdefault(event, []).append(entry)
        return _dump(rest, text)

    def take_out(text: str) -> str:
        settings = _parse(text, path, events)
        rest, taken = _without(settings, is_this)
        if remove and (extended := [h["command"] for h in taken.values() if flags_of(h["command"]) is None]):
            raise BdRelatedError(
                f"{path} has our hook inside a command of yours ({extended[0][:120]}); take it out by hand"
            )
        return text if not taken else _dump(rest, text) if rest else ""

    return edit(path, add, take_out, remove=remove)


def commands_in(path: Path) -> dict[str, list[str]]:
    """Those of our hooks in a settings file, each with its events. A file that has none may be in any form."""
    text, found = read_text(path) if path.is_file() else "", dict[str, list[str]]()

    def note(event: str, handler: object) -> bool:
        if isinstance(handler, dict) and is_ours(line := handler.get("command")):
            found.setdefault(str(line), []).append(event)
        return False

    for event, entries in _parse(text, path, {}).get("hooks", {}).items() if is_ours(text) else ():
        _without({"hooks": {event: entries}}, partial(note, event))
    return found


def timeout_flag(seconds: int) -> str:
    return f"{_TIMEOUT}{seconds}"


def _entries(name: str, matcher: str, flags: list[str], old: Json) -> list[Json]:
    """What the user added to the `old` handler stays. A hook that has time for the judge lets no edit wait."""
    harness, line, own = HARNESSES[name], old.get("command", ""), flags_of(old["command"]) if old else []
    timeouts = [flag for flag in (*(own or ()), *flags) if flag.startswith(_TIMEOUT)][-1:]
    if own is not None:
        switches = [flag for flag in (*flags, *own) if not flag.startswith(_TIMEOUT)]
        line = line_of([*program_for(name), "hook", name, *dict.fromkeys(switches), *timeouts], name)
    handler = {"command": line, "timeout": USUAL_TIMEOUT * harness.ticks} | old | {"command": line}
    if timeouts:
        handler["timeout"] = int(timeouts[0].removeprefix(_TIMEOUT)) * harness.ticks
    if not timeouts or not harness.edit_tools or harness.edit_tools not in matcher:
        return [_entry(name, matcher, handler)]
    others = matcher.replace(f"|{harness.edit_tools}", "")
    return [_entry(name, others, handler), _entry(name, f"^({harness.edit_tools})$", handler | {"async": True})]


def _entry(name: str, matcher: str, handler: Json) -> Json:
    matching = {"matcher": matcher} if matcher else {}
    return handler | matching if name == "cursor" else matching | {"hooks": [{"type": "command"} | handler]}


def _parse(text: str, path: Path, events: Mapping[str, str]) -> Json:
    try:
        settings = json.loads(text) if text.strip() else {}
    except json.JSONDecodeError as error:
        raise BdRelatedError(
            f"{path}, line {error.lineno} is not plain JSON ({error.msg}); it was left as it is"
        ) from error
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(hooks.get(event, []), list) for event in events):
        raise BdRelatedError(f"{path} does not hold an object with lists under `hooks`; it was left as it is")
    return dict(settings)


def _without(
    settings: Json, is_this: Callable[[object], bool], only: Mapping[str, str] | None = None
) -> tuple[Json, dict[str, Json]]:
    """Also drops the lists and objects that held nothing else. Returns the rest, and each event's handler."""
    taken: dict[str, Json] = {}

    def prune(event: str, value: Any) -> Any:
        if isinstance(value, list):
            kept = [rest for item in value if (rest := prune(event, item)) is not None or item is None]
            return kept if kept or not value else None
        if is_this(value) and (only is None or event in only):
            if event not in taken or (flags_of(value["command"]) is None and not value.get("async")):
                taken[event] = value
            return None
        if isinstance(value, dict) and isinstance(value.get("hooks"), list):
            return None if (hooks := prune(event, value["hooks"])) is None else value | {"hooks": hooks}
        return value

    before = settings.get("hooks", {})
    after = {
        event: rest
        for event, entries in before.items()
        if (rest := prune(event, entries)) is not None or entries is None
    }
    if after or not before:
        return settings | ({"hooks": after} if before else {}), taken
    return {key: value for key, value in settings.items() if key != "hooks"}, taken


def _dump(settings: Json, like: str) -> str:
    """Half a surrogate pair can only be written as an escape, which is how it was read."""
    indent = re.search(r'\n([ \t]+)"', like)
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
    return re.sub("[\ud800-\udfff]", lambda half: half[0] if half[0] in like else f"\\u{ord(half[0]):04x}", text)
