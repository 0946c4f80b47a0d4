"""Cutting text into short verbatim spans."""

import re
from collections.abc import Iterator, Sequence

Span = tuple[int, int]


def short_spans(text: str, span: Span, most_bytes: int, breaks: Sequence[re.Pattern[str]]) -> Iterator[Span]:
    """Cuts from the front, at the first kind of break that the second half of a piece has.

    So appending to a text leaves its earlier spans as they were. A span has no white space at its ends.
    """
    start, end = span
    while start < end:
        window = text[start : min(start + most_bytes, end)]
        if not window.isascii():
            window = window.encode()[:most_bytes].decode(errors="ignore")
        size = len(window)
        if start + size < end:
            ends = ([found.end() for found in pattern.finditer(window, size // 2)] for pattern in breaks)
            size = next((found[-1] for found in ends if found), size)
        piece = window[:size]
        if piece.strip():
            yield start + size - len(piece.lstrip()), start + len(piece.rstrip())
        start += size


def merged(spans: Sequence[Span]) -> list[Span]:
    """In order, with those that overlap joined."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start < joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined
