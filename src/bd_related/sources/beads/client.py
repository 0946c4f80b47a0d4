"""Running `bd`: without side effects, and never past a deadline."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from bd_related.errors import BdRelatedError, first_line
from bd_related.files import decode
from bd_related.sources.jsonl import Json, unwrap
from bd_related.sources.workspace import Workspace

Process = subprocess.Popen[bytes]
_READ_ONLY = "--readonly"
_NOT_IN_EVERY_VERSION = ("--flat", "--include-gates", "--include-infra", "--include-memories", _READ_ONLY)
_FOR_READING = {
    "BD_NO_HOOKS": "1",
    "BD_EXPORT_AUTO": "false",  # 1.0.1 to 1.0.4 export after a read too, and add the file to git
    "BD_EXPORT_GIT_ADD": "false",
    "BD_BACKUP_ENABLED": "false",  # on by default where there is a git remote
    "BD_DOLT_AUTO_COMMIT": "off",  # in batch mode, a bd that is ended commits what others have written
    "BD_ROUTING_MODE": "explicit",  # with contributor routing, `list` would read another tracker than `export`
    "BD_ROUTING_DEFAULT": ".",
    "BD_DISABLE_METRICS": "1",
    "DOLT_METRICS_DISABLED": "1",  # embedded Dolt reports its use once a day
    "BEADS_MAX_ROWS": None,  # a cap, past which a list fails
}
_NICENESS = 10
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
    """Reads that may take `seconds` in all. `refused` collects the flags that this bd does not take.

    With a `copy`, bd reads that `.beads` folder in place of the workspace's.
    """

    def __init__(self, workspace: Workspace, seconds: float) -> None:
        self._workspace, self._started = workspace, time.monotonic()
        self.seconds = seconds
        self.embedded = workspace.dolt_mode == "embedded"
        self.refused = {_READ_ONLY} if workspace.dolt_mode == "proxied-server" else set()
        self.copy: Path | None = None
        self.may_start_server = True

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def run(self, *command: str) -> bytes:
        return output_of(self.together([command])[0])

    def together(self, commands: Sequence[Sequence[str]]) -> list[bytes | BdError]:
        """Each command's output, or why there is none. Only a server takes several at once."""
        outputs = self._attempt(commands)
        return [self._mended(command, output) for command, output in zip(commands, outputs, strict=True)]

    def _mended(self, command: Sequence[str], output: bytes | BdError) -> bytes | BdError:
        """Tries again without a flag that bd says it does not have. Any other refusal of a read-only call stands."""
        if type(output) is not BdError:
            return output
        passed = [flag for flag in _NOT_IN_EVERY_VERSION if flag in self._line(command)]
        if unknown := [flag for flag in passed if re.search(rf"(?:unknown flag:|not support) {flag}", str(output))]:
            self.refused.update(unknown)
            return self._mended(command, self._attempt([command])[0])
        return output

    def _line(self, command: Sequence[str]) -> list[str]:
        return [word for word in (*command, _READ_ONLY, "--sandbox") if word not in self.refused]

    def _attempt(self, commands: Sequence[Sequence[str]]) -> list[bytes | BdError]:
        if self.elapsed >= self.seconds:
            return [self._too_late(command) for command in commands]
        settings = _FOR_READING | ({"BEADS_DIR": str(self.copy)} if self.copy else {})
        settings |= {} if self.may_start_server else {"BEADS_DOLT_AUTO_START": "0"}
        try:
            with contextlib.ExitStack() as stack:
                running = [stack.enter_context(started(self._workspace, self._line(c), settings)) for c in commands]
                if self.copy:  # it holds no lock that others wait for, so it can give way to them
                    with contextlib.suppress(OSError, AttributeError):
                        os.setpriority(os.PRIO_PROCESS, running[0].pid, _NICENESS)
                return [self._collect(process, command) for process, command in zip(running, commands, strict=True)]
        except BdError as error:
            return [error] * len(commands)

    def _collect(self, process: Process, command: Sequence[str]) -> bytes | BdError:
        try:
            return finished(process, command[0], max(self.seconds - self.elapsed, 0.05))
        except subprocess.TimeoutExpired:
            return self._too_late(command)

    def _too_late(self, command: Sequence[str]) -> BdError:
        return BdTimeoutError(f"bd {command[0]} did not answer within {self.seconds:g} s")


def output_of(result: bytes | BdError) -> bytes:
    if isinstance(result, BdError):
        raise result
    return result


def rows(result: bytes | BdError) -> list[Json]:
    """The objects in the `--json` output of `list`, `comments` or `sql`."""
    try:
        value = unwrap(json.loads(decode(output_of(result)), strict=False)) or []
    except (ValueError, RecursionError) as error:
        raise BdError(f"the output of bd is not JSON: {first_line(error)}") from error
    if not isinstance(value, list):
        raise BdError("the output of bd is not a list")
    return [row for row in value if isinstance(row, dict)]


def program_for(workspace: Workspace) -> Path:
    """The bd that the caller's shell would run."""
    caller = workspace.caller
    folders = (str(caller.folder / folder) for folder in os.get_exec_path(caller.environment))
    program = shutil.which("bd", path=os.pathsep.join(folders))
    if program is None:
        raise BdMissingError("bd is not on PATH")
    return Path(program).absolute()


@contextlib.contextmanager
def started(workspace: Workspace, arguments: Sequence[str], settings: Mapping[str, str | None]) -> Iterator[Process]:
    """A bd as the caller would have started it, but for `settings`. It outlives neither this block nor this process."""
    ours = {"BEADS_DIR": str(workspace.home), "BD_RELATED_INSIDE": "1"}
    database = {"BEADS_DOLT_SERVER_DATABASE": workspace.database} if workspace.database else {}
    environment = {**database, **workspace.caller.environment, **ours, **settings}
    with contextlib.ExitStack() as stack:
        try:
            process = subprocess.Popen(
                [program_for(workspace), *arguments],
                cwd=workspace.home.parent,
                env={name: value for name, value in environment.items() if value is not None},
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
