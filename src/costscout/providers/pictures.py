"""Pictures in a request. A prompt only names them, and their bytes are put in as it is sent."""

import base64
import re

from costscout.providers.protocol import (
    AccountFault,
    CallFailed,
    HistoryRefused,
    Message,
    OutputBlocked,
    PassingFault,
    PromptTooLong,
    Request,
)
from costscout.records.events import Block, Picture
from costscout.records.pictures import media_type

# The lowest limits of any model and platform: 100 pictures, and 20 MB for the text and their base64.
MOST_PICTURES = 100
MOST_PICTURE_BYTES = 11_500_000

NOT_TAKEN = "the model or its gateway did not accept them"

_PICTURE_WORDS = re.compile(r"image|(?<![a-z])vision|multi-?modal|mmproj")  # but not "provisioned"
_OTHER_CAUSES = ("max_tokens", "thinking", "cache_control", "tool_use_id", "tool_choice", "input_schema")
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


def blames_pictures(failure: CallFailed) -> bool:
    """Whether the answer to a request with pictures says that they are the trouble."""
    is_named = bool(_PICTURE_WORDS.search(str(failure).lower()))
    if _is_rejection(failure):
        return is_named or failure.status == 413
    return is_named and failure.status in (500, 501) and not isinstance(failure, AccountFault)


def may_be_about_pictures(failure: CallFailed) -> bool:
    """Gateways have no common way to say that they take no pictures, so any unexplained rejection may mean that."""
    has_other_cause = isinstance(failure, PromptTooLong) or any(word in str(failure).lower() for word in _OTHER_CAUSES)
    return _is_rejection(failure) and not has_other_cause


def _is_rejection(failure: CallFailed) -> bool:
    is_other = isinstance(failure, AccountFault | PassingFault | HistoryRefused | OutputBlocked)
    return failure.status in _REJECTIONS and not is_other
