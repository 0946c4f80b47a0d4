"""A **joint** snapshot: the project's own, followed by those of other trackers, so that one ranking takes in all."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bd_related.cache import key_of
from bd_related.index.arrays import Flags, Keys, contains
from bd_related.index.readings import Readings
from bd_related.index.segment import Segment
from bd_related.index.snapshot import Part, Snapshot


def joint_snapshot(own: Snapshot, others: Sequence[Part]) -> Snapshot:
    """The rows of `own` keep their numbers. Only it has numbers, files and vectors."""
    segments, alive, parts = list(own.segments), [own.alive], (Part(own), *others)
    for place, part in enumerate(others, 1):
        is_copy, namesakes = _shared_ids(part.snapshot, [earlier.snapshot for earlier in parts[:place]])
        segments += _apart(part, namesakes)
        alive.append(part.snapshot.alive & ~is_copy)
    snapshots = [part.snapshot for part in reversed(parts)]
    readings = Readings(
        {place: role for snapshot in snapshots for place, role in snapshot.readings.roles.items()},
        tuple(conflict for snapshot in snapshots for conflict in snapshot.readings.conflicts),
        own.readings.weighty,
    )
    return replace(
        own,
        segments=tuple(segments),
        alive=np.concatenate(alive),
        prefixes=tuple(sorted({prefix for snapshot in snapshots for prefix in snapshot.prefixes})),
        readings=readings,
        removals={id: removal for snapshot in snapshots for id, removal in snapshot.removals.items()},
        parts=parts,
    )


def _shared_ids(snapshot: Snapshot, earlier: Sequence[Snapshot]) -> tuple[Flags, Keys]:
    """The rows that an earlier tracker has a copy of; and the keys of those that only go by the same ID."""
    documents = snapshot.documents
    is_copy, is_shared = np.zeros(len(documents), bool), np.zeros(len(documents), bool)
    for other in earlier:
        rows = other.rows_of(documents["key"])
        shared = np.flatnonzero(rows >= 0)
        theirs, ours = other.documents[rows[shared]], documents[shared]
        is_shared[shared] = True
        is_copy[shared] |= (theirs["created"] == ours["created"]) & (theirs["task_key"] == ours["task_key"])
    return is_copy, documents["key"][is_shared & ~is_copy]


def _apart(part: Part, namesakes: Keys) -> Iterator[Segment]:
    """A namesake gets another key, as do its own tracker's links to it."""
    for segment in part.snapshot.segments:
        documents, edges = segment.documents, segment.edges
        if len(namesakes):
            documents, edges = documents.copy(), edges.copy()
            for keys in (documents["key"], edges["target"]):
                keys[contains(namesakes, keys)] ^= np.uint64(key_of(part.folder))
        yield replace(segment, documents=documents, edges=edges, numbers=segment.numbers[:0])
