"""A workspace whose truth is in Dolt: ask bd when something may have changed, and say how old the answer is."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bd_related.errors import BdRelatedError
from bd_related.locks import in_turn
from bd_related.sources.beads import dolt
from bd_related.sources.beads.catch_up import OutOfStepError, catch_up
from bd_related.sources.beads.client import Bd, BdError
from bd_related.sources.beads.export import take_export
from bd_related.sources.beads.mirror import DamagedMirrorError, Header, Mirror, Recent
from bd_related.sources.beads.seen import seen_since
from bd_related.sources.beads.version import Version, checked_version
from bd_related.sources.lines import Lines
from bd_related.sources.state import Look, SourceState, Stamp, read_file
from bd_related.sources.workspace import Workspace
from bd_related.times import age

CATCH_UP_SECONDS = 3.0  # leaves a hook two of its five seconds
QUERY_EXPORT_SECONDS = 15.0
FULL_EXPORT_SECONDS = 600.0
EXPORT_INTERVAL = 60.0
EXPORT_PAUSE = 10.0  # times as long as the last export took
_FALLBACK_SECONDS = 1.0  # of a caller's patience, to answer from the file instead
_OLD_EXPORT = 600.0  # seconds from which a copy that can lag says so
_TURN_FILE = "live.lock"


class Live:
    def __init__(self, workspace: Workspace, cache: Path) -> None:
        self._workspace, self._cache = workspace, cache
        self._mirror = Mirror(cache)

    def poll(self, look: Look, *, memories: bool) -> SourceState:
        arrived = time.time()
        try:
            if state := self._without_asking(look, arrived, memories):
                return state
            bd = Bd(self._workspace, CATCH_UP_SECONDS)
            with self._turn(look):  # of five agents at once, one asks for all
                return self._without_asking(look, arrived, memories) or self._asked(bd, look, memories)
        except BdError as error:
            return replace(self._without_bd(error, memories), unreachable=True)

    def export(self, *, background: bool, memories: bool) -> None:
        header = self._mirror.header()
        if not background or self._export_due(header, self._mirror.recent(header) if header else None):
            bd, stamp = Bd(self._workspace, FULL_EXPORT_SECONDS), dolt.dolt_stamp(self._workspace)
            bd.may_start_server = not background
            with self._reading(bd, aside=True) as version:
                if not (background and self._is_exclusive(version)):
                    self._take_export(bd, version, stamp, memories)

    def _without_asking(self, look: Look, arrived: float, memories: bool) -> SourceState | None:
        """The copy, if it will do: Dolt's files are as they were, or somebody else has asked since we arrived."""
        header = self._mirror.header()
        if header is None:
            if look == Look.AT_COPY:
                raise BdError("bd has not been read yet")
            return None
        recent = self._mirror.recent(header)
        is_unchanged = recent.dolt_stamp and recent.dolt_stamp == dolt.dolt_stamp(self._workspace)
        is_current = (is_unchanged or arrived <= recent.cursor <= time.time()) and not recent.comments_wanted
        if look == Look.AT_COPY or (is_current and not _needs_export(header, look, memories)):
            return self._state(header, recent, [], memories)
        return None

    def _asked(self, bd: Bd, look: Look, memories: bool) -> SourceState:
        header, stamp = self._mirror.header(), dolt.dolt_stamp(self._workspace)
        bd.may_start_server = look != Look.ASIDE or header is None  # a server that was stopped stays so
        if header is None or _needs_export(header, look, memories):
            header, bd.seconds = None, self._export_seconds()
        with self._reading(bd, aside=look == Look.ASIDE) as version:
            if header:
                bd.refused.update(header.refused)
                if state := self._caught_up(bd, header, stamp, memories):
                    return state
            bd.seconds = self._export_seconds()
            header = self._take_export(bd, version, stamp, memories)
        return self._state(header, self._mirror.recent(header), [], memories)

    def _caught_up(self, bd: Bd, header: Header, stamp: str, memories: bool) -> SourceState | None:
        """None when it takes an export, and there is time for one."""
        recent = self._mirror.recent(header)
        try:
            warnings = catch_up(bd, header, recent, seen_since(self._cache, recent.cursor))
        except OutOfStepError as error:
            if bd.elapsed + header.seconds < self._export_seconds():
                return None
            self._mirror.save_recent(replace(self._mirror.recent(header), out_of_step=True))
            warning = f"{error} since the last full export, which is {_age_of(header.started)} old"
            return self._state(header, replace(recent, out_of_step=True), [warning], memories)
        recent.dolt_stamp = stamp
        self._mirror.save_recent(recent)
        return self._state(header, recent, warnings, memories)

    @contextlib.contextmanager
    def _reading(self, bd: Bd, *, aside: bool) -> Iterator[Version]:
        """Points bd at a copy of the database where it would otherwise fail an agent's bd, or delay one unasked."""
        version = checked_version(bd, self._workspace, self._cache)
        must_copy = version.fails_others and dolt.can_be_copied(self._workspace)
        with contextlib.ExitStack() as stack:
            if must_copy or (aside and dolt.is_quickly_copied(self._workspace)):
                bd.copy = stack.enter_context(dolt.scratch_copy(self._workspace, self._cache))
            yield version

    def _turn(self, look: Look) -> contextlib.AbstractContextManager[None]:
        """Nobody has to wait for a look aside, which is slow on purpose."""
        if look == Look.ASIDE:
            return contextlib.nullcontext()
        with contextlib.suppress(OSError):
            (self._cache / _TURN_FILE).touch()
        return in_turn(self._cache / _TURN_FILE, CATCH_UP_SECONDS)

    def _take_export(self, bd: Bd, version: Version, stamp: str, memories: bool) -> Header:
        exclusive = self._is_exclusive(version)
        return take_export(bd, version, self._mirror, stamp=stamp, memories=memories, exclusive=exclusive)

    def _is_exclusive(self, version: Version) -> bool:
        return version.locks_out_others and not dolt.is_quickly_copied(self._workspace)

    def _export_seconds(self) -> float:
        """How long a query may take, all told, when it needs an export."""
        has_fallback = self._workspace.export is not None
        return min(QUERY_EXPORT_SECONDS, self._workspace.caller.patience - _FALLBACK_SECONDS * has_fallback)

    def _export_due(self, header: Header | None, recent: Recent | None) -> bool:
        """Exports take at most a tenth of the time, and none is needed while Dolt's files are as they were."""
        if header is None or recent is None:
            return True
        if header.exclusive or not (recent.may_differ_from(header) or header.comments_missing):
            return False
        wait = max(EXPORT_INTERVAL * (not recent.out_of_step), EXPORT_PAUSE * header.seconds)
        return not 0 <= time.time() - header.started <= wait

    def _without_bd(self, error: BdError, memories: bool) -> SourceState:
        file, header = self._workspace.export, self._mirror.header()
        from_file = read_file(file) if file else None
        recent = self._mirror.recent(header) if header else None
        if header and recent and not (from_file and from_file.dated > recent.cursor):
            warning = f"{error}; this answer comes from the cache, which is {_age_of(recent.cursor)} old"
            return self._state(header, recent.with_seen(seen_since(self._cache, recent.cursor)), [warning], memories)
        if file and from_file:
            warning = f"{error}; read {file.name} instead, which is {_age_of(from_file.dated)} old and may be stale"
            return replace(from_file, warnings=(warning,), stale=warning, export_due=self._export_due(header, recent))
        raise BdRelatedError(
            f"{self._workspace.beads} is a Dolt workspace and {error}; mend that, then run `bd-related index`"
        )

    def _state(self, header: Header, recent: Recent, stale: list[str], memories: bool) -> SourceState:
        def load() -> Lines:
            try:
                lines = self._mirror.lines(recent)
            except DamagedMirrorError:
                self._mirror.discard()
                return self.poll(Look.FOR_CHANGES, memories=memories).read_export()
            return Lines("bd export", lines)

        if header.can_lag and recent.may_differ_from(header) and time.time() - header.started > _OLD_EXPORT:
            lagging = "some comments, links and deletions are as of the last full export"
            stale = [*stale, f"{lagging}, which is {_age_of(header.started)} old; `bd-related index` takes a new one"]
        no_comments = "bd did not give the comments of some tickets, so those comments are not searched"
        return SourceState(
            "live",
            str(self._workspace.beads),
            header.started,
            Stamp(recent.stamp),
            load,
            (*stale, *[no_comments] * header.comments_missing),
            stale="; ".join(stale),
            export_due=self._export_due(header, recent),
            exclusive=header.exclusive,
        )


def _needs_export(header: Header, look: Look, memories: bool) -> bool:
    """Where only updates are asked for, a ticket that arrived with old timestamps shows in an export alone."""
    return header.memories != memories or (look == Look.CLOSELY and header.can_lag)


def _age_of(moment: float) -> str:
    return age(time.time() - moment)
