"""Asking the resident process. Every call starts here, so it uses nothing but the quickest of the standard library.

A request is a dictionary. The reply is a dot every so often while work goes on, then `!` and the result.
Both ends belong to one user, so `marshal` can be trusted.
"""

import marshal
import os
import socket
import stat
import sys
import zlib
from itertools import pairwise

import bd_related

ENTRY = "--resident"  # the first argument of a resident process
BEAT, RESULT = b".", b"!"
SILENCE_SECONDS = 1.0  # after which a resident process counts as hung
# Our libraries read these from the process, so a caller with other values answers by itself.
PROCESS_WIDE = ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "BD_RELATED_CACHE", "HF_HOME", "HF_HUB_CACHE")
_POINTERS = (".git", ".jj/repo")  # files in a worktree, which name its main checkout


def allowed() -> bool:
    return os.environ.get("BD_RELATED_BACKGROUND", "1").strip().lower() not in ("0", "false", "no", "off")


def private_folder(*, create: bool = False) -> str | None:
    """Where this user's sockets are; None unless nobody else can reach it. No variable moves it, so all find it."""
    if sys.platform == "win32":
        return None
    folder = f"/tmp/bd-related-{os.getuid()}"
    try:
        if create and not os.path.lexists(folder):
            os.makedirs(folder, 0o700, exist_ok=True)
        status = os.lstat(folder)
    except OSError:
        return None
    return (
        folder if stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not status.st_mode & 0o77 else None
    )


def signpost_for(arguments: list[str], folder: str = ".") -> str:
    """The name of a link to the socket that served the last such call. It is a guess, which that process checks."""
    after = dict(pairwise(arguments))
    start = after.get("-C") or folder
    place = os.path.abspath(after.get("--tracker") or nearest_project(start) or start)
    joined = [word for word in arguments if word.startswith(("--tracker=", "-C"))]
    settings = [os.environ.get(name, "") for name in ("BEADS_DIR", *PROCESS_WIDE)]
    return f"{zlib.crc32(os.fsencode(' '.join([place, *settings, *(w for w in joined if w != '-C')]))):08x}.link"


def nearest_project(start: str) -> str:
    """The nearest folder that has a `.beads`, or is a worktree of a checkout that may have one; else empty."""
    folder = os.path.abspath(start)
    while not os.path.lexists(f"{folder}/.beads") and not any(os.path.isfile(f"{folder}/{name}") for name in _POINTERS):
        if os.path.dirname(folder) == folder:
            return ""
        folder = os.path.dirname(folder)
    return folder


def installation() -> tuple[list[int], float, str]:
    """Of two of these, the greater is the newer."""
    version = [int(part) for part in bd_related.__version__.split(".") if part.isdigit()]
    return version, os.path.getmtime(bd_related.__file__), bd_related.__file__


def forward(arguments: list[str], given: bytes = b"", folder: str = ".") -> int | None:
    """Prints the resident process's answer and returns its exit code. None when the caller has to answer itself."""
    if not allowed() or sys.stdout is None or sys.stderr is None:
        return None
    try:
        encodings = [sys.stdout.encoding, sys.stderr.encoding]
        request: dict[str, object] = {
            "arguments": arguments,
            "input": given,
            "folder": os.getcwd(),
            "encodings": encodings,
        }
        code, out, err = marshal.loads(ask(signpost_for(arguments, folder), request))
    except (OSError, EOFError, ValueError):
        return None
    for stream, data in ((sys.stdout, out), (sys.stderr, err)):
        stream.buffer.write(data)
        stream.flush()
    return int(code)


def ask(name: str, request: dict[str, object]) -> bytes:
    """Empty when the request was declined. Raises `OSError` when nobody answers."""
    with connected(name) as connection:
        connection.sendall(marshal.dumps({**request, "environment": dict(os.environ), "from": installation()}))
        connection.shutdown(socket.SHUT_WR)
        return received(connection).partition(RESULT)[2]


def connected(name: str) -> socket.socket:
    folder = private_folder()
    if folder is None:
        raise FileNotFoundError(name)
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.settimeout(SILENCE_SECONDS)
        connection.connect(f"{folder}/{name}")
    except OSError:
        connection.close()
        raise
    return connection


def received(connection: socket.socket) -> bytes:
    return b"".join(iter(lambda: connection.recv(65536), b""))
