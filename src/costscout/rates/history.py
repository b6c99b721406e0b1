"""Reading a price history: what it can say about one project."""

import datetime
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from costscout.base.dates import possible_dates
from costscout.base.digests import digest
from costscout.base.errors import UserError
from costscout.base.files import replace_atomically
from costscout.base.text import counted, listed, one_line
from costscout.bundles.cache import cache_folder
from costscout.costing.estimates.estimator import RateEstimator
from costscout.costing.estimates.intervals import Fit, fit
from costscout.costing.estimates.matching import ItemFinder
from costscout.costing.estimates.observations import Mask, Observations, place_key
from costscout.costing.estimates.own_contract import own_contracts
from costscout.costing.estimates.results import HistoryUsed
from costscout.costing.items import ListedWork
from costscout.rates import database
from costscout.rates.contracts import bid_price, figures, fingerprint
from costscout.rates.fitting import METHOD, stored_fit
from costscout.rates.packing import pack, unpack

_SHORT_HISTORY = 20
_CACHED_FITS = 100


class RateHistory:
    """A price history's file, which is open only while it is being read."""

    def __init__(self, path: Path) -> None:
        database.check_store(path)
        self.path = path
        with database.reading(path) as connection:
            self.currencies: dict[str, int] = dict(
                connection.execute("SELECT currency, count(*) FROM contracts GROUP BY 1 ORDER BY 1")
            )
            """How many contracts there are in each. Contracts that state none are under the empty string."""
        self._by_currency: dict[str | None, tuple[ItemFinder, Fit | None]] = {}
        self._subsets: dict[tuple[str | None, bytes], tuple[ItemFinder, Fit | None, str]] = {}

    def observations(self, currency: str | None = None) -> Observations:
        return self._all_in(self.currency_for(currency))[0].history

    def currency_for(self, wanted: str | None) -> str | None:
        """Which currency's prices to use, or None if none fit. Prices that state none are taken to be in `wanted`."""
        if wanted in self.currencies:
            return wanted
        if "" in self.currencies:
            return ""
        if not wanted and len(self.currencies) > 1:
            held = listed(self.currencies)
            raise UserError(f"{one_line(self.path.name)} holds prices in {held}; name one", options=["currency"])
        return None if wanted else next(iter(self.currencies), None)

    def estimator(
        self,
        job: Sequence[ListedWork] = (),
        *,
        date: datetime.date | None = None,
        stated_date: str | None = None,
        place: str | None = None,
        currency: str | None = None,
    ) -> RateEstimator:
        """An estimator that sees neither the job's own contract nor any that was let on or after the job's date.

        The job's date is `date`, which a person gave, or else the earlier of `stated_date` and its own contract's date.
        """
        held = self.currency_for(currency)
        finder = self._all_in(held)[0]
        every = finder.history
        priced_alike = self._with_the_prices_of(job, every)
        own = sorted({*priced_alike, *own_contracts(finder, job)})
        let_on = [datetime.date.fromordinal(every.lettings[each].day) for each in priced_alike or own]
        stated = possible_dates(stated_date or "")
        date = date or min(set(stated) & set(let_on) or [*let_on, *stated], default=None)
        is_kept = every.days < (date or datetime.date.max).toordinal()
        is_kept[own] = False
        finder, found, name = self._subset(held, is_kept)
        kept = finder.history
        days = [datetime.date.fromordinal(each.day) for each in kept.lettings]
        used = HistoryUsed(
            file=one_line(self.path.name),
            digest=name,
            currency=held or currency,
            contracts=len(days),
            first=min(days, default=None),
            last=max(days, default=None),
            priced_at=date or max(days, default=None),
            sources=tuple(sorted({offer.source for offer in kept.offers})),
            own=tuple(every.lettings[each].contract for each in own),
            later=len(every.lettings) - len(days) - len(own),
        )
        notes = [*self._currency_notes(currency, held), *_notes(used, kept, place)]
        return RateEstimator(finder, found, used.model_copy(update={"notes": tuple(notes)}), job, place)

    def _all_in(self, currency: str | None) -> tuple[ItemFinder, Fit | None]:
        if currency not in self._by_currency:
            with database.reading(self.path) as connection:
                seen, found = stored_fit(connection, "none" if currency is None else currency)
            self._by_currency[currency] = ItemFinder(seen), found
        return self._by_currency[currency]

    def _subset(self, currency: str | None, is_kept: Mask) -> tuple[ItemFinder, Fit | None, str]:
        """The kept contracts, their fit, and the hash of their prices."""
        if (key := (currency, is_kept.tobytes())) not in self._subsets:
            finder, found = self._all_in(currency)
            if not is_kept.all():
                finder, found = ItemFinder(finder.history.of_contracts(is_kept)), None
            name = _digest(finder.history)
            self._subsets[key] = finder, found or _cached_fit(finder.history, name), name
        return self._subsets[key]

    def _with_the_prices_of(self, job: Sequence[ListedWork], every: Observations) -> list[int]:
        """The contracts that hold this very bid or estimate, however its lines are worded."""
        priced = (line for line in job if line.quantity > 0 and line.rate > 0)
        prices = [bid_price(None, "", "", line.quantity, line.rate) for line in priced]
        if len(figures(prices)) < 2:
            return []
        query = "SELECT name, date FROM bids JOIN contracts ON contracts.id = contract WHERE fingerprint = ?"
        with database.reading(self.path) as connection:
            rows = connection.execute(query, [fingerprint(prices)]).fetchall()
        found = {(name, datetime.date.fromisoformat(day).toordinal()) for name, day in rows}
        return [number for number, each in enumerate(every.lettings) if each[:2] in found]

    def _currency_notes(self, wanted: str | None, held: str | None) -> list[str]:
        notes = []
        if wanted and held == "":
            notes.append(f"The history states no currency, and its prices are taken as {wanted}.")
        if held and not wanted:
            notes.append(f"The history's prices are in {held}.")
        if others := [f"{count:,} in {name}" for name, count in self.currencies.items() if name and name != held]:
            notes.append(f"Contracts in other currencies are left out: {listed(others)}.")
        if held and (unstated := self.currencies.get("")):
            notes.append(
                f"Left out for stating no currency: {counted(unstated, 'contract')}. "
                f"If they are in {held}, add their files again and say so."
            )
        return notes


def _notes(used: HistoryUsed, kept: Observations, place: str | None) -> list[str]:
    notes = []
    if used.own:
        notes.append(f"Left out as this project's own: {listed(used.own)}.")
    if used.later:
        notes.append(f"Left out as let on or after {used.priced_at}: {counted(used.later, 'contract')}.")
    if 0 < used.contracts < _SHORT_HISTORY:
        notes.append("The history is short, so its intervals rest partly on how far bids usually vary.")
    if used.last and used.priced_at and (used.priced_at - used.last).days > 365:
        notes.append(f"The history ends on {used.last}. Its trend is carried forward, and the intervals are wider.")
    if place and used.contracts and place_key(place) not in kept.places:
        known = f" Its places are {listed(kept.places)}." if kept.places else ""
        notes.append(f"The history has no contract in {one_line(place, 60)}, so no place is allowed for.{known}")
    return notes


def _digest(seen: Observations) -> str:
    columns = (seen.contract, seen.item, seen.quantity, seen.price, seen.level, seen.days, seen.place)
    return digest(b"".join([repr(seen.items).encode(), *map(np.ndarray.tobytes, columns)]))


def _cached_fit(seen: Observations, name: str) -> Fit | None:
    """The fit is kept in the cache folder, since a command that only reads never changes the store."""
    folder = cache_folder() / "rates"
    path = folder / f"{METHOD}-{name}.npz"
    with suppress(OSError):
        if found := unpack(Fit, path.read_bytes()):
            return found
    if found := fit(seen):
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for old in sorted(folder.glob("*.npz"), key=lambda each: -each.stat().st_mtime)[_CACHED_FITS:]:
                old.unlink()
            replace_atomically(path, pack(found))
    return found
