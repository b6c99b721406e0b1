"""Finding a proposal's evidence again after its document was renamed, reissued or split anew."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from costscout.bundles.bundle import Bundle
from costscout.costing.citation import Citation, Miss, look_up
from costscout.costing.items import words
from costscout.costing.proposal import Evidence

_ARCHIVE = re.compile(r"\b(superseded|archived?|old|obsolete|void|withdrawn|previous)\b", re.IGNORECASE)


@dataclass
class RevisedDocuments:
    """A passage is known by the text around it too, so an addendum that only quotes it is not taken for it."""

    bundle: Bundle
    earlier: dict[Evidence, Citation]

    def look_up_all(self, evidence: Iterable[Evidence]) -> tuple[tuple[Citation, ...], list[str]]:
        """The citations that are found, and why each of the others is not."""
        found = [look_up(each, self) for each in evidence]
        return tuple(e for e in found if isinstance(e, Citation)), [e.reason for e in found if isinstance(e, Miss)]

    def cite(self, path: str, quote: str) -> Citation | Miss:
        found = self.bundle.cite(path, quote)
        old = next((cited for each, cited in self.earlier.items() if (each.path, each.quote) == (path, quote)), None)
        return found if old is None or isinstance(found, Citation) else self._followed(old, path, quote)

    def cite_region(self, evidence: Evidence) -> Citation | Miss:
        """What a model read from a picture holds only for that same file. A matched quote never becomes a reading."""
        found, old = self.bundle.cite_region(evidence), self.earlier.get(evidence)
        if old is None or (isinstance(found, Citation) and not found.by_model):
            return found
        if not old.by_model:
            return self._followed(old, evidence.path, evidence.quote)
        (spot,) = old.spots
        for original in self.bundle.originals.values():
            if original.kept_as == spot.original and (original.file == spot.file or not _ARCHIVE.search(original.file)):
                same = self.bundle.cite_region(evidence.model_copy(update={"path": original.file, "page": spot.page}))
                if isinstance(same, Citation):
                    return same
        return Miss(
            reason=f"What the model read in {old.place} is withdrawn: that file is changed, superseded or gone."
        )

    def _followed(self, old: Citation, path: str, quote: str) -> Citation | Miss:
        is_replaced = old.path not in self.bundle.paths() or self.bundle.document(old.path).superseded
        for other in dict.fromkeys(hit.path for hit in self.bundle.search(quote) if not _ARCHIVE.search(hit.path)):
            moved = self.bundle.cite(other, quote)
            if not isinstance(moved, Citation):
                continue
            if _file(moved) == _file(old) and _is_cut_elsewhere(moved, old):
                return moved
            if is_replaced and _passage(moved) == _passage(old):
                return moved
        return Miss(reason=f"Its quote from {old.place or path} is withdrawn: no current document holds that passage.")


def _file(citation: Citation) -> str:
    """A long file is several documents, and a passage can slip from one into the next."""
    return (citation.place or citation.path).partition(", ")[0]


def _is_cut_elsewhere(one: Citation, other: Citation) -> bool:
    """The same passage, although a part's start or end may hide some of its surroundings."""
    before = zip(reversed(words(one.before)), reversed(words(other.before)), strict=False)
    after = zip(words(one.after), words(other.after), strict=False)
    shared = [*before, *after]
    return _passage(one) == _passage(other) or (bool(shared) and all(ours == theirs for ours, theirs in shared))


def _passage(citation: Citation) -> list[str]:
    return words(citation.before + citation.quote + citation.after)
