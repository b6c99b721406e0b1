"""Writes `golden/` anew: `make golden`."""

import os
import shutil
import tempfile
from pathlib import Path

from costscout.records.log import read_records, seal
from support.cli import Cli
from support.models import BUNDLE, demo_model, incident_model
from support.server import KEY, Server

GOLDEN = Path(__file__).parents[2] / "golden"


def keep_records(source, target):
    """Without this machine's path, so that they find the bundle from any checkout."""
    records = read_records(source)
    (facts,) = records.started.bundles
    here = facts.model_copy(update={"locations": (Path(os.path.relpath(BUNDLE, GOLDEN)).as_posix(),)})
    lines, checksum = [], 0
    for event in [records.started.model_copy(update={"bundles": (here,)}), *records.events]:
        line, checksum = seal(event, checksum)
        lines.append(line + b"\n")
    target.write_bytes(b"".join(lines))


def main():
    folder = Path(tempfile.mkdtemp())
    with Server() as server:
        cli = Cli(folder, server.url)
        (GOLDEN / "demo-transcript.stdout").write_bytes(cli("demo").ok().stdout.encode())
        for name, server.model in (("finished", demo_model), ("incident", incident_model)):
            ended = cli("run", BUNDLE, "--run-id", name, "--concurrency", "1", env={"ANTHROPIC_API_KEY": KEY})
            (GOLDEN / f"{name}.stdout").write_bytes(ended.stdout.encode())
            keep_records(cli.path("records.jsonl", name), GOLDEN / f"{name}-records.jsonl")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
