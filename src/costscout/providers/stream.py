"""Putting a reply together from its server-sent events, trusting none of them."""

import json
import math
from typing import Any

from costscout.providers.faults import classify
from costscout.providers.protocol import PassingFault, Request
from costscout.providers.recognition import recognise
from costscout.providers.redaction import redact_reply
from costscout.records.events import Block, Replied, Usage, is_blank, is_thinking

BROKEN_ARGUMENTS = "invalid_json"
"""The one key of a tool call whose arguments could not be read. The call is kept, so that it can be refused."""

_DEEPEST = 32
_BYTES_PER_TOKEN = 3
_DELTA_FIELD = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}
_REQUIRED_TEXT = {"text": ("text",), "tool_use": ("id", "name"), "thinking": ("thinking", "signature")}


class ReplyAssembler:
    """A malformed event raises whatever Python makes of it; the adapter turns that into a passing fault."""

    def __init__(self, text_bytes: int, picture_tokens: int = 0) -> None:
        self.begun = False
        self._stopped = False
        self._likely_input = text_bytes // _BYTES_PER_TOKEN + picture_tokens
        self._characters = 0
        self._fields: dict[str, Any] = {}
        self._usage: dict[str, int] = {}
        self.place: str | None = None
        """Where the provider says that the model ran, such as "us"."""
        self._blocks: dict[int, Block] = {}
        self._deltas: dict[int, dict[str, list[str]]] = {}

    def add(self, event: dict[str, Any]) -> None:
        match event.get("type"):
            case "content_block_delta":
                if name := _DELTA_FIELD.get(event["delta"]["type"]):
                    self._deltas[event["index"]].setdefault(name, []).append(event["delta"][name])
                    self._characters += len(event["delta"][name])
            case "content_block_start":
                self._blocks[event["index"]], self._deltas[event["index"]] = event["content_block"], {}
            case "message_start":
                self.begun = True
                self._note(event["message"])
            case "message_delta":
                self._note({**event, **event["delta"]})
            case "message_stop":
                self._stopped = True
            case "error":
                raise classify(None, event)

    def add_whole(self, message: dict[str, Any]) -> None:
        """Some gateways answer with one JSON message even when they are asked for a stream."""
        if message.get("is_error") is True and "result" in message:
            message = {**message, "content": [{"type": "text", "text": message["result"]}], "stop_reason": "end_turn"}
        elif message.get("error"):
            raise classify(None, message)
        self._note(message)
        for index, block in enumerate(message["content"]):
            self.add({"type": "content_block_start", "index": index, "content_block": block})
        self._characters = len(json.dumps(message["content"]))
        self.begun = self._stopped = True

    def _note(self, fields: dict[str, Any]) -> None:
        self._fields |= {name: value for name, value in fields.items() if value is not None}
        # A zero says nothing: gateways fill the counts that they lack with it, also after an earlier event gave them.
        for name, count in (usage := _as_object(fields.get("usage"))).items():
            if name in Usage.model_fields and name != "cost_usd" and type(count) in (int, float) and 1 <= count < 1e12:
                self._usage[name] = int(count)
        if isinstance(place := usage.get("inference_geo"), str):
            self.place = place.lower()

    @property
    def _declined(self) -> bool:
        return self._fields.get("stop_reason") == "refusal"

    @property
    def complete(self) -> bool:
        """A refusal holds however broken its stream is, or a retry would send the declined request again."""
        return self._stopped or self._declined

    @property
    def streamed_tokens(self) -> int:
        return self._characters // _BYTES_PER_TOKEN

    @property
    def usage(self) -> Usage:
        """What a gateway leaves out is estimated, or no budget would ever be reached."""
        counts = dict(self._usage)
        if self.begun:
            counts.setdefault("output_tokens", self.streamed_tokens)
            if counts.keys() == {"output_tokens"}:
                counts["input_tokens"] = self._likely_input
        return Usage.model_validate(counts)

    def reply(self, request: Request, usage: Usage, request_id: str | None) -> Replied:
        flagged = self._fields.get("is_error") is True
        stop_reason = self._fields.get("stop_reason") or ("end_turn" if flagged else None)
        if not self.complete or not stop_reason:
            raise PassingFault("the reply ended before it was complete")
        blocks = [] if self._declined else [self._block(index) for index in sorted(self._blocks)]
        # Thinking is signed together with all that comes before it, so that must go back exactly, blank text too.
        # Blank text after it is left out, since the API refuses to take that back.
        signed = max((index for index, block in enumerate(blocks) if is_thinking(block)), default=0)
        content = blocks[:signed] + [block for block in blocks[signed:] if not is_blank(block)]
        _make_call_ids_distinct(content)
        category = _as_object(self._fields.get("stop_details")).get("category")
        category = _storable(str(category)) if category else None
        reply = request.answered(_storable(stop_reason), content, usage, category=category, request_id=request_id)
        return recognise(reply, flagged=flagged)

    def _block(self, index: int) -> Block:
        begun = dict(self._blocks[index])
        deltas = {name: "".join(parts) for name, parts in self._deltas[index].items()}
        arguments = deltas.pop("partial_json", "")
        given = begun.pop("input", None)
        block: Block = _storable(begun | {name: (begun.get(name) or "") + text for name, text in deltas.items()})
        for name in _REQUIRED_TEXT.get(block["type"], ()):
            if not isinstance(block.setdefault(name, "" if block["type"] == "thinking" else None), str):
                raise PassingFault(f"the reply has a {block['type']} block without its {name}")
        if block["type"] == "tool_use" or given is not None:
            block["input"] = read_arguments(arguments or json.dumps(given or {}))
        return block


def _as_object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _make_call_ids_distinct(content: list[Block]) -> None:
    """Results are paired with calls by id, and the API refuses every later request that holds an id twice."""
    taken = {""}
    for number, call in enumerate(block for block in content if block["type"] == "tool_use"):
        while call["id"] in taken:
            call["id"] += f"_{number}"
        taken.add(call["id"])


def read_arguments(text: str) -> dict[str, Any]:
    """A tool call's JSON, in a form that can be recorded whatever it holds."""
    try:
        arguments = _storable(json.loads(text))
    except (ValueError, RecursionError):
        arguments = None
    if isinstance(arguments, dict):
        return arguments
    return {BROKEN_ARGUMENTS: _storable(text[:500])}


def _storable(value: Any, depth: int = 0) -> Any:
    """The JSON value as it can be recorded and sent back, or a ValueError."""
    if depth > _DEEPEST:
        raise ValueError("nested too deeply")
    match value:
        case str():
            # By way of UTF-16, which joins a pair that two deltas split and replaces a lone half.
            return redact_reply(value.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
        case dict():
            return {_storable(key): _storable(item, depth + 1) for key, item in value.items()}
        case list():
            return [_storable(item, depth + 1) for item in value]
        case int() if abs(value) >= 2**63:
            return str(value)
        case float() if not math.isfinite(value):
            return str(value)
    return value
