"""Sorting a provider's errors by what to do about them."""

import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from costscout.base.text import one_line
from costscout.providers.protocol import (
    AccountFault,
    CallFailed,
    HistoryRefused,
    OutputBlocked,
    Overloaded,
    PassingFault,
    PromptTooLong,
    RateLimited,
    SetupPart,
)
from costscout.providers.redaction import redact

# An error that arrives inside a stream has a type but no status of its own.
_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "overloaded_error": 529,
}
_MONEY_WORDS = ("spend_limit_reached", "api usage limits", "credit balance")
_WINDOW_WORDS = (
    "prompt is too long",
    "input is too long",
    "exceed_context_size",
    "context window",
    "context length",
    "context limit",
)
_HISTORY_WORDS = (
    "cannot be modified",
    "bound to a different conversation",
    "thinking block",
    "`thinking` block",
    "expected `thinking`",
    "thinking.signature",
    "text content block",
    "whitespace text",
)
_MODEL_WORDS = (
    "model identifier",
    "access to the model",
    "not available for this account",
    "model is not available",
    "invalid model",
    "unknown_model",
    "deploymentnotfound",
    "not servable in region",
)
_ADVICE_ON_THE_ACCOUNT = {
    "anthropic-workspace-id": "Set ANTHROPIC_WORKSPACE_ID to the id of a workspace that the key may use. "
    "The provider's console lists the ids, which begin with wrkspc_",
    "inference_geo": "Give the workspace a default inference geo in the provider's console",
    "data retention": "This model needs data retention to be turned on for your account. Do that, or use another model",
}


def classify(status: int | None, body: object, headers: Mapping[str, str] | None = None) -> CallFailed:
    """The failure that an error response stands for. `status` is None for an error inside a stream."""
    headers, details = headers or {}, _details(body)
    kind = str(details.get("type") or details.get("status") or "")
    said = one_line(redact(str(details.get("message") or details.get("Message") or "no message")), 500)
    if said.startswith("<"):
        said = "a web page in place of an API response, probably from a proxy"
    label = " ".join(filter(None, [str(status or ""), one_line(redact(kind), 60)])) or "an error"
    status = status or _STATUS_OF_TYPE.get(kind, 500)
    family, about, advice = _family(status, str(details).lower(), headers.get("x-should-retry"))
    return family(
        f"the provider answered {label}: {said.rstrip('.')}" + (f". {advice}" if advice else ""),
        status=status,
        retry_after=_retry_after(headers),
        about=about,
        options=["model"] if family is CallFailed and about != "endpoint" else [],
    )


def blocks_output(message: str) -> bool:
    return "content filtering policy" in message.lower()


def _details(body: object) -> dict[str, Any]:
    """Google puts its error in a list, and AWS gives the message without an `error` around it."""
    body = body[0] if isinstance(body, list) and body else body
    error = (body.get("error") or body) if isinstance(body, dict) else body
    return error if isinstance(error, dict) else {"message": error}


def _family(status: int, words: str, should_retry: str | None) -> tuple[type[CallFailed], SetupPart | None, str]:
    """The back end adds its own advice to a failure that is about the key or the model's name."""
    if status == 402 or any(word in words for word in _MONEY_WORDS):
        return AccountFault, "account", "Raise the account's spend limit or add credit in the provider's console"
    if status in (400, 401, 403, 404) and (sign := next((s for s in _ADVICE_ON_THE_ACCOUNT if s in words), None)):
        return AccountFault, "account", _ADVICE_ON_THE_ACCOUNT[sign]
    if status == 407 or 300 <= status < 400 or (status in (403, 404, 405) and "<html" in words):
        return CallFailed, "endpoint", ""
    if status in (401, 403):
        return AccountFault, "model" if any(word in words for word in _MODEL_WORDS) else "key", ""
    if status == 413 or (status == 400 and any(word in words for word in _WINDOW_WORDS)):
        return PromptTooLong, None, ""
    if blocks_output(words):
        return (
            OutputBlocked,
            None,
            "The provider blocked its own output. If it does so again, only that conversation ends",
        )
    if should_retry == "true" or (should_retry != "false" and (status in (408, 409, 429) or status >= 500)):
        return {429: RateLimited, 503: Overloaded, 529: Overloaded}.get(status, PassingFault), None, ""
    if status == 404 or any(word in words for word in _MODEL_WORDS):
        return CallFailed, "model", ""
    if status == 400 and any(word in words for word in _HISTORY_WORDS):
        return HistoryRefused, None, ""
    return CallFailed, None, "The same request would fail again, so it was not retried; check the model and the account"


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        value = headers.get(name, "").strip()
        if value.replace(".", "", 1).isdecimal():
            return float(value) * unit
        if date := parsedate_tz(value):
            with suppress(ValueError, OverflowError):  # a year out of range
                return max(mktime_tz(date) - time.time(), 0)
    return None
