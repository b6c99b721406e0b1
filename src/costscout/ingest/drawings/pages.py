"""The job of reading one page, and its result. Both pass between processes, so no heavy library loads here."""

from dataclasses import dataclass
from pathlib import Path

from costscout.bundles.document import TitleBlock
from costscout.bundles.regions import Region

CAD_TEXT = "AutoCAD SHX Text"
"""The author of the annotations that hold the wording of stroke lettering."""
SMALLEST_SHEET = 1_150
"""Points along the longer side: A3 or tabloid."""


@dataclass(frozen=True, slots=True)
class PageJob:
    path: Path
    page: int
    """From 1."""
    name: str = ""
    """The file's name in the pack."""
    is_pdf: bool = True
    is_scan: bool = False
    trust_text: bool = True
    """False where the page's fonts give nonsense for their letters."""
    remarks: tuple[str, ...] = ()
    """Its comments and filled-in fields."""


@dataclass(frozen=True, slots=True)
class TextBlock:
    """A note, a callout or a table, in markdown. Each line has its region."""

    lines: tuple[str, ...]
    regions: tuple[Region, ...]


@dataclass(frozen=True, slots=True)
class PageReading:
    title_block: TitleBlock | None = None
    """Set for a drawing sheet, whose whole text is in `blocks`."""
    blocks: tuple[TextBlock, ...] = ()
    layout: str = ""
    """What OCR read on a page that is no sheet, laid out with spaces."""
    by_ocr: bool = False
    little_read: bool = False
    problem: str | None = None
    """Why nothing was read."""
    may_pass: bool = False
    """The problem may be a passing one, so the page is tried again next time."""
    revision_note: str = ""


def look_at(job: PageJob) -> PageReading:
    """Reads the page in a worker process, so that only the worker loads the libraries."""
    from costscout.ingest.drawings.reading import read_page

    return read_page(job)
