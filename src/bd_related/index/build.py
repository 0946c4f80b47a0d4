"""From documents to a segment: the one place where text is tokenized for the index."""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from bd_related.cache import digest, key_of
from bd_related.document import BLOCKS, DISCOVERED, DUPLICATES, PARENT, SUPERSEDES, Document, Link
from bd_related.index.arrays import Table
from bd_related.index.segment import DOCUMENT, EDGE, PASSAGE, SKETCH_SIZE, TYPES, Edge, Segment, assemble
from bd_related.text.mentions import REPLACES, Mentions, prefix_of
from bd_related.text.passages import Field, Passage, model_text, passages_of
from bd_related.text.tokens import count_terms

MENTION = "mention"
_EDGES = {
    PARENT: Edge.PARENT,
    BLOCKS: Edge.BLOCKS,
    DISCOVERED: Edge.DISCOVERED,
    DUPLICATES: Edge.DUPLICATES,
    SUPERSEDES: Edge.SUPERSEDES,
    MENTION: Edge.MENTION,
    REPLACES: Edge.REPLACES,
}
_MIXERS = np.array([key_of(str(n)) | 1 for n in range(SKETCH_SIZE)], np.uint64)  # one hash function for each entry
_U1_MAX, _U2_MAX = 2**8 - 1, 2**16 - 1


def build_segment(documents: Sequence[Document], mentions: Mentions) -> Segment:
    builder = _Builder(mentions)
    for document in documents:
        builder.add(document)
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
    for text, visible in dict.fromkeys((passage.whole, passage.visible) for passage in passages):
        yield from (Link(id, MENTION, visible) for id in mentions.take(text)[1] if id != document.id)


class _Builder:
    """Collects the rows of each table as tuples, in the order of the table's columns."""

    def __init__(self, mentions: Mentions) -> None:
        self._mentions = mentions
        self._documents: list[tuple[object, ...]] = []
        self._passages: list[tuple[object, ...]] = []
        self._edges: list[tuple[object, ...]] = []
        self._ids: list[bytes] = []
        self._records: list[bytes] = []
        self._terms: list[bytes] = []
        self._counts: list[int] = []
        self._terms_per_passage: list[int] = []

    def add(self, document: Document) -> None:
        row = len(self._documents)
        passages = passages_of(document)
        field_keys = {whole: key_of(whole.strip()) for whole in {passage.whole for passage in passages}}
        terms_in: dict[Field, set[bytes]] = {field: set() for field in Field}
        previous = None
        for passage in passages:
            terms = self._terms_of(passage)
            terms_in[passage.field].update(terms)
            length = min(terms.total(), _U2_MAX)
            first = previous != (passage.field, passage.whole)
            previous = passage.field, passage.whole
            keys = self._text_key(document, passage), field_keys[passage.whole]
            self._passages.append((*keys, passage.visible, row, length, passage.field, first))
            if passage.field == Field.LABELS:
                terms.update(map(label_term, document.labels))
            self._add_postings(terms)
        for link in links_of(document, passages, self._mentions):
            self._edges.append((key_of(link.target), link.created, row, _EDGES.get(link.type, Edge.OTHER)))
        task_terms = terms_in[Field.TITLE] | terms_in[Field.DESCRIPTION] | terms_in[Field.DESIGN]
        task_key = self._text_key(document, _task_passage(passages))
        self._add_document(document, task_key, _sketch(task_terms), _sketch(terms_in[Field.CLOSE_REASON]))

    def segment(self) -> Segment:
        vocabulary = sorted(set(self._terms))
        numbers = {term: number for number, term in enumerate(vocabulary)}
        tables = {
            "documents": np.array(self._documents, DOCUMENT),
            "passages": np.array(self._passages, PASSAGE),
            "edges": np.array(self._edges, EDGE),
            "ids": np.frombuffer(b"".join(self._ids), np.uint8),
            "records": np.frombuffer(b"".join(self._records), np.uint8),
            "posting_terms": np.fromiter(map(numbers.__getitem__, self._terms), np.int32, len(self._terms)),
            "posting_passages": np.repeat(np.arange(len(self._passages), dtype=np.int32), self._terms_per_passage),
            "posting_counts": np.minimum(self._counts, _U1_MAX).astype(np.uint8),
        }
        return assemble(np.array(vocabulary, TYPES["terms"]), tables)

    def _terms_of(self, passage: Passage) -> Counter[bytes]:
        terms = count_terms(self._mentions.take(passage.text)[0])
        if passage.field == Field.STOCK_REASON:
            return Counter(term for term in terms if _is_reference(term))
        return terms

    def _text_key(self, document: Document, passage: Passage) -> int:
        text = model_text(document, passage, self._mentions)
        return key_of(text) if text else 0

    def _add_postings(self, terms: Counter[bytes]) -> None:
        self._terms += terms
        self._counts += terms.values()
        self._terms_per_passage.append(len(terms))

    def _add_document(self, document: Document, task_key: int, task_sketch: Table, reason_sketch: Table) -> None:
        id, record = document.id.encode(), document.pack()
        names = map(key_of, (prefix_of(document), document.status, document.type))
        keys = key_of(document.id), digest(record), *names, task_key
        times = (np.inf if time is None else time for time in (document.created, document.started, document.closed))
        self._documents.append((*keys, *times, document.kind, len(id), len(record), task_sketch, reason_sketch))
        self._ids.append(id)
        self._records.append(record)


def _task_passage(passages: Sequence[Passage]) -> Passage:
    """The start of the description, the acceptance criteria or the design; else the title."""
    has_task = len(passages) > 1 and Field.DESCRIPTION <= passages[1].field <= Field.DESIGN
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
