"""The HTTP routes. These only read, and give the CLI's JSON."""

from pathlib import Path
from typing import Annotated

from fastapi import FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from bd_related import __version__
from bd_related.agents.install.health import with_health
from bd_related.answers.decisions import Decisions, Listing, Order
from bd_related.answers.types import Answer, Asks
from bd_related.errors import BdRelatedError, UnknownTicketError
from bd_related.sources.source import WorkspaceSource
from bd_related.sync.status import Status
from bd_related.tracker import Tracker
from bd_related.web.guard import Guard
from bd_related.web.page import add_page_routes
from bd_related.web.steering import ConflictError, add_steering

Count = Annotated[int, Query(ge=1, le=1000)]
Names = Annotated[list[str] | None, Query()]


def create_app(
    tracker: Tracker, *, token: str | None = None, loopback: bool = True, write_token: str | None = None
) -> FastAPI:
    """Without a `write_token`, nothing can be changed."""
    # FastAPI's own documentation pages load their scripts from the network.
    app = FastAPI(title="bd-related", version=__version__, docs_url=None, redoc_url=None)
    app.add_middleware(Guard, token=token, write_token=write_token, loopback=loopback)
    for kind in (BdRelatedError, OSError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _error)

    @app.get("/api/related/{id:path}")
    def related(
        id: str, n: Count = 3, as_of: str | None = None, unlinked: bool = False, explain: bool = False
    ) -> Answer:
        """The tickets that matter for this one. An unknown or ambiguous ID is 404."""
        return tracker.related(id, n, as_of=as_of, unlinked=unlinked, explain=explain)

    @app.get("/api/ask/{id:path}")
    def ask(id: str, q: Annotated[list[str], Query()], as_of: str | None = None) -> Asks:
        """What each search `q` finds for this claimed ticket, beyond what the hook says."""
        return tracker.ask(id, q, as_of=as_of)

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
    def decisions(
        since: str = "7d",
        n: Count = 200,
        as_of: str | None = None,
        offset: Annotated[int, Query(ge=0)] = 0,
        order: Order = "epic",
        epic: str = "",
        label: Names = None,
        open: bool = False,
        full: bool = False,
    ) -> Decisions:
        """What was decided since a date, a time or an age."""
        return tracker.decisions(since, Listing(n, offset, order, open, full), as_of=as_of, epic=epic, label=label)

    @app.get("/api/status")
    def status() -> Status:
        """The source, its counts and its vectors."""
        return with_health(tracker.status(), tracker.source, tracker.source.root or Path())

    add_page_routes(app, tracker, writes=bool(write_token))
    if write_token:
        if not isinstance(tracker.source, WorkspaceSource):
            raise BdRelatedError("--write changes tickets through bd, which needs a workspace; leave out --tracker")
        add_steering(app, tracker, tracker.source.workspace)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _error(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        return JSONResponse({"error": "; ".join(f"{e['loc'][-1]}: {e['msg']}" for e in error.errors())}, 422)
    if isinstance(error, ConflictError):
        return JSONResponse({"error": str(error), "now": error.now}, 409)
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    return JSONResponse({"error": str(error)}, 404 if isinstance(error, UnknownTicketError) else 400)
