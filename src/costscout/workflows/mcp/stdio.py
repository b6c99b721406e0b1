"""The Model Context Protocol over stdio, through the official SDK. Only this module needs the `mcp` extra."""

import base64
import os
from dataclasses import dataclass
from typing import Self, TextIO

import anyio
from mcp import types
from mcp.server import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError

from costscout import __version__
from costscout.agents.tools.tool import refused
from costscout.base.errors import StorageError
from costscout.records.pictures import media_type
from costscout.workflows.mcp.session import ASSISTANT, McpSession

# Records only grow, so even a proposal that is replaced is not destroyed.
_ANNOTATIONS = {
    tool.name: types.ToolAnnotations(read_only_hint=tool.is_read_only, destructive_hint=False, open_world_hint=False)
    for tool in ASSISTANT.tools
}
_BRIEF = types.Prompt(
    name="brief",
    title="Find cost savings",
    description="Starts a value-engineering study: how to work, the largest cost lines and the screening leads.",
)


@dataclass(frozen=True)
class StdioServer:
    incoming: TextIO
    outgoing: TextIO

    @classmethod
    def claim(cls) -> Self:
        """Keeps stdin and stdout for the protocol. Other code and child processes get no input, and print to stderr.

        The SDK does the same, but only once it starts to serve, and document converters run before that.
        """
        incoming = os.fdopen(os.dup(0), encoding="utf-8", errors="replace")
        outgoing = os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n")
        nothing = os.open(os.devnull, os.O_RDONLY)
        os.dup2(nothing, 0)
        os.close(nothing)
        os.dup2(2, 1)
        return cls(incoming, outgoing)

    async def serve(self, session: McpSession) -> None:
        """Serves until the client disconnects."""
        server = _server(session)
        try:
            async with stdio_server(_CancellableInput(self.incoming), anyio.wrap_file(self.outgoing)) as (
                reader,
                writer,
            ):
                await server.run(reader, writer, server.create_initialization_options())
        except* BrokenPipeError:
            pass  # the client left without waiting for its last answer


class _CancellableInput(anyio.AsyncFile[str]):
    """The SDK's own reader cannot be cancelled, so a signal would have to wait for the client's next line."""

    async def readline(self) -> str:
        return await anyio.to_thread.run_sync(self.wrapped.readline, abandon_on_cancel=True)


def _server(session: McpSession) -> Server:
    """The SDK's low-level server does not check arguments, so the model gets our refusals, which say what works."""

    async def list_tools(_context: ServerRequestContext, _page: object) -> types.ListToolsResult:
        tools = [types.Tool(**each, annotations=_ANNOTATIONS[each["name"]]) for each in session.role.tools]
        return types.ListToolsResult(tools=tools)

    async def call_tool(_context: ServerRequestContext, call: types.CallToolRequestParams) -> types.CallToolResult:
        # Nothing is awaited, so calls that come together are answered and recorded one at a time.
        arguments = call.arguments or {}
        try:
            result = session.answer(call.name, arguments)
        except StorageError as error:
            result = refused(f"The call could not be recorded. Tell the user: {error}.")
        text = session.rules.add_if_due(call.name, arguments, result)
        content: list[types.ContentBlock] = [types.TextContent(text=text)]
        if result.picture:
            image = session.content_of(result.picture)
            content.append(types.ImageContent(data=base64.b64encode(image).decode(), mime_type=media_type(image)))
        return types.CallToolResult(content=content, is_error=not result.ok)

    async def list_prompts(_context: ServerRequestContext, _page: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[_BRIEF])

    async def get_prompt(_context: ServerRequestContext, wanted: types.GetPromptRequestParams) -> types.GetPromptResult:
        if wanted.name != _BRIEF.name:
            raise MCPError(types.INVALID_PARAMS, f'The only prompt is "{_BRIEF.name}".')
        text = types.TextContent(text=f"{session.role.system}\n\n{session.brief}")
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=text)])

    return Server(
        "costscout",
        version=__version__,
        instructions=session.role.system,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
    )
