"""A run whose model is an MCP client's: it makes the calls, and we answer and record them."""

import json
from dataclasses import replace
from typing import Any

from costscout.agents.brief import write_brief
from costscout.agents.inputs import RunInputs
from costscout.agents.roles import READING_TOOLS, Role, has_pictures
from costscout.agents.tools.context import ToolContext
from costscout.agents.tools.proposing import QUICK_VALIDATE
from costscout.agents.tools.questions import RAISE_QUESTION
from costscout.agents.tools.reading import LIST_BUNDLES, READ_BUNDLE, ListBundles, ReadBundle
from costscout.agents.tools.tool import serve
from costscout.agents.tools.viewing import TURNED_OFF, content_of_picture
from costscout.providers.stream import read_arguments
from costscout.records.events import Briefed, Ended, Explored, Opened, Picture, ToolAnswered, ToolResult
from costscout.records.journal import BRIEF_TAPE, Journal
from costscout.workflows.mcp.rules import Rules


# Our own agents start with the brief. A client's model has none, so these two tools tell it where to start.
class _ListBundles(ListBundles):
    """Call this first. It gives the rules for finding cost savings in a tender with these tools, and lists the bundles
    (projects) with the ids that the other tools take."""


class _ReadBundle(ReadBundle):
    """Call this second. It summarises a bundle: the scope, the terms, the largest cost lines, the leads that screening
    found, the ideas that the owner has rejected, and the documents."""


_OPENING_TOOLS = {
    LIST_BUNDLES.name: replace(LIST_BUNDLES, arguments=_ListBundles),
    READ_BUNDLE.name: replace(READ_BUNDLE, arguments=_ReadBundle),
}
ASSISTANT = Role(
    "assistant", (*(_OPENING_TOOLS.get(tool.name, tool) for tool in READING_TOOLS), QUICK_VALIDATE, RAISE_QUESTION)
)

_CONVERSATION = ASSISTANT.name


class McpSession:
    """One client's conversation. Every step goes through the journal, so the same code records and checks it."""

    def __init__(self, inputs: RunInputs, journal: Journal) -> None:
        self._context, self._journal = ToolContext(inputs), journal
        opening = Opened(conversation=_CONVERSATION, role=ASSISTANT.name, order=(0,), task="")
        self.role = ASSISTANT.defined_in(journal)
        self._context.no_pictures = None if has_pictures(self.role) else TURNED_OFF
        self.rules = Rules(self.role.system, inputs.projects)
        self.brief = journal.step(BRIEF_TAPE, Briefed, lambda: Briefed(text=write_brief(inputs))).text
        journal.step(_CONVERSATION, Opened, lambda: opening)

    def answer(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        """Serves one call. The result is saved before the client sees it."""
        arguments = read_arguments(json.dumps(arguments))

        def run() -> ToolAnswered:
            result = serve(ASSISTANT.tools, self._context, name, arguments)
            # Before it is recorded, so that a proposal's id is not used again if writing the record fails.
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
    """Makes the recorded calls again with today's tools, for `replay --check`."""
    session = McpSession(inputs, journal)
    for call in journal.history.calls:
        session.answer(call.name, call.arguments)
    session.end()
