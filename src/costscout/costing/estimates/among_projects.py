"""Estimating each project of a portfolio from the others, with a model that has not seen it."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Protocol

import numpy as np

from costscout.costing.estimates.intervals import Trial, calibrated, trial_of
from costscout.costing.estimates.model import fit_model
from costscout.costing.estimates.observations import (
    PRICE,
    Letting,
    Observations,
    Offer,
    Spelling,
    numbered_keys,
    observe,
)
from costscout.costing.items import ItemKey

_GROUPS = 6


class RatedItem(Protocol):
    @property
    def item(self) -> ItemKey: ...
    @property
    def quantity(self) -> Decimal: ...
    @property
    def rate(self) -> Decimal: ...


def estimate_from_others(lines: Sequence[tuple[str, RatedItem]]) -> list[tuple[float, float] | None]:
    """The rate and P90 that the other projects give each line. A project may list an item only once."""
    projects, project = numbered_keys(name for name, _ in lines)
    items, item = numbered_keys(line.item for _, line in lines)
    prices = np.zeros(len(lines), PRICE)
    prices["offer"], prices["spelling"] = project, item
    prices["quantity"] = [float(line.quantity) for _, line in lines]
    prices["price"] = [float(line.rate) for _, line in lines]
    offers = [Offer(number, "", 1, "") for number in range(len(projects))]
    seen = observe([Letting(name, 1, "") for name in projects], offers, [Spelling("", *each) for each in items], prices)
    if not (trials := _trials(seen)):
        return [None] * len(lines)
    shared = calibrated(trials[0].model, seen, trials)
    found: dict[tuple[str, Spelling], tuple[float, float]] = {}
    spelling = dict(zip(seen.item.tolist(), seen.spelling.tolist(), strict=True))
    for model, held, jobs, *_ in trials:
        rates = replace(shared, model=model).rates(held, jobs)
        for job, own, rate, p90 in zip(
            *(each.tolist() for each in (held.job, held.item, rates.rate, rates.p90)), strict=True
        ):
            found.setdefault((seen.lettings[job].contract, seen.spellings[spelling[own]]), (rate, p90))
    return [found.get((name, Spelling("", *line.item))) for name, line in lines]


def _trials(seen: Observations) -> list[Trial]:
    """Holds projects back in groups, and fits a model to the rest.

    The groups go by one digit of the projects' numbers after another, so any two projects are separated in the end.
    """
    waiting = np.bincount(seen.item)[seen.item] > 1
    trials, digits = [], seen.contract
    while digits.any():
        digits, group = np.divmod(digits, _GROUPS)
        for held in (group == each for each in range(_GROUPS)):
            if (is_new := waiting & held & np.isin(seen.item, seen.item[~held])).any():
                trials.append(trial_of(fit_model(seen.only(~held)), seen.only(held)))
                waiting &= ~is_new
    return trials
