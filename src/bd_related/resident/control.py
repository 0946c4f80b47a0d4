"""Starting, waking and stopping a resident process, from a caller that answers by itself."""

import contextlib
import os
import signal
import socket
import struct
import sys
import time
from pathlib import Path

from bd_related.cache import key_of
from bd_related.caller import Caller
from bd_related.errors import BdRelatedError
from bd_related.locks import RESIDENT_LOCK, is_held, resident_of
from bd_related.resident import client
from bd_related.sources.source import Source
from bd_related.sync import failures
from bd_related.sync.host import Host

_WAKE_PAUSE = 2.0  # seconds between two calls on it by a server
_STOP_SECONDS = 2.0


class OwnProcess(Host):
    """Leaves background work to the resident process. With a `signpost`, it also leaves it the next such call."""

    def __init__(self, caller: Caller | None = None, *, hurried: bool = False, signpost: str = "") -> None:
        super().__init__(caller, hurried=hurried)
        self._signpost = signpost
        self._woken: dict[Path, float] = {}

    def works_in_background(self, source: Source) -> bool:
        return client.allowed() and bool(source.arguments)

    def attend(self, source: Source, model: str | None, *, behind: bool) -> None:
        just_woken = time.monotonic() - self._woken.get(source.cache, float("-inf")) < _WAKE_PAUSE
        if just_woken or not self.works_in_background(source):
            return
        with contextlib.suppress(OSError):  # an answer never depends on any of this
            wanted = bool(self._signpost) and not self._woken and _put_signpost(self._signpost, source.cache)
            if wanted or behind:
                self._woken[source.cache] = time.monotonic()
                _wake(source, model)


def socket_name(cache: Path) -> str:
    return f"{key_of(str(cache)):016x}.socket"


def peer_of(connection: socket.socket) -> int:
    """The number of the process at the other end; 0 when it is in another namespace."""
    if sys.platform == "linux":
        return int(struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0])
    return connection.getsockopt(0, 2)  # SOL_LOCAL and LOCAL_PEERPID of macOS


def stop(cache: Path) -> bool:
    """Whether there was one. The number in the lock may be another namespace's, so it is never signalled."""
    lock = cache / RESIDENT_LOCK
    if not is_held(lock):
        return False
    process, deadline = 0, time.monotonic() + _STOP_SECONDS
    while not process and is_held(lock) and time.monotonic() < deadline:  # it may only be starting
        with contextlib.suppress(OSError), client.connected(socket_name(cache)) as connection:
            process = peer_of(connection)
        time.sleep(0.01)
    if not process:
        lock.unlink(missing_ok=True)  # which it takes as the sign to leave
        return True
    for number in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError):
            os.kill(process, number)
        deadline = time.monotonic() + _STOP_SECONDS
        while time.monotonic() < deadline:
            if resident_of(cache) != process:
                return True
            time.sleep(0.01)
    raise BdRelatedError(f"the resident process {process} does not end")


def _put_signpost(name: str, cache: Path) -> bool:
    """False where there are no sockets."""
    folder = client.private_folder(create=True)
    if folder is None:
        return False
    socket.socket(socket.AF_UNIX).close()  # a sandbox may forbid it
    link = Path(folder, name)
    link.unlink(missing_ok=True)
    with contextlib.suppress(FileExistsError):
        link.symlink_to(socket_name(cache))
    return True


def _wake(source: Source, model: str | None) -> None:
    with contextlib.suppress(OSError):
        if client.ask(socket_name(source.cache), {"wake": model}):
            return
    import subprocess
    import threading

    with (source.cache / RESIDENT_LOCK).open("ab") as lock:
        if sys.platform != "win32":  # taken here and handed down, so that of many callers one starts a process
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        with contextlib.suppress(ValueError):
            crashed = int((source.cache / RESIDENT_LOCK).read_bytes())
            failures.note_failure(source.cache, failures.RESIDENT, failures.crash_of(crashed, source.cache))
        # -P: the project this runs in may have modules named like ours or our libraries'.
        command = [sys.executable, "-P", "-m", "bd_related", client.ENTRY, *source.arguments, model or ""]
        # Without the first, glibc keeps freed memory for each thread.
        environment = os.environ | {"MALLOC_ARENA_MAX": "1", "PYTHONFAULTHANDLER": "1", "PYTHONPROFILEIMPORTTIME": ""}
        with (source.cache / failures.ERROR_LOG).open("ab") as log:
            process = subprocess.Popen(
                command, stdin=lock, stdout=subprocess.DEVNULL, stderr=log, env=environment, start_new_session=True
            )
        lock.truncate(0)
        lock.write(str(process.pid).encode())
    threading.Thread(target=process.wait, daemon=True).start()  # a server must not collect zombies
