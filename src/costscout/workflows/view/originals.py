"""The pages of a bundle's originals as pictures, drawn in workers, since a damaged file can crash the library."""

import os
import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Literal, TypeVar

from costscout.base.errors import Unreadable
from costscout.bundles.bundle import Bundle
from costscout.bundles.crops import Crop
from costscout.bundles.whole_pages import PageShape, draw_page, shape_of
from costscout.costing.citation import Spot
from costscout.ingest import limits
from costscout.ingest.workers import Died, run_isolated
from costscout.workflows.view.contents import NotThere

PageSize = Literal["thumbnail", "screen", "full"]
_Job = TypeVar("_Job")
_Drawn = TypeVar("_Drawn")

_LONGEST_SIDES: dict[PageSize, int] = {"thumbnail": 560, "screen": 2200, "full": 5600}
_FREE_CORES = threading.Semaphore(os.cpu_count() or 1)


def page_of(bundle: Bundle, file: str, number: int, spot: Spot | None = None) -> Crop:
    """`spot` is marked, if it stands on this very page."""
    if (original := bundle.originals.get(file)) is None:
        raise NotThere(f"{bundle.id} holds no original named {file}")
    try:
        path = original.open()
    except Unreadable as error:
        raise NotThere(f"{file} cannot be shown: {error}") from error
    if spot and (spot.original, spot.page) == (original.kept_as, number):
        return Crop(path, number, spot.region, spot.lines, spot.words, spot.lead)
    return Crop(path, number, None, (), "", "")


@lru_cache(1024)
def page_shape(page: Crop) -> PageShape:
    return _in_worker(shape_of, page)


def page_picture(page: Crop, size: PageSize) -> bytes:
    return (_thumbnail if size == "thumbnail" else _large)(page, _LONGEST_SIDES[size])


def _picture(page: Crop, longest: int) -> bytes:
    return _in_worker(draw_page, (page, longest))


_thumbnail, _large = lru_cache(1024)(_picture), lru_cache(32)(_picture)


def _in_worker(function: Callable[[_Job], _Drawn | str], job: _Job) -> _Drawn:
    with _FREE_CORES:
        ((_, result),) = run_isolated(function, [job], patience=4 * limits.MAX_DRAWING_SECONDS)
    if isinstance(result, str | Died):
        raise NotThere(f"the page cannot be shown: {result if isinstance(result, str) else f'drawing it {result.how}'}")
    return result
