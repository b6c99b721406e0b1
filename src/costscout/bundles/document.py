"""One markdown file as a reader sees it: its text, and where each stretch stood in the original."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple

from costscout.base.digests import digest
from costscout.base.text import one_line
from costscout.bundles.folder import text_of
from costscout.bundles.front_matter import FrontMatter, split_front_matter
from costscout.bundles.regions import MARKED_REGIONS, Region, marked_regions

SHEET_TYPE = "Drawing Sheet"
BY_OCR = "[Some or all of this sheet's lettering was read by OCR. Check a figure on the sheet before relying on it.]"

_MARKER = re.compile(rf"^<!-- (?:at: (.+)|lines: ({MARKED_REGIONS})) -->(?:\n|\Z)", re.MULTILINE)
_PAGE = re.compile(r"page (\d{1,9})")
_OPENING_HEADING = re.compile(r"\s*#{1,6}[ \t]+(.+)")


class TitleBlock(NamedTuple):
    """What a drawing sheet's title block says. A field that could not be read is empty."""

    number: str = ""
    title: str = ""
    revision: str = ""


class PrintedLine(NamedTuple):
    start: int
    end: int
    region: Region


@dataclass(frozen=True, slots=True)
class Document:
    path: str
    title: str
    text: str
    """The body, without front matter or place markers."""
    description: str = ""
    superseded: bool = False
    superseded_by: str | None = None
    source: str = ""
    """The name of the original file."""
    places: tuple[tuple[int, str], ...] = ()
    """The offset from which each marker holds, and what it says."""
    problem: str | None = None
    """What was wrong with the front matter."""
    digest: str = ""
    """The digest of the file as it was read."""
    sheet: TitleBlock | None = None
    """Set for a drawing sheet."""
    little_read: bool = False
    """The sheet shows more than its text holds."""
    lines: tuple[PrintedLine, ...] = ()
    """The lines of the text whose position on the page is known."""
    revision_note: str = ""
    """When and why a sheet was revised, as its table of revisions says."""

    @property
    def by_ocr(self) -> bool:
        return self.sheet is not None and BY_OCR in self.text

    def place_at(self, offset: int) -> str | None:
        """Such as "spec.pdf, page 12"."""
        return ", ".join(filter(None, (self.source, self.marker_at(offset)))) or None

    def marker_at(self, offset: int) -> str:
        """Such as "page 12"."""
        passed = self._markers_up_to(offset)
        return self.places[passed - 1][1] if passed else ""

    def places_between(self, start: int, end: int) -> list[tuple[int, str | None]]:
        """The place at `start`, and each change of place before `end`, with their offsets."""
        changes = self.places[self._markers_up_to(start) : self._markers_up_to(end - 1)]
        return [(offset, self.place_at(offset)) for offset in (start, *(offset for offset, _ in changes))]

    def _markers_up_to(self, offset: int) -> int:
        return bisect_right(self.places, offset, key=lambda place: place[0])


def page_number(marker: str) -> int | None:
    page = _PAGE.fullmatch(marker)
    return int(page[1]) if page else None


def parse_document(path: str, content: bytes) -> Document:
    front, body = split_front_matter(text_of(content))
    text, places, lines = _lift_markers(body)
    successor = front.text("superseded_by")
    return Document(
        path=path,
        title=front.text("title") or _opening_heading(text) or PurePosixPath(path).stem,
        text=text,
        description=front.text("description"),
        superseded=bool(successor) or front.text("status").lower() in ("deprecated", "superseded"),
        superseded_by=successor or None,
        source=front.source,
        places=places,
        problem=front.problem,
        digest=digest(content),
        sheet=_title_block(front),
        little_read=front.text("little_read") == "true",
        lines=lines,
        revision_note=front.text("revision_note"),
    )


def _title_block(front: FrontMatter) -> TitleBlock | None:
    if front.text("type") != SHEET_TYPE:
        return None
    return TitleBlock(front.text("sheet_number"), front.text("sheet_title"), front.text("revision"))


def _lift_markers(body: str) -> tuple[str, tuple[tuple[int, str], ...], tuple[PrintedLine, ...]]:
    parts = _MARKER.split(body)
    places, lines, offset = [], [], len(parts[0])
    for place, regions, stretch in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        if place:
            places.append((offset, one_line(place, 120)))
        else:
            for region, line in zip(marked_regions(regions), re.finditer(".+", stretch), strict=False):
                lines.append(PrintedLine(offset + line.start(), offset + line.end(), region))
        offset += len(stretch)
    return "".join(parts[::3]), tuple(places), tuple(lines)


def _opening_heading(text: str) -> str:
    heading = _OPENING_HEADING.match(text)
    return one_line(heading[1].strip("#* \t"), 300) if heading else ""
