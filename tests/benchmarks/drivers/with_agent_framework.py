"""A transcript through Microsoft Agent Framework's stock agent, with its history saved to a file after each call."""

import asyncio

from agent_framework import Agent, FileHistoryProvider, FunctionTool, MiddlewareTermination, function_middleware
from agent_framework_anthropic import AnthropicClient
from driving import answering, read_order


@function_middleware
async def end_at_judge(context, call_next):
    await call_next()
    if context.function.name == "judge":
        raise MiddlewareTermination


async def converse(client, conversation, storage):
    answer = answering(conversation)

    async def serve(**arguments):
        return answer(**arguments)

    tools = [
        FunctionTool(name=tool["name"], description=tool["description"], input_model=tool["input_schema"], func=serve)
        for tool in conversation["tools"]
    ]
    agent = Agent(
        client,
        conversation["system"],
        tools=tools,
        default_options={"max_tokens": conversation["max_tokens"]},
        context_providers=[FileHistoryProvider(storage)],
        require_per_service_call_history_persistence=True,
        middleware=[end_at_judge] if any(tool.name == "judge" for tool in tools) else [],
    )
    await agent.run(conversation["task"], session=agent.create_session())


async def main():
    phases, storage = read_order()
    client = AnthropicClient(model=phases[0][0]["model"], function_invocation_configuration={"max_iterations": 10_000})
    for phase in phases:
        await asyncio.gather(*(converse(client, conversation, storage) for conversation in phase))


asyncio.run(main())
