"""What the Claude API rejects and how it bills, as far as its documentation says."""

import base64
import hashlib
import io
import math
import re
from decimal import Decimal

import orjson
from PIL import Image

FIELDS = {"model", "max_tokens", "messages", "system", "tools", "tool_choice", "stream", "thinking", "output_config"}
FIELDS |= {"cache_control", "metadata", "stop_sequences", "service_tier"}
PRICES = {"claude-opus-5-5": "4 20 5 0.2", "claude-opus-4-8": "5 25 6.25 0.5", "claude-opus-5": "5 25 6.25 0.5"}
PRICES |= {"claude-haiku-4-5": "1 5 1.25 0.1", "claude-opus-4-5": "5 25 6.25 0.5", "claude-opus-4-6": "5 25 6.25 0.5"}
# Of the models that do not take all levels. Those without `max` think by a budget, and write at most 64,000 tokens.
EFFORTS = {"claude-haiku-4-5": "", "claude-sonnet-4-5": "", "claude-opus-4-5": "low medium high"}
EFFORTS |= dict.fromkeys(["claude-opus-4-6", "claude-sonnet-4-6"], "low medium high max")
LONGER_TO_CACHE = dict.fromkeys(["claude-haiku-4-5", "claude-opus-4-5", "claude-opus-4-6"], 4096)
USAGE_KEYS = ("input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
LOOKBACK, SHORTEST_CACHED, BYTES_PER_TOKEN = 20, 512, 4
LARGEST_REQUEST = 32_000_000
# Where models or platforms differ, the lowest.
MOST_PICTURES, LARGEST_PICTURE, FEW_PICTURES = 100, 5_000_000, 20


class BadRequest(Exception):
    pass


def require(condition, message):
    if not condition:
        raise BadRequest(message)


def blocks_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def pictures_in(block):
    inner = blocks_of(block.get("content")) if block.get("type") == "tool_result" else [block]
    return [each for each in inner if each.get("type") == "image"]


def opened(picture):
    """An image block as a picture."""
    source = picture.get("source", {})
    require(set(picture) <= {"type", "source", "cache_control", "transformations"}, "image: unknown fields")
    require(set(source) == {"type", "media_type", "data"} and source["type"] == "base64", "image: not a base64 source")
    require(len(source["data"]) <= LARGEST_PICTURE, "image exceeds 5 MB")
    try:
        content = base64.b64decode(source["data"], validate=True)
        image = Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "GIF", "WEBP"))
    except (ValueError, OSError) as error:
        raise BadRequest("could not process image") from error
    require(image.get_format_mimetype() == source["media_type"], "image does not match its media type")
    return image


def picture_tokens(image):
    return min(math.ceil(image.width / 28) * math.ceil(image.height / 28), 4784)


class Prompt:
    """A request as the run of blocks that the cache and the thinking signatures see."""

    def __init__(self, body):
        self.blocks = [*body.get("tools", []), *blocks_of(body.get("system"))]
        self.blocks += [block for message in body["messages"] for block in blocks_of(message["content"])]
        self.hashes, self.tokens, running, size = [], [], hashlib.sha1(), 0
        self.pictures = []
        for block in self.blocks:
            encoded = orjson.dumps({key: value for key, value in block.items() if key != "cache_control"})
            running.update(encoded)
            size += len(encoded)
            for picture in pictures_in(block):
                self.pictures.append(image := opened(picture))
                size += picture_tokens(image) * BYTES_PER_TOKEN - len(picture["source"]["data"])
            self.hashes.append(running.hexdigest())
            self.tokens.append(size // BYTES_PER_TOKEN)
        self.breakpoints = {index for index, block in enumerate(self.blocks) if "cache_control" in block}
        if "cache_control" in body:
            self.breakpoints.add(len(self.blocks) - 1)

    def _long_enough(self, model):
        return [
            index for index in self.breakpoints if self.tokens[index] >= LONGER_TO_CACHE.get(model, SHORTEST_CACHED)
        ]

    def cacheable(self, model):
        return {(model, self.hashes[index]) for index in self._long_enough(model)}

    def usage(self, model, cache):
        reach = (index for mark in self.breakpoints for index in range(max(mark - LOOKBACK, 0), mark + 1))
        read = max((self.tokens[index] for index in reach if (model, self.hashes[index]) in cache), default=0)
        cached = max((self.tokens[i] for i in self._long_enough(model)), default=0)
        return {
            "input_tokens": self.tokens[-1] - cached,
            "cache_creation_input_tokens": cached - read,
            "cache_read_input_tokens": read,
        }


def dollars(model, usage):
    prices = map(Decimal, PRICES.get(model, "0 0 0 0").split())
    return sum(price * usage.get(key, 0) for price, key in zip(prices, USAGE_KEYS, strict=True)) / 1_000_000


def check_thinking(body, model):
    efforts = EFFORTS.get(model, "low medium high xhigh max").split()
    require(body.get("output_config", {}).get("effort") in [None, *efforts], "this model does not support that effort")
    thinking = body.get("thinking")
    if "max" in efforts:
        require(thinking in (None, {"type": "adaptive"}), "thinking is always adaptive")
        return
    require(body["max_tokens"] <= 64_000, "max_tokens is above this model's 64000")
    if thinking:
        require(thinking["type"] == "enabled", "adaptive thinking is not supported on this model")
        require(1024 <= thinking["budget_tokens"] < body["max_tokens"], "budget_tokens is out of range")


def check(body, *, after_pause=False):
    """The request's prompt, or a BadRequest."""
    require(not set(body) - FIELDS, f"unknown fields: {set(body) - FIELDS}")
    require(type(body.get("max_tokens")) is int and 1 <= body["max_tokens"] <= 128_000, "max_tokens is out of range")
    require(
        body.get("tool_choice", {}).get("type", "auto") in ("auto", "none"), "a forced tool_choice is not supported"
    )
    check_thinking(body, body["model"])
    for tool in body.get("tools", []):
        require(re.fullmatch(r"[\w-]{1,64}", tool["name"], re.ASCII), "bad tool name")
        require(tool["input_schema"]["type"] == "object", "input_schema must be an object")
    messages = body["messages"]
    require(messages and (after_pause or messages[-1]["role"] == "user"), "assistant prefill is not supported")
    open_calls = []
    for index, message in enumerate(messages):
        blocks = blocks_of(message["content"])
        require(message["role"] == ("user", "assistant")[index % 2], "roles must alternate, starting with user")
        signed = max((number for number, block in enumerate(blocks) if block["type"] == "thinking"), default=0)
        require(blocks, "content must not be empty")
        require(all(b["type"] != "text" or b["text"].strip() for b in blocks[signed:]), "text must not be blank")
        answered = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        require(sorted(answered) == sorted(open_calls), "each tool_use needs one tool_result in the next message")
        require(all(block["type"] == "tool_result" for block in blocks[: len(answered)]), "tool results come first")
        require(message["role"] == "user" or not any(map(pictures_in, blocks)), "an assistant cannot send an image")
        inner = (each for block in blocks if block["type"] == "tool_result" for each in blocks_of(block["content"]))
        require(all(each["type"] in ("text", "image") for each in inner), "a tool result holds text and images")
        calls = [block for block in blocks if block["type"] == "tool_use"]
        require(all(isinstance(call["input"], dict) for call in calls), "tool_use.input must be an object")
        open_calls = [call["id"] for call in calls]
        require(all(open_calls) and len(set(open_calls)) == len(open_calls), "tool_use ids must be unique")
    prompt = Prompt(body)
    longest = 8000 if len(prompt.pictures) <= FEW_PICTURES else 2000
    require(len(prompt.pictures) <= MOST_PICTURES, "too many images")
    require(all(max(each.size) <= longest for each in prompt.pictures), f"an image exceeds {longest} pixels")
    require(len(prompt.breakpoints) <= 4, "at most 4 cache breakpoints")
    for index, block in enumerate(prompt.blocks):
        if block.get("type") == "thinking":
            require(
                block["signature"] == prompt.hashes[index - 1], "thinking block is bound to a different conversation"
            )
    return prompt
