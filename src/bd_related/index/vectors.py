"""One model's vectors, in the one place where they are kept: a byte for each dimension, by text key."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from bd_related.cache import folder_name
from bd_related.embed.models import ModelFiles
from bd_related.index.arrays import Ints, Keys, Table, contains, find, read_arrays, write_arrays
from bd_related.index.segment import Segment

Matrix = NDArray[np.float32]
_FORMAT = 1
BLOCK = 256  # vectors at a time, which as floats stay in the processor's cache


@dataclass(frozen=True)
class Vectors:
    """Sorted by key. A vector is its codes times its scale."""

    model: ModelFiles
    keys: Keys
    scales: Matrix
    codes: Table

    @staticmethod
    def empty(model: ModelFiles) -> "Vectors":
        return Vectors(model, np.empty(0, np.uint64), np.empty(0, np.float32), np.empty((0, 0), np.int8))

    def rows_of(self, keys: Keys) -> Ints:
        return find(self.keys, keys)

    def rows_of_passages(self, segment: Segment) -> Ints:
        """Kept, since a large segment outlasts many small changes."""
        if segment not in self._passage_rows:
            self._passage_rows[segment] = self.rows_of(segment.passages["text_key"])
        return self._passage_rows[segment]

    @cached_property
    def _passage_rows(self) -> WeakKeyDictionary[Segment, Ints]:
        return WeakKeyDictionary()

    def take(self, rows: Ints) -> Matrix:
        matrix: Matrix = self.codes[rows].astype(np.float32)
        matrix *= self.scales[rows, None]
        return matrix

    def blocks(self, rows: Ints) -> Iterator[Matrix]:
        """Some at a time, so that memory stays small."""
        return (self.take(rows[start : start + BLOCK]) for start in range(0, len(rows), BLOCK))

    def dot(self, rows: Ints, vector: Matrix) -> Matrix:
        """einsum, unlike BLAS, gives a row the same result wherever it stands."""
        return np.concatenate([np.empty(0, np.float32), *(np.einsum("ij,j->i", b, vector) for b in self.blocks(rows))])

    def plus(self, keys: Keys, matrix: Matrix) -> "Vectors":
        new = ~contains(self.keys, keys)
        keys, matrix = keys[new], matrix[new]
        scales = np.maximum(np.abs(matrix).max(axis=1), 1e-9) / 127
        codes = np.rint(matrix / scales[:, None]).astype(np.int8)
        keys, scales = np.concatenate((self.keys, keys)), np.concatenate((self.scales, scales))
        codes = np.concatenate((self.codes.reshape(-1, codes.shape[1]), codes))
        order = np.argsort(keys)
        return Vectors(self.model, keys[order], scales[order], codes[order])

    def only(self, keys: Keys) -> "Vectors":
        kept = contains(keys, self.keys)
        return self if kept.all() else Vectors(self.model, self.keys[kept], self.scales[kept], self.codes[kept])


def vectors_path(cache: Path, model: str) -> Path:
    return cache / f"vectors-{folder_name(model)}.bin"


def vectors_files(cache: Path) -> list[Path]:
    """Of every model that this cache has used."""
    return sorted(cache.glob("vectors-*.bin"))


def save_vectors(vectors: Vectors, path: Path) -> None:
    meta = {"model": asdict(vectors.model), "width": vectors.codes.shape[1]}
    write_arrays(path, _FORMAT, meta, {"keys": vectors.keys, "scales": vectors.scales, "codes": vectors.codes})


def load_vectors(path: Path) -> Vectors | None:
    found = read_arrays(path, _FORMAT, {"keys": np.uint64, "scales": np.float32, "codes": np.int8})
    if found is None:
        return None
    meta, arrays = found
    codes = arrays["codes"].reshape(len(arrays["keys"]), meta["width"])
    return Vectors(ModelFiles(**meta["model"]), arrays["keys"], arrays["scales"], codes)
