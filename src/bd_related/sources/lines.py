"""An export, however it was saved, as one UTF-8 line for each record."""

import codecs
import io
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import BinaryIO

from bd_related import limits
from bd_related.errors import BdRelatedError
from bd_related.files import decode, encoding_of, megabytes
from bd_related.sources.jsonl import unwrap

_CHUNK = 1024**2
# The array of `bd list --json`, its envelope, or indented objects.
_DOCUMENT = re.compile(rb'\s*(?:\[\s*(?:\{|\]\s*$)|\{[ \t]*[\r\n]|\{\s*"(?:schema_version"\s*:\s*\d+\s*,\s*")?data")')
_SPACE = re.compile(r"\s*")


@dataclass(frozen=True)
class Lines:
    """`unit` is what a position is called in a message: a line, or an item of an array."""

    name: str
    lines: list[bytes]
    unit: str = "line"

    def place(self, position: int) -> str:
        return f"{self.name}, {self.unit} {position + 1}"


def read_lines(file: BinaryIO, name: str) -> Lines:
    chunks = _utf8_chunks(partial(file.read, _CHUNK), name)
    first = next(chunks, b"").removeprefix(codecs.BOM_UTF8)
    if _DOCUMENT.match(first):
        return Lines(name, _items(b"".join(chain([first], chunks)), name), "item")
    lines: list[bytes] = []
    rest = b""
    for chunk in chain([first], chunks):
        data = rest + chunk
        # Reading lines is far quicker than splitting them, but knows no carriage return.
        *whole, rest = (data.splitlines(keepends=True) if b"\r" in data else io.BytesIO(data).readlines()) or [b""]
        if len(data) > limits.LINE_BYTES:
            _check_lines([*whole, rest], len(lines), name)
        lines += map(_bare, whole)
    return Lines(name, [*lines, _bare(rest)])


def check_size(size: int, name: str) -> None:
    if size > limits.FILE_BYTES:
        raise BdRelatedError(f"{name} is larger than the limit of {megabytes(limits.FILE_BYTES)}")


def _check_lines(lines: list[bytes], before: int, name: str) -> None:
    for number, line in enumerate(lines, before + 1):
        if len(line.rstrip(b"\r\n")) > limits.LINE_BYTES:
            raise BdRelatedError(f"{name}, line {number} is longer than the limit of {megabytes(limits.LINE_BYTES)}")


def _bare(line: bytes) -> bytes:
    """Files that were joined with `cat` have a byte order mark in the middle, or an end-of-file mark."""
    return line.strip(b" \t\r\n\x1a").removeprefix(codecs.BOM_UTF8)


def _utf8_chunks(read: Callable[[], bytes], name: str) -> Iterator[bytes]:
    chunk = read()
    encoding = encoding_of(chunk)
    # UTF-8 stays as bytes: most lines are only hashed, and never decoded.
    decoder = None if encoding.startswith("utf-8") else codecs.getincrementaldecoder(encoding)(errors="replace")
    size = 0
    while chunk:
        size += len(chunk)
        check_size(size, name)
        yield decoder.decode(chunk).encode() if decoder else chunk
        chunk = read()


def _items(data: bytes, name: str) -> list[bytes]:
    text = decode(data, "surrogateescape")
    decoder = json.JSONDecoder(strict=False)
    items: list[bytes] = []
    position = 0
    while (position := _skip_space(text, position)) < len(text):
        try:
            value, position = decoder.raw_decode(text, position)
            value = unwrap(value)
            items += (json.dumps(item).encode() for item in (value if isinstance(value, list) else [value]))
        except json.JSONDecodeError as error:
            cause = error.msg.removesuffix(" at")
            raise BdRelatedError(
                f"{name}, line {error.lineno}: cut off or not JSON: {cause}; export it again"
            ) from error
        except (RecursionError, ValueError) as error:
            line = text.count("\n", 0, position) + 1
            raise BdRelatedError(
                f"{name}, line {line}: nested deeper than the limit of {limits.NESTING} levels, or a number is too long"
            ) from error
    return items


def _skip_space(text: str, position: int) -> int:
    found = _SPACE.match(text, position)
    return found.end() if found else position
