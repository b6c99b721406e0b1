"""Pictures in a request. A prompt only names them, and their bytes are put in as it is sent."""

import base64

from costscout.providers.protocol import (
    AccountFault,
    CallFailed,
    Message,
    PassingFault,
    PicturesRefused,
    Request,
)
from costscout.records.events import Block, Picture
from costscout.records.pictures import media_type

# The lowest limits of any model and platform: 100 pictures, and 20 MB for the text and their base64.
MOST_PICTURES = 100
MOST_PICTURE_BYTES = 11_500_000

NOT_TAKEN = "the model or its gateway did not accept them"

_PICTURE_WORDS = ("image", "vision", "multimodal", "multi-modal", "mmproj")
_REJECTIONS = (400, 404, 413, 415, 422)


def picture_block(picture: Picture) -> Block:
    return {"type": "image", "digest": picture.digest}


def holds_picture(block: Block) -> bool:
    return block["type"] == "tool_result" and isinstance(block["content"], list)


def with_pictures(request: Request) -> list[Message]:
    """The messages as they are sent."""
    if not request.pictures:
        return request.messages
    contents = {each.digest: request.content_of(each) for each in request.pictures}

    def filled(block: Block) -> Block:
        label, named = block["content"]
        content = contents[named["digest"]]
        source = {"type": "base64", "media_type": media_type(content), "data": base64.b64encode(content).decode()}
        return block | {"content": [label, {"type": "image", "source": source}]}

    return [
        message | {"content": [filled(block) if holds_picture(block) else block for block in message["content"]]}
        for message in request.messages
    ]


def blamed_on_pictures(failure: CallFailed, *, model_took_some: bool) -> CallFailed:
    """For a request that held pictures. Gateways have no common way of saying that they take none."""
    said = str(failure).lower()
    if isinstance(failure, AccountFault) or "content filtering policy" in said:
        return failure
    is_named = any(word in said for word in _PICTURE_WORDS)
    is_rejected = failure.status in _REJECTIONS and not isinstance(failure, PassingFault)
    if (is_rejected and (is_named or failure.status == 413 or not model_took_some)) or (
        is_named and failure.status in (500, 501)
    ):
        return PicturesRefused(str(failure), status=failure.status, request_id=failure.request_id, usage=failure.usage)
    return failure
