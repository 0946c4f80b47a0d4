"""The routes that only the page reads. They may change with any release."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from fastapi import FastAPI, Query, Request

from bd_related import oversight
from bd_related.answers.board import Board, Selection, board_of
from bd_related.answers.detail import Detail
from bd_related.answers.hierarchy import Tree, tree_of
from bd_related.answers.log import Logged, calls_for, logged
from bd_related.answers.overview import Filters, Listed, filters_of, latest_of, revision_of
from bd_related.answers.review import Period, Review
from bd_related.answers.verdicts import VerdictList, verdicts_of
from bd_related.files import version_of
from bd_related.index.readings import READINGS_FILE
from bd_related.retrieval.filters import passing
from bd_related.sources.verdicts import VERDICTS_FILE
from bd_related.store.archive import Archive
from bd_related.store.hook_log import calls_of
from bd_related.store.marks import MARKS_FILE
from bd_related.team.flight import FLIGHT_FILE
from bd_related.times import to_seconds
from bd_related.tracker import Tracker

Many = Annotated[int, Query(ge=1)]


@dataclass(frozen=True)
class Revision:
    """`writes` says whether the service takes changes at all, and `may_write` whether this browser has the token.

    It `is_live` unless an old copy stands in for the tracker.
    """

    revision: str
    project: str
    writes: bool
    may_write: bool
    is_live: bool
    warnings: list[str]


def add_page_routes(app: FastAPI, tracker: Tracker, *, writes: bool) -> None:
    @app.get("/api/page/ticket/{id:path}", tags=["page"])
    def ticket(id: str, fresh: bool = False, elsewhere: str = "") -> Detail:
        if fresh:  # the person is about to change it
            tracker.fresh_view()
        return tracker.detail(id, elsewhere)

    @app.get("/api/page/told/{id:path}", tags=["page"])
    def told(id: str) -> list[Logged]:
        """Nothing for an export, which has no hook."""
        return list(map(logged, calls_for(id, calls_of(tracker.source.path))))

    @app.get("/api/page/board", tags=["page"])
    def board(by: str = "", agent: str = "", label: str = "", priority: int | None = None, n: Many = 40) -> Board:
        view, warnings = tracker.view()
        return board_of(view, Selection(by == "epic", agent, label, priority, n), warnings)

    @app.get("/api/page/tree", tags=["page"])
    def tree(opened: str = "", finished: bool = False, n: Many = 100) -> Tree:
        view, warnings = tracker.view()
        return tree_of(view, opened.split(" "), n, warnings, finished=finished)

    @app.get("/api/page/review", tags=["page"])
    def review(n: Many = 20, since: str = "", before: str = "", seen: bool = False) -> Review:
        return oversight.review(tracker, n, Period(to_seconds(since or None), to_seconds(before or None)), seen=seen)

    @app.get("/api/page/verdicts", tags=["page"])
    def verdicts() -> VerdictList:
        view, warnings = tracker.view()
        return verdicts_of(view, tracker.history_view(view), warnings)

    @app.get("/api/page/latest", tags=["page"])
    def latest(status: str = "", label: str = "", type: str = "", since: str = "", n: Many = 20) -> Listed:
        view = tracker.view()[0]
        return latest_of(view, passing(view, status, label, type, to_seconds(since or None))[0], n)

    @app.get("/api/page/filters", tags=["page"])
    def filters() -> Filters:
        return filters_of(tracker.view()[0])

    @app.get("/api/page/revision", tags=["page"])
    def revision(request: Request) -> Revision:
        view, warnings = tracker.view(unattended=True)
        home, root, cache = tracker.state.home, tracker.source.root, tracker.source.cache
        beside = [cache / READINGS_FILE, cache / FLIGHT_FILE]
        beside += [Archive(home).folder / MARKS_FILE, home / VERDICTS_FILE] if home else []
        project = root.name if root else Path(tracker.state.name).stem
        may_write, is_live = writes and request.state.has_token, not tracker.state.unreachable
        return Revision(
            revision_of(view, " ".join(map(version_of, beside))), project, writes, may_write, is_live, warnings
        )
