"""How rare a term is, by the tickets that use it and by how common it is in everyday language."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bd_related.text.everyday import everydayness

# A handful of tickets cannot tell rare words from common ones: they count as the start of a larger tracker, in which
# half of the tickets use a word such as "add" or "make".
_SMALLEST_TRACKER = 30
_EVERYDAY_DISCOUNT = 0.6  # chosen on the goldsets


def idf(everyday: NDArray[np.float64], rows_with: NDArray[Any] | int, rows: int) -> NDArray[np.float64]:
    """The inverse document frequency. It is positive even for a term in every ticket, so that any match counts."""
    expected = np.maximum(rows_with, everyday**2 * _SMALLEST_TRACKER / 2)
    return np.log((max(rows, _SMALLEST_TRACKER) + 1) / (expected + 0.5))


def rarity(terms: Sequence[bytes], rows_with: NDArray[Any] | int = 1, rows: int = 0) -> NDArray[np.float64]:
    """The same on a scale from 0 to 1, which a technical word of one ticket has. It needs no tracker."""
    everyday = everydayness(terms)
    share = idf(everyday, np.maximum(rows_with, 1), rows) / idf(np.zeros(1), 1, rows)
    return share * (1 - _EVERYDAY_DISCOUNT * everyday)
