"""A transcript through Microsoft Agent Framework's stock agent, with its history saved to a file after each call."""

import asyncio

from agent_framework import Agent, FileHistoryProvider, FunctionTool, MiddlewareTermination, function_middleware
from agent_framework_anthropic import AnthropicClient
from driving import answering, read_options

CACHED = {"cache_control": {"type": "ephemeral"}}


@function_middleware
async def end_at_judge(context, call_next):
    await call_next()
    if context.function.name == "judge":
        raise MiddlewareTermination


def chat_options(conversation, caching):
    """Its docs offer one way to cache: a mark on the instructions. An option that it does not know is passed on to the
    API, so a user who reads the provider's docs can have the whole conversation cached too."""
    options = {"max_tokens": conversation["max_tokens"], "instructions": conversation["system"]}
    if caching:
        options["instructions"] = [{"type": "text", "text": conversation["system"], **CACHED}]
    return options | (CACHED if caching == "passed-on" else {})


async def converse(client, conversation, options):
    answer = answering(conversation)

    async def serve(**arguments):
        return answer(**arguments)

    tools = [
        FunctionTool(name=tool["name"], description=tool["description"], input_model=tool["input_schema"], func=serve)
        for tool in conversation["tools"]
    ]
    agent = Agent(
        client,
        tools=tools,
        default_options=chat_options(conversation, options.caching),
        context_providers=[FileHistoryProvider(options.storage)],
        require_per_service_call_history_persistence=True,
        middleware=[end_at_judge] if any(tool.name == "judge" for tool in tools) else [],
    )
    await agent.run(conversation["task"], session=agent.create_session())


async def main():
    options = read_options("documented", "passed-on")
    model = options.phases[0][0]["model"]
    client = AnthropicClient(model=model, function_invocation_configuration={"max_iterations": 10_000})
    for phase in options.phases:
        await asyncio.gather(*(converse(client, conversation, options) for conversation in phase))


asyncio.run(main())
