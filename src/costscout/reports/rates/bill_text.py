"""A priced bill in words, for the terminal and for its workbook."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal

from costscout.base.text import aligned, counted, one_line
from costscout.costing.estimates.bills import EstimatedLine, PricedBill
from costscout.costing.estimates.results import PastBid, position_in
from costscout.costing.measures.money import round_money, show_money, show_number

_SHOWN_LINES = 15
_KINDS = {
    "lump_sum": ("lump sum", None),
    "allowance": ("allowance", None),
    None: ("line without a quantity", "lines without a quantity"),
    "unseen": ("item that the history lacks", "items that the history lacks"),
}


def bill_text(bill: PricedBill) -> str:
    lines = [f"{bill.file}: {len(bill.priced):,} of {counted(len(bill.lines), 'line')} priced.", *about_total(bill)]
    largest = sorted(bill.priced, key=lambda line: abs(line.amount or Decimal(0)), reverse=True)
    lines += _table("The largest lines", ["Rate", "P10", "P90", "Contracts", "Amount"], largest, bill)
    outside = [line for line in bill.priced if line.position in ("above", "below")]
    outside.sort(key=lambda line: abs(line.difference or Decimal(0)), reverse=True)
    lines += _table(
        "Own rates outside the interval", ["Own rate", "P10", "P90", "Contracts", "Difference"], outside, bill
    )
    if unpriced := sorted(bill.unpriced, key=lambda line: line.no_rate == "allowance"):
        lines += ["", "Not priced:"]
        for line in unpriced[:_SHOWN_LINES]:
            like = f"; compare {past_bid_text(line.nearest[0], line.description)}" if line.nearest else ""
            lines.append(f"  {line.id} {one_line(line.description, 50)}: {why_unpriced(line)}{like}")
        lines += _rest(unpriced)
    return "\n".join([*lines, "", *about_history(bill)])


def about_total(bill: PricedBill) -> Iterator[str]:
    def money(amount: Decimal) -> str:
        return show_money(amount, bill.currency)

    if bill.priced:
        yield f"Total: {money(bill.total)}, with an 80% interval from {money(bill.p10)} to {money(bill.p90)}."
    if bill.total != bill.sum_of_lines:
        yield (
            f"The lines add up to {money(bill.sum_of_lines)}. The total is more, "
            "since rates overshoot by more than they fall short."
        )
    if (own := bill.own_total) is not None and bill.total > 0:
        position = position_in(own, bill.p10, bill.p90)
        gap = own / bill.total - 1
        yield f"At the file's own rates, the same lines cost {money(own)} ({gap:+.0%}), {position} the interval."
    if kinds := Counter(line.no_rate for line in bill.unpriced):
        yield f"Not in the total: {', '.join(counted(count, *_KINDS[kind]) for kind, count in kinds.most_common())}."
    if kinds["lump_sum"] and bill.lump_sum_share:
        yield f"In the history's median contract, lump sums added {bill.lump_sum_share:.0%} to the other lines."


def about_history(bill: PricedBill) -> list[str]:
    return [one_line(text) for text in (f"History: {bill.history.summary}", *bill.history.notes, *bill.notes)]


def why_unpriced(line: EstimatedLine) -> str:
    return line.why_no_rate or ("no quantity" if line.quantity is None else "")


def past_bid_text(bid: PastBid, beside: str = "") -> str:
    """A past bid in a few words. Its description is included only if it differs from `beside`."""
    ours, theirs = ("".join(text.casefold().split()) for text in (bid.description, beside))
    wording = "" if ours == theirs else f"{one_line(bid.description, 50)}, "
    return one_line(
        f"{wording}{show_number(bid.quantity)} {bid.unit} at {rate_text(bid.rate)} ({bid.contract}, {bid.date})"
    )


def rate_text(rate: Decimal | None) -> str:
    return "" if rate is None else f"{rate:,.2f}" if rate >= Decimal("0.1") else f"{rate:.2g}"


def _table(title: str, titles: list[str], lines: Sequence[EstimatedLine], bill: PricedBill) -> list[str]:
    rows = [["Line", "Description", "Quantity", *titles]]
    for line in lines[:_SHOWN_LINES]:
        rate, money = (line.rate, line.amount) if titles[0] == "Rate" else (line.own_rate, line.difference)
        measure = one_line(f"{show_number(line.quantity or Decimal(0))} {line.unit}", 20)
        figures = [*map(rate_text, (rate, line.p10, line.p90)), f"{line.observations:,}"]
        amount = f"{round_money(money or Decimal(0), bill.currency):,f}"
        rows.append([line.id, one_line(line.description, 44), measure, *figures, amount])
    return ["", f"{title}:", *(f"  {row}" for row in aligned(rows, figures_from=2)), *_rest(lines)] if lines else []


def _rest(lines: Sequence[EstimatedLine]) -> list[str]:
    return [f"  and {len(lines) - _SHOWN_LINES:,} more, in the workbook"] * (len(lines) > _SHOWN_LINES)
