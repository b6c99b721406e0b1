"""Parsing a PDF some pages at a time, which bounds the memory and lets a long file use every core."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from costscout.ingest.watchdog import show_progress

if TYPE_CHECKING:
    from liteparse import ParsedPage

_Page = TypeVar("_Page")

_BATCH = 50
_MOST_BATCHES_ON_ONE_CORE = 3
"""Up to here, starting workers takes about as long as they save."""


def count_pages(path: Path) -> int:
    from liteparse import LiteParse

    return int(LiteParse(ocr_enabled=False, quiet=True, max_pages=0).parse(path).total_pages)


def parse_pages(path: Path, numbers: Sequence[int], **options: Any) -> list["ParsedPage"]:
    from liteparse import LiteParse

    parser = LiteParse(
        ocr_enabled=False,  # Its own OCR downloads models.
        max_pages=2**31,
        target_pages=",".join(map(str, numbers)),
        keep_headers_footers=True,
        extract_links=False,
        quiet=True,
        **options,
    )
    return list(parser.parse(path).pages)


def read_in_batches(
    read: Callable[[Sequence[int]], list[_Page]], numbers: Sequence[int], *, on_every_core: bool
) -> list[_Page]:
    """All that `read` gives for the pages with these numbers, in order. It must be fit to send to another process."""
    batches = [numbers[start : start + _BATCH] for start in range(0, len(numbers), _BATCH)]
    done: dict[int, list[_Page]] = {}
    if on_every_core and len(batches) > _MOST_BATCHES_ON_ONE_CORE and (os.cpu_count() or 1) > 1:
        from costscout.ingest.workers import Died, run_isolated

        with closing(run_isolated(read, batches)) as results:
            for batch, pages in results:
                show_progress()
                if not isinstance(pages, Died):
                    done[batch[0]] = pages
    # A batch that failed in a worker fails again here, where its error can be told.
    for batch in batches:
        if batch[0] not in done:
            show_progress()
            done[batch[0]] = read(batch)
    return [page for batch in batches for page in done[batch[0]]]
