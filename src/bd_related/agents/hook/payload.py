"""Reading the JSON that a harness sends, whatever shape it gives a tool's input and response."""

import json
import os
import shlex
from collections.abc import Iterator

Json = dict[str, object]
_FOLDER_KEYS = ("workdir", "dir_path", "directory", "working_directory", "workspace_root")


class Payload:
    """A finished tool call. `command` is empty unless the tool is a shell."""

    def __init__(self, raw: Json, start: str = "") -> None:
        self.tool = str(raw.get("tool_name"))
        self.arguments = as_object(raw.get("tool_input"))
        folders = (str(self.arguments.get(key) or "") for key in _FOLDER_KEYS)
        self.folder = os.path.join(start, str(raw.get("cwd") or "."), *folders)
        command = self.arguments.get("command")
        self.command = shlex.join(map(str, command)) if isinstance(command, list) else str(command or "")
        self._response = raw.get("tool_response") or raw.get("tool_output")
        self._error = raw.get("error")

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
