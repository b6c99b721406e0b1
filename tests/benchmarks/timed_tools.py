"""Runs a costscout command, and writes down how long each of its tool calls took.

    python timed_tools.py TIMES.json COMMAND [ARGUMENTS]...

This is for the tools that only costscout's own agents have. The others are timed from outside, over MCP.
"""

import json
import sys
import time
from collections import defaultdict
from pathlib import Path

from costscout.agents.tools import tool
from costscout.cli.app import main

times, serve = defaultdict(list), tool.serve


def timed_serve(tools, context, name, arguments):
    began = time.perf_counter()
    result = serve(tools, context, name, arguments)
    times[name].append(time.perf_counter() - began)
    assert result.ok, result.text
    return result


if __name__ == "__main__":
    tool.serve = timed_serve  # the loop has not been imported yet, so it will take this one
    output = Path(sys.argv.pop(1))
    try:
        main()
    finally:
        output.write_text(json.dumps(times), "utf-8")
