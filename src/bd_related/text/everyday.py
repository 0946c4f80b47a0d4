"""How common a term is in everyday language, which a small tracker cannot tell by itself.

The table covers 15 languages. It is derived from the data of wordfreq by Robyn Speer, under CC BY-SA 4.0.
"""

import zlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

EVERYDAY_FILE = Path(__file__).with_name("everyday.bin")
ROW = np.dtype([("hash", "<u4"), ("tenths", "u1")])  # sorted by hash; tenths of a step on the Zipf scale
# On the Zipf scale, 4 is once in 100,000 words ("cache") and 6 once in 1,000 ("make").
UNCOMMON, _COMMON = 4.2, 5.7
EVERYDAY = 0.3  # from here on a word is everyday: "implement" is, and "migration" is not


def everydayness(terms: Sequence[bytes]) -> NDArray[np.float64]:
    """From 0 for a technical word or a name to 1 for one of the commonest. A bare number has 1."""
    hashes, zipfs = _table()
    wanted = np.array([zlib.crc32(term) for term in terms], np.uint32)
    places = np.minimum(np.searchsorted(hashes, wanted), len(hashes) - 1)
    found = np.where(hashes[places] == wanted, zipfs[places] / 10, 0.0)
    is_number = np.array([term.isdigit() for term in terms], bool)
    return np.where(is_number, 1.0, np.clip((found - UNCOMMON) / (_COMMON - UNCOMMON), 0, 1))


@cache
def _table() -> tuple[NDArray[Any], NDArray[Any]]:
    rows = np.fromfile(EVERYDAY_FILE, ROW)
    return rows["hash"].copy(), rows["tenths"]
