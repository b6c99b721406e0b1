"""The Messages API, through the official SDK on any back end: one streamed attempt for each call."""

import asyncio
import json
import time
from collections.abc import Mapping
from typing import Any

import anthropic
import httpx2
import orjson

from costscout.base.text import one_line
from costscout.providers.backends import Backend
from costscout.providers.client import connection_fault, open_client, sign_in_fault
from costscout.providers.faults import classify
from costscout.providers.pictures import NOT_TAKEN, blames_pictures, may_be_about_pictures
from costscout.providers.prices import model_id, price_of, priced
from costscout.providers.protocol import CallFailed, NoPictures, PassingFault, PicturesRefused, Request
from costscout.providers.redaction import redact
from costscout.providers.request_body import request_body
from costscout.providers.stream import ReplyAssembler
from costscout.records.events import Replied, Usage
from costscout.records.settings import Settings

_TOKENS_PER_TIMEOUT = 16_000
_FASTEST_TOKENS_PER_SECOND = 200
_SECONDS_TO_CLOSE = 0.5
_REQUEST_ID_HEADERS = ("request-id", "x-amzn-requestid", "apim-request-id")


class AnthropicProvider:
    def __init__(self, settings: Settings, backend: Backend) -> None:
        self._settings, self._backend = settings, backend
        self._client = open_client(backend)
        self._takes_pictures: dict[str, bool] = {}
        """By model, as far as its answers have shown."""

    @property
    def address(self) -> str:
        return str(self._client.base_url)

    async def close(self) -> None:
        await self._client.close()

    async def complete(self, request: Request) -> Replied:
        if not request.pictures:
            return await self._attempt(request)
        if self._takes_pictures.get(request.model) is False:
            raise NoPictures(NOT_TAKEN)
        return await self._with_pictures(request, is_repeat=False)

    async def _with_pictures(self, request: Request, *, is_repeat: bool) -> Replied:
        """A rejection that gives no cause must happen twice, and then costs only its own conversation the pictures."""
        try:
            reply = await self._attempt(request)
        except CallFailed as failure:
            if blames_pictures(failure):
                self._takes_pictures.setdefault(request.model, False)
            elif self._takes_pictures.get(request.model) or not may_be_about_pictures(failure):
                raise
            elif not is_repeat and not failure.usage.tokens:
                return await self._with_pictures(request, is_repeat=True)
            raise PicturesRefused(
                str(failure), status=failure.status, request_id=failure.request_id, usage=failure.usage
            ) from None
        self._takes_pictures[request.model] = True
        return reply

    async def _attempt(self, request: Request) -> Replied:
        body = request_body(request, model_id(request.model, self._settings, self._backend), self._settings.effort)
        encoded = orjson.dumps(body)
        text_bytes = len(encoded) - sum(each.size for each in request.pictures) * 4 // 3
        # A clock of our own: pings keep a stream's read timeout from ever firing.
        seconds = self._settings.call_timeout * max(1, request.max_tokens / _TOKENS_PER_TIMEOUT)
        assembler = ReplyAssembler(text_bytes, sum(each.tokens for each in request.pictures))
        request_id, began = None, time.monotonic()
        try:
            try:
                async with asyncio.timeout(seconds) as deadline:
                    response = await self._post(body, encoded)
                    request_id = _request_id(response.headers)
                    await _read(response, assembler, request, deadline)
            except Exception:
                if not assembler.complete:  # a reply that arrived whole is not paid for again, whatever follows it
                    raise
            return assembler.reply(request, self._priced(request, assembler.usage, assembler.place), request_id)
        except Exception as error:  # noqa: BLE001 (the SDK and a broken stream can raise nearly anything)
            failure = self._with_advice(_as_failure(error, seconds))
        failure.request_id = failure.request_id or request_id
        usage = assembler.usage
        if assembler.begun and not assembler.complete:
            # Output is billed although a broken stream never reports it, and thinking may not be streamed at all.
            unseen = assembler.streamed_tokens + int((time.monotonic() - began) * _FASTEST_TOKENS_PER_SECOND)
            usage = usage.model_copy(
                update={"output_tokens": max(usage.output_tokens, min(unseen, request.max_tokens))}
            )
        failure.usage = self._priced(request, usage, assembler.place)
        raise failure

    async def _post(self, body: dict[str, Any], encoded: bytes) -> httpx2.Response:
        # Given bytes, the SDK does not walk the whole history on every turn. For Vertex AI it has to edit the body.
        payload: dict[str, Any] = {"body": body} if self._backend.name == "vertex" else {"content": encoded}
        try:
            response: httpx2.Response = await self._client.post(
                "/v1/messages", **payload, cast_to=httpx2.Response, stream=True
            )
        except anthropic.APIError:
            raise
        except Exception as error:  # nothing was sent: the libraries of AWS and Google raise what they like
            raise sign_in_fault(error) from error
        return response

    def _priced(self, request: Request, usage: Usage, place: str | None) -> Usage:
        return priced(usage, price_of(request.model, self._settings, self._backend, place))

    def _with_advice(self, failure: CallFailed) -> CallFailed:
        backend = self._backend
        match failure.about:
            case "key":
                failure.args = (f"{failure}. {backend.key_advice}",)
            case "model":
                failure.args = (f"{failure}. {backend.model_advice}",)
            case "endpoint" if failure.status or isinstance(failure, PassingFault):
                failure.args = (f"{failure}. Check {backend.address_variables}, your network and any proxy",)
        return failure


async def _read(
    response: httpx2.Response, assembler: ReplyAssembler, request: Request, deadline: asyncio.Timeout
) -> None:
    try:
        if "json" in response.headers.get("content-type", ""):
            assembler.add_whole(json.loads(await response.aread()))
            return
        async for event in anthropic.AsyncStream.raw_events(response):
            if event.data:
                assembler.add(json.loads(event.data))  # unlike orjson, `json` takes lone surrogates
            if assembler.begun:
                request.on_first_byte()
            if assembler.complete:  # reading to the end keeps the connection, but a gateway may never get there
                deadline.reschedule(min(deadline.when() or 0, asyncio.get_running_loop().time() + _SECONDS_TO_CLOSE))
        if not assembler.begun:
            raise PassingFault("the response was not a stream of the Claude API", about="endpoint")
    finally:
        await response.aclose()


def _request_id(headers: Mapping[str, str], body: object = None) -> str | None:
    """A cloud's support wants its own id as well as Anthropic's."""
    ids = [headers[name] for name in _REQUEST_ID_HEADERS if name in headers]
    if not ids and isinstance(body, dict) and isinstance(named := body.get("request_id"), str):
        ids = [named]
    return one_line(redact(" ".join(dict.fromkeys(ids))), 150) or None


def _as_failure(error: Exception, seconds: float) -> CallFailed:
    match error:
        case CallFailed():
            return error
        case anthropic.APIStatusError():
            failure = classify(error.status_code, error.body, error.response.headers)
            failure.request_id = _request_id(error.response.headers, error.body)
            return failure
        case TimeoutError():
            return PassingFault(f"no complete reply within {seconds:g} seconds", options=["call_timeout"])
        case anthropic.APIConnectionError() | httpx2.HTTPError():
            return connection_fault(error)
    return PassingFault(
        f"the provider's reply could not be read ({type(error).__name__}: {one_line(redact(str(error)), 200)})"
    )
