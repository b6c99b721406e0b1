"""The arithmetic of one proposal. Every figure is a decimal, rounded half up where a cost engineer would round it."""

from decimal import Decimal

from costscout.base.text import one_line
from costscout.costing.appraisal import AppliedMarkup, PricedItem, Pricing
from costscout.costing.baseline import Baseline, CostLine
from costscout.costing.lines import multiplies, net_quantity
from costscout.costing.measures.money import round_money, show_money
from costscout.costing.percentages import apply_percentages
from costscout.costing.proposal import Proposal
from costscout.costing.rated import RatedAddition, RatedProposal
from costscout.costing.terms import DIRECT, Terms


def price(proposal: RatedProposal, baseline: Baseline, terms: Terms) -> Pricing:
    """Prices a proposal whose lines and rates have been checked."""
    currency = baseline.currency
    removed = tuple(_removed(baseline.by_id[item.line_id], item.quantity, baseline) for item in proposal.remove)
    added = tuple(_added(item, currency) for item in proposal.add)
    percentages = apply_percentages(removed, added, baseline, terms)
    direct_saving = round_money(cost_of(removed) - cost_of(added) + sum(each.amount for each in percentages), currency)
    markups = apply_markups(direct_saving, terms, currency)
    implementation_cost = round_money(proposal.implementation_cost or Decimal(0), currency)
    saving = direct_saving + sum(markup.amount for markup in markups) - implementation_cost
    # A contractor shares in savings, but not in what a change costs.
    is_shared = terms.owner_share_percent is not None and saving > 0
    owner_share = (terms.owner_share_percent or 0) if is_shared else 100
    return Pricing(
        removed=removed,
        added=added,
        percentages=percentages,
        direct_saving=direct_saving,
        markups=markups,
        implementation_cost=implementation_cost,
        saving=saving,
        owner_saving=round_money(saving * owner_share / 100, currency),
        life_cycle_value=_life_cycle_value(proposal, terms, currency),
    )


def cost_of(items: tuple[PricedItem, ...]) -> Decimal:
    return sum((item.amount for item in items), Decimal(0))


def apply_markups(direct: Decimal, terms: Terms, currency: str | None) -> tuple[AppliedMarkup, ...]:
    amounts = {DIRECT: direct}
    for markup in terms.markups:
        base = sum(amounts[name] for name in markup.base)
        amounts[markup.name] = round_money(base * markup.percent / 100, currency)
    return tuple(AppliedMarkup(name=m.name, percent=m.percent, amount=amounts[m.name]) for m in terms.markups)


def markup_factor(terms: Terms) -> Decimal:
    """The factor that all markups together put on direct cost, unrounded."""
    shares = {DIRECT: Decimal(1)}
    for markup in terms.markups:
        shares[markup.name] = sum(shares[name] for name in markup.base) * markup.percent / 100
    return sum(shares.values(), Decimal(0))


def show_arithmetic(pricing: Pricing, currency: str | None) -> str:
    def signed(amount: Decimal, label: str) -> str:
        return f" {'-' if amount < 0 else '+'} {round_money(abs(amount), currency):,f} {label}"

    steps = [(-cost_of(pricing.added), "added")]
    steps += [(each.amount, f"{each.line_id} ({one_line(each.description, 40)})") for each in pricing.percentages]
    steps += [(markup.amount, markup.name) for markup in pricing.markups]
    steps += [(-pricing.implementation_cost, "implementation")]
    text = f"{round_money(cost_of(pricing.removed), currency):,f} removed"
    text += "".join(signed(amount, label) for amount, label in steps if amount)
    text += f" = {show_money(pricing.saving, currency)}"
    if pricing.owner_saving != pricing.saving:
        text += f"; the owner keeps {show_money(pricing.owner_saving, currency)}"
    if pricing.life_cycle_value is not None:
        text += f"; life-cycle value, counted apart, {show_money(pricing.life_cycle_value, currency)}"
    return text


def _removed(line: CostLine, quantity: Decimal, baseline: Baseline) -> PricedItem:
    currency, net = baseline.currency, net_quantity(line, baseline, {})
    if quantity == line.quantity:
        amount = line.amount
    elif multiplies(line):
        amount = min(round_money(quantity * line.rate, currency), line.amount, key=abs)
    else:
        # The rate is per hundred, before a discount, or wrong. The amount is what the baseline's total holds.
        amount = round_money(line.amount * quantity / line.quantity, currency)
    return PricedItem(
        description=line.description,
        unit=line.unit,
        quantity=quantity,
        rate=line.rate,
        amount=amount,
        line_id=line.id,
        code=line.code,
        line_quantity=line.quantity,
        net_quantity=None if net == line.quantity else net,
    )


def _added(item: RatedAddition, currency: str | None) -> PricedItem:
    fields = {name: value for name, value in item if name != "changes"}
    return PricedItem(**fields, amount=round_money(item.quantity * item.rate, currency))


def _life_cycle_value(proposal: Proposal, terms: Terms, currency: str | None) -> Decimal | None:
    """Costs fall due at the end of their year."""
    if terms.discount_rate_percent is None or terms.period_years is None:
        return None
    if not proposal.yearly_cost_change and not proposal.later_costs:
        return None
    costs = [(year, proposal.yearly_cost_change or Decimal(0)) for year in range(1, terms.period_years + 1)]
    costs += [(cost.year, cost.amount) for cost in proposal.later_costs]
    growth = 1 + terms.discount_rate_percent / 100
    return round_money(-sum((amount / growth**year for year, amount in costs), Decimal(0)), currency)
