"""Drawing sheets: which ones a bundle holds, and where on a sheet its words stand."""

from collections.abc import Collection
from dataclasses import dataclass

from costscout.bundles.bundle import Bundle
from costscout.bundles.document import Document, page_number
from costscout.bundles.regions import Region, enclosing


@dataclass(frozen=True, slots=True)
class Sheet:
    path: str
    number: str
    """Empty if the title block gave none, and so are `title` and `revision`."""
    title: str
    revision: str
    page: int
    """Within the original file, from 1."""
    superseded_by: str | None
    """The path of the issue that counts in its place: the latest, or the tendered one where the user has named it."""
    little_read: bool


@dataclass(frozen=True, slots=True)
class Place:
    page: int
    region: Region
    """Around all of `lines`."""
    lines: tuple[Region, ...]


def list_sheets(bundle: Bundle, without: Collection[str] = ()) -> list[Sheet]:
    """The bundle's sheets, in the order of their files and pages."""
    documents = [bundle.document(path) for path in bundle.sheet_paths() if path not in without]
    documents.sort(key=lambda document: (document.source, _page_at(document, 0)))
    return [
        Sheet(each.path, *each.sheet, _page_at(each, 0), each.superseded_by, each.little_read)
        for each in documents
        if each.sheet
    ]


def note_spans(document: Document) -> list[tuple[int, int]]:
    """Where each note, callout and table of a sheet starts and ends in its text."""
    spans: list[tuple[int, int]] = []
    for line in document.lines:
        spans.append((spans.pop()[0] if spans and spans[-1][1] + 1 == line.start else line.start, line.end))
    return spans


def place_of_span(document: Document, start: int, end: int) -> Place | None:
    """Where `document.text[start:end]` is printed, in whole lines. Of a span over two pages, the part on the first."""
    touched = [line for line in document.lines if line.start < max(end, start + 1) and start < line.end]
    if not touched:
        return None
    page = _page_at(document, touched[0].start)
    lines = tuple(line.region for line in touched if _page_at(document, line.start) == page)
    return Place(page, enclosing(lines), lines)


def _page_at(document: Document, offset: int) -> int:
    return page_number(document.marker_at(offset)) or 1
