"""The screening rules. Each reads the lines a fixed number of times, and none calls a model."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from costscout.base.text import listed, one_line
from costscout.costing.baseline import Baseline
from costscout.costing.lines import has_wrong_extension, is_placeholder
from costscout.costing.measures.money import round_money, show_money, show_number
from costscout.costing.past_prices import HistoryFacts
from costscout.costing.price_sets import StoredPriceSet
from costscout.costing.screening.common import lead, measure
from costscout.costing.screening.dimensions import wrong_dimensions
from costscout.costing.screening.history import above_history
from costscout.costing.screening.included import already_included
from costscout.costing.screening.repeats import Repeats
from costscout.costing.screening.rival_bids import against_other_bids
from costscout.costing.screening.survey import ScreeningLead
from costscout.costing.screening.weights import wrong_weights

_HALF_A_HUNDREDTH = Decimal("0.005")
_CONCENTRATION = Decimal("0.8")


def find_leads(
    baseline: Baseline, others: Sequence[StoredPriceSet], history: HistoryFacts | None
) -> list[Iterator[ScreeningLead]]:
    """The leads of each rule: likely mistakes first, background last."""
    repeats = Repeats(baseline)
    return [
        repeats.measured_twice(),
        already_included(baseline),
        wrong_dimensions(baseline),
        wrong_weights(baseline),
        wrong_extension(baseline),
        repeats.two_rates(),
        against_other_bids(baseline, others),
        above_history(baseline, history),
        concentration(baseline),
        placeholders(baseline),
    ]


def wrong_extension(baseline: Baseline) -> Iterator[ScreeningLead]:
    for line in baseline.lines:
        if has_wrong_extension(line) and line.rate and line.quantity:  # Without either, it is priced as a sum.
            product = line.quantity * line.rate
            if line.quantity % 1 and abs(product - line.amount) <= abs(line.rate) * _HALF_A_HUNDREDTH:
                continue  # The quantity is rounded for display.
            yield lead(
                "wrong_extension",
                f"Does not multiply: {one_line(line.description, 60)}",
                f"{measure(line.quantity, line)} at {show_number(line.rate)} is {show_money(product)}, "
                f"but the amount of {line.id} is {show_money(line.amount)}.",
                [line],
                round_money(abs(product - line.amount), baseline.currency),
            )


def placeholders(baseline: Baseline) -> Iterator[ScreeningLead]:
    if lines := [line for line in baseline.lines if is_placeholder(line)]:
        yield lead(
            "placeholders",
            "Token prices",
            f"Nothing can be saved on {listed(line.id for line in lines)}: their real cost is not in the total.",
            lines,
            sum((line.amount for line in lines), Decimal(0)),
        )


def concentration(baseline: Baseline) -> Iterator[ScreeningLead]:
    """Reported when at most half of the lines hold four fifths of the cost."""
    largest, amount = [], Decimal(0)
    for line in sorted(baseline.lines, key=lambda line: line.amount, reverse=True):
        if amount >= baseline.total * _CONCENTRATION:
            break
        largest.append(line)
        amount += line.amount
    if 0 < len(largest) <= len(baseline.lines) / 2 and baseline.total > 0:
        yield lead(
            "concentration",
            "Where the cost lies",
            f"{amount / baseline.total:.0%} of the cost is in {len(largest):,} of the {len(baseline.lines):,} lines.",
            largest,
            amount,
        )
