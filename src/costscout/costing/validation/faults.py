"""What can be wrong with the work that a proposal removes and adds. Each message says what would be right."""

import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from statistics import median

from costscout.base.text import listed, one_line
from costscout.costing.baseline import Baseline, CostLine
from costscout.costing.double_counts import double_count_faults
from costscout.costing.lines import (
    is_lump_sum,
    is_placeholder,
    is_token_rate,
    net_quantity,
    paid_rate,
    removed_lines,
    show_line,
)
from costscout.costing.measures.money import show_number
from costscout.costing.measures.prices import EXTRA_OVER
from costscout.costing.measures.units import LUMP_SUM, dimension, mentions_unit, unit_key
from costscout.costing.proposal import FROM_A_LINE, Removal
from costscout.costing.rated import RatedAddition, RatedProposal
from costscout.costing.terms import Terms

SUBSTITUTION = re.compile(
    r"\b(replace\w* .+ (with|by)|switch .*to|instead of|in (place|lieu) of|substitut\w+|swap"
    r"|erstatte? .+ med|i stedet for|(an)?statt|anstelle|en (lugar|vez) de)\b",
    re.IGNORECASE,
)
TOKEN_RATIO = 10
"""A rate this many times below the one that it is compared with is a token, and no real price."""
USE_ANOTHER_BASIS = 'use the basis "quote" or "assumption".'
_MAX_SUGGESTIONS = 10  # each one searches the whole baseline


class Fault(str):
    """A fault as its proposal's author is told it. A report gives only the `problem`, without field or advice."""

    problem: str

    def __new__(cls, problem: str, advice: str = "", *, field: str = "") -> "Fault":
        """`problem` may be a `Fault` itself. Unless it ends its sentence, the advice follows a semicolon."""
        is_whole = problem.endswith(".")
        text = f"{problem}{' ' if is_whole else '; '}{advice}" if advice else problem
        fault = super().__new__(cls, f"{field}: {text}" if field else text)
        fault.problem = problem_of(problem) + "." * bool(advice and not is_whole)
        return fault


def problem_of(fault: str) -> str:
    return fault.problem if isinstance(fault, Fault) else fault


class CannotRate(Exception):
    """Code cannot compute an item's rate. The message says what would work."""


def figure_faults(proposal: RatedProposal, terms: Terms) -> Iterator[str]:
    """The faults that show in the proposal's own numbers, without the baseline."""
    for index, item in enumerate(proposal.add):
        if item.quantity <= 0:
            yield f"add[{index}].quantity must be above 0; work that goes belongs in remove."
        if item.rate <= 0:
            yield f"add[{index}].rate must be above 0: give what the work costs, or leave the item out."
        low = item.rate if item.rate_low is None else item.rate_low
        high = item.rate if item.rate_high is None else item.rate_high
        if item.rate > 0 and not 0 <= low <= item.rate <= high:
            given = ", ".join(show_number(rate) for rate in (low, item.rate, high))
            yield f"add[{index}] needs 0 <= rate_low <= rate <= rate_high, but has {given}."
    if (proposal.implementation_cost or 0) < 0:
        yield "implementation_cost must be 0 or more: it is subtracted from the saving."
    last_year = terms.period_years or 200
    for index, cost in enumerate(proposal.later_costs):
        if not 1 <= cost.year <= last_year:
            yield f"later_costs[{index}].year must be from 1 to {last_year}, the end of the period."


def line_faults(proposal: RatedProposal, baseline: Baseline, terms: Terms) -> Iterator[str]:
    """Where the proposal does not fit the baseline."""
    unknown = [
        (f"remove[{index}]", item.line_id)
        for index, item in enumerate(proposal.remove)
        if item.line_id not in baseline.by_id
    ]
    for index, removal in enumerate(proposal.remove):
        if (line := baseline.by_id.get(removal.line_id)) and (fault := _removal_fault(removal, line, terms)):
            yield Fault(fault, field=f"remove[{index}]")
    for line_id, count in Counter(item.line_id for item in proposal.remove).items():
        if count > 1:
            yield f"remove names {one_line(line_id, 60)} {count} times: name it once, with all that goes."

    for index, item in enumerate(proposal.add):
        if item.basis == "line" and not item.source:
            yield f"add[{index}].source is missing: give the id of the line that has this rate."
        elif item.basis in FROM_A_LINE and item.source:
            if item.source not in baseline.by_id:
                unknown.append((f"add[{index}].source", item.source))
            elif fault := _borrowed_rate_fault(item, baseline.by_id[item.source], proposal, baseline):
                yield Fault(fault, field=f"add[{index}]")

    for position, (field, line_id) in enumerate(unknown):
        hint = suggest_lines(line_id, baseline) if position < _MAX_SUGGESTIONS else ""
        yield Fault(f'no line has the id "{one_line(line_id, 60)}".', hint, field=field)
    yield from _substitution_faults(proposal, baseline)
    yield from _token_rate_faults(proposal, baseline)
    yield from _deduction_faults(proposal, baseline)
    yield from double_count_faults(proposal, baseline)


def stands_alone(item: RatedAddition, proposal: RatedProposal, baseline: Baseline | None) -> bool:
    """Whether the item alone replaces the removed work in its unit. An extra-over price cannot do that."""
    removed = removed_lines(proposal, baseline) if baseline else []
    unit = unit_key(item.unit)
    replaces = any(unit_key(line.unit) == unit and not EXTRA_OVER.match(line.description) for line, _ in removed)
    return replaces and sum(unit_key(each.unit) == unit for each in proposal.add) == 1


def _removal_fault(removal: Removal, line: CostLine, terms: Terms) -> str | None:
    if line.id in terms.locked_lines:
        return Fault(f"the owner has locked {line.id}", "leave it as it is.")
    if not line.amount or is_placeholder(line):
        return Fault(
            f"{show_line(line)} is {'a placeholder' if line.amount else 'unpriced'}", "remove priced work only."
        )
    if removal.quantity == line.quantity:
        return None
    if is_lump_sum(line):
        return Fault(
            f"{show_line(line)} is a lump sum, so a part of it has no price.",
            "Remove quantity 1, and add the work that remains with a rate and its basis.",
        )
    if not line.quantity or not 0 < removal.quantity / line.quantity < 1:
        return (
            f"{line.id} holds {show_number(line.quantity)} {line.unit}, so {show_number(removal.quantity)} cannot go: "
            "give all of that quantity or a part of it."
        )
    return None


def rate_source_fault(line: CostLine) -> str | None:
    """Why this line's rate cannot be used for added work, or None if it can."""
    if line.rate <= 0 or not line.amount or is_placeholder(line):
        return Fault(f"{show_line(line)} has no real rate", "take one from a priced line, a quote or an assumption.")
    others = line.rival_rates
    if others and line.rate * TOKEN_RATIO < median(others):
        return Fault(
            f"{show_line(line)} is a token rate, as other bidders ask {show_number(median(others))}. "
            "Nobody would do more of the work for it",
            "give a real rate.",
        )
    return None


def _borrowed_rate_fault(
    item: RatedAddition, line: CostLine, proposal: RatedProposal, baseline: Baseline
) -> str | None:
    if fault := rate_source_fault(line):
        return fault
    if EXTRA_OVER.match(line.description) and stands_alone(item, proposal, baseline):
        return Fault(f"{show_line(line)} comes on top of the price of other work", "add that work too.")
    rate = line.rate if proposal.corrects(line.id) else paid_rate(line)
    why = "" if rate == line.rate else " (its amount over its quantity)"
    # A rate with many decimals loses its last ones on the way through a JSON float.
    is_other = abs(item.rate - rate) > rate * Decimal("1e-12") or unit_key(item.unit) != unit_key(line.unit)
    if is_other and not item.build_up:
        return Fault(
            f"{line.id} is priced at {show_number(rate)} per {line.unit}{why}, not {show_number(item.rate)} per "
            f"{one_line(item.unit, 60)}.",
            "Use its rate and unit and convert the quantity, or give another basis.",
        )
    if item.quantity % 1 and (is_lump_sum(line) or unit_key(line.unit) == LUMP_SUM):
        return Fault(f"{show_line(line)} is a lump sum, so a part of it has no price", USE_ANOTHER_BASIS)
    return None


def _token_rate_faults(proposal: RatedProposal, baseline: Baseline) -> Iterator[str]:
    """A cent is a real price for a screw, but not for what takes the place of work at ten times that or more."""
    dearest = max((line.rate for line, _ in removed_lines(proposal, baseline)), default=0)
    for index, item in enumerate(proposal.add):
        line = baseline.by_id.get(item.source or "") if item.basis == "line" else None
        has_rivals = line and line.rival_rates
        is_confirmed = item.rate == 1 and (has_rivals or item.basis not in ("line", "assumption"))
        is_refused = line and rate_source_fault(line)
        if is_token_rate(item.rate) and 0 < item.rate * TOKEN_RATIO < dearest and not (is_confirmed or is_refused):
            problem = f"{show_number(item.rate)} is a token rate, for which nobody would do the work."
            yield Fault(problem, field=f"add[{index}]")


def _deduction_faults(proposal: RatedProposal, baseline: Baseline) -> Iterator[str]:
    gone = {each.line_id: each.quantity for each in proposal.remove}
    for line in (baseline.by_id[name] for name in gone if name in baseline.by_id):
        net = net_quantity(line, baseline, gone)
        if gone[line.id] > net < line.quantity:
            way = f"Remove at most the net {show_number(net)} {line.unit}, or"
            way = "To remove it," if is_lump_sum(line) or net <= 0 else way
            yield Fault(
                f"{listed(map(show_line, baseline.deductions.of(line)), 3)} is deducted from {show_line(line)}.",
                f"{way} remove the deduction with it, by its own quantity.",
            )


def suggest_lines(wanted: str, baseline: Baseline) -> str:
    from rapidfuzz import fuzz, process, utils

    wanted = wanted.strip()[:200]
    lines = baseline.lines
    if coded := [line for line in lines if line.code and line.code.casefold() == wanted.casefold()]:
        return f"That is a code; use the id of the line that you mean: {listed(map(show_line, coded), 5)}."
    names = [line.description if " " in wanted else line.id for line in lines]
    nearest = process.extract(wanted, names, scorer=fuzz.ratio, processor=utils.default_process, limit=3)
    return f"Nearest: {listed(show_line(lines[index]) for _, _, index in nearest) or 'none'}."


def _substitution_faults(proposal: RatedProposal, baseline: Baseline) -> Iterator[str]:
    only_takes_away = proposal.kind in ("scope_cut", "estimate_correction")
    if proposal.remove and not proposal.add and not only_takes_away and SUBSTITUTION.search(proposal.title):
        yield (
            "The title describes a substitution, but add is empty: add what the replacement costs. "
            "If nothing has to be bought in its place, title it as an omission."
        )

    removed = removed_lines(proposal, baseline)
    removed_units = {unit_key(line.unit) for line, _ in removed}
    added_units = {unit_key(item.unit) for item in proposal.add}
    for index, item in enumerate(proposal.add):
        for line, quantity in removed:
            is_unpaired = unit_key(item.unit) not in removed_units and unit_key(line.unit) not in added_units
            if is_unpaired and item.quantity == quantity != 1 and _needs_converting(line, item, proposal.rationale):
                yield (
                    f"add[{index}] has the {show_number(quantity)} {line.unit} of {line.id} as the same number of "
                    f"{one_line(item.unit, 60)}: convert the quantity, and state the conversion in the rationale."
                )
                break
            if unit_key(item.unit) == unit_key(line.unit) and item.quantity % 1 and item.quantity * 1000 == quantity:
                yield (
                    f"add[{index}].quantity is a thousandth of the {show_number(quantity)} {line.unit} removed from "
                    f"{line.id}: write numbers without thousands separators."
                )
                break


def _needs_converting(line: CostLine, item: RatedAddition, rationale: str) -> bool:
    """500 t is never 500 kg. 500 m may become 500 m2, but then the proposal has to mention both units."""
    old, new = dimension(line.unit), dimension(item.unit)
    if old is None or new is None:
        return False
    text = f"{item.description} {rationale}"
    return old == new or not (mentions_unit(text, line.unit) and mentions_unit(text, item.unit))
