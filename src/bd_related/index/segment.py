"""A segment: some documents as arrays. It never changes; a change makes a new one."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from bd_related.cache import key_of
from bd_related.index.arrays import Flags, Table, distinct
from bd_related.text.numbers import Number
from bd_related.text.tokens import TERM_BYTES

SKETCH_SIZE = 32  # entries; the share that two sketches have in common is then right to about 0.08


class Edge(IntEnum):
    OTHER = 0
    PARENT = 1
    BLOCKS = 2
    DISCOVERED = 3
    DUPLICATES = 4
    SUPERSEDES = 5
    MENTION = 6
    REPLACES = 7
    COVERED = 8


# A key is the hash of a text. A time that has not come is infinite.
DOCUMENT = np.dtype(
    [
        ("key", "u8"),  # of the ID
        ("digest", "u8"),  # of the whole packed document, as it was written
        ("prefix", "u8"),
        ("status", "u8"),
        ("type", "u8"),
        ("task_key", "u8"),  # the text key of the passage that stands for the task
        ("created", "f8"),
        ("started", "f8"),
        ("closed", "f8"),
        ("kind", "i4"),
        ("archived", "?"),
        ("has_erased", "?"),
        ("padding", "u2"),
        ("id_size", "i4"),
        ("record_size", "i4"),
        ("task_sketch", "u2", SKETCH_SIZE),  # a MinHash: equal entries estimate how much two texts overlap
        ("reason_sketch", "u2", SKETCH_SIZE),
    ]
)
PASSAGE = np.dtype(
    [
        ("text_key", "u8"),  # finds its vector; 0 when it gets none
        ("field_key", "u8"),  # of the whole field, to tell when that was pasted on many tickets
        ("visible", "f8"),
        ("row", "i4"),
        ("length", "u2"),  # in terms, without those of a log
        ("field", "u1"),
        ("first", "?"),  # of its field, comment or commit
    ]
)
STATEMENT = np.dtype(
    [
        ("text_key", "u8"),  # to tell when another ticket has the same
        ("passage", "i4"),  # in which it starts
        ("start", "i4"),  # within the whole field
        ("end", "i4"),
        ("length", "u2"),
        ("role", "u1"),
        ("binding", "u1"),  # its chance of that, in percent
    ]
)
NUMBER = np.dtype(
    [
        ("label", "u8"),  # the keys of the label and the shape; 0 for none
        ("shape", "u8"),
        ("written", "S13"),
        ("padded", "?"),
        ("marked", "?"),
        ("next", "?"),
        ("value", "i4"),
        ("statement", "i4"),
    ]
)
EDGE = np.dtype([("target", "u8"), ("visible", "f8"), ("row", "i4"), ("type", "i4")])
TYPES: dict[str, Any] = {
    "documents": DOCUMENT,
    "passages": PASSAGE,
    "statements": STATEMENT,
    "numbers": NUMBER,
    "edges": EDGE,
    "ids": np.uint8,
    "records": np.uint8,
    "terms": f"S{TERM_BYTES}",
    "term_starts": np.int64,
    "posting_statements": np.int32,
    "posting_counts": np.uint8,
}


@dataclass(frozen=True, eq=False)
class Segment:
    """`ids` and `records` hold the documents' IDs and packed forms end to end. A document's passages are adjacent,
    and so are a passage's statements.

    `terms` is sorted. The postings of `terms[i]` start at `term_starts[i]`, in statement order.
    """

    documents: Table
    passages: Table
    statements: Table
    numbers: Table
    edges: Table
    ids: Table
    records: Table
    terms: Table
    term_starts: Table
    posting_statements: Table
    posting_counts: Table


def number_row(number: Number, statement: int) -> tuple[object, ...]:
    """A row of the table NUMBER."""
    keys = name_key(number.label), name_key(number.shape)
    return *keys, number.written.encode(), number.padded, number.marked, number.next, number.value, statement


def name_key(name: str) -> int:
    return key_of(name) if name else 0


def merge_segments(segments: Sequence[Segment], keep: Sequence[Flags]) -> Segment:
    """One segment of the rows that `keep` flags in each, without tokenizing anything again."""
    vocabulary = distinct(np.concatenate([segment.terms for segment in segments]))
    parts: list[dict[str, Table]] = []
    for segment, kept in zip(segments, keep, strict=True):
        firsts = {name: sum(len(part[name]) for part in parts) for name in ("documents", "passages", "statements")}
        parts.append(_kept_part(segment, kept, vocabulary, firsts))
    joined = {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}
    return assemble(vocabulary, joined)


def assemble(vocabulary: Table, tables: dict[str, Table]) -> Segment:
    """A segment from tables whose postings are in statement order; `posting_terms` points into `vocabulary`."""
    terms = tables.pop("posting_terms")
    by_term = np.argsort(terms, kind="stable")
    for name in [name for name in tables if name.startswith("posting_")]:
        tables[name] = tables[name][by_term]
    sizes = np.bincount(terms, minlength=len(vocabulary))
    starts = np.concatenate(([0], np.cumsum(sizes[sizes > 0]))).astype(np.int64)
    return Segment(**tables, terms=vocabulary[sizes > 0], term_starts=starts)


def _kept_part(segment: Segment, kept: Flags, vocabulary: Table, firsts: dict[str, int]) -> dict[str, Table]:
    """What stays of one segment, numbered as in the merged one. `firsts` is where its rows of each table begin."""
    kept_passages = kept[segment.passages["row"]]
    kept_statements = kept_passages[segment.statements["passage"]]
    kept_postings = kept_statements[segment.posting_statements]
    new_rows = _new_numbers(kept, firsts["documents"])
    new_passages = _new_numbers(kept_passages, firsts["passages"])
    new_statements = _new_numbers(kept_statements, firsts["statements"])
    new_terms = np.searchsorted(vocabulary, segment.terms).astype(np.int32)
    passages = segment.passages[kept_passages]
    passages["row"] = new_rows[passages["row"]]
    statements = segment.statements[kept_statements]
    statements["passage"] = new_passages[statements["passage"]]
    numbers = segment.numbers[kept_statements[segment.numbers["statement"]]]
    numbers["statement"] = new_statements[numbers["statement"]]
    edges = segment.edges[kept[segment.edges["row"]]]
    edges["row"] = new_rows[edges["row"]]
    return {
        "documents": segment.documents[kept],
        "passages": passages,
        "statements": statements,
        "numbers": numbers,
        "edges": edges,
        "ids": segment.ids[np.repeat(kept, segment.documents["id_size"])],
        "records": segment.records[np.repeat(kept, segment.documents["record_size"])],
        "posting_terms": np.repeat(new_terms, np.diff(segment.term_starts))[kept_postings],
        "posting_statements": new_statements[segment.posting_statements[kept_postings]],
        "posting_counts": segment.posting_counts[kept_postings],
    }


def _new_numbers(kept: Flags, first: int) -> Table:
    return (np.cumsum(kept) - 1 + first).astype(np.int32)
