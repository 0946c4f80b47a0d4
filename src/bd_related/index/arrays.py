"""Array helpers, and a file of named arrays that is memory-mapped to read and replaced whole to write."""

import json
import mmap
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, Literal

import numpy as np
from numpy.typing import NDArray

from bd_related.files import replacing

Table = NDArray[Any]
Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Keys = NDArray[np.uint64]
Flags = NDArray[np.bool_]  # a yes or no for each row, passage or edge

_BLOCK = 1024**2
_FEW, _MANY = 16, 1000


def positions(ordered: Table, values: Table, side: Literal["left", "right"] = "left") -> Ints:
    """As `np.searchsorted`, which is several times as fast on many values when they are in order too."""
    if min(len(ordered), len(values)) < _MANY:
        return np.searchsorted(ordered, values, side)
    order, found = np.argsort(values), np.empty(len(values), np.intp)
    found[order] = np.searchsorted(ordered, values[order], side)
    return found


def find(sorted_keys: Table, keys: Table) -> Ints:
    """The position of each key, or -1."""
    if not len(sorted_keys):
        return np.full(len(keys), -1)
    at = np.minimum(positions(sorted_keys, keys), len(sorted_keys) - 1)
    return np.where(sorted_keys[at] == keys, at, -1)


def contains(members: Table, keys: Table) -> Flags:
    """As `np.isin`, whose first call costs an import of `numpy.ma`."""
    members = distinct(members)
    if len(members) <= _FEW:
        among_few: Flags = (members[:, None] == keys).any(axis=0)
        return among_few
    return find(members, keys) >= 0


def flagged(places: Table, size: int) -> Flags:
    flags = np.zeros(size, bool)
    flags[places] = True
    return flags


def run_starts(values: Table) -> Ints:
    """Where each run of equal values begins."""
    return np.flatnonzero(np.concatenate(([True], values[1:] != values[:-1]))[: len(values)])


def distinct(values: Table) -> Table:
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def repeats(values: Table) -> Ints:
    """How often each element's value occurs."""
    _, kinds, counts = np.unique(values, return_inverse=True, return_counts=True)
    return counts[kinds]


def joined(tables: Sequence[Table]) -> Table:
    """Tables of records end to end: as bytes, which is many times faster than field by field."""
    return tables[0] if len(tables) == 1 else np.concatenate([t.view(np.uint8) for t in tables]).view(tables[0].dtype)


def sum_by(groups: Table, values: Table | None, size: int) -> Floats:
    return np.bincount(groups, values, size).astype(np.float64, copy=False)


def max_by(groups: Table, values: Table, size: int) -> Floats:
    best = np.zeros(size)
    np.maximum.at(best, groups, values)
    return best


def write_arrays(path: Path, format: int, meta: Mapping[str, Any], arrays: Mapping[str, Table]) -> None:
    """Layout: magic, checksum, header length, JSON header, then each array padded to 8 bytes."""
    blocks = [np.ascontiguousarray(array).reshape(-1).view(np.uint8) for array in arrays.values()]
    header = json.dumps([meta, {name: len(block) for name, block in zip(arrays, blocks, strict=True)}]).encode()
    with replacing(path) as file:
        file.write(_magic(format) + bytes(8) + len(header).to_bytes(8, "little"))
        for block in (memoryview(header), *(block.data for block in blocks)):
            file.write(block)
            file.write(bytes(-len(block) % 8))
        file.flush()
        with open(file.name, "rb") as written:
            checksum = _checksum(written)
        file.seek(len(_magic(format)))
        file.write(checksum)


def read_arrays(path: Path, format: int, types: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Table]] | None:
    """None when the file is missing, damaged or of another format."""
    try:
        with path.open("rb") as file:
            if file.read(16) != _magic(format) + _checksum(file):
                return None
            file.seek(0)
            # Windows cannot replace a file that is mapped.
            data = file.read() if os.name == "nt" else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        size = int.from_bytes(data[16:24], "little")
        meta, sizes = json.loads(data[24 : 24 + size])
        arrays, start = {}, 24
        for name, length in sizes.items():
            start, size = start + size + -size % 8, length
            arrays[name] = np.frombuffer(data, np.uint8, size, start).view(types[name])
    except (OSError, ValueError, KeyError):
        return None
    return meta, arrays


def _magic(format: int) -> bytes:
    return b"bdrel%03d" % format


def _checksum(file: BinaryIO) -> bytes:
    """A plain sum runs at the speed of memory, and notices cut, zeroed and overwritten files."""
    file.seek(16)
    total = 0
    while block := file.read(_BLOCK):
        total = total * 31 + int(np.frombuffer(block, np.uint64, len(block) // 8).sum()) + len(block)
    return (total % 2**64).to_bytes(8, "little")
