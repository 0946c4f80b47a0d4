"""A workspace whose truth is in Dolt: ask bd, and say how old the answer is when that fails."""

import copy
import time
from dataclasses import replace
from pathlib import Path

from bd_related.errors import BdRelatedError
from bd_related.sources.beads.catch_up import OutOfStepError, catch_up
from bd_related.sources.beads.client import Bd, BdError
from bd_related.sources.beads.export import take_export
from bd_related.sources.beads.mirror import DamagedMirrorError, Header, Mirror, Recent
from bd_related.sources.lines import Lines
from bd_related.sources.state import Look, SourceState, Stamp, read_file
from bd_related.sources.workspace import Workspace
from bd_related.times import age

CATCH_UP_SECONDS = 3.0  # leaves a hook two of its five seconds
QUERY_EXPORT_SECONDS = 15.0
FULL_EXPORT_SECONDS = 600.0
EXPORT_INTERVAL = 60.0
EXPORT_PAUSE = 10.0  # times as long as the last export took
_FALLBACK_SECONDS = 1.5  # of a caller's patience, to answer from the file instead
_OLD_EXPORT = 600.0  # seconds from which a copy that can lag says so


class Live:
    def __init__(self, workspace: Workspace, cache: Path) -> None:
        self._workspace = workspace
        self._mirror = Mirror(cache)

    def poll(self, look: Look, *, memories: bool) -> SourceState:
        header = self._mirror.header()
        # Without a census of all tickets, only an export shows one that arrived closed and with old timestamps.
        unsure = header is not None and look == Look.CLOSELY and not (header.sql and header.census)
        try:
            if look != Look.AT_COPY and (header is None or header.memories != memories or unsure):
                header = self._export_for_query(memories)
            if header is None:
                raise BdError("bd has not been read yet")
            if look == Look.AT_COPY:
                return self._state(header, self._mirror.recent(header), [], memories)
            return self._caught_up(header, memories)
        except BdError as error:
            return replace(self._without_bd(error, header, memories), unreachable=True)

    def export(self, *, background: bool, memories: bool) -> None:
        bd, header = Bd(self._workspace, FULL_EXPORT_SECONDS), self._mirror.header()
        if not background or (_export_due(header) and not bd.locks_out_others()):
            take_export(bd, self._mirror, memories=memories)

    def _export_for_query(self, memories: bool) -> Header:
        patience = self._workspace.caller.patience - _FALLBACK_SECONDS * bool(self._workspace.export)
        return take_export(Bd(self._workspace, min(QUERY_EXPORT_SECONDS, patience)), self._mirror, memories=memories)

    def _caught_up(self, header: Header, memories: bool) -> SourceState:
        recent = self._mirror.recent(header)
        before = copy.deepcopy(recent)
        try:
            warnings = catch_up(Bd(self._workspace, CATCH_UP_SECONDS, header.refused), header, recent)
        except OutOfStepError as error:
            if 2 * header.seconds > min(QUERY_EXPORT_SECONDS, self._workspace.caller.patience):
                warning = f"{error} since the last full export, which is {_age_of(header.started)} old"
                return replace(self._state(header, recent, [warning], memories), export_due=not header.exclusive)
            header = self._export_for_query(memories)
            return self._state(header, self._mirror.recent(header), [], memories)
        if replace(recent, cursor=before.cursor) != before:
            self._mirror.save_recent(recent)
        if not header.sql and time.time() - header.started > _OLD_EXPORT:
            lagging = "comments, links and deletions of closed tickets are as of the last full export"
            warnings.append(f"{lagging}, which is {_age_of(header.started)} old; `bd-related index` takes a new one")
        return self._state(header, recent, warnings, memories)

    def _without_bd(self, error: BdError, header: Header | None, memories: bool) -> SourceState:
        file = self._workspace.export
        from_file = read_file(file) if file else None
        recent = self._mirror.recent(header) if header else None
        if header and recent and not (from_file and from_file.dated > recent.cursor):
            warning = f"{error}; this answer comes from the cache, which is {_age_of(recent.cursor)} old"
            return self._state(header, recent, [warning], memories)
        if file and from_file:
            warning = f"{error}; read {file.name} instead, which is {_age_of(from_file.dated)} old and may be stale"
            return replace(from_file, warnings=(warning,), stale=warning, export_due=_export_due(header))
        raise BdRelatedError(
            f"{self._workspace.beads} is a Dolt workspace and {error}; mend that, then run `bd-related index`"
        )

    def _state(self, header: Header, recent: Recent, stale: list[str], memories: bool) -> SourceState:
        def load() -> Lines:
            try:
                lines = self._mirror.lines(recent)
            except DamagedMirrorError:
                lines = self._mirror.lines(self._mirror.recent(self._export_for_query(memories)))
            return Lines("bd export", lines)

        no_comments = "bd did not give the comments of some tickets, so those comments are not searched"
        return SourceState(
            "live",
            str(self._workspace.beads),
            header.started,
            Stamp(recent.stamp),
            load,
            (*stale, *[no_comments] * header.comments_missing),
            stale="; ".join(stale),
            export_due=_export_due(header),
            exclusive=header.exclusive,
        )


def _export_due(header: Header | None) -> bool:
    """Exports take at most a tenth of the time."""
    if header is None:
        return True
    wait = max(EXPORT_INTERVAL, EXPORT_PAUSE * header.seconds)
    return not header.exclusive and not 0 <= time.time() - header.started <= wait


def _age_of(moment: float) -> str:
    return age(time.time() - moment)
