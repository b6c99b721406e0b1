"""Making text from users, documents and models safe to store and to show."""

import itertools
import re
from collections.abc import Iterable, Iterator

_SURROGATES = re.compile("[\ud800-\udfff]")
# Control codes steer a terminal, and direction overrides make figures read in another order than they are stored.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def encodable(text: str) -> str:
    """The text without lone surrogates, which UTF-8 cannot hold."""
    return text if text.isascii() else _SURROGATES.sub("\ufffd", text)


def printable(text: str) -> str:
    """The text without anything that a terminal would obey. Line feeds and tabs stay."""
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str, limit: int | None = None) -> str:
    """The text as a single printable line of at most `limit` characters."""
    line = " ".join(text.split())
    line = line if line.isprintable() else printable(line)
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[str], limit: int = 6, separator: str = ", ") -> str:
    every = list(items)
    more = f" and {len(every) - limit:,} more" if len(every) > limit else ""
    return separator.join(every[:limit]) + more


def numbered(name: str) -> Iterator[str]:
    """The names to try in turn until one is free: `name`, `name-2`, `name-3` and so on."""
    yield name
    yield from (f"{name}-{number}" for number in itertools.count(2))


def aligned(rows: list[list[str]], figures_from: int | None = None) -> Iterator[str]:
    """The rows as lines of a table. Columns from `figures_from` on are set to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.ljust if figures_from is None or at < figures_from else str.rjust for at in range(len(widths))]
    for row in rows:
        yield " | ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True)).rstrip()


def alphanumeric(text: str) -> str:
    """The text's letters and digits, in lower case."""
    return re.sub(r"[\W_]+", "", text.casefold())
