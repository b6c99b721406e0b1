"""What a search returns."""

from dataclasses import dataclass

from costscout.base.text import listed
from costscout.bundles.regions import Region


@dataclass(frozen=True, slots=True)
class NearCopy:
    """A passage that is not shown, since it reads almost as a better hit does."""

    path: str
    offset: int
    superseded: bool
    changes: tuple[str, ...]
    """How it differs, such as `"10" for "8"`. One figure may be the whole point of a revision."""

    @property
    def remark(self) -> str:
        """How it differs from the hit, in brackets. Empty if it does not."""
        remarks = ["SUPERSEDED" * self.superseded, listed(self.changes, 5)]
        return f" ({', '.join(filter(None, remarks))})" if any(remarks) else ""


@dataclass(frozen=True, slots=True)
class Hit:
    path: str
    title: str
    heading: str
    offset: int
    """Where the snippet begins in `Document.text`."""
    snippet: str
    place: str | None
    superseded: bool
    lacks: tuple[str, ...] = ()
    """The words of the query that its passage does not have."""
    page: int | None = None
    region: Region | None = None
    """On a drawing, with `page`: where the note that matches best is printed."""
    copies: tuple[NearCopy, ...] = ()
