"""The prompt of one conversation. It only ever grows at the end, which keeps caches warm and thinking blocks valid."""

from collections.abc import Callable, Sequence
from typing import Literal

import orjson

from costscout.base.digests import digest
from costscout.providers.pictures import holds_picture
from costscout.providers.protocol import Message, Request
from costscout.records.events import Block, Picture, Replied, RoleDefined, is_blank, is_thinking

# For an upper bound on a prompt's tokens: what the API adds for tools and for each message, and the fewest bytes that a
# token of our own English instructions has.
_TOOL_PREAMBLE_TOKENS = 700
_FRAME_TOKENS = 10
_BYTES_PER_TOKEN_OF_INSTRUCTIONS = 2


def text_block(text: str) -> Block:
    return {"type": "text", "text": text}


class Prompt:
    def __init__(self, role: RoleDefined) -> None:
        self.role = role
        self.messages: list[Message] = []
        self._counted_by: str | None = None
        self.pictures: list[Picture] = []
        """The pictures that the messages refer to, in order."""
        instructions = orjson.dumps([role.system, role.tools])
        self.digest = _chain("", instructions)
        self.prompt_bound = len(instructions) // _BYTES_PER_TOKEN_OF_INSTRUCTIONS + _TOOL_PREAMBLE_TOKENS
        """An upper bound on the prompt's tokens: the provider's last count, plus one for every byte added since."""

    def add(self, speaker: Literal["user", "assistant"], blocks: list[Block], pictures: Sequence[Picture] = ()) -> None:
        encoded = orjson.dumps(blocks)
        self.pictures += pictures
        self.digest = _chain(self.digest, encoded)
        self.prompt_bound += len(encoded) + _FRAME_TOKENS + sum(each.tokens for each in pictures)
        if self.messages and self.messages[-1]["role"] == speaker:
            blocks = self.messages.pop()["content"] + blocks
        self.messages.append({"role": speaker, "content": blocks})

    def add_reply(self, reply: Replied) -> None:
        counted = reply.usage.prompt_tokens or self.prompt_bound  # some gateways report no usage
        self.add("assistant", reply.content)
        self._counted_by = reply.model
        if reply.usage.output_tokens:  # thinking comes back as a short signature, but counts at its full length
            self.prompt_bound = counted + reply.usage.output_tokens + _FRAME_TOKENS * (len(reply.content) + 1)

    def request(
        self,
        conversation: str,
        turn: int,
        model: str,
        room: int,
        least_room: int,
        content_of: Callable[[Picture], bytes],
    ) -> Request:
        return Request(
            conversation=conversation,
            turn=turn,
            role=self.role.role,
            model=model,
            system=self.role.system,
            tools=self.role.tools,
            messages=self.messages,
            digest=self.digest,
            counted_tokens=self.prompt_bound,
            counted_by=self._counted_by,
            max_tokens=room,
            least_tokens=least_room,
            pictures=tuple(self.pictures),
            content_of=content_of,
        )

    def withhold_last_block(self, notice: str) -> None:
        self.add("user", [*self.messages.pop()["content"][:-1], text_block(notice)])

    def withhold_newest_results(self, notice: str) -> None:
        """No thinking follows the newest message, so it may change. Calls and results stay paired."""
        newest = self.messages.pop()["content"]
        self._forget_pictures(sum(map(holds_picture, newest)))
        withheld = {"content": notice, "is_error": True}
        self.add("user", [block | withheld if block["type"] == "tool_result" else block for block in newest])

    def drop_pictures(self, notice: str) -> None:
        """Replaces each picture with the notice. The provider would reject any thinking after one, so that goes too."""
        edited = False
        for number, message in enumerate(self.messages):
            blocks = []
            for block in message["content"]:
                if holds_picture(block):
                    edited = True
                    blocks.append(block | {"content": f"{block['content'][0]['text']}\n{notice}"})
                elif not (edited and (is_thinking(block) or is_blank(block))):
                    blocks.append(block)
            self.messages[number] = message | {"content": blocks or [text_block("…")]}
        self.digest = _chain(self.digest, notice.encode())
        self.prompt_bound += len(notice) * len(self.pictures)
        self.pictures = []

    def drop_thinking(self) -> bool:
        """Removes all thinking blocks, and the blank text between them. Returns False if there were none."""
        before = list(self.messages)
        for number, message in enumerate(before):
            blocks = [block for block in message["content"] if not (is_thinking(block) or is_blank(block))]
            self.messages[number] = message | {"content": blocks or [text_block("…")]}
        self.digest = _chain(self.digest, b"without thinking")
        return self.messages != before

    def cut_back_to(self, length: int, notice: str) -> None:
        del self.messages[length:]
        self.pictures = []
        self.add("user", [text_block(notice)])

    def _forget_pictures(self, newest: int) -> None:
        """Removes the newest pictures. The provider has not counted them yet, so our estimate is taken off again."""
        for _ in range(newest):
            self.prompt_bound -= self.pictures.pop().tokens


def _chain(previous: str, addition: bytes) -> str:
    return digest(previous.encode() + addition)
