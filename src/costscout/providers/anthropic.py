"""The Claude API, through the official SDK: one streamed attempt for each call. It takes a second to import."""

import asyncio
import json
import os
import time
from typing import Any
from urllib.parse import urlsplit

import anthropic
import httpx2
import orjson

from costscout.base.hosts import is_this_machine
from costscout.base.text import one_line
from costscout.providers.credentials import redact
from costscout.providers.faults import classify
from costscout.providers.pictures import NOT_TAKEN, blames_pictures, may_be_about_pictures, with_pictures
from costscout.providers.protocol import CallFailed, Message, NoPictures, PassingFault, PicturesRefused, Request
from costscout.providers.stream import ReplyAssembler
from costscout.records.events import Replied
from costscout.records.settings import Settings

_CACHED = {"cache_control": {"type": "ephemeral"}}
_CACHE_LOOKBACK_BLOCKS = 20
_TOKENS_PER_TIMEOUT = 16_000
_FASTEST_TOKENS_PER_SECOND = 200
_SECONDS_TO_CLOSE = 0.5


class AnthropicProvider:
    def __init__(self, settings: Settings, credential: dict[str, Any]) -> None:
        self._settings = settings
        self._takes_pictures: dict[str, bool] = {}
        """By model, as far as its answers have shown."""
        # The SDK's retries obey any `retry-after`, miss faults in mid-stream and leave no record, so we do our own.
        self._client = anthropic.AsyncAnthropic(
            **credential, max_retries=0, timeout=httpx2.Timeout(None, connect=10), http_client=_direct_if_local()
        )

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
        body = orjson.dumps(self._body(request))
        text_bytes = len(body) - sum(each.size for each in request.pictures) * 4 // 3
        # A clock of our own: pings keep a stream's read timeout from ever firing.
        seconds = self._settings.call_timeout * max(1, request.max_tokens / _TOKENS_PER_TIMEOUT)
        assembler = ReplyAssembler(text_bytes, sum(each.tokens for each in request.pictures))
        request_id, began = None, time.monotonic()
        try:
            try:
                async with asyncio.timeout(seconds) as deadline:
                    # `post` takes the encoded body; `messages.create` would walk the whole history on every turn.
                    response = await self._client.post(
                        "/v1/messages", content=body, cast_to=httpx2.Response, stream=True
                    )
                    request_id = _request_id(response.headers.get("request-id"))
                    await _read(response, assembler, request, deadline)
            except Exception:
                if not assembler.complete:  # a reply that arrived whole is not paid for again, whatever follows it
                    raise
            return assembler.reply(request, request_id)
        except Exception as error:  # noqa: BLE001 (the SDK and a broken stream can raise nearly anything)
            failure = _as_failure(error, seconds)
        failure.request_id = failure.request_id or request_id
        failure.usage = assembler.usage
        if assembler.begun and not assembler.complete:
            # Output is billed although a broken stream never reports it, and thinking may not be streamed at all.
            unseen = assembler.streamed_tokens + int((time.monotonic() - began) * _FASTEST_TOKENS_PER_SECOND)
            output = max(failure.usage.output_tokens, min(unseen, request.max_tokens))
            failure.usage = failure.usage.model_copy(update={"output_tokens": output})
        raise failure

    def _body(self, request: Request) -> dict[str, Any]:
        return {
            "model": request.model,
            "max_tokens": request.max_tokens,
            "stream": True,
            # Explicit, because a fallback model may have other defaults and its request must be the same.
            "thinking": {"type": "adaptive"},
            "output_config": {"effort": self._settings.effort},
            **({"tools": request.tools} if request.tools else {}),
            "system": [{"type": "text", "text": request.system, **_CACHED}],
            "messages": _with_breakpoints(with_pictures(request)),
            **_CACHED,
        }


def _direct_if_local() -> httpx2.AsyncClient | None:
    """What is meant for this machine must not leave it, through a proxy or by a redirect."""
    if not is_this_machine(urlsplit(os.environ.get("ANTHROPIC_BASE_URL", "")).hostname or ""):
        return None
    # Given a transport, the client reads no proxy settings. `trust_env=False` would drop SSL_CERT_FILE as well.
    transport = httpx2.AsyncHTTPTransport(limits=anthropic.DEFAULT_CONNECTION_LIMITS)
    return anthropic.DefaultAsyncHttpxClient(transport=transport, follow_redirects=False)


def _with_breakpoints(messages: list[Message]) -> list[Message]:
    """Marks the brief, which a role's conversations share, and the last prompt if it lies too far back to find."""
    marks = [(0, 0)]
    if len(messages) > 2 and sum(len(message["content"]) for message in messages[-2:]) >= _CACHE_LOOKBACK_BLOCKS:
        marks.append((-3, -1))
    marked = list(messages)
    for message, block in marks:
        if marked[message]["role"] == "user":
            content = list(marked[message]["content"])
            content[block] = content[block] | _CACHED
            marked[message] = {"role": "user", "content": content}
    return marked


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
            raise PassingFault(
                "the response was not a stream of the Claude API; check ANTHROPIC_BASE_URL and any proxy"
            )
    finally:
        await response.aclose()


def _request_id(given: object) -> str | None:
    return one_line(redact(given), 100) if isinstance(given, str) else None


def _as_failure(error: Exception, seconds: float) -> CallFailed:
    match error:
        case CallFailed():
            return error
        case anthropic.APIStatusError():
            failure = classify(error.status_code, error.body, error.response.headers)
            named = error.body.get("request_id") if isinstance(error.body, dict) else None
            failure.request_id = _request_id(error.request_id or named)
            return failure
        case TimeoutError():
            return PassingFault(f"no complete reply within {seconds:g} seconds", options=["call_timeout"])
        case anthropic.APIConnectionError() | httpx2.HTTPError():
            cause = error.__cause__ or error
            return PassingFault(
                f"the connection to the provider failed: {one_line(redact(str(cause)), 200) or type(cause).__name__}"
            )
    return PassingFault(
        f"the provider's reply could not be read ({type(error).__name__}: {one_line(redact(str(error)), 200)})"
    )
