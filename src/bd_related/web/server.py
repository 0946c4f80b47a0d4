"""Listening, and keeping the model warm."""

import contextlib
import secrets
import socket
import threading
import time

import uvicorn

from bd_related.errors import BdRelatedError, first_line
from bd_related.sources.state import Look
from bd_related.tracker import Tracker
from bd_related.web.api import create_app
from bd_related.web.guard import is_loopback

_FOLLOW_SECONDS = 5.0
_BD_SECONDS = 1.0  # typing a search must not start a bd for every key


def serve_forever(tracker: Tracker, host: str, port: int, token: str | None, *, write: bool = False) -> None:
    loopback = is_loopback(host)
    if not loopback and not token:
        raise BdRelatedError(
            f"listening on {host} would show the tracker to the network; set BD_RELATED_TOKEN or --token"
        )
    tracker.look, tracker.bd_interval = Look.ASIDE, _BD_SECONDS
    tracker.view()
    write_token = (token or secrets.token_urlsafe(18)) if write else None
    app = create_app(tracker, token=token, loopback=loopback, write_token=write_token)
    address = host.strip("[]")
    try:
        listener = socket.create_server((address, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise BdRelatedError(f"cannot listen on {host}:{port}: {first_line(error)}; try another --port") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a kept-alive request waits 40 ms for an ACK
    threading.Thread(target=_follow, args=[tracker], daemon=True).start()
    link = f"http://{f'[{address}]' if ':' in host else host}:{listener.getsockname()[1]}/"
    key = "?token=YOUR_TOKEN" if token else f"?token={write_token}" if write else ""
    print(f"Serving on {link}{key} (Ctrl+C stops it)", flush=True)
    config = uvicorn.Config(app, log_level="warning")
    with contextlib.suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _follow(tracker: Tracker) -> None:
    """So that neither a change nor the model's loading falls to the next request. A live bd is left in peace."""
    while True:
        with contextlib.suppress(BdRelatedError):  # a request will report it
            view, warnings = tracker.view(unattended=True)
            tracker.embedder(view, warnings)("warm")
        if tracker.source.live:
            return
        time.sleep(_FOLLOW_SECONDS)
