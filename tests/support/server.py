"""A strict stand-in for the Claude API on loopback. A test gives it a `model`: a function from request to reply."""

import json
import socket
import struct
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import orjson

from support import api_rules
from support.backends import KEY, Anthropic  # noqa: F401 (tests take KEY from here)


@dataclass
class Reply:
    content: list
    stop_reason: str | None = "end_turn"
    category: str | None = None
    delay: float = 0
    output_tokens: int | None = None
    extra: dict = field(default_factory=dict)
    """More fields for the message, such as a gateway's `is_error`."""
    mangle: object = None
    """A function from the list of events to what is really sent: events, raw bytes, RESET or PINGS."""
    thinks: bool = True


@dataclass
class Raw:
    status: int
    body: bytes
    headers: dict = field(default_factory=dict)
    content_type: str = "application/json"


RESET, PINGS, HANG = object(), object(), object()
THINKING = object()
"""A further thinking block, which is signed together with the blocks before it."""


def text(words):
    return {"type": "text", "text": words}


def call(name, **arguments):
    return {"type": "tool_use", "name": name, "input": arguments}


def say(words, **options):
    return Reply([text(words)], **options)


def use(*calls, **options):
    return Reply(list(calls), **{"stop_reason": "tool_use", **options})


def refuse(category="cyber", content=(), **options):
    return Reply(list(content), "refusal", category, **options)


def error(status, kind, message, code=None, **headers):
    details = {"type": kind, "message": message} | ({"details": {"error_code": code}} if code else {})
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return Raw(status, json.dumps({"type": "error", "error": details}).encode(), named)


@dataclass
class Request:
    number: int
    body: dict
    usage: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)
    model_id: str = ""
    """As it was sent. `body` has the model's plain name on every back end."""

    @property
    def model(self):
        return self.body["model"]

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def turn(self):
        return len(self.messages) // 2 + 1

    @property
    def task(self):
        blocks = api_rules.blocks_of(self.messages[0]["content"])
        return blocks[min(1, len(blocks) - 1)]["text"]

    @property
    def role(self):
        """From "You are the ROLE …" or "You are a ROLE …"."""
        return api_rules.blocks_of(self.body["system"])[0]["text"].split()[3]

    @property
    def results(self):
        """The texts of the newest tool results."""
        newest = (b for b in api_rules.blocks_of(self.messages[-1]["content"]) if b["type"] == "tool_result")
        return [api_rules.blocks_of(block["content"])[0]["text"] for block in newest]

    @property
    def pictures(self):
        """All that the request holds, opened."""
        blocks = (block for message in self.messages for block in api_rules.blocks_of(message["content"]))
        return [api_rules.opened(picture) for block in blocks for picture in api_rules.pictures_in(block)]

    @property
    def text(self):
        return orjson.dumps(self.body).decode()


class Server(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, model=None, *, keeps_requests=True):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model = model
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.rejected, self.cache = [], [], set()
        self.count = self.in_flight = self.most_in_flight = self.tokens = self.dollars = 0
        self.keeps_requests = keeps_requests
        self.paused = False
        self.backend = Anthropic()
        self.lock, self.closing = threading.Lock(), threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def wait_until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "the server waited in vain"
            time.sleep(0.01)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):  # the client was killed, or gave up on us
            super().handle()

    def do_POST(self):
        server, data = self.server, self.rfile.read(int(self.headers["content-length"]))
        if len(data) < int(self.headers["content-length"]):
            raise ConnectionResetError
        with server.lock:
            server.count += 1
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
            self.request_id = f"req_{server.count:04}"
            request = Request(server.count, orjson.loads(data), headers={k.lower(): v for k, v in self.headers.items()})
            if server.keeps_requests:
                server.requests.append(request)
        try:
            answer = self._answer(request)
        finally:
            with server.lock:
                server.in_flight -= 1
        self._send(answer)

    def _answer(self, request):
        server = self.server
        if not server.backend.admits(request.headers):
            return error(401, "authentication_error", f"invalid key: {request.headers.get('authorization')}")
        try:
            request.model_id, request.body["model"] = server.backend.model_of(self.path.split("?")[0], request)
            api_rules.require(int(self.headers["content-length"]) <= api_rules.LARGEST_REQUEST, "request too large")
            api_rules.require(self.headers.get("content-type") == "application/json", "the body must be JSON")
            prompt = api_rules.check(request.body, after_pause=server.paused)
        except api_rules.BadRequest as fault:
            server.rejected.append(str(fault))
            return error(400, "invalid_request_error", str(fault))
        usage = prompt.usage(request.model, server.cache)
        reply = server.model(request)
        if reply is HANG:
            server.closing.wait(60)
            return RESET
        if not isinstance(reply, Reply):
            return reply
        time.sleep(reply.delay)
        message = _message(request, reply, prompt, usage)
        message["usage"] = message["usage"] | server.backend.usage
        with server.lock:
            server.cache |= prompt.cacheable(request.model)  # usable only now that the response begins
            server.paused = server.paused or reply.stop_reason == "pause_turn"
            server.tokens += sum(request.usage.values())
            server.dollars += api_rules.dollars(request.model, request.usage) * server.backend.price_factor
        if not request.body.get("stream"):
            return Raw(200, json.dumps(message).encode())
        return (reply.mangle or list)(list(_events(message)))

    def _send(self, answer):
        if answer is RESET:
            return self._reset()
        is_raw = isinstance(answer, Raw)
        self.send_response(answer.status if is_raw else 200)
        self.send_header(self.server.backend.request_id_header, self.request_id)
        self.send_header("content-type", answer.content_type if is_raw else "text/event-stream")
        framing = {"content-length": len(answer.body), **answer.headers} if is_raw else {"transfer-encoding": "chunked"}
        for name, value in framing.items():
            self.send_header(name, str(value))
        self.end_headers()
        if is_raw:
            return self.wfile.write(answer.body)
        self._chunk(b"".join(_encoded(item) for item in answer if item not in (RESET, PINGS)))
        while PINGS in answer and not self.server.closing.wait(0.05):
            self._chunk(_encoded({"type": "ping"}))
        return self._reset() if RESET in answer else self.wfile.write(b"0\r\n\r\n")

    def _chunk(self, data):
        if data:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def _reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close_connection = True
        self.rfile.close()
        self.connection.close()


def _message(request, reply, prompt, usage):
    content = [{"type": "thinking", "thinking": "", "signature": prompt.hashes[-1]}] if reply.thinks else []
    for index, block in enumerate(reply.content):
        if block is THINKING:
            so_far = [*request.messages, {"role": "assistant", "content": content}]
            signature = api_rules.Prompt(request.body | {"messages": so_far}).hashes[-1]
            block = {"type": "thinking", "thinking": "", "signature": signature}
        content.append({"id": f"toolu_{request.turn}_{index}", **block} if block["type"] == "tool_use" else block)
    output = reply.output_tokens or len(json.dumps(content)) // api_rules.BYTES_PER_TOKEN + 1
    stop_reason = "max_tokens" if output > request.body["max_tokens"] else reply.stop_reason
    request.usage = usage | {"output_tokens": min(output, request.body["max_tokens"])}
    details = {"type": "refusal", "category": reply.category, "explanation": None} if stop_reason == "refusal" else None
    return {
        "id": f"msg_{request.number}",
        "type": "message",
        "role": "assistant",
        "model": request.model,
        "content": content,
        "stop_reason": stop_reason,
        "stop_sequence": None,
        "stop_details": details,
        "usage": request.usage,
        **reply.extra,
    }


_STREAMED = {
    "text": ("text", "", "text_delta", "text"),
    "thinking": ("signature", "", "signature_delta", "signature"),
    "tool_use": ("input", {}, "input_json_delta", "partial_json"),
}


def reporting(usage):
    """A `mangle` for a gateway that says this of every reply's usage."""

    def mangle(events):
        start, *middle, delta, stop = events
        return [start | {"message": start["message"] | {"usage": usage}}, *middle, delta | {"usage": usage}, stop]

    return mangle


def _events(message):
    start = {"content": [], "stop_reason": None, "stop_details": None, "usage": message["usage"] | {"output_tokens": 1}}
    yield {"type": "message_start", "message": message | start}
    for index, block in enumerate(message["content"]):
        if block["type"] not in _STREAMED:
            yield {"type": "content_block_start", "index": index, "content_block": block}
            yield {"type": "content_block_stop", "index": index}
            continue
        name, empty, kind, part = _STREAMED[block["type"]]
        whole = block[name] if isinstance(block[name], str) else json.dumps(block[name])  # a str input is sent as it is
        yield {"type": "content_block_start", "index": index, "content_block": block | {name: empty}}
        for piece in [whole] if name == "signature" else [whole[: len(whole) // 2], whole[len(whole) // 2 :]]:
            yield {"type": "content_block_delta", "index": index, "delta": {"type": kind, part: piece}}
        yield {"type": "content_block_stop", "index": index}
    delta = {name: message[name] for name in ("stop_reason", "stop_sequence", "stop_details")}
    yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": message["usage"]["output_tokens"]}}
    yield {"type": "message_stop"}


def _encoded(item):
    return item if isinstance(item, bytes) else f"event: {item['type']}\ndata: {json.dumps(item)}\n\n".encode()
