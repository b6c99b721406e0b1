"""A model that reads its replies from a file: for the demo, and for trying a set-up at no cost."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from costscout.base.decoding import decode
from costscout.base.errors import UserError
from costscout.providers.protocol import CallFailed, Request
from costscout.providers.recognition import recognise
from costscout.records.events import Block, Replied, Usage


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class ScriptedCall(_Strict):
    name: str
    arguments: dict[str, Any] = {}


class ScriptedTurn(_Strict):
    say: str = ""
    calls: list[ScriptedCall] = []


class Script(_Strict):
    format: Literal[1] = 1
    note: str = ""
    conversations: dict[str, list[ScriptedTurn]]
    """By conversation id, or by role for all conversations of that role that are not named."""


class ScriptedProvider:
    def __init__(self, path: Path) -> None:
        try:
            self._script = Script.model_validate_json(decode(path.read_bytes()).text)
        except OSError as error:
            raise UserError(f"cannot read the script {path}: {error.strerror}") from error
        except ValidationError as error:
            fault = error.errors()[0]
            raise UserError(f"{path} is not a script: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from error
        except ValueError as error:
            raise UserError(f"cannot read the script {path}: {error}") from error

    def part(self, conversation: str, role: str) -> list[ScriptedTurn]:
        return self._script.conversations.get(conversation) or self._script.conversations.get(role, [])

    async def complete(self, request: Request) -> Replied:
        turns = self.part(request.conversation, request.role)
        if request.turn > len(turns):
            raise CallFailed(f"the script has no turn {request.turn} for {request.conversation}")
        turn = turns[request.turn - 1]
        content: list[Block] = [{"type": "text", "text": turn.say}] if turn.say else []
        for number, call in enumerate(turn.calls, 1):
            call_id = f"call_{request.turn}_{number}"
            content.append({"type": "tool_use", "id": call_id, "name": call.name, "input": call.arguments})
        return recognise(request.answered("tool_use" if turn.calls else "end_turn", content, Usage()))
