"""The two streams: results on stdout, all else on stderr, and nothing on either that a terminal would obey."""

import os
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from costscout.base.errors import FixableError, StorageError
from costscout.base.text import printable

if TYPE_CHECKING:
    from costscout.records.outbox import RunFiles

_VALUES = {"pick": " N", "schedule": " FILE", "layout": " FILE", "expect_total": " X"}


def show(text: str) -> None:
    try:
        sys.stdout.write(printable(text if text.endswith("\n") else text + "\n"))
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        abandon_stdout()
        raise StorageError(f"cannot write to stdout: {error.strerror}") from error


def abandon_stdout() -> None:
    """Or Python fails on what is left in the buffer as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def show_json(value: object) -> None:
    import json

    # Escaped to ASCII, so that control codes reach a program intact and a terminal not at all.
    show(json.dumps(value, indent=2))


def tell(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def with_options(error: FixableError) -> str:
    flags = " or ".join(flag(option) + _VALUES.get(option, "") for option in error.options)
    return f"{str(error).rstrip('.')}. See {flags}." if flags else str(error)


def command_for(files: "RunFiles", verb: str) -> str:
    """A command for this run that the user can paste."""
    return shlex.join(["costscout", verb, files.run_id, "--outbox", str(files.outbox)])


def tell_written(paths: Iterable[Path]) -> None:
    for path in paths:
        tell(f"Wrote {path}")
        if path.suffix == ".xlsx":
            from costscout.reports.edited_workbooks import edited_copies

            for copy in edited_copies(path):
                tell(f"The workbook that you edited is kept as {copy}")
