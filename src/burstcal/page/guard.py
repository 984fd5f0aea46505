"""Keeping other web sites, and other accounts on this machine, away from the page."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_REFUSAL = (
    "This page opens only by its whole address, which is new each time that burstcal starts. "
    "Copy it from the window in which burstcal runs, with the token at its end."
)


class Tokens:
    """Those of one launch."""

    def __init__(self) -> None:
        self.printed = secrets.token_urlsafe(24)
        # Other accounts can read the command line that starts a browser, so its token works once.
        self.once = secrets.token_urlsafe(24)

    def is_printed(self, token: str) -> bool:
        return secrets.compare_digest(token.encode(), self.printed.encode())

    def admits(self, token: str) -> bool:
        if secrets.compare_digest(token.encode(), self.once.encode()):
            self.once = secrets.token_urlsafe(24)
            return True
        return self.is_printed(token)


class Guard:
    """Refuses a foreign Host or Origin, and any request without this launch's token."""

    def __init__(self, app: ASGIApp, port: int, tokens: Tokens) -> None:
        self._app, self._tokens = app, tokens
        self._hosts = {f"{name}:{port}" for name in ("127.0.0.1", "localhost")}
        self._cookie = f"burstcal-{port}"  # a browser shares its cookies among the ports

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        await (self._instead(Request(scope)) or self._app)(scope, receive, send_with_headers)

    def _instead(self, request: Request) -> Response | None:
        host = request.headers.get("host")
        if host not in self._hosts or request.headers.get("origin") not in (None, f"http://{host}"):
            return PlainTextResponse(_REFUSAL, 403)
        if self._tokens.admits(request.query_params.get("token", "")):
            response = RedirectResponse("/", 303)
            response.set_cookie(self._cookie, self._tokens.printed, httponly=True, samesite="lax")
            return response
        if not self._tokens.is_printed(request.cookies.get(self._cookie, "")):
            return PlainTextResponse(_REFUSAL, 403)
        return None
