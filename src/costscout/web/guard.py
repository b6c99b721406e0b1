"""What lets a request in, and what a browser may do with the answer.

The token travels in every address and never in a cookie, which a browser would send to any other port of this host.
"""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_REFUSAL = "Forbidden. Open the address that `costscout view` printed when it last started.\n"
_HEADERS = {
    # A page sets a policy of its own. Whatever else is served can do nothing.
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
    "Referrer-Policy": "same-origin",  # With `no-referrer`, our own forms would come with the origin "null".
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def page_policy(nonce: str) -> str:
    """The report's charts size their bars with style attributes, which can fetch nothing under this policy."""
    return (
        f"default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; style-src-attr 'unsafe-inline'; "
        "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    )


class Guard:
    def __init__(self, app: ASGIApp, host: str, token: str) -> None:
        """`host` has the port, as a browser names it."""
        self._app, self._host, self._token = app, host, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self._app if self._admits(HTTPConnection(scope)) else PlainTextResponse(_REFUSAL, 403)
        await answer(scope, receive, send_with_headers)

    def _admits(self, request: HTTPConnection) -> bool:
        headers, origin = request.headers, f"http://{self._host}"
        return (
            secrets.compare_digest(request.query_params.get("token", "").encode(errors="replace"), self._token.encode())
            and headers.getlist("host") == [self._host]
            and set(headers.getlist("origin")) <= {origin}
            and set(headers.getlist("sec-fetch-site")) <= {"same-origin", "none"}
        )
