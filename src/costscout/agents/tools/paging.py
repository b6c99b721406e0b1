"""Long lists, a page at a time."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from costscout.agents.formatting import clipped, rows_that_fit, size_of
from costscout.agents.inputs import Sizes
from costscout.agents.tools.context import Refusal

T = TypeVar("T")

_FOOTER_ROOM = 100


def page(title: str, items: Sequence[T], row: Callable[[T], str], offset: int, sizes: Sizes) -> tuple[str, Sequence[T]]:
    """The page's text and the items on it."""
    if offset and offset >= len(items):
        raise Refusal(f"offset {offset} is past the end: there are {len(items)}. Call again with offset=0.")
    frame = size_of(title) + _FOOTER_ROOM
    room = sizes.tool_result - frame
    every = (clipped(row(items[index]), room - 1) for index in range(offset, len(items)))
    rows = rows_that_fit(every, sizes.last_page - frame)
    if offset + len(rows) < len(items):
        rows = rows_that_fit(rows, room)
    end = offset + len(rows)
    footer = [f"{len(items) - end:,} more: call again with offset={end}."] if end < len(items) else []
    return "\n".join([title, *rows, *footer]), items[offset:end]
