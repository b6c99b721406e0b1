"""Finding the lines that are like a given one, as comparable rates."""

import heapq
import sys
from collections import defaultdict

from costscout.costing.baseline import Baseline, CostLine
from costscout.costing.items import overlap, vocabulary
from costscout.costing.lines import is_placeholder
from costscout.costing.measures.units import dimension, unit_key

_MAX_CANDIDATES = 300
_LEAST_OVERLAP = 0.4


class Similarity:
    """Indexes the baseline once. A look-up then reads a bounded number of lines, those that share its rarest words."""

    def __init__(self, baseline: Baseline) -> None:
        self._lines = [line for line in baseline.lines if line.amount and not is_placeholder(line)]
        self._by_code: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        self._by_word: defaultdict[str, defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        self._words = [tuple(map(sys.intern, vocabulary(line))) for line in self._lines]  # sets take 7 times the memory
        for position, line in enumerate(self._lines):
            measure = _measure(line)
            if line.code:
                self._by_code[measure, line.code].append(position)
            postings = self._by_word[measure]
            for word in self._words[position]:
                postings[word].append(position)

    def like(self, line: CostLine, limit: int = 3) -> list[CostLine]:
        """Other priced lines that measure the same kind of thing: the same code first, then the nearest wording."""
        measure, own = _measure(line), vocabulary(line)
        postings = self._by_word[measure]
        candidates = set(self._by_code.get((measure, line.code or ""), [])[:_MAX_CANDIDATES])
        for positions in sorted((postings[word] for word in sorted(own) if word in postings), key=len):
            candidates.update(positions[:_MAX_CANDIDATES])
            if len(candidates) >= _MAX_CANDIDATES:
                break

        ranked = []
        for position in candidates:
            other = self._lines[position]
            same_code = bool(line.code) and other.code == line.code
            share = overlap(own, set(self._words[position]))
            if other.id != line.id and (same_code or share >= _LEAST_OVERLAP):
                ranked.append((not same_code, -share, unit_key(other.unit) != unit_key(line.unit), position))
        return [self._lines[position] for *_, position in heapq.nsmallest(limit, ranked)]


def _measure(line: CostLine) -> str:
    return dimension(line.unit) or unit_key(line.unit)
