"""Telling an answer from what only looks like one: a refusal, a gateway's error text, a reply that was cut off."""

import re

from costscout.base.text import one_line
from costscout.providers.faults import classify
from costscout.providers.protocol import CallFailed, SchemaMissed
from costscout.providers.redaction import redact
from costscout.records.events import Replied

_USABLE = ("end_turn", "stop_sequence", "tool_use", "pause_turn")
_DISCARDED = ("refusal", "max_tokens", "model_context_window_exceeded")
_MARKER = "safeguards flagged"


def is_error_text(text: str, *, flagged: bool = False) -> bool:
    """An answer that merely talks about an error, or quotes one, does not begin with these words."""
    return flagged or text.lstrip().startswith("API Error")


def is_block_notice(text: str, *, flagged: bool = False) -> bool:
    return is_error_text(text, flagged=flagged) and _MARKER in " ".join(text.lower().split())


def recognise(reply: Replied, *, flagged: bool = False) -> Replied:
    """The reply with nothing in it that must not be used. `flagged` is a gateway's `is_error`."""
    text = reply.text
    if reply.stop_reason != "refusal" and is_block_notice(text, flagged=flagged):
        category = re.search(r"\[([a-z_]+)\]", text)
        reply = reply.model_copy(update={"stop_reason": "refusal", "category": category and category[1]})
    elif reply.stop_reason != "refusal" and is_error_text(text, flagged=flagged):
        status = re.match(r"\W*API Error\W*([45]\d\d)\b", text)
        failure = classify(int(status[1]) if status else 400, text)
        failure.args = (f"the provider sent an error in place of an answer: {one_line(redact(text), 500)}",)
        failure.usage = reply.usage
        raise failure
    if reply.stop_reason in _DISCARDED:
        return reply.model_copy(update={"content": []})
    if reply.stop_reason == "schema_enforcement_failed":
        raise SchemaMissed("the model's reply missed its schema (schema_enforcement_failed)", usage=reply.usage)
    if reply.stop_reason not in _USABLE:
        reason = one_line(reply.stop_reason, 60)
        raise CallFailed(f"the reply stopped for a reason that this version does not know: {reason}", usage=reply.usage)
    return reply
