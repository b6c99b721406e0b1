"""The two streams: results on stdout, all else on stderr, and nothing on either that a terminal would obey."""

import os
import sys

from costscout.errors import StorageError
from costscout.text import printable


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
