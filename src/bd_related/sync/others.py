"""Following the other trackers. One that is missing, slow or broken costs a warning, and never the answer."""

import contextlib
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from bd_related.borrowed.settings import Choice
from bd_related.errors import BdRelatedError, first_line
from bd_related.index.snapshot import Part
from bd_related.index.view import View
from bd_related.locks import is_held
from bd_related.sources.others import approved_folders, may_follow_route, named_folders, other_workspace
from bd_related.sources.routes import route_for, routes_of
from bd_related.sources.source import Source, WorkspaceSource
from bd_related.sources.state import Look, SourceState
from bd_related.sources.workspace import Workspace
from bd_related.sync.due import what_is_due
from bd_related.sync.follower import BUILT_AT_ONCE, Follower
from bd_related.sync.host import Host
from bd_related.text.mentions import Mentions
from bd_related.text.passages import passages_of

_LOOK_SECONDS = 2.0  # for all of them together, side by side with the look at the project's own
_UNAPPROVED = "you have not approved it; `bd-related setup HARNESS` or `bd-related setup agents` does that"
_MOST_ROUTED = 4  # trackers, for one claim
_SHARE_OF_A_HOOK = 0.4  # of what is built at once, since the project's own index may be new too


class Glance(threading.Thread):
    """A look at another tracker, which nobody has to wait for. A live one's copy is there first."""

    def __init__(self, workspace: Workspace, folder: Path, *, is_named: bool = True) -> None:
        super().__init__(daemon=True)
        self._workspace, self.folder, self.is_named = workspace, folder, is_named
        self.seen: tuple[WorkspaceSource, SourceState] | None = None
        self.fault, self.deadline = "", time.monotonic() + _LOOK_SECONDS
        self.start()

    def run(self) -> None:
        try:
            is_free = not self.is_named and may_follow_route(self._workspace)
            if not is_free and self.folder not in approved_folders(self._workspace):
                raise BdRelatedError(_UNAPPROVED)
            source = WorkspaceSource(other_workspace(self._workspace, self.folder))
            if source.live:
                with contextlib.suppress(BdRelatedError):
                    self.seen = source, source.poll(Look.AT_COPY)
            self.seen = source, source.poll(Look.ASIDE)
        except (BdRelatedError, OSError, ValueError) as error:
            self.fault = first_line(error)


class Others:
    """Those of one workspace. After `parts`, it `is_behind` if one of them has background work."""

    def __init__(self, workspace: Workspace, host: Host) -> None:
        self._workspace, self._host = workspace, host
        self._followers: dict[Path, Follower] = {}
        self.is_behind = False

    def named(self) -> list[Glance]:
        return [Glance(self._workspace, folder) for folder in named_folders(self._workspace)]

    def routed(self, view: View, row: int, beside: Sequence[Glance]) -> list[Glance]:
        """The further trackers that have a ticket which the one in `row` links to or names."""
        workspace = self._workspace
        try:
            routes = routes_of(workspace)
        except BdRelatedError:  # bd itself says so when it cannot read the routes
            return []
        if not routes:
            return []
        ticket = view.document(row)
        texts = [*(passage.whole for passage in passages_of(ticket)), *(link.target for link in ticket.links)]
        ids = Mentions(routes).take(" ".join(texts))[1]
        one_for_each_prefix = {id.rpartition("-")[0]: id for id in ids}.values()
        folders = dict.fromkeys(route_for(workspace, routes, id) for id in one_for_each_prefix)
        known = {workspace.beads.parent, *(glance.folder for glance in beside)}
        further = [folder for folder in folders if folder and folder not in known]
        return [Glance(workspace, folder, is_named=False) for folder in further[:_MOST_ROUTED]]

    def parts(self, glances: Sequence[Glance]) -> tuple[list[Part], list[str]]:
        """And the warnings."""
        parts, warnings = list[Part](), list[str]()
        room = BUILT_AT_ONCE * (_SHARE_OF_A_HOOK if self._host.caller.unasked else 1)
        homes, self.is_behind = {self._workspace.home}, False
        for glance in glances:
            glance.join(max(glance.deadline - time.monotonic(), 0))
            trouble = glance.fault or f"it did not answer within {_LOOK_SECONDS:g} s" * glance.is_alive()
            try:
                if glance.seen is None:
                    raise BdRelatedError(trouble)
                source, state = glance.seen
                if source.path in homes:
                    continue
                homes.add(source.path)
                room -= self._bytes_to_build(source, state, room)
                snapshot = self._follower(source).follow(state)
            except (BdRelatedError, OSError) as error:
                warnings.append(f"the tracker in {glance.folder} was left out, since {first_line(error)}")
                continue
            self.is_behind |= any(what_is_due(snapshot, state, source.cache, None))
            parts.append(Part(snapshot, str(glance.folder), glance.is_named, Choice(source.path).is_on))
            remark = f"{trouble}, so an older copy answers" if trouble else state.stale or snapshot.skipped
            warnings += [f"of the tracker in {glance.folder}: {remark}"] * bool(remark)
        return parts, warnings

    def _follower(self, source: WorkspaceSource) -> Follower:
        if source.cache not in self._followers:
            self._followers[source.cache] = self._host.other_follower(source)
        return self._followers[source.cache]

    def _bytes_to_build(self, source: WorkspaceSource, state: SourceState, room: float) -> int:
        """A hurried caller waits only for a small first index; a hook even where nobody else would build it."""
        host = self._host
        may_wait = not host.hurried or not (host.caller.unasked or host.works_in_background(source))
        if may_wait or self._follower(source).has_snapshot:
            return 0
        size = sum(map(len, state.read_export().lines))
        if size > room or is_held(source.cache):
            self.is_behind = True
            how = "that is on its way" if host.works_in_background(source) else "`bd-related index` builds it"
            raise BdRelatedError(f"it has no index yet; {how}")
        return size


def approved_sources(source: Source) -> list[Source]:
    """The trackers that its settings name, as far as they can be opened."""
    if not isinstance(source, WorkspaceSource):
        return []
    others, approved = list[Source](), approved_folders(source.workspace)
    for folder in (folder for folder in named_folders(source.workspace) if folder in approved):
        with contextlib.suppress(BdRelatedError):
            others.append(WorkspaceSource(other_workspace(source.workspace, folder)))
    return [other for other in others if other.path != source.path]
