"""Reading files as people save them, and writing ours so that nobody sees half of one."""

import codecs
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from bd_related import limits
from bd_related.errors import BdRelatedError, first_line

_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
]
_UNMARKED: dict[tuple[bool, ...], str] = {  # which of the first four bytes are zero, when they hold two ASCII letters
    (False, True, False, True): "utf-16-le",
    (True, False, True, False): "utf-16-be",
}
# The clock of a file system ticks in whole seconds (two on FAT), or else with the kernel's timer.
_COARSE_TICK, _FINE_TICK = 2.0, 0.02


def encoding_of(data: bytes) -> str:
    """UTF-16 or UTF-32 where the first four bytes say so, else UTF-8. Its codec drops a byte order mark."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    return _UNMARKED.get(tuple(byte == 0 for byte in data[:4]), "utf-8")


def decode(data: bytes, errors: str = "replace", *, or_windows: bool = False) -> str:
    """The one way from bytes to text. With `or_windows`, what is not UTF-8 is Windows-1252, as spreadsheets save."""
    encoding = encoding_of(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return data.decode("cp1252" if or_windows and encoding.startswith("utf-8") else encoding, errors)


def is_crlf(text: str) -> bool:
    return 0 < text.count("\r\n") == text.count("\n")


def encode_like(text: str, like: bytes, errors: str) -> bytes:
    """With the encoding, the byte order mark and the line ends of what a file held before."""
    return (text.replace("\n", "\r\n") if is_crlf(decode(like)) else text).encode(encoding_of(like), errors)


def megabytes(size: int) -> str:
    return f"{size // 1024**2:,} MB"


@contextmanager
def readable(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BdRelatedError(f"cannot read {path}: {first_line(error)}") from error


def read_text(path: Path) -> str:
    """A goldset, settings or Markdown file, in UTF-8, UTF-16 or Windows-1252, with plain newlines."""
    with readable(path), path.open("rb") as file:
        data = file.read(limits.SMALL_FILE_BYTES + 1)
    if len(data) > limits.SMALL_FILE_BYTES:
        raise BdRelatedError(f"{path} is larger than the limit of {megabytes(limits.SMALL_FILE_BYTES)}")
    return decode(data, or_windows=True).replace("\r\n", "\n").replace("\r", "\n")


def version_of(path: Path) -> str:
    """Tells apart the files that took one another's place at `path`; empty when there is none."""
    try:
        status = path.stat()
    except OSError:
        return ""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"


def stamp_of(path: Path) -> str:
    """Differs whenever the file may have changed."""
    status = path.stat()
    # A second write within one tick of the file system's clock would leave all of these as they are.
    tick = _COARSE_TICK if status.st_mtime_ns % 10**9 == 0 else _FINE_TICK
    unsettled = f":{time.time_ns()}" if abs(time.time() - status.st_ctime) < tick else ""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}{unsettled}"


@contextmanager
def replacing(path: Path, *, durable: bool = False) -> Iterator[BinaryIO]:
    """Write beside `path`, then take its place in one rename. What is `durable` also outlasts a power cut."""
    draft = path.with_name(f"{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with draft.open("wb") as file:
            yield file
        (put_in_place if durable else os.replace)(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def put_in_place(draft: Path, path: Path) -> None:
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    os.replace(draft, path)
    if os.name != "nt":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def read_state(path: Path) -> dict[str, Any]:
    """A small JSON file of the cache; empty when it is missing or damaged."""
    try:
        state = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return state if isinstance(state, dict) else {}


def write_state(path: Path, state: dict[str, Any]) -> None:
    with replacing(path) as file:
        file.write(json.dumps(state).encode())
