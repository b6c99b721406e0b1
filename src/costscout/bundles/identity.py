"""When two bundles, seen at different times, are one project.

A name proves nothing, as every second pack is called `tender`. A project is known by where it lies and what it holds:

- In the same place it is the same project, however it was revised, unless next to nothing is left of it.
- In another place it has moved if the old place is empty and the content is clearly the same.
- A copy that was used beside its original is a project of its own, unless the outbox was copied along with it.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass

from costscout.bundles.folder import is_document
from costscout.costing.items import is_same_work, item_key
from costscout.costing.screening.survey import LineSummary

_ENOUGH_LINES = 10
_FEW = 10


@dataclass(frozen=True)
class Content:
    """What a project holds, as far as a run records it: its documents' hashes and its largest lines."""

    id: str | None
    title: str | None
    documents: Counter[Hashable]
    paths: Counter[Hashable]
    items: Counter[Hashable]
    quantities: Counter[Hashable]
    measures: Counter[Hashable]
    """The quantities without their wording, which another bidder may have retyped."""
    rates: Counter[Hashable]
    lines: tuple[LineSummary, ...]

    @staticmethod
    def of(id: str | None, title: str | None, files: Mapping[str, str], lines: Iterable[LineSummary]) -> "Content":
        keyed = [(item_key(line), line) for line in lines if abs(line.amount) > 1]  # Placeholders are in every job.
        return Content(
            id,
            title,
            documents=Counter(digest for path, digest in files.items() if is_document(path)),
            paths=Counter(path for path in files if is_document(path)),
            items=Counter(key for key, _ in keyed),
            # Every job has one mobilisation, so a lump sum tells them apart only by its price.
            quantities=Counter((key, line.rate if line.quantity == 1 else line.quantity) for key, line in keyed),
            measures=Counter((key.unit, line.quantity) for key, line in keyed if line.quantity > _FEW),
            rates=Counter((key, line.rate) for key, line in keyed),
            lines=tuple(line for _, line in keyed),
        )

    def resembles(self, other: "Content") -> bool:
        """Whether the two are alike enough to be revisions of one project. True if nothing can be compared."""
        if not (self.items and other.items):
            alike = max(_shared(self.documents, other.documents), _shared(self.paths, other.paths))
            return alike >= 1 / 2 or not (self.documents and other.documents)
        if min(self.measures.total(), other.measures.total()) >= _ENOUGH_LINES:
            # Long bills decide alone, since standard specifications and items come with every job of one owner.
            return _shared(self.measures, other.measures) >= 1 / 2 or _shared(self.rates, other.rates) >= 1 / 2
        is_short = max(self.items.total(), other.items.total()) < _ENOUGH_LINES
        return (
            (is_short and _shared(self.documents, other.documents) >= 1 / 2)
            or _shared(self.quantities, other.quantities) >= 1 / 3
            or _shared(self.items, other.items) >= 4 / 5
            or (is_short and all(any(is_same_work(ours, theirs) for theirs in other.lines) for ours in self.lines))
        )

    def matches(self, other: "Content") -> bool:
        """Whether the two are alike enough to be one project in another place.

        That takes more than a revision does, since one owner's jobs share specifications, items and rates.
        """
        if self.id and other.id:
            return self.id == other.id and self.resembles(other)
        if self.title and other.title and self.title != other.title:
            return False
        if not (self.items and other.items):
            return _shared(self.documents, other.documents) > 1 / 2
        return _shared(self.quantities, other.quantities, max) >= 1 / 2 and (
            _shared(self.documents, other.documents) >= 1 / 2 or _shared(self.rates, other.rates) >= 1 / 2
        )


@dataclass(frozen=True)
class Identity:
    """A project as a run or a chat knew it."""

    content: Content
    place: str
    """The path that the project had."""
    places_today: tuple[str, ...]
    """That path, and the one that lies the same way from the outbox, if they still exist. The likelier is first."""
    others: frozenset[str] = frozenset()
    """The paths of other projects that were seen while this one was still in its own place."""

    def is_now(self, places: Collection[str], content: Content) -> bool:
        """Whether the project with this content is the same one. `places` are the different paths to its one place."""
        if self.place in places:
            return self.content.resembles(content)
        if self.places_today:
            may_have_moved = any(place in places for place in self.places_today)
        else:
            may_have_moved = self.others.isdisjoint(places)
        return may_have_moved and self.content.matches(content)


def _shared(ours: Counter[Hashable], theirs: Counter[Hashable], of: Callable[[int, int], int] = min) -> float:
    """The share that two collections have in common. By default it is of the smaller, since an addendum only adds."""
    return (ours & theirs).total() / (of(ours.total(), theirs.total()) or 1)
