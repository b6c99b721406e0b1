"""The two streams: results on stdout, all else on stderr, and nothing on either that a terminal would obey."""

import sys

from costscout.text import printable


def show(text: str) -> None:
    sys.stdout.write(printable(text if text.endswith("\n") else text + "\n"))
    sys.stdout.flush()


def show_json(value: object) -> None:
    import json

    # Escaped to ASCII, so that control codes reach a program intact and a terminal not at all.
    show(json.dumps(value, indent=2))


def tell(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)
