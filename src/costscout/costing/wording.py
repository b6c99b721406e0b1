"""Short, safe pieces of text for reasons, flags and leads."""

import re
from collections.abc import Iterable

from costscout.costing.baseline import CostLine
from costscout.costing.money import show_number


def clipped(text: str, limit: int = 60) -> str:
    """Text from a model or a document as one printable line, so that echoing it cannot flood a verdict."""
    line = "".join(char if char.isprintable() else "\ufffd" for char in " ".join(text[: 20 * limit].split()))
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def listed(items: Iterable[str], limit: int = 6, separator: str = ", ") -> str:
    every = list(items)
    more = f" and {len(every) - limit:,} more" if len(every) > limit else ""
    return separator.join(every[:limit]) + more


def show_line(line: CostLine) -> str:
    measure = f"{show_number(line.quantity)} {line.unit}".rstrip()
    return f"{line.id} ({clipped(line.description, 40)}, {measure} at {show_number(line.rate)})"


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
