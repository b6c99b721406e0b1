"""Finding cost lines by words and by section, without going through a long bill's texts for every call."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from operator import attrgetter

from costscout.bundles.words import WORD, plain
from costscout.costing.baseline import Baseline, CostLine


class LineIndex:
    """Each part is built when it is first needed."""

    def __init__(self, baseline: Baseline) -> None:
        self._lines = baseline.lines

    @cached_property
    def largest_first(self) -> list[CostLine]:
        return sorted(self._lines, key=attrgetter("amount"), reverse=True)

    def matching(self, query: str, sections: Collection[str]) -> list[CostLine]:
        """The lines that have every word of the query and are in one of the sections, if any. The largest is first."""
        words = set(plain(query).split())
        if not words and not sections:
            return self.largest_first
        positions: Collection[int] = range(len(self._lines))
        if sections:
            positions = sorted(position for section in sections for position in self._by_section[section])
        for word in words:
            texts = self._texts
            positions = [position for position in positions if word in texts[position]]
        return sorted((self._lines[position] for position in positions), key=attrgetter("amount"), reverse=True)

    @property
    def sections(self) -> Collection[str]:
        return self._by_section.keys()

    def sections_named(self, name: str) -> list[str]:
        """Matches any level of "Site > Planting > Trees", ignoring case and accents. A whole name beats a part."""
        wanted = _levels(name)
        whole, start, anywhere = wanted, wanted[:-2], wanted[1:-2]
        for part in (whole, start, anywhere) if WORD.search(name) else ():
            if found := [section for section, levels in self._section_levels.items() if part in levels]:
                return found
        return []

    @cached_property
    def _texts(self) -> list[str]:
        return [plain(f"{line.id} {line.code or ''} {line.description}") for line in self._lines]

    @cached_property
    def _by_section(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, line in enumerate(self._lines):
            if line.section:
                positions[line.section].append(position)
        return dict(positions)

    @cached_property
    def _section_levels(self) -> dict[str, str]:
        return {section: _levels(section) for section in self._by_section}


def _levels(section: str) -> str:
    """Such as "> site > planting >", so that a whole level can be told from a part of one."""
    return "".join(f"> {' '.join(WORD.findall(plain(level)))} " for level in section.split(" > ")) + ">"
