"""Keeps other sites and other local users away from the recordings."""

import re
import secrets

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

MOST_UPLOAD_BYTES = 50_000_000
_TOO_LARGE = f"An upload may be at most {MOST_UPLOAD_BYTES // 10**6} MB."
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")  # any port, so that an SSH tunnel works
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    """The token is never a cookie, as browsers give a host's cookies to whoever serves on any of its ports."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def limited() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > MOST_UPLOAD_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        if refusal := self._refusal(HTTPConnection(scope)):
            app = JSONResponse({"error": refusal[1]}, refusal[0]) if scope["type"] == "http" else WebSocketClose()
        await app(scope, limited, with_headers)

    def _refusal(self, request: HTTPConnection) -> tuple[int, str] | None:
        host = request.headers.get("host", "")
        if not _LOOPBACK.fullmatch(host) or request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return 403, "The studio answers only its own page, and programs on this computer."
        token = request.query_params.get("token") or request.headers.get("authorization", "").removeprefix("Bearer ")
        if not request.scope["path"].startswith("/static/") and not secrets.compare_digest(token.encode(), self._token):
            return 401, "Open the address that earmark studio printed. Its token is new at each start."
        if int(request.headers.get("content-length", 0)) > MOST_UPLOAD_BYTES:
            return 413, _TOO_LARGE
        return None
