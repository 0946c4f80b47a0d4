"""A workspace whose truth is in Dolt: ask bd, and say how old the answer is when that fails."""

import time
from dataclasses import replace
from pathlib import Path

from bd_related.errors import BdRelatedError
from bd_related.store.bd import BdError
from bd_related.store.lines import Lines
from bd_related.store.mirror import DamagedMirrorError, Export, Mirror, Recent
from bd_related.store.reading import Reading, read_file
from bd_related.store.times import age
from bd_related.store.workspace import Workspace

QUERY_EXPORT_SECONDS = 15.0
FULL_EXPORT_SECONDS = 600.0


class Live:
    def __init__(self, workspace: Workspace, cache: Path) -> None:
        self._workspace = workspace
        self._mirror = Mirror(workspace.beads, cache, embedded=workspace.dolt_mode == "embedded")

    def poll(self, *, ask_bd: bool, memories: bool) -> Reading:
        export = self._mirror.header()
        try:
            if ask_bd and (export is None or export.memories != memories):
                export = self._mirror.export(QUERY_EXPORT_SECONDS, memories=memories)
            if export is None:
                raise BdError("bd has not been read yet")
            recent, warnings = self._mirror.catch_up(export) if ask_bd else (self._mirror.recent(export), [])
        except BdError as error:
            return self._without_bd(error, export, memories)
        return self._reading(export, recent, warnings, memories)

    def export(self, *, background: bool, memories: bool) -> None:
        if not background:
            self._mirror.export(FULL_EXPORT_SECONDS, memories=memories)
        elif self._mirror.export_due():
            self._mirror.export_in_background(FULL_EXPORT_SECONDS, memories=memories)

    def _without_bd(self, error: BdError, export: Export | None, memories: bool) -> Reading:
        file = self._workspace.export
        from_file = read_file(file) if file else None
        recent = self._mirror.recent(export) if export else None
        if export and recent and not (from_file and from_file.dated > recent.cursor):
            warning = f"{error}; this answer comes from the cache, which is {age(time.time() - recent.cursor)} old"
            return replace(self._reading(export, recent, [warning], memories), stale=warning)
        if file and from_file:
            warning = f"{error}; read {file.name} instead, which is {age(time.time() - from_file.dated)} old"
            warning += " and may be stale"
            return replace(from_file, warnings=(warning,), stale=warning, export_due=self._mirror.export_due())
        raise BdRelatedError(
            f"{self._workspace.beads} is a Dolt workspace and {error}; mend that, then run `bd-related index`"
        )

    def _reading(self, export: Export, recent: Recent, warnings: list[str], memories: bool) -> Reading:
        def load() -> Lines:
            try:
                lines = self._mirror.lines(recent)
            except DamagedMirrorError:
                lines = self._mirror.lines(
                    self._mirror.recent(self._mirror.export(QUERY_EXPORT_SECONDS, memories=memories))
                )
            return Lines("bd export", lines)

        if export.comments_missing:
            warnings = [
                *warnings,
                "this bd neither exports comments nor answers `bd sql`, so comments are not searched",
            ]
        return Reading(
            "live",
            str(self._workspace.beads),
            export.started,
            recent.stamp,
            load,
            tuple(warnings),
            export_due=self._mirror.export_due(),
            exclusive=export.exclusive,
        )
