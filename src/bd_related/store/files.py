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
]


def wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32, told from a file's first four bytes; None for anything else."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    zeros = [byte == 0 for byte in head[:4]]
    return "utf-16-le" if zeros == [False, True] * 2 else "utf-16-be" if zeros == [True, False] * 2 else None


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
    encoding = wide_encoding(data)
    try:
        text = data.decode(encoding or "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode(encoding or "cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def stamp_of(path: Path) -> str:
    """Differs whenever the file may have changed."""
    status = path.stat()
    # A second write within one tick of the file system's clock would leave all of these as they are.
    tick = 2.0 if status.st_mtime_ns % 10**9 == 0 else 0.02
    unsettled = f":{time.time_ns()}" if abs(time.time() - status.st_ctime) < tick else ""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}{unsettled}"


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write beside `path`, then take its place in one rename."""
    draft = path.with_name(f"{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with draft.open("wb") as file:
            yield file
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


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
