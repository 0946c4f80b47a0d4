"""Running `bd`: read-only, and never past a deadline."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from bd_related.errors import BdRelatedError, first_line
from bd_related.files import decode
from bd_related.sources.jsonl import BadRecordError, Json, load_json, unwrap


class BdError(BdRelatedError):
    """`bd` is missing, failed or did not answer in time."""


class BdMissingError(BdError):
    """`bd` is not installed."""


def run_together(beads: Path, commands: Sequence[Sequence[str]], seconds: float) -> list[bytes | BdError]:
    """Each command's output, or why there is none. They share one deadline."""
    program = shutil.which("bd")
    if program is None:
        return [BdMissingError("bd is not on PATH")] * len(commands)
    environment = os.environ | {"BEADS_DIR": str(beads), "BD_NO_HOOKS": "1", "BD_RELATED_INSIDE": "1"}
    deadline = time.monotonic() + seconds
    running: list[subprocess.Popen[bytes]] = []
    try:
        for command in commands:
            process = subprocess.Popen(
                [program, *command, "--readonly", "--sandbox"],
                cwd=beads.parent,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
            running.append(process)
        return [_collect(p, f"bd {c[0]}", deadline, seconds) for p, c in zip(running, commands, strict=True)]
    except OSError as error:
        return [BdError(f"bd cannot be started: {first_line(error)}")] * len(commands)
    finally:
        for process in running:
            _end(process)


def run(beads: Path, command: Sequence[str], seconds: float) -> bytes:
    [output] = run_together(beads, [command], seconds)
    if isinstance(output, BdError):
        raise output
    return output


def rows(output: bytes | BdError) -> list[Json]:
    """The objects in the `--json` output of `list` or `sql`."""
    if isinstance(output, BdError):
        raise output
    try:
        value = unwrap(load_json(output)) or []
    except BadRecordError as error:
        raise BdError(f"the output of bd is {error}") from error
    if not isinstance(value, list):
        raise BdError("the output of bd is not a list")
    return [row for row in value if isinstance(row, dict)]


def locks_out_others(beads: Path) -> bool:
    """On embedded Dolt, bd 0.63 to 1.0.3 holds one exclusive lock, reads included. An unknown version may too."""
    try:
        found = re.search(rb"(\d+)\.(\d+)\.(\d+)", run(beads, ["version"], 5))
    except BdError:
        return True
    return found is None or (0, 63, 0) <= tuple(map(int, found.groups())) <= (1, 0, 3)


def _collect(process: "subprocess.Popen[bytes]", name: str, deadline: float, seconds: float) -> bytes | BdError:
    try:
        output, errors = process.communicate(timeout=max(deadline - time.monotonic(), 0.05))
    except subprocess.TimeoutExpired:
        return BdError(f"{name} did not answer within {seconds:g} s")
    if process.returncode:
        said = " ".join(decode(errors or output).split())[:160]
        return BdError(f"{name} failed: {said or f'exit code {process.returncode}'}")
    return output


def _end(process: "subprocess.Popen[bytes]") -> None:
    if process.returncode is None:
        with contextlib.suppress(OSError):
            if hasattr(os, "killpg"):
                os.killpg(process.pid, signal.SIGKILL)  # bd may be a wrapper script with children
            process.kill()
        process.wait()
    for pipe in (process.stdout, process.stderr):
        if pipe:
            pipe.close()
