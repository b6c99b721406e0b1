"""Times each tool over MCP, from the SDK's client to a server in another process and back, records included."""

import argparse
import asyncio
import statistics
import sys
import tempfile
import time
from pathlib import Path

from mcp import Client, StdioServerParameters

from costscout.bundles.bundle import open_bundle

CALLS = 50


def workload(folder):
    """For each tool, the arguments of its calls. They differ from call to call where the tool takes any."""
    bundle = open_bundle(folder)
    lines = sorted(bundle.baseline.lines, key=lambda line: -line.amount)[:CALLS]
    hits = [hit for line in lines for hit in bundle.search(line.description, 1)]
    proposals = [
        {
            "title": "Leave it out",
            "kind": "scope_cut",
            "rationale": "For timing only.",
            "remove": [{"line_id": line.id, "quantity": str(line.quantity)}],
            "evidence": [{"path": hit.path, "quote": hit.snippet}],
        }
        for line, hit in zip(lines, hits, strict=False)
    ]
    calls = {
        "read_bundle": [{}] * CALLS,
        "read_dir": [{"path": hit.path.rpartition("/")[0]} for hit in hits],
        "read_file": [{"path": hit.path, "offset": hit.offset} for hit in hits],
        "search": [{"query": line.description} for line in lines],
        "read_costs": [{"line_ids": [line.id]} for line in lines],
        "quick_validate": [{"proposal": proposal} for proposal in proposals],
    }
    in_bundle = {name: [{"bundle_id": bundle.id, **each} for each in own] for name, own in calls.items()}
    return {"list_bundles": [{}] * CALLS} | in_bundle


async def measure(folder, outbox):
    calls = workload(folder)
    command = ["-m", "costscout", "mcp", str(folder), "--outbox", outbox]
    began = time.perf_counter()
    async with Client(StdioServerParameters(command=sys.executable, args=command)) as client:
        await client.list_tools()
        print(f"connecting: {time.perf_counter() - began:.2f} s")
        for name, own in calls.items():
            times = []
            for arguments in own:
                began = time.perf_counter()
                result = await client.call_tool(name, arguments)
                times.append(1000 * (time.perf_counter() - began))
                assert not result.is_error, result.content[0].text
            print(f"{name}: median {statistics.median(times):.1f} ms, slowest of {len(times)} {max(times):.1f} ms")
        began = time.perf_counter()
    print(f"disconnecting, with the reports: {time.perf_counter() - began:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path, help="a bundle with a cost baseline")
    with tempfile.TemporaryDirectory() as outbox:
        asyncio.run(measure(parser.parse_args().bundle, outbox))
