"""From documents to a segment: the one place where text is tokenized for the index."""

import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from bd_related.cache import digest, key_of
from bd_related.document import BLOCKS, DISCOVERED, DUPLICATES, PARENT, SUPERSEDES, Document, Kind, Link
from bd_related.index.arrays import Table
from bd_related.index.cores import mapped
from bd_related.index.masking import masked_document
from bd_related.index.segment import (
    DOCUMENT,
    EDGE,
    NUMBER,
    PASSAGE,
    SKETCH_SIZE,
    STATEMENT,
    TYPES,
    Edge,
    Segment,
    assemble,
    number_row,
)
from bd_related.judge.roles import Role, Said, Written, judged
from bd_related.text.mentions import COVERED, REPLACES, Mentions, prefix_of
from bd_related.text.numbers import numbers_in
from bd_related.text.passages import Field, Passage, fields_of, model_text, without_ids
from bd_related.text.tokens import terms_of

Progress = Callable[[str, int, int], None]  # a stage's name, how much of it is done, and its size
MENTION = "mention"
_BATCH = 500  # documents in a new segment, which bounds the memory that tokenizing takes
_EDGES = {
    PARENT: Edge.PARENT,
    BLOCKS: Edge.BLOCKS,
    DISCOVERED: Edge.DISCOVERED,
    DUPLICATES: Edge.DUPLICATES,
    SUPERSEDES: Edge.SUPERSEDES,
    MENTION: Edge.MENTION,
    REPLACES: Edge.REPLACES,
    COVERED: Edge.COVERED,
}
_MIXERS = np.array([key_of(str(n)) | 1 for n in range(SKETCH_SIZE)], np.uint64)  # one hash function for each entry
_FEWEST_COMPARED = 4  # terms; a shorter statement is the same as another by chance
_U1_MAX, _U2_MAX = 2**8 - 1, 2**16 - 1


def build_segments(
    documents: Sequence[Document], mentions: Mentions, progress: Progress | None = None
) -> list[Segment]:
    """At least one."""
    segments = []
    batches = [documents[start : start + _BATCH] for start in range(0, len(documents) or 1, _BATCH)]
    for segment in mapped(partial(build_segment, mentions=mentions), batches):
        segments.append(segment)
        if progress and documents:
            progress("Words and graph", min(len(segments) * _BATCH, len(documents)), len(documents))
    return segments


def build_segment(documents: Sequence[Document], mentions: Mentions) -> Segment:
    masked = list(map(masked_document, documents))
    fields = [list(fields_of(document)) for document in masked]
    prose = (field[0] for own in fields for field in own if field[0].field >= Field.DESCRIPTION)
    statements = iter(judged([Written(first.whole, first.field.key, first.by) for first in prose]))
    builder = _Builder(mentions)
    for document, own in zip(masked, fields, strict=True):
        builder.add(document, own, statements)
    return builder.segment()


def label_term(label: str) -> bytes:
    """A term that no text can give, for the label filter."""
    return b"=%x" % key_of(label.casefold())


def links_of(document: Document, passages: Sequence[Passage], mentions: Mentions) -> Iterator[Link]:
    """Declared links, and those found in the text, each dated by when it became visible."""
    for link in document.links:
        yield Link(link.target, link.type, document.created) if link.type == PARENT else link
    if document.closed is not None:
        for type, id in mentions.replacements(document.close_reason):
            if id != document.id:
                yield Link(id, type, document.closed)
    if document.kind == Kind.COMMIT:  # its links already hold what it names
        return
    for text, visible in dict.fromkeys(
        (passage.whole, passage.visible) for passage in passages if not passage.from_git
    ):
        yield from (Link(id, MENTION, visible) for id in mentions.take(text)[1] if id != document.id)


class _Builder:
    """Collects the rows of each table as tuples, in the order of the table's columns."""

    def __init__(self, mentions: Mentions) -> None:
        self._mentions = mentions
        self._documents: list[tuple[object, ...]] = []
        self._passages: list[tuple[object, ...]] = []
        self._statements: list[tuple[object, ...]] = []
        self._numbers: list[tuple[object, ...]] = []
        self._edges: list[tuple[object, ...]] = []
        self._ids: list[bytes] = []
        self._records: list[bytes] = []
        self._terms: list[bytes] = []
        self._terms_per_statement: list[int] = []

    def add(self, document: Document, fields: list[list[Passage]], statements: Iterator[list[Said]]) -> None:
        """Takes the next of `statements` for each field of prose."""
        row = len(self._documents)
        passages = [passage for field in fields for passage in field]
        terms_in: dict[Field, set[bytes]] = {field: set() for field in Field}
        for field in fields:
            said = next(statements) if field[0].field >= Field.DESCRIPTION else _whole_passages(field)
            terms_in[field[0].field] |= self._add_field(document, field, said)
        for link in links_of(document, passages, self._mentions):
            self._edges.append((key_of(link.target), link.created, row, _EDGES.get(link.type, Edge.OTHER)))
        task_terms = terms_in[Field.TITLE] | terms_in[Field.DESCRIPTION] | terms_in[Field.DESIGN]
        task_key = self._text_key(document, _task_passage(passages))
        self._add_document(document, task_key, _sketch(task_terms), _sketch(terms_in[Field.CLOSE_REASON]))

    def segment(self) -> Segment:
        vocabulary = sorted(set(self._terms))
        numbers = {term: number for number, term in enumerate(vocabulary)}
        terms = np.fromiter(map(numbers.__getitem__, self._terms), np.int64, len(self._terms))
        statements = np.repeat(np.arange(len(self._statements)), self._terms_per_statement)
        uses, counts = np.unique(statements * len(vocabulary) + terms, return_counts=True)
        statements, terms = np.divmod(uses, len(vocabulary) or 1)
        tables = {
            "documents": np.array(self._documents, DOCUMENT),
            "passages": np.array(self._passages, PASSAGE),
            "statements": np.array(self._statements, STATEMENT),
            "numbers": np.array(self._numbers, NUMBER),
            "edges": np.array(self._edges, EDGE),
            "ids": np.frombuffer(b"".join(self._ids), np.uint8),
            "records": np.frombuffer(b"".join(self._records), np.uint8),
            "posting_terms": terms.astype(np.int32),
            "posting_statements": statements.astype(np.int32),
            "posting_counts": np.minimum(counts, _U1_MAX).astype(np.uint8),
        }
        return assemble(np.array(vocabulary, TYPES["terms"]), tables)

    def _add_field(self, document: Document, passages: list[Passage], statements: list[Said]) -> set[bytes]:
        """Adds the passages of one field with their statements. Returns its terms, but for those of a log."""
        field, whole = passages[0].field, passages[0].whole
        starts, lengths = [passage.start for passage in passages], [0] * len(passages)
        found: set[bytes] = set()
        for start, end, role, binding in statements:
            text = without_ids(whole[start:end], self._mentions)
            terms = terms_of(text)
            if field == Field.STOCK_REASON:
                terms = list(dict.fromkeys(filter(_is_reference, terms)))
            place, length = bisect_right(starts, start) - 1, min(len(terms), _U2_MAX)
            if role != Role.LOG:
                lengths[place] += length
                found.update(terms)
            role = role if terms or role < Role.PLAIN else Role.CHATTER  # a bare ID
            is_telling = field >= Field.DESCRIPTION and role >= Role.PLAIN
            key = key_of(text) if is_telling and len(set(terms)) >= _FEWEST_COMPARED else 0
            if field == Field.TITLE or (field >= Field.DESCRIPTION and role >= Role.CHATTER):
                self._numbers += (number_row(number, len(self._statements)) for number in numbers_in(text))
            self._statements.append((key, len(self._passages) + place, start, end, length, role, round(100 * binding)))
            if field == Field.LABELS and place == 0:
                terms += map(label_term, document.labels)
            self._terms += terms
            self._terms_per_statement.append(len(terms))
        row, field_key = len(self._documents), key_of(whole.strip())
        for passage, length in zip(passages, lengths, strict=True):
            keys = self._text_key(document, passage), field_key
            self._passages.append((*keys, passage.visible, row, min(length, _U2_MAX), field, passage is passages[0]))
        return found

    def _text_key(self, document: Document, passage: Passage) -> int:
        text = model_text(document, passage, self._mentions)
        return key_of(text) if text else 0

    def _add_document(self, document: Document, task_key: int, task_sketch: Table, reason_sketch: Table) -> None:
        id, record = document.id.encode(), document.pack()
        names = map(key_of, (prefix_of(document), document.status, document.type))
        keys = key_of(document.id), digest(document.unmasked.encode() or record), *names, task_key
        times = (np.inf if time is None else time for time in (document.created, document.started, document.closed))
        marks = document.kind, document.archived, bool(document.erased), 0
        self._documents.append((*keys, *times, *marks, len(id), len(record), task_sketch, reason_sketch))
        self._ids.append(id)
        self._records.append(record)


def _whole_passages(passages: Sequence[Passage]) -> list[Said]:
    """What is no prose has one statement for each passage."""
    role = Role.CHATTER if passages[0].field == Field.STOCK_REASON else Role.HEADING
    return [Said(passage.start, passage.end, role) for passage in passages]


def _task_passage(passages: Sequence[Passage]) -> Passage:
    """The start of the description, the acceptance criteria or the design; else the title."""
    has_task = len(passages) > 1 and not passages[1].erased and Field.DESCRIPTION <= passages[1].field <= Field.DESIGN
    return passages[1 if has_task else 0]


def _is_reference(term: bytes) -> bool:
    """A commit, a version or the number of a pull request."""
    return len(term) > 2 and term.isascii() and not term.isalpha()


def _sketch(terms: set[bytes]) -> Table:
    """Terms with a digit are left out: run numbers and commit hashes are what tells copies apart."""
    words = [term for term in terms if term.translate(None, b"0123456789") == term]
    hashes = np.array([zlib.crc32(word) for word in words], np.uint64)
    top_16_bits = (hashes[:, None] * _MIXERS) >> np.uint64(48)
    return np.asarray(top_16_bits.min(axis=0, initial=_U2_MAX), np.uint16)
