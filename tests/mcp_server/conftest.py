import asyncio
import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters

from support.cli import IMPORT_PATH


@pytest.fixture
def connected(cli):
    """Runs `await job(client)` with the SDK's client, which starts the server in a process of its own, with no key."""

    def connect(job, *arguments, **options):
        server = StdioServerParameters(
            command=sys.executable,
            args=["-m", "costscout", "mcp", *map(str, arguments)],
            env={"COSTSCOUT_CACHE_DIR": os.environ["COSTSCOUT_CACHE_DIR"], "PYTHONPATH": IMPORT_PATH},
            cwd=cli.folder,
        )

        async def converse():
            async with Client(server, read_timeout_seconds=120, **options) as client:
                return await job(client)

        return asyncio.run(converse())

    return connect


class RawClient:
    """For what the SDK's client will not do: send odd bytes, send a signal, or leave in mid-call."""

    def __init__(self, process):
        self.process = process
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "raw", "version": "1"}}
        self.send(json.dumps({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}))
        self.receive()
        self.send(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}))

    def send(self, line):
        self.process.stdin.write(line.encode() + b"\n")
        self.process.stdin.flush()

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, name, arguments):
        """`arguments` is a dict, or JSON text to send as it is."""
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        self.send(f'{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":"{name}","arguments":{text}}}}}')

    def call(self, name, arguments):
        self.ask(name, arguments)
        return self.receive()


@pytest.fixture
def raw(cli):
    processes = []

    def start(*arguments, **options):
        processes.append(cli.start("mcp", *arguments, **options))
        return RawClient(processes[-1])

    yield start
    for process in processes:
        process.kill()
