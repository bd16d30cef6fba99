"""Lets only one browser in: the first that comes with the token.

That browser gets a cookie and a key. The cookie admits it to the page and the page's scripts.
Browsers send a cookie to every port of a host, so another local server may learn it. The project's
texts therefore also need the key, which the page keeps in its own origin's storage.
"""

import secrets

from fastapi import Request, Response
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dragoman.server.envelope import error_response
from dragoman.server.refusal import Refusal
from dragoman.server.sites import host_name, is_cross_origin, is_loopback

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_NO_SESSION = (
    "this browser has no session, and the address of `dragoman review` works only once; start the "
    "command again, and open the address that it prints"
)


class Session:
    def __init__(self, port: int) -> None:
        self.token, self.key, self._cookie = (secrets.token_urlsafe(24) for _ in range(3))
        self._is_claimed = False
        # Two reviews at once must not replace each other's cookie.
        self._cookie_name = f"dragoman-review-{port}"

    def claim(self, request: Request) -> bool:
        """Whether this is the one request that may use the token."""
        is_visit = request.method == "GET" and request.scope["path"] == "/"
        # A browser may fetch an address while it is being typed, and then throw the page away.
        if self._is_claimed or not is_visit or "sec-purpose" in request.headers:
            return False
        self._is_claimed = _is_same(request.query_params.get("token", ""), self.token)
        return self._is_claimed

    def give_cookie(self, response: Response) -> None:
        response.set_cookie(self._cookie_name, self._cookie, httponly=True, samesite="strict")

    def check_cookie(self, request: Request) -> None:
        if not _is_same(request.cookies.get(self._cookie_name, ""), self._cookie):
            raise Refusal(403, _NO_SESSION)

    def check_key(self, request: Request) -> None:
        if not _is_same(request.headers.get("x-review-key", ""), self.key):
            raise Refusal(403, _NO_SESSION)


def _is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


class Guard:
    """Goes around every request. It sets `request.state.is_first` for the one with the token."""

    def __init__(self, app: ASGIApp, session: Session) -> None:
        self._app, self._session = app, session

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            self._admit(Request(scope))
            await self._app(scope, receive, with_headers)
        except Exception as error:
            await error_response(scope, error)(scope, receive, with_headers)

    def _admit(self, request: Request) -> None:
        if not is_loopback(host_name(request.headers.get("host", ""))):
            raise Refusal(421, "the review is not served under that host name; use 127.0.0.1")
        # The address may be a link in another site's page, such as a terminal in a browser.
        request.state.is_first = self._session.claim(request)
        if request.state.is_first:
            return
        if is_cross_origin(request.headers):
            raise Refusal(403, "another site's page may not ask this; open the address yourself")
        self._session.check_cookie(request)
