"""The HTTP routes. They only read, and `related`, `search`, `decisions` and `status` give the CLI's JSON."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated, TypeVar

import numpy as np
from fastapi import FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from bd_related import __version__
from bd_related.errors import BdRelatedError, UnknownTicketError
from bd_related.retrieval.answer import Answer
from bd_related.retrieval.board import Board, board_of
from bd_related.retrieval.decisions import Decisions, decisions_since
from bd_related.retrieval.resolve import resolve
from bd_related.retrieval.session import Session
from bd_related.retrieval.status import Status, status_of
from bd_related.retrieval.tracker import Tracker
from bd_related.retrieval.view import View
from bd_related.store.cache import key_of
from bd_related.store.times import parse_typed
from bd_related.web.detail import Detail, detail_of
from bd_related.web.guard import Guard

Count = Annotated[int, Query(ge=1, le=1000)]
Names = Annotated[list[str] | None, Query()]
Found = TypeVar("Found")
_MOST_LABELS = 200


@dataclass(frozen=True)
class Revision:
    """`revision` changes whenever an answer might."""

    revision: str
    warnings: list[str]


@dataclass(frozen=True)
class Filters:
    statuses: list[str]
    types: list[str]
    labels: list[str]


def create_app(session: Session, *, token: str | None = None, loopback: bool = True) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from the network.
    app = FastAPI(title="bd-related", version=__version__, docs_url=None, redoc_url=None)
    app.add_middleware(Guard, token=token, loopback=loopback)
    for kind in (BdRelatedError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _error)
    tracker = Tracker(session)
    cached_board = lru_cache(1)(lambda view: board_of(view, []))
    cached_filters = lru_cache(1)(_filters)

    def asking_again(look: Callable[[], Found]) -> Found:
        """A ticket filed a moment ago may be newer than the last look at a live bd."""
        try:
            return look()
        except UnknownTicketError:
            session.expire()
            return look()

    @app.get("/api/related/{id:path}")
    def related(
        id: str, n: Count = 3, as_of: str | None = None, unlinked: bool = False, explain: bool = False
    ) -> Answer:
        """The tickets that matter for this one. An unknown or ambiguous ID is 404."""
        return asking_again(lambda: tracker.related(id, n, as_of=as_of, unlinked=unlinked, explain=explain))

    @app.get("/api/search")
    def search(
        q: str,
        n: Count = 10,
        as_of: str | None = None,
        status: Names = None,
        label: Names = None,
        type: Names = None,
        since: str | None = None,
        explain: bool = False,
    ) -> Answer:
        """Past decisions about `q`."""
        return tracker.search(
            q, n, as_of=as_of, status=status, label=label, type=type, since=since or None, explain=explain
        )

    @app.get("/api/decisions")
    def decisions(since: str = "7d", n: Count = 200, as_of: str | None = None) -> Decisions:
        """What was decided since a date, a time or an age."""
        view, warnings = session.view(as_of)
        return decisions_since(view, parse_typed(since, view.as_of), n, warnings)

    @app.get("/api/status")
    def status() -> Status:
        """The source, its counts and its vectors."""
        return status_of(session)

    @app.get("/api/page/ticket/{id:path}", tags=["page"])
    def ticket(id: str) -> Detail:
        def look() -> Detail:
            view, warnings = session.view()
            return detail_of(view, resolve(view, id), warnings)

        return asking_again(look)

    @app.get("/api/page/board", tags=["page"])
    def board() -> Board:
        view, warnings = session.view()
        return replace(cached_board(view), warnings=warnings)

    @app.get("/api/page/filters", tags=["page"])
    def filters() -> Filters:
        return cached_filters(session.view()[0])

    @app.get("/api/page/revision", tags=["page"])
    def revision() -> Revision:
        view, warnings = session.view(unattended=True)
        index = view.index
        content = int(index.snapshot.tickets["digest"][index.snapshot.alive].sum())
        return Revision(f"{key_of(f'{content} {10 * index.embedded // max(len(index.texts), 1)}'):x}", warnings)

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _filters(view: View) -> Filters:
    """The values in use, the commonest first."""
    statuses, types, labels = Counter[str](), Counter[str](), Counter[str]()
    for ticket in map(view.ticket, np.flatnonzero(view.exists).tolist()):
        statuses[ticket.status] += 1
        types[ticket.type] += 1
        labels.update(ticket.labels)
    return Filters(*([name for name, _ in counts.most_common(_MOST_LABELS)] for counts in (statuses, types, labels)))


def _error(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        return JSONResponse({"error": "; ".join(f"{e['loc'][-1]}: {e['msg']}" for e in error.errors())}, 422)
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    return JSONResponse({"error": str(error)}, 404 if isinstance(error, UnknownTicketError) else 400)
