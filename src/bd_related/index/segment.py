"""Some tickets as arrays: their rows, passages, edges and postings."""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from bd_related.index.arrays import Table, distinct
from bd_related.index.mentions import REPLACES, Mentions, prefix_of
from bd_related.index.passages import Field, Passage, model_text, passages_of
from bd_related.index.tokens import TERM_BYTES, count_terms
from bd_related.store import ticket as kinds
from bd_related.store.cache import digest, key_of
from bd_related.store.ticket import Link, Ticket

MENTION = "mention"
SKETCH = 32
_MIXERS = np.array([key_of(str(n)) | 1 for n in range(SKETCH)], np.uint64)


class Edge(IntEnum):
    OTHER = 0
    PARENT = 1
    BLOCKS = 2
    DISCOVERED = 3
    DUPLICATES = 4
    SUPERSEDES = 5
    MENTION = 6
    REPLACES = 7


EDGES = {
    kinds.PARENT: Edge.PARENT,
    kinds.BLOCKS: Edge.BLOCKS,
    kinds.DISCOVERED: Edge.DISCOVERED,
    kinds.DUPLICATES: Edge.DUPLICATES,
    kinds.SUPERSEDES: Edge.SUPERSEDES,
    MENTION: Edge.MENTION,
    REPLACES: Edge.REPLACES,
}
# Keys are hashes of text. A time that has not come is infinite. `head` is the text key of the passage that stands
# for the task. A sketch is a MinHash: the share of equal entries estimates how much two texts overlap.
TICKET = np.dtype(
    [(name, "u8") for name in ("key", "digest", "prefix", "status", "type", "head")]
    + [(name, "f8") for name in ("created", "started", "closed")]
    + [("id_size", "i4"), ("record_size", "i4"), ("task_sketch", "u2", SKETCH), ("reason_sketch", "u2", SKETCH)]
)
# `text` keys the vector; `wording` keys the whole field, to tell when it was pasted on many tickets.
PASSAGE = np.dtype(
    [
        ("text", "u8"),
        ("wording", "u8"),
        ("visible", "f8"),
        ("ticket", "i4"),
        ("length", "u2"),
        ("field", "u1"),
        ("first", "?"),
    ]
)
EDGE = np.dtype([("target", "u8"), ("visible", "f8"), ("ticket", "i4"), ("type", "i4")])
TYPES: dict[str, Any] = {
    "tickets": TICKET,
    "passages": PASSAGE,
    "edges": EDGE,
    "ids": np.uint8,
    "records": np.uint8,
    "terms": f"S{TERM_BYTES}",
    "term_starts": np.int64,
    "posting_passages": np.int32,
    "posting_counts": np.uint8,
}


@dataclass(frozen=True)
class Segment:
    """A ticket's passages are adjacent. The postings of `terms[i]` start at `term_starts[i]`, in passage order."""

    tickets: Table
    passages: Table
    edges: Table
    ids: Table
    records: Table
    terms: Table
    term_starts: Table
    posting_passages: Table
    posting_counts: Table


def label_term(label: str) -> bytes:
    """A term that no text can give, for the label filter."""
    return b"=%x" % key_of(label.casefold())


def links_of(ticket: Ticket, passages: Sequence[Passage], mentions: Mentions) -> Iterator[Link]:
    """Declared links, and those found in the text, each dated by when it became visible."""
    for link in ticket.links:
        yield Link(link.target, link.type, ticket.created) if link.type == kinds.PARENT else link
    if ticket.closed is not None:
        yield from (
            Link(id, type, ticket.closed) for type, id in mentions.replacements(ticket.close_reason) if id != ticket.id
        )
    for text, visible in dict.fromkeys((passage.whole, passage.visible) for passage in passages):
        yield from (Link(id, MENTION, visible) for id in mentions.take(text)[1] if id != ticket.id)


def build_segment(tickets: Sequence[Ticket], mentions: Mentions) -> Segment:
    rows, passage_rows, edges, records = [], [], [], []
    terms: list[bytes] = []
    counts: list[int] = []
    sizes: list[int] = []
    for row, ticket in enumerate(tickets):
        passages = passages_of(ticket)
        task: set[bytes] = set()
        reason: set[bytes] = set()
        text_keys = [key_of(text) if (text := model_text(ticket, p, mentions)) else 0 for p in passages]
        wordings = {whole: key_of(whole.strip()) for whole in {passage.whole for passage in passages}}
        for n, passage in enumerate(passages):
            found = count_terms(mentions.take(passage.text)[0])
            if passage.field == Field.STOCK_REASON:
                found = Counter({term: 1 for term in found if len(term) > 2 and not term.isalpha() and term.isascii()})
            length = min(found.total(), 65535)
            if passage.field == Field.CLOSE_REASON:
                reason.update(found)
            elif passage.field in (Field.TITLE, Field.DESCRIPTION, Field.DESIGN):
                task.update(found)
            elif passage.field == Field.LABELS:
                found.update(map(label_term, ticket.labels))
            first = n == 0 or passages[n - 1].whole != passage.whole or passages[n - 1].field != passage.field
            passage_rows.append(
                (text_keys[n], wordings[passage.whole], passage.visible, row, length, passage.field, first)
            )
            terms += found
            counts += found.values()
            sizes.append(len(found))
        for link in links_of(ticket, passages, mentions):
            edges.append((key_of(link.target), link.created, row, EDGES.get(link.type, Edge.OTHER)))
        records.append(ticket.pack())
        head = text_keys[1 if len(passages) > 1 and Field.DESCRIPTION <= passages[1].field <= Field.DESIGN else 0]
        keys = key_of(ticket.id), digest(records[-1]), *map(key_of, (prefix_of(ticket), ticket.status, ticket.type))
        times = (np.inf if time is None else time for time in (ticket.created, ticket.started, ticket.closed))
        rows.append((*keys, head, *times, len(ticket.id.encode()), len(records[-1]), _sketch(task), _sketch(reason)))
    vocabulary = sorted(set(terms))
    numbers = dict(zip(vocabulary, range(len(vocabulary)), strict=True))
    return Segment(
        np.array(rows, TICKET),
        np.array(passage_rows, PASSAGE),
        np.array(edges, EDGE),
        np.frombuffer("".join(ticket.id for ticket in tickets).encode(), np.uint8),
        np.frombuffer(b"".join(records), np.uint8),
        *_postings(
            np.array(vocabulary, TYPES["terms"]),
            np.fromiter(map(numbers.__getitem__, terms), np.int32, len(terms)),
            np.repeat(np.arange(len(sizes), dtype=np.int32), sizes),
            np.minimum(counts, 255).astype(np.uint8),
        ),
    )


def merge_segments(segments: Sequence[Segment], keep: Sequence[Table]) -> Segment:
    """One segment of the tickets that `keep` marks in each, without tokenizing anything again."""
    vocabulary = distinct(np.concatenate([segment.terms for segment in segments]))
    parts = []
    ticket_offset = passage_offset = 0
    for segment, kept in zip(segments, keep, strict=True):
        kept_passages = kept[segment.passages["ticket"]]
        kept_postings = kept_passages[segment.posting_passages]
        passages, edges = segment.passages[kept_passages], segment.edges[kept[segment.edges["ticket"]]]
        for table in (passages, edges):
            table["ticket"] = (np.cumsum(kept) - 1 + ticket_offset)[table["ticket"]]
        terms = np.repeat(np.searchsorted(vocabulary, segment.terms).astype(np.int32), np.diff(segment.term_starts))
        renumbered = (np.cumsum(kept_passages) - 1 + passage_offset).astype(np.int32)
        parts.append((
            segment.tickets[kept],
            passages,
            edges,
            segment.ids[np.repeat(kept, segment.tickets["id_size"])],
            segment.records[np.repeat(kept, segment.tickets["record_size"])],
            terms[kept_postings],
            renumbered[segment.posting_passages[kept_postings]],
            segment.posting_counts[kept_postings],
        ))  # fmt: skip
        ticket_offset += int(kept.sum())
        passage_offset += len(passages)
    joined = [np.concatenate(column) for column in zip(*parts, strict=True)]
    del parts
    return Segment(*joined[:5], *_postings(vocabulary, *joined[5:]))


def _postings(vocabulary: Table, terms: Table, passages: Table, counts: Table) -> list[Table]:
    order = np.argsort(terms, kind="stable")
    sizes = np.bincount(terms, minlength=len(vocabulary))
    starts = np.concatenate(([0], np.cumsum(sizes[sizes > 0]))).astype(np.int64)
    return [vocabulary[sizes > 0], starts, passages[order], counts[order]]


def _sketch(terms: set[bytes]) -> Table:
    """Terms with a digit are left out: run numbers and commit hashes are what tells copies apart."""
    hashes = np.array(
        [zlib.crc32(term) for term in terms if len(term.translate(None, b"0123456789")) == len(term)], "u8"
    )
    return np.asarray(((hashes[:, None] * _MIXERS) >> np.uint64(48)).min(axis=0, initial=65535), np.uint16)
