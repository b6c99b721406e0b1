"""A run's price history: opened when the run begins, and found again from what the run recorded."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from costscout.base.errors import UserError
from costscout.bundles.bundle import Bundle
from costscout.costing.past_prices import Estimator, HistoryFacts, PastPrices
from costscout.costing.screening.common import priced_lines
from costscout.costing.screening.history import held_against
from costscout.records.history import History

if TYPE_CHECKING:
    from costscout.costing.estimates.estimator import RateEstimator
    from costscout.rates.history import RateHistory


def check_history(store: str | None) -> None:
    """Refuses a wrong path at once, before a pack is ingested."""
    if store:
        _opened(store)


def open_history(store: str, bundle: Bundle, outbox: Path | None) -> PastPrices:
    """Opens the history for a new run. With an outbox, the prices that are used are copied there."""
    from costscout.rates.copies import keep_copy

    bundle.check()
    estimator, baseline = _estimator(store, bundle), bundle.baseline
    facts = HistoryFacts(used=estimator.used)
    if baseline:
        facts = held_against(baseline, estimator.used, estimator.estimate_all(list(priced_lines(baseline)), nearest=0))
    kept_as = keep_copy(estimator, outbox) if outbox else None
    return PastPrices(facts.model_copy(update={"kept_as": kept_as}), lambda: estimator)


def recorded_prices(run: History, bundle: Bundle, outbox: Path) -> PastPrices | None:
    """The history for a review or a check. It is opened only for a question that the records do not answer."""
    if (facts := run.bundles[bundle.id].history) is None:
        return None
    answers = (answer for call in run.calls for answer in call.result.answers if answer.bundle_id == bundle.id)
    known = {answer.asked: answer.estimate for answer in answers}
    return PastPrices(facts, _reopening(facts, bundle, outbox, run.settings.rates), known)


def resumed_prices(run: History, bundle: Bundle, outbox: Path, store: str | None) -> PastPrices | None:
    """The history for a resumed run, which may ask anything, and so needs the very same prices as before."""
    if (facts := run.bundles[bundle.id].history) is None:
        return None
    opened = _reopening(facts, bundle, outbox, store)
    if not run.settings.offline and opened() is None:
        raise UserError(
            f"the outbox has lost its copy of the prices that run {run.started.run_id} used, and {store} no longer "
            "holds them as they were. Give a history that does, or start a new run",
            options=["rates"],
        )
    return PastPrices(facts, opened)


def _reopening(facts: HistoryFacts, bundle: Bundle, outbox: Path, store: str | None) -> Callable[[], Estimator | None]:
    @cache
    def opened() -> Estimator | None:
        from costscout.rates.copies import open_copy

        job = bundle.baseline.lines if bundle.baseline else ()
        if facts.kept_as and (copy := open_copy(outbox, facts.kept_as, facts.used, job)):
            return copy
        with suppress(UserError):
            if store and (today := _estimator(store, bundle)).used.digest == facts.used.digest:
                return today
        return None

    return opened


def _estimator(store: str, bundle: Bundle) -> "RateEstimator":
    baseline = bundle.baseline
    return _opened(store).estimator(
        baseline.lines if baseline else (),
        stated_date=baseline.origin.price_date if baseline and baseline.origin else None,
        currency=baseline.currency if baseline else None,
    )


def _opened(store: str) -> "RateHistory":
    changed = None
    with suppress(OSError, ValueError):  # `RateHistory` says what is wrong.
        changed = Path(store).stat().st_mtime_ns
    return _shared(store, changed)


@lru_cache(maxsize=1)
def _shared(store: str, _changed: int | None) -> "RateHistory":
    """Lets a portfolio's projects share one history. `_changed` makes a cluster's worker reopen a changed file."""
    from costscout.rates.history import RateHistory

    return RateHistory(Path(store))
