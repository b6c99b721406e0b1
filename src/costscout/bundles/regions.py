"""Parts of a page, and the marker by which a document says where its lines are printed.

`<!-- lines: 0.1 0.2 0.3 0.22; 0.1 0.23 0.28 0.25 -->` gives the regions of the two lines that follow it.
"""

import re
from collections.abc import Iterable

Region = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the displayed page from its top left."""

_FRACTION = r"[01](?:\.\d{1,6})?"
_REGION = rf"{_FRACTION}(?: {_FRACTION}){{3}}"
MARKED_REGIONS = rf"{_REGION}(?:; {_REGION})*"


def enclosing(regions: Iterable[Region]) -> Region:
    lefts, tops, rights, bottoms = zip(*regions, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def lines_marker(regions: Iterable[Region]) -> str:
    listed = "; ".join(" ".join(f"{min(max(0.0, edge), 1.0):.4f}" for edge in region) for region in regions)
    return f"<!-- lines: {listed} -->"


def marked_regions(listed: str) -> list[Region]:
    """From text that matches `MARKED_REGIONS`."""
    edges = iter([min(float(edge), 1.0) for edge in re.split("[; ]+", listed)])
    return list(zip(edges, edges, edges, edges, strict=True))
