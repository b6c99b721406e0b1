"""The tool that asks the user's price history what an item costs."""

from decimal import Decimal

from pydantic import Field

from costscout.agents.formatting import LINE_HEADER, line_row
from costscout.agents.tools.context import Refusal, ToolContext
from costscout.agents.tools.costs import examined, lines_named
from costscout.agents.tools.tool import BundleArguments, Tool
from costscout.base.text import counted, one_line
from costscout.costing.baseline import CostLine
from costscout.costing.estimates.results import PastBid, RateEstimate, position_in
from costscout.costing.lines import paid_rate
from costscout.costing.measures.money import round_money, show_number
from costscout.costing.past_prices import Asked
from costscout.records.events import ToolResult


class PriceItem(BundleArguments):
    """What the owner's past bids say an item costs: a fair rate, its 80% interval and the nearest bids. Give a
    `line_id`, or a description and unit. Code can price an alternative that has a rate here: add it with the basis
    `history` and no rate. A line that is dearer than the history is a question, never a saving."""

    line_id: str | None = None
    description: str | None = Field(None, max_length=1000, description="A near miss lists the history's own wordings.")
    unit: str = Field("", max_length=60)
    quantity: Decimal | None = Field(None, ge=Decimal("1e-6"), lt=10**15)
    code: str | None = Field(None, max_length=100)


def price_item(context: ToolContext, arguments: PriceItem) -> ToolResult:
    project = context.project(arguments.bundle_id)
    if (history := context.prices(project.facts.id)) is None:
        raise Refusal(f"{project.facts.id} has no price history.")
    lines = lines_named(project, [arguments.line_id] if arguments.line_id else [])
    if bool(lines) == bool((arguments.description or "").strip()):
        raise Refusal("Give either `line_id`, or `description` with `unit` and, if you know it, `quantity`.")
    if lines:
        asked = Asked.about(lines[0]).model_copy(update={"quantity": arguments.quantity or lines[0].quantity})
    else:
        asked = Asked.model_validate(arguments.model_dump(include=set(Asked.model_fields)))
    if (found := history.estimate(asked)) is None:
        raise Refusal("The price history is out of reach.")
    used = history.facts.used
    rows = [f"{LINE_HEADER}\n{line_row(line)}" for line in lines]
    rows += [
        _fair_rate_text(found, asked, used.currency),
        *(_position_text(line, found) for line in lines if found.rate),
    ]
    if found.nearest:
        title = "Nearest past bids" if found.observations else "Past bids for other items, in similar words"
        rows += [f"{title} (date | contract | place | code | description | quantity unit × rate):"]
        rows += map(_bid_row, found.nearest)
    rows.append(f"Source: {one_line(used.summary, 400)}")
    return ToolResult(text="\n".join(rows), examined=examined(lines))


def _fair_rate_text(found: RateEstimate, asked: Asked, currency: str | None) -> str:
    if not (found.rate and found.p10 and found.p90):
        return f"No rate: this is {found.why_no_rate}."
    unit = one_line(asked.unit, 20)
    quantity = f"{show_number(asked.quantity)} {unit}" if asked.quantity else "its usual quantity"
    return (
        f"Fair rate for {quantity}: {f'{currency} ' if currency else ''}{_rate(found.rate)} per {unit}, with 80% "
        f"between {_rate(found.p10)} and {_rate(found.p90)}, from {counted(found.observations, 'contract')}."
    )


def _position_text(line: CostLine, found: RateEstimate) -> str:
    assert found.p10 and found.p90
    return f"{line.id} is {position_in(paid_rate(line), found.p10, found.p90)} that interval."


def _bid_row(bid: PastBid) -> str:
    cells = (str(bid.date), bid.contract, bid.place or "-", bid.code or "-", bid.description)
    figures = f"{show_number(bid.quantity)} {one_line(bid.unit, 20)} × {_rate(bid.rate)}"
    return " | ".join([*(one_line(cell, 120) for cell in cells), figures])


def _rate(rate: Decimal) -> str:
    """Two decimals, so that it reads as money, or more if the rate has them."""
    return f"{cents:f}" if (cents := round_money(rate)) == rate else show_number(rate)


PRICE_ITEM = Tool("price_item", PriceItem, price_item, needs_history=True)
