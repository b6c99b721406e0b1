"""Which item of a history a line is, and which items are merely like it."""

import math
import re
from collections import defaultdict
from functools import cached_property, lru_cache

import numpy as np

from costscout.costing.estimates.observations import Floats, Observations
from costscout.costing.estimates.results import MeasuredWork, WantedWork
from costscout.costing.items import STEM, ItemKey, are_alike, is_same_work, item_key
from costscout.costing.measures.units import EACH, LUMP_SUM, unit_kind

_LEAST_LIKENESS, _OTHER_UNIT = 0.35, 0.75
_CAMEL_CASE = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")
_SPACE_IN_WORDS = re.compile(r"(?<=[^\W\d]) (?=[^\W\d])")
_MOST_FOUND = 60
_REMEMBERED = 100_000
"""Look-ups. Pricing a bill asks for each line several times, and bills repeat their items."""


class ItemFinder:
    def __init__(self, history: Observations) -> None:
        self.history = history
        self._numbers = {item: number for number, item in enumerate(history.items)}
        self._look_up = lru_cache(_REMEMBERED)(self._search_for)

    def find(self, work: MeasuredWork) -> int | None:
        """The same item, or else one with the same code and unit that is worded only a little differently."""
        return self._look_up(work.description, work.unit, work.code, work.quantity in (None, 1))

    def _search_for(self, description: str, unit: str, code: str | None, is_single: bool) -> int | None:
        key = item_key(WantedWork(description, unit))
        units = [key.unit]
        if is_single and unit_kind(unit) != "measured":
            units += [EACH if key.unit == LUMP_SUM else LUMP_SUM]  # tabulations label a lump sum EACH, or not at all
        found = [item for each in units if (item := self._with_wording(ItemKey(key.wording, each))) is not None]
        if found:
            return found[0] if key.unit == LUMP_SUM else max(found, key=self.contracts)
        coded = self._by_code.get((code.strip().casefold(), key.unit), ()) if code else ()
        fitting = [item for item in coded if self._is_reworded(key, self.history.items[item])]
        return max(fitting, key=self.contracts, default=None)

    def like(self, work: MeasuredWork, limit: int) -> list[int]:
        """Items in similar words, the most alike first. Common words count little, and another unit counts against."""
        key = item_key(WantedWork(_CAMEL_CASE.sub(" ", work.description), work.unit))
        stems = _stems(key.wording)
        shared = np.zeros(len(self.history.items))
        for stem in sorted(stems & self._by_stem.keys()):
            shared[self._by_stem[stem]] += self._weight(stem)
        likeness = 2 * shared / (self._weights + sum(map(self._weight, sorted(stems))) + 1e-9)
        if key.unit:
            likeness *= np.where(self._units == key.unit, 1, _OTHER_UNIT)
        alike = np.flatnonzero(likeness >= _LEAST_LIKENESS)
        contracts = np.diff(self.history.starts)[alike]
        found: list[int] = alike[np.lexsort((-contracts, -likeness[alike].round(9)))][:limit].tolist()
        return found

    def search(self, query: str, unit: str = "") -> list[int]:
        """Items with this code, or with all of these words, or else in similar words; the best first."""
        key, items = item_key(WantedWork(query, unit)), self.history.items
        found = {
            item for (code, _), coded in self._by_code.items() if code == query.strip().casefold() for item in coded
        }
        if not found and (stems := _stems(key.wording)):
            found = set.intersection(*(set(self._by_stem.get(stem, ())) for stem in stems))
        ordered = sorted(found, key=lambda item: (items[item].wording != key.wording, -self.contracts(item), item))
        ordered = ordered or self.like(WantedWork(query, unit), _MOST_FOUND)
        return [item for item in ordered if key.unit in ("", items[item].unit)]

    def _with_wording(self, key: ItemKey) -> int | None:
        return self._numbers[key] if key in self._numbers else self._by_unspaced.get(_without_spaces(key))

    @staticmethod
    def _is_reworded(one: ItemKey, other: ItemKey) -> bool:
        """Agencies add a remark to a standard wording. A code alone proves nothing, as it may only be a position."""
        ours, theirs = WantedWork(*one), WantedWork(*other)
        says_as_much = len(one.wording) >= len(other.wording) or are_alike(ours, theirs, 0.8)
        return says_as_much and is_same_work(ours, theirs)

    def contracts(self, item: int) -> int:
        return int(self.history.starts[item + 1] - self.history.starts[item])

    @cached_property
    def _by_unspaced(self) -> dict[ItemKey, int]:
        """Where several items differ only in spaces, the one with the most bids is kept."""
        return {
            _without_spaces(self.history.items[item]): item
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

    def _weight(self, stem: str) -> float:
        items = len(self._by_stem.get(stem, ())) or 1
        return min(len(stem), 4) * math.log(1 + len(self.history.items) / items)

    @cached_property
    def _weights(self) -> Floats:
        """For each item, the sum of its words' weights."""
        total = np.zeros(len(self.history.items))
        for stem in sorted(self._by_stem):
            total[self._by_stem[stem]] += self._weight(stem)
        return total

    @cached_property
    def _units(self) -> np.ndarray:
        return np.array([item.unit[:20] for item in self.history.items], str)

    @cached_property
    def _by_stem(self) -> dict[str, np.ndarray]:
        found = defaultdict(list)
        for item, (wording, _) in enumerate(self.history.items):
            for stem in _stems(wording):
                found[stem].append(item)
        return {stem: np.array(items) for stem, items in found.items()}


def _without_spaces(item: ItemKey) -> ItemKey:
    """Text that has been through a PDF loses and gains spaces between its letters."""
    return ItemKey(_SPACE_IN_WORDS.sub("", item.wording), item.unit)


def _stems(wording: str) -> set[str]:
    return {word[:STEM] if word.isalpha() else word for word in wording.split()}
