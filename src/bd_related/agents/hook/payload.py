"""Reading the JSON that a harness sends, whatever shape it gives a tool's input and response."""

import json
import os
import re
import shlex
from collections.abc import Iterator

Json = dict[str, object]
_FOLDER_KEYS = ("workdir", "dir_path", "directory", "working_directory", "workspace_root")
_EDIT_TOOLS = ("edit", "write", "multiedit", "notebookedit", "replace", "write_file")
_FILE_KEYS = ("file_path", "filePath", "notebook_path")
_PATCHED = re.compile(r"^\*\*\* (?:Update|Add|Delete) File: (.*\S)", re.MULTILINE)


class Payload:
    """An event, mostly a finished tool call. `command` is empty unless the tool is a shell.

    `edited` are the files that it changed. `agent` tells one agent of one harness session from any other.
    """

    def __init__(self, raw: Json, start: str = "") -> None:
        self.raw = raw
        self.event = str(raw.get("hook_event_name") or "")
        self.tool = str(raw.get("tool_name"))
        self.arguments = as_object(raw.get("tool_input"))
        folders = (str(self.arguments.get(key) or "") for key in _FOLDER_KEYS)
        self.shell_folder = os.path.join(start, str(raw.get("cwd") or "."))  # where the next call starts
        self.folder = os.path.join(self.shell_folder, *folders)
        command = self.arguments.get("command") or self.arguments.get("patchText")
        self.command = shlex.join(map(str, command)) if isinstance(command, list) else str(command or "")
        self._response = raw.get("tool_response") or raw.get("tool_output")
        self._error = raw.get("error")
        self.edited: list[str] = []
        if self.tool == "apply_patch":
            self.edited, self.command = _PATCHED.findall(self.command), ""
        elif self.tool.lower() in _EDIT_TOOLS:
            self.edited = [str(self.arguments[key]) for key in _FILE_KEYS if self.arguments.get(key)][:1]
        session = raw.get("session_id") or raw.get("conversation_id")
        self.agent = f"{session} {raw.get('agent_id') or ''}" if session else ""

    @property
    def starts_afresh(self) -> bool:
        """Gemini's `PreCompress` comes before every request, and so is no sign of a compaction."""
        return self.event == "PostCompact" or (
            self.event == "SessionStart" and self.raw.get("source") in ("compact", "clear")
        )

    @property
    def brackets_subagent(self) -> bool:
        """Gemini gives a subagent no ID. Its calls come between the two events of the call that started it."""
        return self.tool == "invoke_agent"

    @property
    def written(self) -> str:
        """The text of an edit, old and new."""
        return "\n".join(
            text for key, value in self.arguments.items() if key not in _FILE_KEYS for text in _texts(value)
        )

    @property
    def output(self) -> str:
        return "\n".join(_texts([self._response, self._error]))

    @property
    def failed(self) -> bool:
        response = as_object(self._response)
        flagged = self._error or response.get("isError") or response.get("error")
        return bool(flagged) or self.output.lstrip().lower().startswith("error")


def as_object(value: object) -> Json:
    """Empty for anything but an object. Some harnesses pass one as a string of JSON."""
    if isinstance(value, str) and value.startswith("{"):
        try:
            value = json.JSONDecoder().raw_decode(value)[0]
        except ValueError:
            return {}
    return value if isinstance(value, dict) else {}


def _texts(value: object) -> Iterator[str]:
    """Every string in a response. One that is a shell's result as JSON is opened; bd's own JSON is not."""
    if isinstance(value, str) and not {"stdout", "output", "exitCode"} & as_object(value).keys():
        yield value
    else:
        for item in value if isinstance(value, list) else as_object(value).values():
            yield from _texts(item)
