"""Who may ask, and what a browser may do with the answer."""

import hmac
import ipaddress
from dataclasses import dataclass

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_COOKIE = "bd_related_token"
_HEADERS = {
    # Even if markup slipped through, it could neither run nor load anything.
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@dataclass
class Guard:
    """On loopback only loopback names are served, or any web page could reach the service by rebinding its own name.

    Elsewhere the names it goes by cannot be known, and the token does that job.
    A change needs `write_token`, which is `token` if there is one, and an `Origin` that no other site can send.
    """

    app: ASGIApp
    token: str | None
    write_token: str | None
    loopback: bool

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        instead = self._instead(Request(scope)) if scope["type"] == "http" else None
        await (instead or self.app)(scope, receive, send_with_headers)

    def _instead(self, request: Request) -> Response | None:
        host = request.headers.get("host", "")
        name, colon, port = host.rpartition(":")
        if self.loopback and not is_loopback(name if colon and port.isdigit() else host):
            return JSONResponse({"error": "this service answers only to localhost"}, 403)
        secret = self.token or self.write_token
        cookie = f"{_COOKIE}_{port if port.isdigit() else ''}"  # a browser sends a host's cookies to all its ports
        in_link = _fits(request.query_params.get("token", ""), secret)
        if secret and in_link and request.url.path == "/":  # from here on a cookie carries it, so shared links do not
            response = RedirectResponse("/", 303)
            response.set_cookie(cookie, secret, httponly=True, samesite="lax")
            return response
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        cookies = (request.cookies.get(name, "") for name in (cookie, _COOKIE))
        request.state.has_token = in_link or any(_fits(offered, secret) for offered in (bearer, *cookies))
        is_write = bool(self.write_token) and request.method not in ("GET", "HEAD")
        if (self.token or is_write) and not request.state.has_token:
            message = "a token is needed: open /?token=TOKEN, or send `Authorization: Bearer TOKEN`"
            return JSONResponse({"error": message}, 401, {"WWW-Authenticate": "Bearer"})
        if is_write and request.headers.get("origin") not in (f"http://{host}", f"https://{host}"):
            return JSONResponse({"error": "a change must come from this service's own page"}, 403)
        return None


def _fits(offered: str, secret: str | None) -> bool:
    return bool(secret) and hmac.compare_digest(offered.encode(errors="replace"), (secret or "").encode())
