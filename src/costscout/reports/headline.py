"""The headline in words: what was identified, what can be expected, and where that leaves the budget."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from costscout.base.text import listed
from costscout.costing.measures.money import show_money, show_rough
from costscout.costing.selection.budget import BudgetPosition
from costscout.costing.selection.totals import Totals
from costscout.reports.wording import share

ABOUT_ODDS = "The odds are a model's judgement, and have not been measured against outcomes."


@dataclass(frozen=True)
class SavingKind:
    """One of the three kinds of saving. Their sum is never shown without them."""

    field: str
    name: str
    note: str


PARTS = (
    SavingKind("real_saving", "Real savings", "Cash: the same function for less"),
    SavingKind(
        "estimate_corrections", "Corrections of the estimate", "A lower budget; no cash on a remeasured contract"
    ),
    SavingKind("scope_cuts", "Scope cuts", "Less is built"),
)


def about_identified(totals: Totals) -> str:
    return (
        f"Identified: {show_money(totals.saving, totals.currency)}{of_the_baseline(totals)}. {about_evidence(totals)}"
    )


def of_the_baseline(totals: Totals) -> str:
    whole = "the baseline" if totals.baseline_with_markups is None else "the baseline with markups"
    return f", {share(totals.saving, totals.comparable_baseline)} of {whole}" if totals.baseline_total > 0 else ""


def about_evidence(totals: Totals, unproved: str = "an assumed rate") -> str:
    if totals.evidenced_saving == totals.saving:
        return "All of it is priced from evidence."
    if not totals.evidenced_saving:
        return f"All of it comes from proposals with {unproved}."
    evidenced = show_money(totals.evidenced_saving, totals.currency)
    return f"Of that, {evidenced} is priced from evidence; the rest comes from proposals with {unproved}."


def about_search(totals: Totals) -> str:
    """Empty when the set is proved the best."""
    if not totals.could_save_more:
        return ""
    most = show_money(totals.could_save_more, totals.currency)
    return f"So many proposals overlap that this set is not proved the best: the search may have missed up to {most}."


def about_forecast(totals: Totals) -> str:
    return f"{_about_expectation(totals)} {about_search(totals)}".rstrip()


def _about_expectation(totals: Totals) -> str:
    """Without odds it gives a range, but states no probability."""
    low, high = (show_rough(each, totals.currency) for each in totals.rough_range)
    if totals.expected_saving is None or not totals.has_odds:
        rates = f" With every proposal adopted, the ranges of its rates give {low} to {high}."
        no_odds = "No odds were given, so this is what could be saved and not what to expect."
        return ("All that counts is accepted." if totals.is_all_accepted else no_odds) + rates * (low != high)
    p10, p90 = (f" ({name})" if name else "" for name in names_of_ends(totals))
    spread = f", from {low}{p10} to {high}{p90} as proposals fail and rates vary" * (low != high)
    missing = f" It leaves out {show_money(totals.without_odds, totals.currency)} that has no odds."
    expected = f"Expected: about {show_rough(totals.expected_saving, totals.currency)}{spread}."
    return f"{expected}{missing * bool(totals.without_odds)} {ABOUT_ODDS}"


def names_of_ends(totals: Totals) -> tuple[str, str]:
    """An end of the range that was widened to take in the expected saving is no longer a percentile."""
    return "P10" * (totals.p10 != totals.expected_saving), "P90" * (totals.p90 != totals.expected_saving)


def about_owner(totals: Totals, accepted: Totals | None = None) -> str:
    """The owner's part after award, when all other figures include the contractor's share."""
    if totals.owner_saving == totals.saving:
        return ""
    parts = (
        [f"{show_money(accepted.owner_saving, totals.currency)} of what is accepted"]
        if accepted and accepted.saving
        else []
    )
    if totals.has_odds and totals.expected_owner_saving is not None:
        parts.append(f"about {show_rough(totals.expected_owner_saving, totals.currency)} of what is expected")
    parts.append(f"{show_money(totals.owner_saving, totals.currency)} of what is identified")
    return f"The owner keeps {', and '.join(parts)}. The contractor keeps the rest."


def about_parts(totals: Totals) -> str:
    def part(each: SavingKind) -> str:
        identified, expected = getattr(totals, each.field), getattr(totals, f"expected_{each.field}")
        odds = (
            f" (about {show_rough(expected, totals.currency)} expected)" if expected not in (None, identified) else ""
        )
        return f"{each.name.lower()} {show_money(identified, totals.currency)}{odds}"

    text = "; ".join(map(part, PARTS))
    return f"{text[0].upper()}{text[1:]}."


def about_running_costs(totals: Totals) -> str:
    if not (value := totals.life_cycle_value):
        return ""
    way = "fall" if value > 0 else "rise"
    return f"Apart from it, running costs {way} by a present value of {show_money(abs(value), totals.currency)}."


def budget_rows(position: BudgetPosition) -> dict[str, Decimal]:
    return {
        "Estimate": position.estimate,
        "Accepted savings" + ", the owner's share" * position.is_shared: position.accepted,
        "Revised estimate": position.revised_estimate,
        "Budget": position.budget,
        "Remaining gap" if position.gap > 0 else "Under the budget by": abs(position.gap),
    }


def about_budget(position: BudgetPosition, currency: str | None) -> Iterator[str]:
    rows = "; ".join(f"{name.lower()} {show_money(each, currency)}" for name, each in budget_rows(position).items())
    yield f"Against the budget: {rows}."
    yield from filter(None, [about_closing_set(position, currency)])


def about_closing_set(position: BudgetPosition, currency: str | None) -> str:
    if position.gap <= 0:
        return ""
    if not position.closing_set:
        return "No proposal is left to close the gap."
    names, saving = listed(position.closing_set, 30), show_money(position.closing_saving, currency)
    cuts = show_money(position.closing_scope_cuts, currency)
    scope = f"of which {cuts} cuts scope" if position.closing_scope_cuts else "with no scope cut"
    expected = position.closing_expected
    odds = "" if expected is None else f" By the checker's odds, expect about {show_rough(expected, currency)} of it."
    is_unproved = position.is_closing_set_unproved
    remarks = odds + " Among so many proposals the search is bounded, so a better set may exist." * is_unproved
    if position.shortfall:
        none = "No set was found that closes the gap" if is_unproved else "No set closes the gap"
        short = show_money(position.shortfall, currency)
        return f"{none}. The nearest is {names}: {saving}, {scope}, which leaves {short}.{remarks}"
    aim = "" if is_unproved else " with the least scope cut and the best odds"
    return f"To close it{aim}, accept {names}: {saving}, {scope}.{remarks}"
