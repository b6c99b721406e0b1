"""The workbook's Calculation sheet: each proposal's arithmetic as live formulas that round where ours does."""

from dataclasses import dataclass
from decimal import Decimal

from costscout.costing.appraisal import Appraisal, PricedItem, Pricing
from costscout.costing.rated import ReworkedRate
from costscout.costing.terms import DIRECT
from costscout.records.events import BundleFacts
from costscout.reports.labels import base_of, has_own_amount, origin_of
from costscout.reports.spreadsheet import Cell, Column, Formula, Worksheet, decimals_of

NAME = "Calculation"
COLUMNS = (
    Column("Proposal", 10),
    Column("Step", 16),
    Column("Description", 52),
    Column("Unit", 8),
    Column("Quantity", 14, "number"),
    Column("Rate", 14, "number"),
    Column("Amount", 16, "money"),
    Column("Currency", 10),
    Column("Source", 44),
)


@dataclass(frozen=True)
class Calculated:
    """Where a proposal's figures stand, for use on other sheets."""

    saving: Formula
    rows: list[int]
    """The rows of its removed items, its added items and its percentages, in that order."""
    if_accepted: str = ""
    """A factor that is 1 while the Proposals sheet has it in the accepted total."""


def write_calculation(sheet: Worksheet, appraisal: Appraisal, pricing: Pricing, facts: BundleFacts) -> Calculated:
    block = _Block(sheet, appraisal.id, facts.currency)
    sheet.add(appraisal.id, None, appraisal.proposal.title, bold=True)
    removed = [block.item("Removed", item, item.rate) for item in pricing.removed]
    rates = [block.rate_of(item) for item in pricing.added]
    added = [block.item("Added", item, rate) for item, rate in zip(pricing.added, rates, strict=True)]
    terms = [*(f"+{cell}" for cell in removed), *(f"-{cell}" for cell in added)]
    for each in pricing.percentages:
        base = Formula("=" + "".join(terms[position] for position in each.on), each.base)
        amount = block.rounded(f"{block.product}/100", each.amount)
        row = block.row(
            "Percentage line", each.description, "%", base, each.percent, amount, source=f"Line {each.line_id}"
        )
        terms.append(f"+{row}")
    following = "".join(terms[len(removed) + len(added) :])
    direct = block.rounded(f"{_sum(removed)}-{_sum(added)}{following}", pricing.direct_saving)
    cells, amounts = {DIRECT: block.step("Direct saving", direct)}, {DIRECT: pricing.direct_saving}
    for markup, applied in zip(facts.terms.markups, pricing.markups, strict=True):
        base = Formula(
            "=" + "+".join(cells[name] for name in markup.base), sum((amounts[n] for n in markup.base), Decimal(0))
        )
        amount = block.rounded(f"{block.product}/100", applied.amount)
        cells[markup.name] = block.row(
            "Markup", markup.name, "%", base, markup.percent, amount, source=f"Of {base_of(applied, facts.terms)}"
        )
        amounts[markup.name] = applied.amount
    implementation = block.step("Implementation", pricing.implementation_cost)
    saving = block.rounded(f"{_sum(list(cells.values()))}-{implementation}", pricing.saving)
    address = block.step("Saving", saving, bold=True)
    sheet.add()
    return Calculated(Formula(f"={NAME}!{address}", pricing.saving), [int(term[2:]) for term in terms])


@dataclass(frozen=True)
class _Block:
    """Writes one proposal's rows. Each method returns the address of its row's amount."""

    sheet: Worksheet
    proposal_id: str
    currency: str | None

    @property
    def product(self) -> str:
        return f"E{self.sheet.next_row}*F{self.sheet.next_row}"

    def rounded(self, expression: str, value: Decimal) -> Formula:
        return Formula(f"=ROUND({expression},{decimals_of(self.currency)})", value)

    def row(self, *cells: Cell, source: str | None = None, bold: bool = False) -> str:
        return f"G{self.sheet.add(self.proposal_id, *cells, self.currency, source, currency=self.currency, bold=bold)}"

    def step(self, name: str, amount: Cell, bold: bool = False) -> str:
        return self.row(name, None, None, None, None, amount, bold=bold)

    def rate_of(self, item: PricedItem) -> Cell:
        if item.history and item.history.level != 1:
            return _rounded_up(f"{item.history.usual_rate:f}*{item.history.level:f}", item.rate)
        return self._reworked(item, item.build_up) if item.build_up else item.rate

    def _reworked(self, item: PricedItem, rate: ReworkedRate) -> Formula:
        """The rows that lead from a line's rate to the new one. They are per unit, so they have no amount."""
        first = self.sheet.next_row
        self.row("Build-up", f"Rate of line {item.source}", item.unit, Decimal(1), rate.line_rate, None)
        terms = f"F{first}"
        for change in rate.changes:
            for sign, step, use in (("-", "Resource out", change.old), ("+", "Resource in", change.new)):
                if use:
                    terms += f"{sign}{self.product}*{use.uplift:f}"
                    source = f"Per {item.unit}; {use.origin}; × {use.uplift:f} with percentages and indirect cost"
                    source += "; the gain is assumed" * change.is_unsupported
                    self.row(step, use.description, use.unit, use.quantity, use.rate, None, source=source)
        if rate.rounding:
            terms += f"+F{self.sheet.next_row}"
            self.row("Rounding", "The estimate rounds each row", item.unit, Decimal(1), rate.rounding, None)
        return _rounded_up(terms, item.rate)

    def item(self, step: str, item: PricedItem, rate: Cell) -> str:
        source, amount = origin_of(item), self.rounded(self.product, item.amount)
        if has_own_amount(item, self.currency):
            source += ". The schedule's own amount, which is not quantity × rate, is taken in proportion"
            amount = Formula(f"=E{self.sheet.next_row}/{item.quantity:f}*{item.amount:f}", item.amount)
        return self.row(step, item.description, item.unit, item.quantity, rate, amount, source=source)


def _rounded_up(expression: str, rate: Decimal) -> Formula:
    """The inner ROUND keeps a float's last digit from lifting the rate by a cent."""
    return Formula(f"=ROUNDUP(ROUND({expression},10),{-int(rate.as_tuple().exponent)})", rate)


def _sum(adjacent_cells: list[str]) -> str:
    return f"SUM({adjacent_cells[0]}:{adjacent_cells[-1]})" if adjacent_cells else "0"
