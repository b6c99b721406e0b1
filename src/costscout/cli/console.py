"""The two streams: results on stdout, all else on stderr, and nothing on either that a terminal would obey."""

import errno
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from costscout.base.decoding import decode
from costscout.base.errors import FixableError, StorageError
from costscout.base.files_in_use import IN_USE
from costscout.base.paths import with_ordinary_paths
from costscout.base.text import one_line, printable
from costscout.cli.shells import command_line

if TYPE_CHECKING:
    from costscout.records.outbox import RunFiles

_LONGEST_ANSWER = 10_000
_VALUES = {"pick": " N", "schedule": " FILE", "layout": " FILE", "expect_total": " X"}


def show(text: str) -> None:
    try:
        sys.stdout.write(printable(text if text.endswith("\n") else text + "\n"))
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL:  # how Windows reports a closed pipe
            raise BrokenPipeError from error
        abandon_stdout()
        raise StorageError(f"cannot write to stdout: {error.strerror}") from error


def abandon_stdout() -> None:
    """Points stdout at nothing. Otherwise Python would fail again as it flushes the buffer at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def show_json(value: object) -> None:
    from pydantic_core import PydanticSerializationError, to_json

    # Escaped to ASCII, so that control codes reach a program intact and a terminal not at all.
    try:
        text = to_json(value, indent=2, ensure_ascii=True).decode().replace("\x7f", "\\u007f")
    except PydanticSerializationError:  # a file name whose bytes are not text, which only the slower `json` takes
        import json

        text = json.dumps(value, indent=2)
    show(text)


def tell(text: str) -> None:
    print(printable(with_ordinary_paths(text)), file=sys.stderr, flush=True)


def ask(question: str) -> str:
    """A line of stdin, typed or piped. Raises `EOFError` at the end of the input."""
    print(one_line(question), end=" ", file=sys.stderr, flush=True)
    line = b""
    try:
        line = sys.stdin.buffer.readline() if sys.stdin else b""
    finally:
        if not (line.endswith(b"\n") and sys.stdin.isatty()):  # no terminal has echoed the end of the line
            tell("")
    if not line:
        raise EOFError
    return one_line(decode(line).text, _LONGEST_ANSWER)


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def with_options(error: FixableError) -> str:
    flags = " or ".join(flag(option) + _VALUES.get(option, "") for option in error.options)
    return f"{str(error).rstrip('.')}. See {flags}." if flags else str(error)


def command_for(files: "RunFiles", verb: str) -> str:
    """A command for this run that the user can paste."""
    return command_line(verb, files.run_id, "--outbox", files.outbox)


def tell_written(paths: Iterable[Path]) -> None:
    from costscout.reports.writing import edited_copies, latest_copy

    for path in paths:
        tell(f"Wrote {(latest := latest_copy(path))}")
        if latest != path:
            tell(f"Notice: {path.name} {IN_USE}, or is read-only. It is out of date: use {latest.name}.")
        for copy in edited_copies(path) if path.suffix in (".xlsx", ".csv") else ():
            tell(f"The workbook that you edited is kept as {copy}")
