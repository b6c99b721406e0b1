"""Where an outbox has seen projects, and which of them it has seen at the same time. Those are never one project."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from costscout.base.paths import extended, ordinary, real_path
from costscout.base.text import encodable

_LOG = ".places"
_SEEN, _GONE = "+", "-"


class Places:
    """The log has a line for each place when it is first used, and another when it is found empty."""

    def __init__(self, log: str) -> None:
        self._spells: defaultdict[str, list[range]] = defaultdict(list)
        lines = log.splitlines()
        self._now = len(lines)
        for number, line in enumerate(lines):
            with suppress(ValueError, IndexError):  # a torn line
                spells = self._spells[json.loads(line[1:])]
                spells.append(range(number, self._now + 1) if line[0] == _SEEN else range(spells.pop().start, number))

    @property
    def known(self) -> list[str]:
        return list(self._spells)

    @property
    def in_use(self) -> list[str]:
        return [place for place, spells in self._spells.items() if spells and self._now in spells[-1]]

    def seen_with(self, place: str) -> frozenset[str]:
        own = self._spells.get(place, ())
        return frozenset(
            other
            for other, spells in self._spells.items()
            if any(ours.start in theirs or theirs.start in ours for ours in own for theirs in spells)
        )


def read_places(outbox: Path) -> Places:
    try:
        return _parsed((outbox / _LOG).read_text("ascii", "replace"))
    except OSError:
        return Places("")


def note_places(outbox: Path, paths: Iterable[Path]) -> None:
    """Without the log, only a copy whose original has gone can be mistaken, so a failure to write it is no fault."""
    in_use = set(read_places(outbox).in_use)
    if new := [place for place in map(name_of, paths) if place not in in_use]:
        gone = sorted(place for place in in_use if is_gone(place))
        lines = [*(_GONE + json.dumps(place) for place in gone), *(_SEEN + json.dumps(place) for place in new)]
        with suppress(OSError), (outbox / _LOG).open("a", encoding="ascii") as log:
            log.write("".join(f"{line}\n" for line in lines))


def name_of(path: Path) -> str:
    return encodable(ordinary(real_path(path)).as_posix())


def is_gone(place: str) -> bool:
    return not os.path.lexists(extended(Path(place)))


_parsed = lru_cache(maxsize=1)(Places)
