"""A log of the folders that an outbox has been used on. Two that existed at the same time are never one project."""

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
        self._periods: defaultdict[str, list[range]] = defaultdict(list)
        lines = log.splitlines()
        self._now = len(lines)
        for number, line in enumerate(lines):
            with suppress(ValueError, IndexError):  # a torn line
                periods = self._periods[json.loads(line[1:])]
                periods.append(range(number, self._now + 1) if line[0] == _SEEN else range(periods.pop().start, number))

    @property
    def known(self) -> list[str]:
        return list(self._periods)

    @property
    def in_use(self) -> list[str]:
        return [place for place, periods in self._periods.items() if periods and self._now in periods[-1]]

    def seen_with(self, place: str) -> frozenset[str]:
        own = self._periods.get(place, ())
        return frozenset(
            other
            for other, periods in self._periods.items()
            if any(ours.start in theirs or theirs.start in ours for ours in own for theirs in periods)
        )


def read_places(outbox: Path) -> Places:
    try:
        return _parsed((outbox / _LOG).read_text("ascii", "replace"))
    except OSError:
        return Places("")


def note_places(outbox: Path, paths: Iterable[Path]) -> None:
    """Logs the places that are new. A failure is ignored: the log only tells a moved project from a copy of it."""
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
