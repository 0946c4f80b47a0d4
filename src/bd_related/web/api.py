"""The HTTP routes. They only read, and `related`, `search`, `decisions` and `status` give the CLI's JSON."""

from pathlib import Path
from typing import Annotated

from fastapi import FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from bd_related import __version__
from bd_related.answers.board import Board
from bd_related.answers.decisions import Decisions
from bd_related.answers.detail import Detail
from bd_related.answers.overview import Filters, Revision
from bd_related.answers.status import Status
from bd_related.answers.types import Answer
from bd_related.errors import BdRelatedError, UnknownTicketError
from bd_related.tracker import Tracker
from bd_related.web.guard import Guard

Count = Annotated[int, Query(ge=1, le=1000)]
Names = Annotated[list[str] | None, Query()]


def create_app(tracker: Tracker, *, token: str | None = None, loopback: bool = True) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from the network.
    app = FastAPI(title="bd-related", version=__version__, docs_url=None, redoc_url=None)
    app.add_middleware(Guard, token=token, loopback=loopback)
    for kind in (BdRelatedError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _error)

    @app.get("/api/related/{id:path}")
    def related(
        id: str, n: Count = 3, as_of: str | None = None, unlinked: bool = False, explain: bool = False
    ) -> Answer:
        """The tickets that matter for this one. An unknown or ambiguous ID is 404."""
        return tracker.related(id, n, as_of=as_of, unlinked=unlinked, explain=explain)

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

    @app.get("/api/file")
    def file(path: Annotated[list[str], Query()], n: Count = 5, as_of: str | None = None) -> Answer:
        """What was decided about these files or folders."""
        return tracker.file(path, n, as_of=as_of)

    @app.get("/api/decisions")
    def decisions(since: str = "7d", n: Count = 200, as_of: str | None = None) -> Decisions:
        """What was decided since a date, a time or an age."""
        return tracker.decisions(since, n, as_of=as_of)

    @app.get("/api/status")
    def status() -> Status:
        """The source, its counts and its vectors."""
        return tracker.status()

    @app.get("/api/page/ticket/{id:path}", tags=["page"])
    def ticket(id: str) -> Detail:
        return tracker.detail(id)

    @app.get("/api/page/board", tags=["page"])
    def board() -> Board:
        return tracker.board()

    @app.get("/api/page/filters", tags=["page"])
    def filters() -> Filters:
        return tracker.filters()

    @app.get("/api/page/revision", tags=["page"])
    def revision() -> Revision:
        return tracker.revision()

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _error(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        return JSONResponse({"error": "; ".join(f"{e['loc'][-1]}: {e['msg']}" for e in error.errors())}, 422)
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    return JSONResponse({"error": str(error)}, 404 if isinstance(error, UnknownTicketError) else 400)
