"""Running `bd`: without side effects, and never past a deadline."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Collection, Iterator, Sequence

from bd_related.errors import BdRelatedError, first_line
from bd_related.files import decode
from bd_related.sources.jsonl import BadRecordError, Json, load_json, unwrap
from bd_related.sources.workspace import Workspace

Process = subprocess.Popen[bytes]
_READ_ONLY = "--readonly"
_NOT_IN_EVERY_VERSION = ("--flat", "--include-gates", "--include-memories")
_FOR_READING = {
    "BD_NO_HOOKS": "1",
    "BD_EXPORT_AUTO": "false",  # 1.0.1 to 1.0.3 export after every command, and add the file to git
    "BD_EXPORT_GIT_ADD": "false",
    "BD_ROUTING_MODE": "explicit",  # with contributor routing, `list` would read another tracker than `export`
    "BD_ROUTING_DEFAULT": ".",
}
_GRACE_SECONDS = 0.5  # between SIGTERM, on which bd closes its database, and SIGKILL
# Its input ends when we do, however that happens. Then it ends the process group of that bd.
_WATCHER = 'read _; kill -s TERM -- "-$0" && sleep 1 && kill -s KILL -- "-$0"'


class BdError(BdRelatedError):
    """`bd` is missing, failed or did not answer in time."""


class BdMissingError(BdError):
    """`bd` is not installed."""


class BdTimeoutError(BdError):
    """`bd` did not answer in time."""


class Bd:
    """Reads that share one deadline. `refused` collects the flags that this bd does not take."""

    def __init__(self, workspace: Workspace, seconds: float, refused: Collection[str] = ()) -> None:
        self._workspace = workspace
        self._seconds, self._deadline = seconds, time.monotonic() + seconds
        self.embedded = workspace.dolt_mode == "embedded"
        self.refused = {*refused, *[_READ_ONLY] * (workspace.dolt_mode == "proxied-server")}

    def run(self, *command: str) -> bytes:
        return output_of(self.together([command])[0])

    def together(self, commands: Sequence[Sequence[str]]) -> list[bytes | BdError]:
        """Each command's output, or why there is none. An embedded database takes them one at a time."""
        groups = [[command] for command in commands] if self.embedded else [commands]
        outputs = [output for group in groups for output in self._attempt(group, self.refused)]
        return [self._mended(command, output) for command, output in zip(commands, outputs, strict=True)]

    def locks_out_others(self) -> bool:
        """On embedded Dolt, bd 0.63 to 1.0.3 holds one exclusive lock, reads included. An unknown version may too."""
        if not self.embedded:
            return False
        [output] = self._attempt([["version"]], self.refused)
        found = re.search(rb"(\d+)\.(\d+)\.(\d+)", output) if isinstance(output, bytes) else None
        return found is None or (0, 63, 0) <= tuple(map(int, found.groups())) <= (1, 0, 3)

    def _mended(self, command: Sequence[str], output: bytes | BdError) -> bytes | BdError:
        """Tries again without a flag that is unknown; and without --readonly, with which bd starts no server."""
        if type(output) is not BdError:
            return output
        usable = [flag for flag in _NOT_IN_EVERY_VERSION if flag in command and flag not in self.refused]
        if unknown := [flag for flag in usable if f"unknown flag: {flag}" in str(output)]:
            self.refused.update(unknown)
            return self._mended(command, self._attempt([command], self.refused)[0])
        if _READ_ONLY in self.refused or (command[0] == "sql" and not re.search("read.?only", str(output))):
            return output
        [again] = self._attempt([command], {*self.refused, _READ_ONLY})
        if isinstance(again, bytes) or "unknown flag" in str(again):
            self.refused.add(_READ_ONLY)
            return self._mended(command, again)
        return again

    def _attempt(self, commands: Sequence[Sequence[str]], refused: Collection[str]) -> list[bytes | BdError]:
        if time.monotonic() >= self._deadline:
            return [self._too_late(command) for command in commands]
        lines = [[word for word in (*command, _READ_ONLY, "--sandbox") if word not in refused] for command in commands]
        try:
            with contextlib.ExitStack() as stack:
                running = [stack.enter_context(started(self._workspace, line, _FOR_READING)) for line in lines]
                return [self._collect(process, line) for process, line in zip(running, lines, strict=True)]
        except BdError as error:
            return [error] * len(commands)

    def _collect(self, process: Process, command: Sequence[str]) -> bytes | BdError:
        try:
            return finished(process, command[0], max(self._deadline - time.monotonic(), 0.05))
        except subprocess.TimeoutExpired:
            return self._too_late(command)

    def _too_late(self, command: Sequence[str]) -> BdError:
        return BdTimeoutError(f"bd {command[0]} did not answer within {self._seconds:g} s")


def output_of(result: bytes | BdError) -> bytes:
    if isinstance(result, BdError):
        raise result
    return result


def rows(result: bytes | BdError) -> list[Json]:
    """The objects in the `--json` output of `list`, `comments` or `sql`."""
    try:
        value = unwrap(load_json(output_of(result))) or []
    except BadRecordError as error:
        raise BdError(f"the output of bd is {error}") from error
    if not isinstance(value, list):
        raise BdError("the output of bd is not a list")
    return [row for row in value if isinstance(row, dict)]


@contextlib.contextmanager
def started(workspace: Workspace, arguments: Sequence[str], settings: dict[str, str]) -> Iterator[Process]:
    """A bd as the caller would have started it. It outlives neither this block nor this process."""
    caller = workspace.caller
    folders = (str(caller.folder / folder) for folder in os.get_exec_path(caller.environment))
    program = shutil.which("bd", path=os.pathsep.join(folders))
    if program is None:
        raise BdMissingError("bd is not on PATH")
    ours = {"BEADS_DIR": str(workspace.home), "BD_RELATED_INSIDE": "1"}
    database = {"BEADS_DOLT_SERVER_DATABASE": workspace.database} if workspace.database else {}
    with contextlib.ExitStack() as stack:
        try:
            process = subprocess.Popen(
                [os.path.abspath(program), *arguments],
                cwd=workspace.home.parent,
                env={**database, **caller.environment, **settings, **ours},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise BdError(f"bd cannot be started: {first_line(error)}") from error
        stack.enter_context(process)
        with contextlib.suppress(OSError):  # Windows has no such shell
            watcher = subprocess.Popen(
                ["/bin/sh", "-c", _WATCHER, str(process.pid)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            stack.enter_context(watcher)
            stack.callback(watcher.kill)
        stack.callback(_end, process)
        yield process


def finished(process: Process, name: str, seconds: float) -> bytes | BdError:
    """Raises `subprocess.TimeoutExpired` when it takes longer."""
    output, errors = process.communicate(timeout=seconds)
    if process.returncode:
        said = " ".join(decode(errors or output).split())[:160]
        return BdError(f"bd {name} failed: {said or f'exit code {process.returncode}'}")
    return output


def _end(process: Process) -> None:
    """The whole process group, since bd may be a wrapper script with children."""
    if process.returncode is not None:
        return
    if not hasattr(os, "killpg"):
        process.kill()
        return
    try:
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(_GRACE_SECONDS)
    finally:
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
