"""The review page's server, on loopback."""

import errno
import os
import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.responses import Response

from costscout.base.errors import UserError
from costscout.costing.selection.simulation import draw_ahead
from costscout.web import activity, bill, chats, documents, editor, outbox, proposals, questions, reports
from costscout.web.guard import Guard
from costscout.web.requests import PageRequest, ServerState, route, templates
from costscout.workflows.view.contents import NotThere, latest_correlations

_LOOPBACK = "127.0.0.1"
_LARGEST_REQUEST = 2**20
_SECONDS_TO_FINISH = 5
_DRAWN_AHEAD = 1000  # enough for 500 proposals, each with odds and an uncertain rate
_STATIC_TYPES = {"view.css": "text/css", "view.js": "text/javascript", "icon.svg": "image/svg+xml"}


def new_token() -> str:
    return secrets.token_urlsafe(24)


def warm_up(outbox: Path) -> None:
    """Loads what the first page of any run would otherwise wait for."""
    import_module("highspy")
    for correlation in latest_correlations(outbox):
        draw_ahead(_DRAWN_AHEAD, correlation)
    for name in ("ranking", "run", "base", "parts", "headline", "proposals", "baseline"):
        templates().get_template(f"{name}.html")


@contextmanager
def serving(state: ServerState, port: int) -> Iterator[str]:
    """Serves in a thread, and gives the origin. After the block, the reports hold every decision."""
    with _listening(port) as listener:
        host = f"{_LOOPBACK}:{listener.getsockname()[1]}".removesuffix(":80")
        config = uvicorn.Config(
            Guard(_application(state), host, state.token),
            http="h11",
            ws="none",
            loop="asyncio",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,  # Every address holds the token.
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        server = uvicorn.Server(config)
        (thread := threading.Thread(target=server.run, args=([listener],), daemon=True)).start()
        try:
            yield f"http://{host}"
        finally:
            server.should_exit = True
            thread.join()
            state.runs.close()


def _listening(port: int) -> socket.socket:
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        why = "it is in use" if error.errno == errno.EADDRINUSE else os.strerror(error.errno or 0).lower()
        raise UserError(
            f"cannot listen on port {port}: {why}. Leave it out for a free one", options=["port"]
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _application(state: ServerState) -> Starlette:
    groups = (outbox, proposals, editor, questions, bill, documents, activity, reports, chats)
    routes = [each for group in groups for each in group.ROUTES]
    routes += (route("/static/{name}", _static), route("/{rest:path}", _nothing))
    application = Starlette(routes=routes, max_body_size=_LARGEST_REQUEST)
    application.router.redirect_slashes = False
    application.state.server = state
    return application


def _static(request: PageRequest) -> Response:
    if (name := request.named("name")) not in _STATIC_TYPES:
        return _nothing(request)
    return Response(_content(name), headers={"Cache-Control": "private, max-age=86400"}, media_type=_STATIC_TYPES[name])


@cache
def _content(name: str) -> str:
    return templates().get_template(name).render()


def _nothing(_: PageRequest) -> Response:
    raise NotThere("there is no such page")
