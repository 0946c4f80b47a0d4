"""From an old snapshot and the source's state to a current snapshot."""

from collections.abc import Callable, Sequence

import numpy as np

from bd_related.cache import digest, key_of
from bd_related.document import Document, Kind
from bd_related.index.arrays import Flags, contains, distinct
from bd_related.index.build import build_segment
from bd_related.index.scan import scan_export
from bd_related.index.segment import Segment
from bd_related.index.snapshot import LINE, Snapshot
from bd_related.sources.state import SourceState
from bd_related.text.mentions import Mentions, prefixes_of

Progress = Callable[[str, int, int], None]  # a stage's name, how much of it is done, and its size
_BATCH = 1000  # documents in a new segment, which bounds the memory that tokenizing takes


def updated(old: Snapshot | None, state: SourceState, progress: Progress | None = None) -> Snapshot:
    """What changed is laid over `old`, unless all has to be read again."""
    if old is None or old.stamp.memories != state.stamp.memories:
        return _built_anew(state, progress)
    if old.stamp == state.stamp:
        return old

    scan = scan_export(state.read_export(), old.lines, memories=state.stamp.memories)
    documents = scan.documents
    in_doubt = contains(scan.touched, old.documents["key"])
    if old.stamp.markdown != state.stamp.markdown:
        documents = [*documents, *state.read_markdown()]
        in_doubt |= old.documents["kind"] == Kind.MARKDOWN
    alive, changed = _compare(old, documents, in_doubt)

    prefixes = prefixes_of(changed) | _prefixes_in_use(old, alive)
    if Mentions(prefixes).prefixes != old.mentions.prefixes:  # what counts as a mention has changed everywhere
        return _built_anew(state, progress)
    segments = (*old.segments, *_segments(changed, old.mentions, progress))
    alive = np.concatenate((alive, np.ones(len(changed), bool)))
    return Snapshot(segments, alive, scan.lines, state.stamp, tuple(sorted(prefixes)), scan.warnings)


def _built_anew(state: SourceState, progress: Progress | None) -> Snapshot:
    scan = scan_export(state.read_export(), np.empty(0, LINE), memories=state.stamp.memories)
    documents = [*scan.documents, *state.read_markdown()]
    prefixes = tuple(sorted(prefixes_of(documents)))
    mentions = Mentions(prefixes)
    segments = _segments(documents, mentions, progress) or [build_segment([], mentions)]
    return Snapshot(tuple(segments), np.ones(len(documents), bool), scan.lines, state.stamp, prefixes, scan.warnings)


def _compare(old: Snapshot, documents: Sequence[Document], in_doubt: Flags) -> tuple[Flags, list[Document]]:
    """The old rows that stay, and the documents that need a new row.

    A line can change while its ticket does not, as when another ticket starts to depend on it.
    """
    digests = np.array([digest(document.pack()) for document in documents], np.uint64)
    confirmed = contains(digests, old.documents["digest"])
    unchanged = contains(old.documents["digest"][old.alive], digests)
    changed = [document for document, same in zip(documents, unchanged, strict=True) if not same]
    return old.alive & (confirmed | ~in_doubt), changed


def _prefixes_in_use(old: Snapshot, alive: Flags) -> set[str]:
    keys = set(distinct(old.documents["prefix"][alive]).tolist())
    return {prefix for prefix in old.prefixes if key_of(prefix) in keys}


def _segments(documents: Sequence[Document], mentions: Mentions, progress: Progress | None) -> list[Segment]:
    segments = []
    for start in range(0, len(documents), _BATCH):
        segments.append(build_segment(documents[start : start + _BATCH], mentions))
        if progress:
            progress("Words and graph", min(start + _BATCH, len(documents)), len(documents))
    return segments
