"""Evidence as it was found in the documents, or the reason why it was not."""

import re
from typing import Protocol

from costscout.base.digests import digest
from costscout.base.frozen import Frozen
from costscout.costing.proposal import Evidence

_SENTENCE_END = re.compile(r"[.!?]\s|\n\s*\n|\n(?=\s*[|#*-])")

READ_BY_THE_MODEL = "read by the model, not checked by code"


class Spot(Frozen):
    """Where evidence stands on one page of an original. Regions are left, top, right and bottom, as fractions."""

    file: str
    original: str
    """The file's checksum and suffix."""
    page: int
    region: tuple[float, float, float, float] | None = None
    """The region that the evidence named."""
    lines: tuple[tuple[float, float, float, float], ...] = ()
    """The printed lines that the quote touches, where the bundle has their positions."""
    words: str = ""
    """The part of the quote that is on this page."""
    lead: str = ""
    """The text just before the quote."""

    @property
    def key(self) -> str:
        """The name of the picture that is cropped from the page for it."""
        return digest(self.model_dump_json(exclude_defaults=True).encode())


class Citation(Frozen):
    """A quote that was found, in the source's own wording; or, with `by_model`, a region and what was read there."""

    path: str
    quote: str
    before: str = ""
    after: str = ""
    """With `before`, the sentences around the quote."""
    place: str | None = None
    """The original file with its page, clause or cell, where the bundle records them."""
    table: str = ""
    """For a quote from a table of prices: its caption, its heading, then the whole rows that the quote touches."""
    heading: str = ""
    """The first row of the table that the quote begins in."""
    by_model: bool = False
    """Code could not match the words: they are the model's reading of a picture."""
    spots: tuple[Spot, ...] = ()

    @property
    def origin(self) -> str:
        """What every output says beside the quote."""
        return (self.place or self.path) + (f"; {READ_BY_THE_MODEL}" if self.by_model else "")

    @property
    def sentences(self) -> str:
        """The quote with the rest of the sentences or rows that it begins and ends in."""
        ends_one = _SENTENCE_END.search(self.quote[-1:] + self.after[:1]) or not self.after
        return (
            _SENTENCE_END.split(self.before)[-1] + self.quote + ("" if ends_one else _SENTENCE_END.split(self.after)[0])
        )


class Miss(Frozen):
    """Why a quote cannot be used, and what would be right."""

    reason: str


class Quotable(Protocol):
    def cite(self, path: str, quote: str) -> Citation | Miss: ...

    def cite_region(self, evidence: Evidence) -> Citation | Miss: ...


def look_up(evidence: Evidence, documents: Quotable) -> Citation | Miss:
    return documents.cite_region(evidence) if evidence.region else documents.cite(evidence.path, evidence.quote)
