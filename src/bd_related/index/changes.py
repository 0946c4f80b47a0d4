"""From an old snapshot and the source's state to a current snapshot."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from bd_related.cache import digest, key_of
from bd_related.document import Document, Kind
from bd_related.index.archived import Settled, settle
from bd_related.index.arrays import Flags, contains, distinct
from bd_related.index.build import Progress, build_segments
from bd_related.index.history import History
from bd_related.index.scan import scan_export
from bd_related.index.snapshot import LINE, Snapshot
from bd_related.index.staleness import Fates
from bd_related.sources.state import SourceState, Stamp
from bd_related.text.mentions import Mentions, prefixes_of

Join = Callable[[Sequence[Document]], list[Document]]  # gives tickets the commits that have been read so far


def updated(old: Snapshot | None, state: SourceState, join: Join, progress: Progress | None = None) -> Snapshot:
    """What changed is laid over `old`, unless all has to be read again."""
    if old is None or _switches(old.stamp) != _switches(state.stamp):
        return built_anew(old, state, join, progress)
    if old.stamp == state.stamp:
        return old

    scan = scan_export(state.read_export(), old.lines, memories=state.stamp.memories)
    settled = settle(old, contains(scan.touched, old.documents["key"]), scan, state)
    documents, in_doubt = join(settled.documents), settled.in_doubt
    if old.stamp.markdown != state.stamp.markdown:
        documents += state.read_markdown()
        in_doubt |= (old.documents["kind"] == Kind.MARKDOWN) | (old.documents["kind"] == Kind.NOTE)
    alive, changed = _compare(old, documents, in_doubt)

    prefixes = prefixes_of(changed) | _prefixes_in_use(old, alive)
    if Mentions(prefixes).prefixes != old.mentions.prefixes:  # what counts as a mention has changed everywhere
        return built_anew(old, state, join, progress)
    new = _overlaid(old, alive, changed, progress)
    new = replace(new, lines=scan.lines, prefixes=tuple(sorted(prefixes)), warnings=scan.warnings, skipped=scan.skipped)
    return _with_archive(new, state, settled)


def rejoined(old: Snapshot, history: History, present: set[str], progress: Progress | None = None) -> Snapshot:
    """Every ticket with the commits that `history` has for it now. `present` are the repository's files."""
    fates, removals = Fates(history.commits, present), {}
    alive, changed = old.alive.copy(), []
    tickets: dict[str, str] = {}  # by a commit's hash
    for row in old.by_recency.tolist():
        before = old.document(row).as_written
        after = history.joined(before)
        if removal := fates.of_ticket(after):
            removals[after.id] = removal
        if after.commits != before.commits:
            alive[row] = False
            changed.append(after)
        for commit in after.commits:  # of several tickets, it belongs to the one in its subject
            if commit.hash not in tickets or after.id in commit.message.partition("\n")[0]:
                tickets[commit.hash] = after.id
    new = _overlaid(old, alive, changed, progress)
    files = history.numbered_files(tickets)
    return replace(new, history=history.snapshot.stamp.export, numbered_files=files, removals=removals)


def built_anew(old: Snapshot | None, state: SourceState, join: Join, progress: Progress | None) -> Snapshot:
    """Of `old`, only the archive has any use."""
    scan = scan_export(state.read_export(), np.empty(0, LINE), memories=state.stamp.memories)
    old = old if old and old.stamp.archive else None  # what left while archiving was off stays away
    settled = settle(old, np.ones(len(old.alive) if old else 0, bool), scan, state)
    documents = [*join(settled.documents), *state.read_markdown()]
    prefixes = tuple(sorted(prefixes_of(documents)))
    segments = build_segments(documents, Mentions(prefixes), progress)
    new = Snapshot(tuple(segments), np.ones(len(documents), bool), scan.lines, state.stamp, prefixes, scan.warnings)
    return _with_archive(replace(new, skipped=scan.skipped), state, settled)


def _switches(stamp: Stamp) -> tuple[bool, ...]:
    return stamp.memories, stamp.commits, bool(stamp.archive)


def _with_archive(new: Snapshot, state: SourceState, settled: Settled) -> Snapshot:
    stamp = state.stamp._replace(archive=settled.stamp)
    return replace(new, stamp=stamp, archive_warning=settled.warning, unkept=settled.unkept)


def _overlaid(old: Snapshot, alive: Flags, changed: Sequence[Document], progress: Progress | None) -> Snapshot:
    segments = (*old.segments, *(build_segments(changed, old.mentions, progress) if changed else ()))
    return replace(old, segments=segments, alive=np.concatenate((alive, np.ones(len(changed), bool))))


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
