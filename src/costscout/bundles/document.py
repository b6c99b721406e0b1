"""One markdown file as a reader sees it: its text, and where each stretch stood in the original."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from pathlib import PurePosixPath

from costscout.bundles.front_matter import split_front_matter
from costscout.text import one_line

_MARKER = re.compile(r"^<!-- at: (.+) -->(?:\n|\Z)", re.MULTILINE)
_OPENING_HEADING = re.compile(r"\s*#{1,6}[ \t]+(.+)")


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

    def place_at(self, offset: int) -> str | None:
        """Such as "spec.pdf, page 12"."""
        passed = bisect_right(self.places, offset, key=lambda place: place[0])
        marker = self.places[passed - 1][1] if passed else ""
        return ", ".join(filter(None, (self.source, marker))) or None


def parse_document(path: str, markdown: str) -> Document:
    front, body = split_front_matter(markdown)
    text, places = _lift_markers(body)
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
    )


def _lift_markers(body: str) -> tuple[str, tuple[tuple[int, str], ...]]:
    parts = _MARKER.split(body)
    stretches, markers = parts[::2], parts[1::2]
    places, offset = [], 0
    for stretch, marker in zip(stretches, markers, strict=False):
        offset += len(stretch)
        places.append((offset, one_line(marker, 120)))
    return "".join(stretches), tuple(places)


def _opening_heading(text: str) -> str:
    heading = _OPENING_HEADING.match(text)
    return one_line(heading[1].strip("#* \t"), 300) if heading else ""
