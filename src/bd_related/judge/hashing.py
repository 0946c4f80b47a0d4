"""Statements as hashed features: their words, word beginnings and endings, and pairs of neighbours.

A feature is the number of a bucket, so weights for them hold no text. Many statements are hashed at once, since an
index has hundreds of thousands.
"""

import re
import zlib
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Each kind of feature has buckets of its own, about ten for each feature that the labels have twice.
WORDS, BEGINNINGS, ENDINGS, PAIRS, OPENINGS, CIRCUMSTANCES, BUCKETS = (
    n * 1024 for n in (0, 64, 112, 116, 244, 255, 256)
)
_EDGE = "\n"  # stands between two statements, so that a pair can say which word is the first or the last
# A word, a number, a sign, or one character of a script without spaces.
_TOKEN = re.compile(r"[^\W_\u3040-\ud7af]+|\S|\n")
_BEGINNING, _ENDING = 5, 2  # letters
_FIELDS = ("description", "design", "notes", "comment", "close_reason", "commit", "heading", "turn", "other")
_LENGTHS = np.array([2, 3, 5, 7, 11, 15, 22, 31, 45])  # in tokens, about evenly spread on a logarithmic scale
_TEXT_NORM, _CIRCUMSTANCE_VALUE = 2.0, 0.5  # chosen with each tracker left out in turn
_MIXER = 0x9E3779B1  # Knuth's multiplier for hashing


class Features(NamedTuple):
    """A sparse matrix in the form of scipy's CSR: statement i has `buckets[starts[i]:starts[i + 1]]`."""

    values: NDArray[np.float32]
    buckets: NDArray[np.int64]
    starts: NDArray[np.int64]


def features_of(texts: Sequence[str], fields: Sequence[str]) -> Features:
    """A feature counts once in a statement, and those of its text together have the same length in every one."""
    joined = _EDGE.join(["", *(text.replace(_EDGE, " ") for text in texts), ""])
    tokens = _TOKEN.findall(joined.lower().replace("'", "").replace("’", ""))
    places = {token: place for place, token in enumerate(dict.fromkeys(tokens))}
    used = np.fromiter(map(places.__getitem__, tokens), np.intp, len(tokens))
    hashes = np.fromiter(chain.from_iterable(map(_hashes, places)), np.int64).reshape(-1, 3)
    word, beginning, ending = hashes[used].T
    is_edge = used == places[_EDGE]
    owner = np.cumsum(is_edge) - 1
    inside, first, each = ~is_edge, np.flatnonzero(is_edge)[:-1] + 1, np.arange(len(texts))
    field_numbers = np.array([_FIELDS.index(field if field in _FIELDS else "other") for field in fields], int)
    length_steps = np.searchsorted(_LENGTHS, np.bincount(owner[inside], minlength=len(texts)), "right")
    parts = (
        (owner[inside], WORDS + word[inside] % (BEGINNINGS - WORDS)),
        (owner[inside], BEGINNINGS + beginning[inside] % (ENDINGS - BEGINNINGS)),
        (owner[ending > 0], ENDINGS + ending[ending > 0] % (PAIRS - ENDINGS)),
        (owner[:-1], _pair_buckets(word[:-1], word[1:])),
        (each, OPENINGS + ending[first] % (CIRCUMSTANCES - OPENINGS)),
        (each, CIRCUMSTANCES + field_numbers),
        (each, CIRCUMSTANCES + len(_FIELDS) + length_steps),
    )
    keys = np.sort(np.concatenate([owners * BUCKETS + buckets for owners, buckets in parts]))
    owners, buckets = np.divmod(keys[np.diff(keys, prepend=-1) > 0], BUCKETS)
    counts = np.bincount(owners, minlength=len(texts))
    values = np.where(buckets >= OPENINGS, _CIRCUMSTANCE_VALUE, (_TEXT_NORM / np.sqrt(counts))[owners])
    return Features(values.astype(np.float32), buckets, np.append(0, np.cumsum(counts)))


@lru_cache(maxsize=10_000)
def bucket_of(cue: str) -> int:
    """Of one word, or of the pair with which a phrase ends."""
    *before, last = (_hashes(token)[0] for token in _TOKEN.findall(" ".join(cue.split())))
    return int(_pair_buckets(np.array(before[-1]), np.array(last))) if before else WORDS + last % (BEGINNINGS - WORDS)


def _pair_buckets(first: NDArray[np.int64], second: NDArray[np.int64]) -> NDArray[np.int64]:
    return PAIRS + (first * _MIXER + second) % (OPENINGS - PAIRS - 1)


@lru_cache(maxsize=50_000)
def _hashes(token: str) -> tuple[int, int, int]:
    """Of the token, its beginning and its ending; 0 for the ending of a short one."""
    word = token
    if token.isalnum() and not token.isalpha():  # all numbers are one token, and so are all hashes
        word = "0" if token.isdigit() else "0a"
    ending = word[-_ENDING:] if len(word) >= _BEGINNING else ""
    whole, first, last = (zlib.crc32(part.encode(errors="replace")) >> 1 for part in (word, word[:_BEGINNING], ending))
    return whole, first, last
