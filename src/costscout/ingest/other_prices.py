"""Which of a pack's other price sets are for the same job as the baseline, in its file or in files of their own."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from costscout.costing.baseline import Baseline
from costscout.costing.price_sets import StoredPriceSet, price_the_same_job
from costscout.ingest.schedules.vocabulary import mentions, phrases, words


def sets_for_the_same_job(
    baseline: Baseline, rivals: Iterable[StoredPriceSet], others: Iterable[StoredPriceSet]
) -> list[StoredPriceSet]:
    """The sets to keep beside the baseline.

    `rivals` are known to be for the same job. A copy of a set, or another revision of the baseline's file, is not
    another bid.
    """
    own = StoredPriceSet.of(baseline)
    likely = (each for each in others if not is_revision(each.file, own.file))
    kept, seen = [], {_figures(own): own}
    for each in [*rivals, *(each for each in likely if price_the_same_job(own.lines, each.lines))]:
        twin = seen.setdefault(_figures(each), each)
        is_copy = twin is not each and (twin.file != each.file or twin.name == each.name)
        if not is_copy and not mentions(each.name, "statistic"):
            kept.append(each)
    return kept


def is_revision(file: str, other: str) -> bool:
    return file != other and name_without_version(file) == name_without_version(other) and _is_versioned(file, other)


def name_without_version(file: str) -> tuple[str, ...]:
    """`boq` for `BoQ rev B.xlsx`, `boq_v2.csv` and `BoQ - Copy (2).xlsx`, but not for `boq-2`, which may be a bid."""
    name = _name_words(file)
    for position, word in enumerate(name):
        if position and (word,) in phrases("revision"):
            return name[:position]
    return name


def _is_versioned(*files: str) -> bool:
    """Whether any name has a version in it. Equal names alone prove nothing: each bidder may send a `prices.xlsx`."""
    return any(name_without_version(file) != _name_words(file) for file in files)


def _name_words(file: str) -> tuple[str, ...]:
    return words(re.sub(r"(?<=\D)(?=\d)", " ", re.sub(r" ?\(\d+\)$", " copy", PurePosixPath(file).stem)))


def _figures(prices: StoredPriceSet) -> frozenset[object]:
    return frozenset((line.quantity, line.amount) for line in prices.lines)
