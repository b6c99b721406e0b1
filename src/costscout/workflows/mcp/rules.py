"""Giving a client's model the rules of a study in tool results, since some clients ignore a server's instructions."""

from collections.abc import Collection
from typing import Any

import orjson

from costscout.agents.tools.proposing import QUICK_VALIDATE
from costscout.agents.tools.reading import LIST_BUNDLES, READ_BUNDLE
from costscout.records.events import ToolResult


class Rules:
    """The rules go with a connection's first result, and again whenever a new chat seems to begin.

    A desktop client keeps one connection for many chats, and does not say when the next one starts. A model that
    knows nothing yet lists the bundles, reads a bundle's summary, or gives no valid bundle id.
    """

    def __init__(self, text: str, bundle_ids: Collection[str]) -> None:
        self._text, self._bundle_ids = text, list(bundle_ids)
        self._is_first_call = True
        self._were_just_given = False

    def add_if_due(self, tool: str, arguments: dict[str, Any], result: ToolResult) -> str:
        """The result's text for the client. JSON stays JSON, with the rules under a key of their own."""
        if not self._are_due(tool, arguments):
            return result.text
        if tool == QUICK_VALIDATE.name or not result.ok:
            return orjson.dumps(orjson.loads(result.text) | {"rules": self._text}).decode()
        # They go first, because all that follows the header of `read_file` is the document's own text.
        return f"# Rules for these tools\n{self._text}\n\n# Result of {tool}\n{result.text}"

    def _are_due(self, tool: str, arguments: dict[str, Any]) -> bool:
        starts_a_chat = self._is_first_call or (tool == LIST_BUNDLES.name and not arguments.get("offset"))
        may_start_a_chat = tool == READ_BUNDLE.name or arguments.get("bundle_id") not in self._bundle_ids
        are_due = starts_a_chat or (may_start_a_chat and not self._were_just_given)
        self._is_first_call, self._were_just_given = False, starts_a_chat or may_start_a_chat
        return are_due
