"""What the history holds, what it says of an item, and how good it is, for the terminal."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

from costscout.base.text import aligned, counted, listed, one_line
from costscout.costing.estimates.results import FoundItem, HeldContract, HistoryUsed
from costscout.costing.measures.money import show_money, show_number
from costscout.reports.rates.bill_text import rate_text

if TYPE_CHECKING:
    from costscout.costing.estimates.backtest import Backtest

_FEW_CONTRACTS, _FEW_LINES = 20, 200


def holdings(contracts: Sequence[HeldContract]) -> str:
    """`3 contracts with 8 bids and 412 prices, let from …`."""
    if not contracts:
        return "no contracts"
    bids, estimates = ([each for held in contracts for each in getattr(held, kind)] for kind in ("bids", "estimates"))
    first, last = contracts[0].date, contracts[-1].date
    currencies = Counter(each.currency for each in contracts)
    kinds = [f"{count:,} in {name or 'no stated currency'}" for name, count in currencies.most_common()]
    return (
        f"{counted(len(contracts), 'contract')} with {counted(len(bids), 'bid')}"
        + (f", {counted(len(estimates), 'estimate')}" if estimates else "")
        + f" and {counted(sum(each.prices for each in bids + estimates), 'price')}, "
        + (f"let on {first}" if first == last else f"let from {first} to {last}")
        + (f" ({listed(kinds)})" if any(currencies) else "")
    )


def contracts_table(contracts: Sequence[HeldContract]) -> list[str]:
    rows = [["Date", "Contract", "Place", "Low bidder", "From", "Bids", "Low bid", "Estimate"]]
    for held in contracts:
        sources = dict.fromkeys(each.source for each in held.bids + held.estimates)
        texts = (held.contract, held.place or "", held.bids[0].bidder if held.bids else "", listed(sources, 2))
        totals = (show_money(each[0].total, held.currency) if each else "" for each in (held.bids, held.estimates))
        rows.append([str(held.date), *(one_line(text, 50) for text in texts), str(len(held.bids)), *totals])
    return list(aligned(rows, figures_from=5)) if contracts else []


def items_text(query: str, items: Sequence[FoundItem], used: HistoryUsed) -> str:
    about = [one_line(text) for text in (f"History: {used.summary}", *used.notes)]
    if not items:
        return "\n".join([f"No item in the history is like {one_line(query, 80)!r}.", *about])
    rows = [["Code", "Description", "Quantity", "Rate", "P10", "P90", "Contracts"]]
    for item in items:
        measure = f"{show_number(item.quantity or Decimal(1))} {item.unit}"
        rate = rate_text(item.rate) or (item.no_rate or "").replace("_", " ")
        texts = (one_line(text, 60) for text in (item.code or "", item.description, measure))
        rows.append([*texts, rate, rate_text(item.p10), rate_text(item.p90), f"{item.observations:,}"])
    bids = [["Date", "Contract", "Place", "Bidder", "From", "Quantity", "Rate"]]
    for bid in items[0].nearest:
        texts = (one_line(text, 40) for text in (bid.contract, bid.place or "", bid.bidder, bid.source))
        bids.append([str(bid.date), *texts, show_number(bid.quantity), rate_text(bid.rate)])
    nearest = ["", f"The nearest low bids for {one_line(items[0].description, 60)}:", *aligned(bids, figures_from=5)]
    return "\n".join([*aligned(rows, figures_from=2), *(nearest if items[0].nearest else ()), "", *about])


def backtest_text(found: "Backtest") -> str:
    if not (found.model and found.weighted_average):
        return (
            "There is nothing to test yet. That takes contracts of two dates, with an item that both price by the unit."
        )
    rows = [["Error", "Median line", "Money-weighted", "Median contract", "All contracts"]]
    for name, errors in (("costscout", found.model), ("Weighted average", found.weighted_average)):
        shares = (errors.median_line, errors.money_weighted, errors.median_contract)
        rows.append([name, *(f"{share:.1%}" for share in shares), f"{errors.bias:+.1%}"])
    lines = [
        f"The low bids of {counted(found.contracts, 'contract')}, let from {found.first} to {found.last}, "
        "were predicted from earlier lettings only.",
        f"{counted(found.lines, 'line')} had a rate, with {found.money_priced:.0%} of the money. "
        "The rest are lump sums and new items.",
        "",
        *aligned(rows, figures_from=1),
        "",
        f"Inside the 80% interval: {found.inside_interval:.1%} of the rates, and {found.totals_inside_interval:.1%} "
        f"of the contracts' totals. A line's P90 is typically {found.interval_width:.1f} times its P10.",
    ]
    if found.contracts < _FEW_CONTRACTS or found.lines < _FEW_LINES:
        lines.append("That is too little to judge by: these figures will move as the history grows.")
    return "\n".join(lines)
