"""Running the real command in a process of its own."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Ended:
    code: int
    stdout: str
    stderr: str

    def line(self, start):
        """The one line of stderr that begins like this."""
        assert "Traceback" not in self.stderr, self.stderr
        (line,) = [line for line in self.stderr.splitlines() if line.startswith(start)] or [None]
        assert line, self.stderr
        return line

    def ok(self):
        assert self.code == 0, self.stderr
        assert "Traceback" not in self.stderr and "Warning" not in self.stderr, self.stderr
        return self

    @property
    def stopped(self):
        assert self.code == 3, self.stderr
        return self.line("run stopped: ")

    @property
    def refused(self):
        assert self.code == 2, self.stderr
        return self.line("run refused: ")


@dataclass
class Cli:
    """Works in `folder`, so runs land in `folder/outbox`."""

    folder: Path
    url: str

    def start(self, *arguments, env=None, before=None, **options):
        """`before` is Python that runs first in the same process, to plant a bug or a fault of the machine."""
        program = ["-c", f"{before}\nfrom costscout.cli.app import main\nmain()"] if before else ["-m", "costscout"]
        environment = os.environ | {"ANTHROPIC_BASE_URL": self.url} | (env or {})
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [sys.executable, *program, *map(str, arguments)],
            cwd=self.folder,
            env={name: value for name, value in environment.items() if value is not None},
            **(pipes | options),
        )

    def finish(self, process, typed=""):
        try:
            stdout, stderr = process.communicate(typed.encode(), timeout=180)
        finally:
            process.kill()
        return Ended(process.returncode, stdout.decode(), stderr.decode())

    def __call__(self, *arguments, typed="", **options):
        return self.finish(self.start(*arguments, **options), typed)

    def path(self, suffix, run_id="r"):
        return self.folder / "outbox" / f"{run_id}-{suffix}"

    def artefact(self, name, run_id="r"):
        return json.loads(self.path(f"{name}.json", run_id).read_text("utf-8"))

    def records(self, kind=None, run_id="r"):
        events = map(json.loads, self.path("records.jsonl", run_id).read_bytes().splitlines())
        return [event for event in events if kind in (None, event["type"])]
