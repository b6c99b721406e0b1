"""A transcript through LangGraph's stock agent, with its SQLite saver."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor

from driving import answering, read_options
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware
from langchain_core.tools import StructuredTool
from langgraph.checkpoint.sqlite import SqliteSaver


def converse(conversation):
    answer = answering(conversation)
    tools = [
        StructuredTool(
            name=tool["name"],
            description=tool["description"],
            args_schema=tool["input_schema"],
            func=answer,
            return_direct=tool["name"] == "judge",
        )
        for tool in conversation["tools"]
    ]
    model = ChatAnthropic(model=conversation["model"], max_tokens=conversation["max_tokens"])
    middleware = [AnthropicPromptCachingMiddleware()] if options.caching else []
    agent = create_agent(model, tools, system_prompt=conversation["system"], middleware=middleware, checkpointer=saver)
    # One tool at a time, as the results are handed out in order.
    config = {"configurable": {"thread_id": conversation["id"]}, "recursion_limit": 10_000, "max_concurrency": 1}
    # "sync" saves each step before the next begins, as costscout does.
    agent.invoke({"messages": [("user", conversation["task"])]}, config, durability="sync")


options = read_options("documented")
connection = sqlite3.connect(options.storage / "checkpoints.sqlite", check_same_thread=False)
saver = SqliteSaver(connection)
for phase in options.phases:
    with ThreadPoolExecutor(len(phase)) as side_by_side:
        list(side_by_side.map(converse, phase))
connection.close()
