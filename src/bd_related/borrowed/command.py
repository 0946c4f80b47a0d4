"""Running a command of the user's, which gets a prompt on standard input. The judge and the memory both do."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from threading import Thread
from typing import IO

from bd_related.errors import BdRelatedError, first_line
from bd_related.files import decode

_REPLY_BYTES = 1024**2
_OF_THE_SESSION = re.compile(
    r".*_PROJECT_DIR|GEMINI_CWD|CLAUDECODE|CLAUDE_CODE_(?:SESSION|ENTRYPOINT).*|(?:OLD)?PWD|BEADS_DIR"
)


class CommandError(BdRelatedError):
    """The local answer takes over. The message holds nothing that the command printed."""


@dataclass(frozen=True)
class Command:
    """It runs in an empty folder inside `config`. No program is taken from the `projects` by its bare name."""

    words: Sequence[str]
    config: Path
    projects: Sequence[Path]
    environment: Mapping[str, str]

    def program(self) -> str:
        found = shutil.which(os.path.expanduser(self.words[0]), path=self._path())
        if found is None or not os.path.isabs(found):
            raise CommandError(f"{self.words[0]} was not found")
        return found

    def output(self, prompt: str, seconds: float, errors: IO[bytes] | None = None) -> str:
        """In an empty folder, or it would read the project's instructions; and marked, so no hook of ours fires."""
        environment = {name: value for name, value in self.environment.items() if not _OF_THE_SESSION.fullmatch(name)}
        environment |= {"BD_RELATED_INSIDE": "1", "PATH": self._path()}
        try:
            with (
                tempfile.TemporaryDirectory(dir=self.config, ignore_cleanup_errors=True) as empty,
                tempfile.TemporaryFile() as given,
            ):
                given.write(prompt.encode(errors="replace"))
                given.seek(0)
                process = subprocess.Popen(
                    [self.program(), *self.words[1:]],
                    cwd=empty,
                    env=environment,
                    stdin=given,
                    stdout=subprocess.PIPE,
                    stderr=errors or subprocess.DEVNULL,
                    start_new_session=True,
                )
                return decode(self._awaited(process, seconds))
        except (OSError, ValueError) as error:
            raise CommandError(f"{self.words[0]} cannot be run ({first_line(error)})") from error

    def _awaited(self, process: subprocess.Popen[bytes], seconds: float) -> bytes:
        """However this ends, the command does not outlive it."""
        output, deadline = Future[bytes](), time.monotonic() + seconds

        def read() -> None:
            with process.stdout or contextlib.nullcontext() as pipe:
                output.set_result(pipe.read(_REPLY_BYTES) if pipe else b"")

        try:
            Thread(target=read, daemon=True).start()
            if len(output.result(seconds)) >= _REPLY_BYTES:
                raise CommandError(f"{self.words[0]} printed more than a megabyte")
            if process.wait(max(deadline - time.monotonic(), 0)):
                raise CommandError(f"{self.words[0]} ended with exit code {process.returncode}")
            return output.result()
        except (TimeoutError, subprocess.TimeoutExpired):
            raise CommandError(f"{self.words[0]} did not answer within {round(seconds, 1):g} s") from None
        finally:
            if process.returncode is None:
                with contextlib.suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL) if hasattr(os, "killpg") else process.kill()
                process.wait()

    def _path(self) -> str:
        """A repository's settings can set PATH, but only to where it can put a program: inside itself."""
        folders = filter(os.path.isabs, os.get_exec_path(self.environment))
        return os.pathsep.join(f for f in folders if not any(map(Path(f).resolve().is_relative_to, self.projects)))
