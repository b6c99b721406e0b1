"""Finding the project's own contract in a history, whatever it is called there."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from costscout.costing.estimates.matching import ItemFinder
from costscout.costing.estimates.results import MeasuredWork
from costscout.costing.items import ItemKey, item_key
from costscout.costing.lines import is_distinctive
from costscout.costing.measures.units import LUMP_SUM, MONEY
from costscout.costing.price_sets import SAME_JOB

_LEAST_LINES = 3
_PART_OF_A_JOB = 8
"""This many equal quantities are no coincidence, even in a much longer contract. Fewer do if they are not round."""
_MOST_LETTINGS = 2
"""A job may be let twice. Quantities that recur on more dates are a standing list, and identify no job."""


def own_contracts(finder: ItemFinder, job: Sequence[MeasuredWork]) -> list[int]:
    """The contracts that have most of the job's items in the same quantities. Quantities of one are ignored."""
    history = finder.history
    quantities: defaultdict[int | ItemKey, Decimal] = defaultdict(Decimal)
    for line in job:
        if line.quantity and line.quantity > 0 and (key := item_key(line)).unit not in (LUMP_SUM, MONEY):
            quantities[key if (item := finder.find(line)) is None else item] += line.quantity
    measured = {item: quantity for item, quantity in quantities.items() if quantity != 1}
    wanted, is_unusual = np.zeros(len(history.items)), np.zeros(len(history.items), bool)
    for known, quantity in measured.items():
        if isinstance(known, int):
            wanted[known], is_unusual[known] = float(quantity), is_distinctive(quantity)
    agrees = np.abs(history.quantity - wanted[history.item]) < 1e-6 * history.quantity
    contracts = len(history.lettings)
    shared = np.bincount(history.contract[agrees], minlength=contracts)
    theirs = np.bincount(
        history.contract[(history.quantity != 1) & ~history.is_lump[history.item]], minlength=contracts
    )
    is_whole = (shared >= _LEAST_LINES) & (shared >= SAME_JOB * np.maximum(theirs, len(measured)))
    unusual = np.bincount(history.contract[agrees & is_unusual[history.item]], minlength=contracts)
    is_part = (shared >= _PART_OF_A_JOB) | (unusual >= _LEAST_LINES)
    is_part &= shared >= SAME_JOB * np.minimum(theirs, len(measured))
    is_part &= shared * 3 >= len(measured)  # a long bill matches some small contract by chance
    found: list[int] = np.flatnonzero(is_whole | is_part).tolist()
    return found if len(set(history.days[found])) <= _MOST_LETTINGS else []
