"""A run whose model is an MCP client's: it makes the calls, and we answer and record them."""

import json
from typing import Any

from costscout.agents.brief import write_brief
from costscout.agents.inputs import RunInputs
from costscout.agents.roles import READING_TOOLS, Role, has_pictures
from costscout.agents.tools.context import ToolContext
from costscout.agents.tools.proposing import QUICK_VALIDATE
from costscout.agents.tools.questions import RAISE_QUESTION
from costscout.agents.tools.tool import serve
from costscout.agents.tools.viewing import TURNED_OFF, content_of_picture
from costscout.providers.stream import read_arguments
from costscout.records.events import Briefed, Ended, Explored, Opened, Picture, ToolAnswered, ToolResult
from costscout.records.journal import BRIEF_TAPE, Journal

ASSISTANT = Role("assistant", (*READING_TOOLS, QUICK_VALIDATE, RAISE_QUESTION))

_CONVERSATION = ASSISTANT.name


class McpSession:
    """One client's conversation. Every step goes through the journal, so the same code records and checks it."""

    def __init__(self, inputs: RunInputs, journal: Journal) -> None:
        self._context, self._journal = ToolContext(inputs), journal
        opening = Opened(conversation=_CONVERSATION, role=ASSISTANT.name, order=(0,), task="")
        self.role = ASSISTANT.defined_in(journal)
        self._context.no_pictures = None if has_pictures(self.role) else TURNED_OFF
        self.brief = journal.step(BRIEF_TAPE, Briefed, lambda: Briefed(text=write_brief(inputs))).text
        journal.step(_CONVERSATION, Opened, lambda: opening)

    def answer(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        """The result is on the disk before the client sees it."""
        arguments = read_arguments(json.dumps(arguments))

        def run() -> ToolAnswered:
            result = serve(ASSISTANT.tools, self._context, name, arguments)
            # Now, so that a proposal's id is not given out again if the disk turns its record away.
            self._context.absorb(result)
            return ToolAnswered(conversation=_CONVERSATION, call={"name": name, "input": arguments}, result=result)

        result = self._journal.step(_CONVERSATION, ToolAnswered, run).result
        self._journal.sync()
        self._context.seen += filter(None, [result.picture])
        return result

    def content_of(self, picture: Picture) -> bytes:
        return content_of_picture(self._context.inputs, picture)

    def end(self) -> None:
        self._journal.step(_CONVERSATION, Ended, lambda: Ended(conversation=_CONVERSATION, how="finished"))
        self._journal.append(Explored())


def repeat_session(inputs: RunInputs, journal: Journal) -> None:
    """Puts the recorded calls to today's tools, for a journal that checks."""
    session = McpSession(inputs, journal)
    for call in journal.history.calls:
        session.answer(call.name, call.arguments)
    session.end()
