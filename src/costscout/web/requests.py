"""One request to the review page, with the means to read it and to answer it."""

import math
import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar
from urllib.parse import quote, urlencode

from jinja2 import ChoiceLoader, Environment, PackageLoader
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from costscout.base.errors import FixableError, RunStopped, UserError
from costscout.base.text import counted, encodable, one_line
from costscout.records.pictures import media_type
from costscout.reports import rendering
from costscout.reports.labels import sentence
from costscout.reports.writing import latest_copy
from costscout.web.guard import page_policy
from costscout.workflows.review.requests import ChangedMeanwhile
from costscout.workflows.view.contents import NotThere, own_file
from costscout.workflows.view.open_runs import OpenRuns

Item = TypeVar("Item")

_MOST_FIELDS = 10_000
_LONGEST_REASON = 10_000
_KEPT = {"Cache-Control": "private, max-age=86400"}


@dataclass
class ServerState:
    outbox: Path
    token: str
    runs: OpenRuns
    chat_window: int
    who: str
    """The name that forms offer: the last one used."""


@dataclass(frozen=True)
class Paging(Generic[Item]):
    items: Sequence[Item]
    number: int
    count: int
    """The number of pages."""
    total: int
    first: int
    parameter: str


@dataclass(frozen=True)
class PageRequest:
    server: ServerState
    http: Request
    form: Mapping[str, str]

    def named(self, name: str) -> str:
        return str(self.http.path_params[name])

    def asked(self, name: str) -> str:
        return self.http.query_params.get(name, "")

    def number(self, name: str, otherwise: int = 1) -> int:
        text = self.asked(name)
        return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else otherwise

    def typed(self, name: str) -> str:
        return self.form.get(name, "")

    def signed(self) -> tuple[str, str]:
        """Who decides, and why."""
        if not (who := one_line(self.form.get("who", self.server.who), 200)):
            raise UserError("a decision needs the name of whoever makes it")
        if len(why := one_line(self.typed("why"))) > _LONGEST_REASON:
            raise UserError(f"a reason has at most {_LONGEST_REASON:,} characters")
        self.server.who = who
        return who, why

    def at(self, *parts: str, anchor: str = "", **query: object) -> str:
        """An address of this site. Parameters that are empty are left out."""
        given = {name: encodable(str(value)) for name, value in query.items() if value not in ("", None)}
        path = "/".join(quote(encodable(part), safe="") for part in parts)
        return f"/{path}?{urlencode(given | {'token': self.server.token})}" + (f"#{quote(anchor)}" if anchor else "")

    def here(self, anchor: str = "", **changes: object) -> str:
        """This page, with other parameters."""
        kept = {name: value for name, value in self.http.query_params.items() if name != "done"}
        query = {name: value for name, value in (kept | changes).items() if value not in ("", None)}
        return f"{quote(self.http.scope['path'])}?{urlencode(query)}" + (f"#{quote(anchor)}" if anchor else "")

    def paged(self, items: Sequence[Item], size: int, parameter: str = "page", otherwise: int = 1) -> Paging[Item]:
        count = max(math.ceil(len(items) / size), 1)
        number = min(max(self.number(parameter, otherwise), 1), count)
        first = (number - 1) * size
        return Paging(items[first : first + size], number, count, len(items), first + 1, parameter)

    def show(self, template: str, /, status: int = 200, **context: object) -> Response:
        nonce = secrets.token_urlsafe(12)
        common = {"request": self, "nonce": nonce, "run": None, "one_line": one_line, "explained": explained}
        page = templates().get_template(template).render(common | context)
        headers = {"Content-Security-Policy": page_policy(nonce)}
        if self.http.method == "POST":  # or the back button leads to the browser's error, and what was typed is lost
            headers["Cache-Control"] = "private, no-cache"
        return HTMLResponse(encodable(page), status, headers)

    def go(self, address: str) -> Response:
        return RedirectResponse(address, 303)

    def download(self, path: Path) -> Response:
        return attachment(own_file(self.server.outbox, latest_copy(path)).read_bytes(), path.name)


def attachment(content: bytes, name: str) -> Response:
    """A download, which the browser never shows as part of this site, whatever it holds."""
    disposition = f"attachment; filename*=UTF-8''{quote(encodable(name), safe='')}"
    return Response(content, headers={"Content-Disposition": disposition}, media_type="application/octet-stream")


def picture(content: bytes) -> Response:
    return Response(content, headers=_KEPT, media_type=media_type(content))


def route(path: str, page: Callable[[PageRequest], Response], method: str = "GET") -> Route:
    """Pages run in threads, as workflows wait for locks and disks."""

    def answer(request: PageRequest) -> Response:
        try:
            return page(request)
        except FixableError as error:
            return request.show("problem.html", status_of(error), problem=error)

    async def endpoint(http: Request) -> Response:
        async with http.form(max_files=0, max_fields=_MOST_FIELDS) as form:
            typed = {name: str(value).replace("\r\n", "\n").strip() for name, value in form.items()}
        return await run_in_threadpool(answer, PageRequest(http.app.state.server, http, typed))

    return Route(path, endpoint, methods=[method])


def status_of(error: FixableError | None) -> int:
    statuses = ((NotThere, 404), (ChangedMeanwhile, 409), (RunStopped, 503), (UserError, 422))
    return next((status for kind, status in statuses if isinstance(error, kind)), 200)


def explained(error: FixableError | str) -> str:
    return sentence(one_line(str(error)))


def ago(moment: float) -> str:
    seconds = max(time.time() - moment, 0)
    steps = ((86_400, "day"), (3600, "hour"), (60, "minute"), (1, "second"))
    return next((f"{counted(int(seconds // size), unit)} ago" for size, unit in steps if seconds >= size), "just now")


@cache
def templates() -> Environment:
    """The site's templates and the reports'. The site's `base.html` wins, so a report's parts get its frame."""
    loader = ChoiceLoader([PackageLoader("costscout.web"), PackageLoader("costscout.reports")])
    made = rendering.environment().overlay(loader=loader, cache_size=100)
    made.filters = made.filters | {"ago": ago, "sentence": sentence}
    return made
