"""The resident process: it listens, gives each call a thread, and leaves when it is no longer needed."""

import contextlib
import io
import marshal
import os
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn, TextIO

from filelock import FileLock

import bd_related
from bd_related.caller import Caller
from bd_related.errors import BdRelatedError, first_line
from bd_related.files import version_of
from bd_related.locks import RESIDENT_LOCK
from bd_related.resident import client
from bd_related.resident.control import peer_of, socket_name
from bd_related.sources.source import Source, reopen_source
from bd_related.sync import failures
from bd_related.sync.follower import Follower
from bd_related.sync.host import Host
from bd_related.sync.keeper import Keeper

Run = Callable[[list[str], Host, bytes, TextIO, TextIO], int]  # arguments, a host, input, output and errors
IDLE_SECONDS = 1800.0
_TICK_SECONDS = 1.0
_BEAT_SECONDS = client.SILENCE_SECONDS / 5
_LONGEST_CALL = 25.0  # seconds; a query's export may take 15
_FRAMES = 8  # of a traceback in the log
_SWITCH_SECONDS = 0.0002  # how long a call waits for the interpreter while the keeper computes


class DeclinedError(BaseException):
    """The caller has to answer by itself. No `Exception`, so that nothing turns it into a message."""


class _ResidentHost(Host):
    def __init__(self, caller: Caller, own: Source, keeper: Keeper) -> None:
        super().__init__(caller, hurried=True)
        self._own, self._keeper = own, keeper

    def source(self, directory: Path, export: Path | None, beads_dir: str) -> Source:
        if export and (self.caller.folder / export).absolute() != self._own.path:  # it may be the caller's input
            raise DeclinedError
        try:
            return super().source(directory, export, beads_dir)
        except BdRelatedError as error:  # whose message would give a path in another form
            raise DeclinedError from error

    def follower(self, source: Source, model: str | None) -> Follower:
        if source.cache != self._own.cache or not (follower := self._keeper.follower(model)).has_snapshot:
            raise DeclinedError
        return follower

    def other_follower(self, source: Source) -> Follower:
        return self._keeper.beside(source).follower(None)

    def works_in_background(self, source: Source) -> bool:
        return True

    def before_waiting(self) -> None:
        """The command has to end with the caller, who may be stopped at any time."""
        raise DeclinedError

    def attend(self, source: Source, model: str | None, *, behind: bool) -> None:
        self._keeper.attend(source, model, behind=behind)


class Resident:
    """Its standard input is the lock that its starter took."""

    def __init__(self, arguments: list[str], run: Run) -> None:
        *source, model = arguments
        self._run = run
        self._files = [file for file in Path(bd_related.__file__).parent.rglob("*") if file.suffix in (".py", ".json")]
        self._installation, self._code = client.installation(), _code_stamp(self._files)
        self._source = reopen_source(source, Caller(Path.cwd()))
        self._keeper = Keeper(self._source, model or None)
        self._last_call = time.monotonic()
        self._socket: Path | None = None
        self._socket_version = ""

    def serve(self) -> NoReturn:
        """Where nobody can reach it, it only does the background work that is waiting."""
        if sys.platform == "win32":  # there a lock cannot be handed down
            lock = FileLock(self._source.cache / "windows.lock", timeout=0)
            lock.acquire()
        os.chdir(self._source.cache.anchor)
        sys.setswitchinterval(_SWITCH_SECONDS)
        signal.signal(signal.SIGTERM, lambda *_: self._leave())
        threading.excepthook = self._note_fault
        keeping = threading.Thread(target=self._keeper.run, daemon=True)
        keeping.start()
        with contextlib.suppress(OSError):
            self._listen()
        while keeping.is_alive() and self._is_needed():
            time.sleep(_TICK_SECONDS)
        if keeping.is_alive() and time.monotonic() - self._last_call >= IDLE_SECONDS:  # so the last crash is long past
            failures.clear_failure(self._source.cache, failures.RESIDENT)
        self._leave()

    def _note_fault(self, fault: threading.ExceptHookArgs) -> None:
        cache, said = self._source.cache, first_line(fault.exc_value or fault.exc_type())
        failures.log_error(cache, "".join(traceback.format_exception(fault.exc_value, limit=-_FRAMES)))
        failures.note_failure(cache, failures.RESIDENT, f"the resident process met a {fault.exc_type.__name__}: {said}")

    def _listen(self) -> None:
        if folder := client.private_folder(create=True):
            path = Path(folder, socket_name(self._source.cache))
            listener = socket.socket(socket.AF_UNIX)
            path.unlink(missing_ok=True)
            listener.bind(str(path))
            listener.listen()
            self._socket, self._socket_version = path, version_of(path)
            threading.Thread(target=self._accept, args=[listener], daemon=True).start()

    def _has_lock(self) -> bool:
        try:
            return os.path.samestat(os.fstat(0), (self._source.cache / RESIDENT_LOCK).stat())
        except OSError:
            return False

    def _is_needed(self) -> bool:
        may_be_asked = self._has_socket() and time.monotonic() - self._last_call < IDLE_SECONDS
        # An export is gone for a moment while git replaces it. The next call starts a new process then.
        return self._has_lock() and self._source.path.exists() and (may_be_asked or self._keeper.busy)

    def _has_socket(self) -> bool:
        return self._socket is not None and version_of(self._socket) == self._socket_version

    def _leave(self) -> NoReturn:
        """At once: every file is replaced by a rename, and a caller that is cut off answers by itself."""
        with contextlib.suppress(OSError):
            os.ftruncate(0, 0)  # a number that stays in the lock tells of a crash
        with contextlib.suppress(OSError):
            if self._socket and self._has_socket():
                self._socket.unlink()
                for link in self._socket.parent.glob("*.link"):
                    if os.readlink(link) == self._socket.name:
                        link.unlink()
        os._exit(0)

    def _accept(self, listener: socket.socket) -> None:
        while True:
            threading.Thread(target=self._converse, args=[listener.accept()[0]], daemon=True).start()

    def _converse(self, connection: socket.socket) -> None:
        with connection, contextlib.suppress(OSError, EOFError, ValueError):
            connection.settimeout(_LONGEST_CALL)
            request = marshal.loads(client.received(connection))
            if request["from"] > self._installation or _code_stamp(self._files) != self._code or not self._has_lock():
                self._leave()
            if "wake" not in request and not (self._is_like_us(request) and _shares_our_sandbox(connection)):
                return
            self._last_call = started = time.monotonic()
            results: list[object] = []
            working = threading.Thread(target=self._answer, args=[request, results], daemon=True)
            working.start()
            working.join(_BEAT_SECONDS)
            while working.is_alive():
                if time.monotonic() - started > _LONGEST_CALL:
                    failures.log_error(self._source.cache, f"left, since a call took over {_LONGEST_CALL:g} s")
                    self._leave()
                connection.sendall(client.BEAT)
                working.join(_BEAT_SECONDS)
            if results:
                connection.sendall(client.RESULT + marshal.dumps(results))

    def _is_like_us(self, request: dict[str, Any]) -> bool:
        same_settings = all(request["environment"].get(name) == os.environ.get(name) for name in client.PROCESS_WIDE)
        return same_settings and bool(request["from"] == self._installation)

    def _answer(self, request: dict[str, Any], results: list[object]) -> None:
        """After a fault of ours `results` stay empty, and the caller meets it again in its own process."""
        if "wake" in request:
            self._keeper.attend(self._source, request["wake"], behind=True)
            results.append(0)
            return
        host = _ResidentHost(Caller(Path(request["folder"]), request["environment"]), self._source, self._keeper)
        out, err = (io.TextIOWrapper(io.BytesIO(), name, write_through=True) for name in request["encodings"])
        with contextlib.suppress(DeclinedError), self._keeper.giving_way():
            code = self._run(request["arguments"], host, request["input"], out, err)
            results += [code, out.buffer.getvalue(), err.buffer.getvalue()]


def _code_stamp(files: list[Path]) -> list[str]:
    """Changes when the package is installed again or edited in place."""
    return [version_of(file) for file in files]


def _shares_our_sandbox(connection: socket.socket) -> bool:
    """A caller that sees other files or another network would get another answer alone, and must not borrow ours."""
    if sys.platform != "linux":
        return True
    peer = peer_of(connection)
    return all(
        os.readlink(f"/proc/{peer}/ns/{kind}") == os.readlink(f"/proc/self/ns/{kind}") for kind in ("mnt", "net")
    )
