"""A workspace whose truth is in Dolt: ask bd, and say how old the answer is when that fails."""

import time
from dataclasses import replace
from pathlib import Path

from bd_related.errors import BdRelatedError
from bd_related.sources.beads.client import BdError
from bd_related.sources.beads.mirror import DamagedMirrorError, Header, Mirror, Recent
from bd_related.sources.lines import Lines
from bd_related.sources.state import SourceState, Stamp, read_file
from bd_related.sources.workspace import Workspace
from bd_related.times import age

QUERY_EXPORT_SECONDS = 15.0
FULL_EXPORT_SECONDS = 600.0


class Live:
    def __init__(self, workspace: Workspace, cache: Path) -> None:
        self._workspace = workspace
        self._mirror = Mirror(workspace.beads, cache, embedded=workspace.dolt_mode == "embedded")

    def poll(self, *, ask_bd: bool, memories: bool) -> SourceState:
        header = self._mirror.header()
        try:
            if ask_bd and (header is None or header.memories != memories):
                header = self._mirror.export(QUERY_EXPORT_SECONDS, memories=memories)
            if header is None:
                raise BdError("bd has not been read yet")
            recent, warnings = self._mirror.catch_up(header) if ask_bd else (self._mirror.recent(header), [])
        except BdError as error:
            return self._without_bd(error, header, memories)
        return self._state(header, recent, warnings, memories)

    def export(self, *, background: bool, memories: bool) -> None:
        if not background:
            self._mirror.export(FULL_EXPORT_SECONDS, memories=memories)
        elif self._mirror.export_due():
            self._mirror.export_in_background(FULL_EXPORT_SECONDS, memories=memories)

    def _without_bd(self, error: BdError, header: Header | None, memories: bool) -> SourceState:
        file = self._workspace.export
        from_file = read_file(file) if file else None
        recent = self._mirror.recent(header) if header else None
        if header and recent and not (from_file and from_file.dated > recent.cursor):
            warning = f"{error}; this answer comes from the cache, which is {age(time.time() - recent.cursor)} old"
            return replace(self._state(header, recent, [warning], memories), stale=warning)
        if file and from_file:
            warning = f"{error}; read {file.name} instead, which is {age(time.time() - from_file.dated)} old"
            warning += " and may be stale"
            return replace(from_file, warnings=(warning,), stale=warning, export_due=self._mirror.export_due())
        raise BdRelatedError(
            f"{self._workspace.beads} is a Dolt workspace and {error}; mend that, then run `bd-related index`"
        )

    def _state(self, header: Header, recent: Recent, warnings: list[str], memories: bool) -> SourceState:
        def load() -> Lines:
            try:
                lines = self._mirror.lines(recent)
            except DamagedMirrorError:
                lines = self._mirror.lines(
                    self._mirror.recent(self._mirror.export(QUERY_EXPORT_SECONDS, memories=memories))
                )
            return Lines("bd export", lines)

        if header.comments_missing:
            warnings = [
                *warnings,
                "this bd neither exports comments nor answers `bd sql`, so comments are not searched",
            ]
        return SourceState(
            "live",
            str(self._workspace.beads),
            header.started,
            Stamp(recent.stamp),
            load,
            tuple(warnings),
            export_due=self._mirror.export_due(),
            exclusive=header.exclusive,
        )
