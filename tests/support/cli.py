"""Running the real command: in this process, which is quick, or in one of its own where a test needs that."""

import io
import json
import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from costscout.base.signals import SIGNALS
from costscout.cli.app import run_command

IMPORT_PATH = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(Path(__file__).parents[1])]))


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
    environment: dict = field(default_factory=dict)

    def start(self, *arguments, env=None, plant=None, **options):
        """`plant` is a function of `support.planted` and its arguments. It runs first, in the new process."""
        program = (
            ["-m", "support.planted", json.dumps([plant[0].__name__, *plant[1:]])] if plant else ["-m", "costscout"]
        )
        environment = (
            os.environ | {"ANTHROPIC_BASE_URL": self.url, "PYTHONPATH": IMPORT_PATH} | self.environment | (env or {})
        )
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

    def in_own_process(self, *arguments, typed="", **options):
        return self.finish(self.start(*arguments, **options), typed)

    def __call__(self, *arguments, typed="", env=None):
        """A bug is not caught here, so it fails the test with its own traceback."""
        stdin, stdout, stderr = (
            io.TextIOWrapper(io.BytesIO(content), "utf-8", newline=newline, write_through=True)
            for content, newline in ((typed.encode(), None), (b"", "\n"), (b"", "\n"))
        )
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(self.folder)
            for name, value in ({"ANTHROPIC_BASE_URL": self.url} | self.environment | (env or {})).items():
                patch.delenv(name, raising=False) if value is None else patch.setenv(name, value)
            for name, stream in (("stdin", stdin), ("stdout", stdout), ("stderr", stderr)):
                patch.setattr(sys, name, stream)
            patch.setattr(SIGNALS, "received", None)
            code = run_command(list(map(str, arguments)))
        return Ended(code, stdout.buffer.getvalue().decode(), stderr.buffer.getvalue().decode())

    def path(self, suffix, run_id="r"):
        return self.folder / "outbox" / f"{run_id}-{suffix}"

    def artefact(self, name, run_id="r"):
        return json.loads(self.path(f"{name}.json", run_id).read_text("utf-8"))

    def records(self, kind=None, run_id="r"):
        events = map(json.loads, self.path("records.jsonl", run_id).read_bytes().splitlines())
        return [event for event in events if kind in (None, event["type"])]
