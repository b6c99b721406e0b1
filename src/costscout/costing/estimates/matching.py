"""Which item of a history a line is, and which items are merely like it."""

import heapq
import re
from collections import defaultdict
from functools import cached_property

import numpy as np

from costscout.costing.estimates.observations import Observations
from costscout.costing.estimates.results import MeasuredWork, WantedWork
from costscout.costing.items import ItemKey, are_alike, item_key, overlap
from costscout.costing.measures.units import EACH, LUMP_SUM, unit_kind

_LEAST_LIKENESS = 0.4
_STEM = 5
_SPACE_IN_WORDS = re.compile(r"(?<=[^\W\d]) (?=[^\W\d])")
_MOST_COMPARED = 60


class ItemFinder:
    def __init__(self, history: Observations) -> None:
        self.history = history
        self._numbers = {item: number for number, item in enumerate(history.items)}

    def find(self, work: MeasuredWork) -> int | None:
        """The same item; or, under the same code and in the same unit, one that is only worded a little differently."""
        key = item_key(work)
        units = [key.unit]
        if work.quantity in (None, 1) and unit_kind(work.unit) != "measured":
            units += [EACH if key.unit == LUMP_SUM else LUMP_SUM]  # tabulations label a lump sum EACH, or not at all
        found = [item for unit in units if (item := self._worded(ItemKey(key.wording, unit))) is not None]
        if found:
            return found[0] if key.unit == LUMP_SUM else max(found, key=self.contracts)
        coded = self._by_code.get(((work.code or "").strip().casefold(), key.unit), ()) if work.code else ()
        fitting = [item for item in coded if self._is_reworded(key, self.history.items[item])]
        return max(fitting, key=self.contracts, default=None)

    def like(self, work: MeasuredWork, limit: int) -> list[int]:
        """Items in similar words, the most alike first. Another unit counts against an item."""
        key, items = item_key(work), self.history.items
        stems = _stems(key.wording)
        shared = np.zeros(len(items))
        for stem in stems & self._by_stem.keys():
            shared[self._by_stem[stem]] += len(stem)
        nearest = np.argsort(-shared / (self._lengths + sum(map(len, stems)) + 1), kind="stable")[:_MOST_COMPARED]
        likeness = {
            item: overlap(stems, self._stems[item]) * (1 if key.unit in ("", items[item].unit) else 0.75)
            for item in nearest.tolist()
        }
        alike = (item for item, score in likeness.items() if score >= _LEAST_LIKENESS)
        return heapq.nsmallest(limit, alike, key=lambda item: (-likeness[item], -self.contracts(item), item))

    def search(self, query: str, unit: str = "") -> list[int]:
        """Items with this code, or with all of these words, or else in similar words; the best first."""
        key, items = item_key(WantedWork(query, unit)), self.history.items
        found = {
            item for (code, _), coded in self._by_code.items() if code == query.strip().casefold() for item in coded
        }
        if not found and (stems := _stems(key.wording)):
            found = set.intersection(*(set(self._by_stem.get(stem, ())) for stem in stems))
        ordered = sorted(found, key=lambda item: (items[item].wording != key.wording, -self.contracts(item), item))
        ordered = ordered or self.like(WantedWork(query, unit), _MOST_COMPARED)
        return [item for item in ordered if key.unit in ("", items[item].unit)]

    def _worded(self, key: ItemKey) -> int | None:
        return self._numbers[key] if key in self._numbers else self._closed.get(_closed_up(key))

    @staticmethod
    def _is_reworded(one: ItemKey, other: ItemKey) -> bool:
        """Agencies add a remark to a standard wording. A code alone proves nothing, as it may only be a position."""
        return f"{one.wording} ".startswith(f"{other.wording} ") or are_alike(WantedWork(*one), WantedWork(*other), 0.8)

    def contracts(self, item: int) -> int:
        return int(self.history.starts[item + 1] - self.history.starts[item])

    @cached_property
    def _closed(self) -> dict[ItemKey, int]:
        """The item with most bids has the last word."""
        return {
            _closed_up(self.history.items[item]): item
            for item in np.argsort(np.diff(self.history.starts), kind="stable").tolist()
        }

    @cached_property
    def _by_code(self) -> dict[tuple[str, str], list[int]]:
        history = self.history
        item_of = np.zeros(len(history.spellings), np.intp)
        item_of[history.spelling] = history.item
        found = defaultdict(list)
        for spelling, item in zip(history.spellings, item_of.tolist(), strict=True):
            if spelling.code:
                found[spelling.code.casefold(), history.items[item].unit].append(item)
        return found

    @cached_property
    def _stems(self) -> list[set[str]]:
        return [_stems(item.wording) for item in self.history.items]

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.array([sum(map(len, stems)) for stems in self._stems])

    @cached_property
    def _by_stem(self) -> dict[str, np.ndarray]:
        found = defaultdict(list)
        for item, stems in enumerate(self._stems):
            for stem in stems:
                found[stem].append(item)
        return {stem: np.array(items) for stem, items in found.items()}


def _closed_up(item: ItemKey) -> ItemKey:
    """Text that has been through a PDF loses and gains spaces between its letters."""
    return ItemKey(_SPACE_IN_WORDS.sub("", item.wording), item.unit)


def _stems(wording: str) -> set[str]:
    return {word[:_STEM] for word in wording.split()}
