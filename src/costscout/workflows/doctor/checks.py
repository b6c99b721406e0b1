"""The checks of a set-up, in the order in which a run would meet their faults."""

import asyncio
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from costscout.base.errors import FixableError, RunStopped, UserError
from costscout.base.text import one_line
from costscout.providers.backends import Backend, address_of, backend_named
from costscout.providers.budget import Amount, Budgeted, LocalLedger, Overbilling
from costscout.providers.halt import Halt
from costscout.providers.models import is_same_model, model_named
from costscout.providers.network import proxy_for, without_password
from costscout.providers.pacing import CallSlots
from costscout.providers.prices import model_id, require_limit
from costscout.providers.protocol import CallFailed, HistoryRefused, PicturesRefused, Provider, Request
from costscout.providers.retry import Retrying
from costscout.records.events import AttemptFailed, Replied, Usage, is_thinking
from costscout.records.settings import Settings
from costscout.workflows.doctor import trial

_CHECKS = ("endpoint", "key", "model", "tool call", "caching", "picture", "fallback")
_DEFAULTS = {"max_retries": 2, "call_timeout": 60}
_LONGEST_ANSWER = 120


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["ok", "failed", "skipped"]
    detail: str
    options: tuple[str, ...] = ()
    """The settings that would help."""


class Doctor:
    def __init__(self, settings: Settings, on_failed_attempt: Callable[[AttemptFailed], None]) -> None:
        impatient = {name: value for name, value in _DEFAULTS.items() if name not in settings.model_fields_set}
        self.settings, self.on_failed_attempt = settings.model_copy(update=impatient), on_failed_attempt
        self._window, self.usage = settings.context_window, Usage()
        self.checks = {name: Check(name, "skipped", "Not tried, because of the failure.") for name in _CHECKS}

    async def examine(self) -> None:
        settings, step = self.settings, "endpoint"
        try:
            address_of(settings.backend)
            step = "key"
            backend = backend_named(settings.backend)
            step = "model"
            require_limit(settings.model, settings, backend)
            step = "endpoint"
            from costscout.providers.anthropic import AnthropicProvider

            source = AnthropicProvider(settings, backend)
        except UserError as error:
            self._found(_failed(step, error))
            return
        halt, retries = Halt(), settings.max_retries
        budgeted = Budgeted(source, LocalLedger(settings, Amount()), halt, settings, backend, Overbilling())
        try:
            await self._call(Retrying(budgeted, self._note, CallSlots(1), halt, retries), backend, source.address)
        finally:
            await source.close()

    async def _call(self, provider: Provider, backend: Backend, address: str) -> None:
        model, proxy = self.settings.model, proxy_for(address)
        route = without_password(address) + (f", through the proxy {without_password(proxy)}" if proxy else "")
        endpoint, key = Check("endpoint", "ok", route), Check("key", "ok", backend.signs_in_with)
        try:
            first = await self._ask(provider, trial.first_request(model, self._window))
        except RunStopped as stop:
            self._found(*_first_call_failed(stop, endpoint, key))
            return
        self._found(endpoint, key, Check("model", "ok", self._about_model(model, backend)))
        fallback = self._fallback(provider, backend)
        if first.stop_reason == "tool_use" and first.tool_calls:
            tools, picture = self._tool_call_and_caching(provider, first), self._picture(provider, first)
            two, *others = await asyncio.gather(tools, picture, fallback)
            self._found(*two, *others)
        else:
            advice = "Try again. If it stays so, use another model, or have your gateway pass tools on"
            detail = f"The model called no tool, and {_outcome(first)}. {advice}"
            self._found(Check("tool call", "failed", detail, ("model",)), await fallback)

    async def _tool_call_and_caching(self, provider: Provider, first: Replied) -> list[Check]:
        try:
            second = await self._ask(
                provider, trial.after_tool_call(self.settings.model, self._window, first, with_picture=False)
            )
        except HistoryRefused as error:
            advice = "A run would go on without the model's thinking. Have your gateway pass it on unchanged"
            return [_failed("tool call", error, advice)]
        except RunStopped as stop:
            return [_failed("tool call", stop)]
        if any(map(is_thinking, first.content)):
            detail = "The model thought, called a tool and took its result."
        else:
            detail = "The model called a tool and took its result. It did not think first, so thinking is untested."
        return [Check("tool call", "ok", detail), _caching(second.usage)]

    async def _picture(self, provider: Provider, first: Replied) -> Check:
        if not self.settings.pictures:
            return Check("picture", "skipped", "Pictures are turned off.")
        advice = "Use a model and a gateway that take pictures, or turn them off"
        try:
            reply = await self._ask(
                provider, trial.after_tool_call(self.settings.model, self._window, first, with_picture=True)
            )
        except PicturesRefused as error:
            return Check("picture", "failed", f"The picture was refused ({error.status}). {advice}", ("no_pictures",))
        except RunStopped as stop:
            return _failed("picture", stop)
        if trial.SHEET_NUMBER in reply.text:
            return Check("picture", "ok", "The model read the number on a small sheet.")
        detail = f"The model did not read the number on a small sheet, and {_outcome(reply)}. {advice}"
        return Check("picture", "failed", detail, ("no_pictures",))

    async def _fallback(self, provider: Provider, backend: Backend) -> Check:
        if (model := self.settings.fallback_model) is None:
            return Check("fallback", "skipped", "No fallback model is set.")
        if is_same_model(model, self.settings.model):
            return Check("fallback", "skipped", "It is the main model, so a declined request has no fallback.")
        try:
            await self._ask(provider, trial.greeting(model, self._window))
        except RunStopped as stop:
            detail = _failed("fallback", stop, "Or choose another fallback model, or none").detail
            return Check("fallback", "failed", detail, ("fallback_model",))
        return Check("fallback", "ok", self._about_model(model, backend))

    def _about_model(self, model: str, backend: Backend) -> str:
        effort = model_named(model).effort_for(self.settings.effort)
        return model_id(model, self.settings, backend) + (f", at {effort} effort" if effort else "")

    def _found(self, *checks: Check) -> None:
        self.checks |= {check.name: check for check in checks}

    async def _ask(self, provider: Provider, request: Request) -> Replied:
        reply = await provider.complete(request)
        self.usage += reply.usage
        return reply

    def _note(self, attempt: AttemptFailed) -> None:
        self.usage += attempt.usage
        self.on_failed_attempt(attempt)


def _first_call_failed(stop: RunStopped, endpoint: Check, key: Check) -> Iterator[Check]:
    """A check passes only if the provider's answer shows that the call got beyond it."""
    about, status = (stop.about, stop.status) if isinstance(stop, CallFailed) else ("model", None)
    if about == "endpoint" or (about is None and status is None):
        yield _failed("endpoint", stop)
        return
    if status:
        yield endpoint
    if about in ("key", "account"):
        yield _failed("key", stop)
        return
    if status in (400, 429):
        yield key
    yield _failed("model", stop)


def _caching(usage: Usage) -> Check:
    if read := usage.cache_read_input_tokens:
        return Check("caching", "ok", f"{read:,} of {usage.prompt_tokens:,} tokens were read from the cache.")
    return Check(
        "caching",
        "failed",
        "Nothing was read from the cache, so a run would work but cost several times as much. Have your gateway "
        "pass `cache_control` on. On a server that does not charge, this does not matter.",
    )


def _failed(name: str, error: FixableError, advice: str = "") -> Check:
    said = str(error).rstrip(".")
    return Check(name, "failed", f"{said[:1].upper()}{said[1:]}. {advice}".rstrip(". ") + ".", error.options)


def _outcome(reply: Replied) -> str:
    if reply.text:
        return f'said "{one_line(reply.text, _LONGEST_ANSWER)}"'
    return (
        "the provider's safety filter declined" if reply.stop_reason == "refusal" else f"ended on {reply.stop_reason}"
    )
