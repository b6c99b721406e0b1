"""A small made-up conversation that uses all that a run relies on. It holds nothing of the user's."""

import io
from itertools import count

from costscout.agents.inputs import Sizes
from costscout.agents.prompt import Prompt, text_block
from costscout.base.digests import digest
from costscout.providers.models import model_named
from costscout.providers.pictures import picture_block
from costscout.providers.protocol import Request
from costscout.records.events import Block, Picture, Replied, RoleDefined

SHEET_NUMBER = "4172"
"""Stands only in the picture, so a model that names it has seen the picture."""

_TOOL = {
    "name": "record_amount",
    "description": "Records the amount of a piece of work.",
    "input_schema": {"type": "object", "properties": {"amount": {"type": "string"}}, "required": ["amount"]},
}
_INSTRUCTIONS = "You are a tester of a cost engineer's tool. Keep every answer to one line. These are the rates:\n"
_TASK = "Work out the amount for 37.5 m of item 3 and 112 m of item 7, less 2.5%. Then call record_amount once."
_MOST_BYTES_PER_TOKEN = 5
_LEAST_ROOM = 2048
_PICTURE_SIZE = (336, 112)


def first_request(model: str, window: int) -> Request:
    return _request(model, window, _opening(model, window))


def after_tool_call(model: str, window: int, reply: Replied, *, with_picture: bool) -> Request:
    """Sends the model's turn back, thinking included, with the results of its calls."""
    prompt = _opening(model, window)
    prompt.add_reply(reply)
    first, *others = reply.tool_calls
    results = [_result(call, "Recorded.") for call in others]
    if not with_picture:
        prompt.add("user", [_result(first, "Recorded. Please say that you are done."), *results])
        return _request(model, window, prompt)
    content, picture = _sheet()
    shown = [text_block("Recorded on this sheet. Please say the sheet's number."), picture_block(picture)]
    prompt.add("user", [_result(first, shown), *results], [picture])
    return _request(model, window, prompt, content)


def greeting(model: str, window: int) -> Request:
    prompt = Prompt(RoleDefined(role="tester", system="You are a tester of a cost engineer's tool.", tools=[]))
    prompt.add("user", [text_block("Please answer with the word: ready")])
    return _request(model, window, prompt)


def _opening(model: str, window: int) -> Prompt:
    """The list of rates is as long as it must be for this model to cache it, if the window allows."""
    system, items = _INSTRUCTIONS, count(1)
    while len(system) < min(model_named(model).shortest_cached * _MOST_BYTES_PER_TOKEN, window):
        item = next(items)
        system += f"Item {item}, trench excavation with backfilling and compaction, costs {20 + item}.50 per metre.\n"
    prompt = Prompt(RoleDefined(role="tester", system=system, tools=[_TOOL]))
    prompt.add("user", [text_block(_TASK)])
    return prompt


def _result(call: Block, content: str | list[Block]) -> Block:
    return {"type": "tool_result", "tool_use_id": call["id"], "content": content}


def _sheet() -> tuple[bytes, Picture]:
    from PIL import Image, ImageDraw

    image, file = Image.new("L", _PICTURE_SIZE, "white"), io.BytesIO()
    ImageDraw.Draw(image).text((20, 28), f"Sheet {SHEET_NUMBER}", "black", font_size=48)
    image.save(file, "PNG")
    content = file.getvalue()
    return content, Picture(
        bundle_id="",
        file="",
        original="",
        page=1,
        region=(0, 0, 1, 1),
        width=image.width,
        height=image.height,
        size=len(content),
        digest=digest(content),
    )


def _request(model: str, window: int, prompt: Prompt, picture: bytes = b"") -> Request:
    room = Sizes.for_window(window).reply
    return prompt.request(
        "doctor", len(prompt.messages) // 2 + 1, model, room, min(room, _LEAST_ROOM), lambda _: picture
    )
