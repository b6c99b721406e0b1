"""Carrying a proposal over to a changed bill: what is left of it, and what the bill has already taken up."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, Decimal
from functools import cached_property
from typing import Literal

from costscout.base.frozen import Frozen
from costscout.base.text import listed, one_line
from costscout.costing.appraisal import AsWritten, PricedItem
from costscout.costing.baseline import Baseline, CostLine
from costscout.costing.double_counts import twin_of
from costscout.costing.items import Work, align, are_alike, is_same_work, item_key, overlap, stems, vocabulary
from costscout.costing.lines import net_quantity, paid_rate
from costscout.costing.measures.money import show_measure, show_number
from costscout.costing.measures.units import dimension, unit_key
from costscout.costing.proposal import FROM_A_LINE, Addition, Proposal
from costscout.costing.rescaling import share_removed, with_removed, with_running_costs
from costscout.costing.screening.survey import LineSummary, Survey

EffectKind = Literal["holds", "repriced", "in_the_bill", "lost_evidence", "line_gone", "other_work", "moved", "invalid"]

EFFECTS: dict[EffectKind, str] = {
    "holds": "it holds",
    "repriced": "it was repriced",
    "in_the_bill": "it is already in the bill",
    "lost_evidence": "it has lost its evidence",
    "line_gone": "its line is gone",
    "other_work": "its line holds other work",
    "moved": "its work has moved to other lines",
    "invalid": "it no longer validates",
}
_ALIKE_REPLACEMENT = 0.75


class ChangeEffect(Frozen):
    """What the changes to its project have done to a proposal."""

    kind: EffectKind
    text: str = ""

    def __str__(self) -> str:
        return EFFECTS[self.kind] + (f": {self.text}" if self.text else "")


@dataclass(frozen=True)
class Followed:
    proposal: Proposal
    notes: Sequence[str] = ()


def fall_of(quantities: Sequence[Decimal]) -> Decimal:
    """The sum of a line's falls in quantity since it was last at its largest. Growth between does not offset them."""
    sizes = list(map(abs, quantities))
    peak = max(range(len(sizes)), key=lambda at: (sizes[at], at))
    return sum((max(a - b, Decimal(0)) for a, b in zip(sizes[peak:], sizes[peak + 1 :], strict=False)), Decimal(0))


@dataclass(frozen=True)
class ChangedBill:
    today: Baseline
    then: Survey
    """The survey of the bill that the proposals were written for. It has only the largest lines."""

    def with_todays_quantities(self, written: AsWritten) -> AsWritten:
        """Adds today's quantity to each line's record. Returning to an earlier quantity undoes all changes since."""
        quantities = {}
        for item in written.pricing.removed if written.pricing else ():
            name = item.line_id or ""
            seen = written.quantities.get(name) or (item.line_quantity or item.quantity,)
            if line := self._line_of(item):
                held = self._held(item, line, written.proposal)
                seen = seen[: seen.index(held) + 1] if held in seen else (*seen, held)
            quantities[name] = seen
        return written.model_copy(update={"quantities": quantities})

    def follow(self, written: AsWritten, claimed: Mapping[str, Decimal]) -> Followed | ChangeEffect:
        """The proposal as it fits today's bill, or why none does.

        `claimed` is the part of each line's fall that belongs to proposals which are independent of this one.
        """
        if written.pricing is None:
            return Followed(written.proposal)
        proposal, removed, added = self._net(written.proposal, written.pricing.removed, written.pricing.added)
        replacement = self._replacement(removed, added, written.quantities)
        left: dict[str, Decimal] = {}
        notes: list[str] = []
        for item in removed:
            name, line = item.line_id or "", self._line_of(item)
            seen = written.quantities[name]
            fall, held = max(fall_of(seen) - claimed.get(name, 0), Decimal(0)), seen[-1] if line else Decimal(0)
            if obstacle := self._obstacle(item, line, held, fall, replacement, is_omission=not added):
                return obstacle
            if line is None or line is replacement:
                left[name] = Decimal(0)
            elif item.quantity == item.line_quantity:
                left[name] = held
            else:
                # If a substitution's replacement is not in the bill, only a fall by its exact quantity counts.
                taken = fall if not added or replacement or fall == abs(item.quantity) else 0
                rest = min(max(abs(item.quantity) - taken, Decimal(0)), abs(held))
                left[name] = rest.copy_sign(item.quantity)
            notes += self._notes_on(item, line, seen, left[name], is_replaced=line is replacement)
            if twin := left[name] and not added and twin_of(item, proposal, self.then):
                left[name], note = self._still_measured_twice(item, left[name], twin)
                notes += [note] * bool(note)
        if replacement and any(abs(left[each.line_id or ""]) < abs(each.quantity) for each in removed):
            notes.append(f"Its replacement is in {replacement.id}, {_named(replacement)}.")
        if removed and not any(left.values()):
            return ChangeEffect(kind="in_the_bill", text=" ".join(notes))
        ids = {item.line_id: line.id for item in removed if (line := self._line_of(item))}
        proposal = _with_ids(self._rescaled(proposal, removed, left), ids | self._renumbered_sources(added))
        additions = []
        for addition in proposal.add:
            if isinstance(rated := self._at_todays_rate(addition, proposal), ChangeEffect):
                return rated
            if rated.rate and addition.rate and rated.rate != addition.rate:
                rates = f"{show_number(addition.rate)} to {show_number(rated.rate)}"
                notes.append(f"The rate of {addition.source}, which it borrows, has gone from {rates}.")
            additions.append(rated)
        return Followed(proposal.model_copy(update={"add": tuple(additions)}), notes)

    def _line_of(self, item: PricedItem) -> CostLine | None:
        """Today's line for a removed item. A line that was taken out and put back has a new id."""
        if line := self.today.by_id.get(item.line_id or ""):
            return line if is_same_work(line, item) else None
        found = [(line, gain) for line, gain in self._gains if is_same_work(line, item)]
        return found[0][0] if len(found) == 1 and found[0][1] == found[0][0].quantity == item.line_quantity else None

    def _renumbered_sources(self, added: Sequence[PricedItem]) -> dict[str | None, str]:
        """The new ids of lines that added items take their rates from, where such a line was taken out and put back."""
        gone = {each.source for each in added if each.basis in FROM_A_LINE} - self.today.by_id.keys()
        sources = (each for each in self.then.largest_lines if each.id in gone)
        successors = {was.id: [line.id for line, _ in self._gains if is_same_work(line, was)] for was in sources}
        return {name: found[0] for name, found in successors.items() if len(found) == 1}

    def _held(self, item: PricedItem, line: CostLine, proposal: Proposal) -> Decimal:
        """The line's quantity today. An addendum may leave the line alone, and omit work in a new negative line."""
        deductions = {each.id for each in self.today.deductions.of(line)}
        if item.line_quantity is None or any(each.line_id in deductions for each in proposal.remove):
            return line.quantity
        earlier = Decimal(0) if item.net_quantity is None else item.line_quantity - item.net_quantity
        return min(line.quantity, max(net_quantity(line, self.today, {}) + earlier, Decimal(0)))

    def _still_measured_twice(self, item: PricedItem, left: Decimal, twin: str) -> tuple[Decimal, str]:
        """What is left of a double count, with a note. Only what both lines still hold is measured twice."""
        rest = net_quantity(line, self.today, {}) if (line := self.today.by_id.get(twin)) else Decimal(0)
        was = self._surveyed.get(twin, item)
        rest += sum(more for each, more in self._gains if each.id != item.line_id and is_same_work(each, was))
        if rest >= left or (rest == was.quantity and left <= item.quantity):
            return left, ""
        now = f"holds {show_measure(rest, item.unit)}" if rest > 0 else "has gone"
        return max(rest, Decimal(0)), f"{twin}, which measured the same work, {now}."

    def _net(
        self, proposal: Proposal, removed: Sequence[PricedItem], added: Sequence[PricedItem]
    ) -> tuple[Proposal, list[PricedItem], list[PricedItem]]:
        """Turns "remove a line and put some back" into a cut of the difference, which does not grow with the line."""
        cuts, put_back = {}, set()
        for item in removed:
            line = self._line_of(item)
            for position, each in enumerate(added if line and line.quantity != item.line_quantity else ()):
                is_same = each.rate == item.rate and (each.source == item.line_id or is_same_work(each, item))
                if is_same and each.quantity < item.quantity and position not in put_back:
                    cuts[item.line_id] = item.quantity - each.quantity
                    put_back.add(position)
                    break
        remove = (e.model_copy(update={"quantity": cuts.get(e.line_id, e.quantity)}) for e in proposal.remove)
        add = (each for position, each in enumerate(proposal.add) if position not in put_back)
        return (
            proposal.model_copy(update={"remove": tuple(remove), "add": tuple(add)}),
            [each.model_copy(update={"quantity": cuts.get(each.line_id, each.quantity)}) for each in removed],
            [each for position, each in enumerate(added) if position not in put_back],
        )

    def _replacement(
        self, removed: Sequence[PricedItem], added: Sequence[PricedItem], seen: Mapping[str, Sequence[Decimal]]
    ) -> CostLine | None:
        """The line of today's bill that has taken up the proposal's dearest added item, if any has."""
        if not added or all(_is_as_it_was(e, self._line_of(e), seen[e.line_id or ""][-1]) for e in removed):
            return None
        main = max(added, key=lambda each: each.amount)
        for item in removed:
            if (line := self._line_of(item)) and unit_key(line.unit) == unit_key(main.unit):
                is_reached = line.rate == main.rate != item.rate or 0 < line.rate < main.rate < item.rate
                is_repriced = is_reached and is_same_work(main, item)
                is_reworded = item_key(line) == item_key(main) != item_key(item)
                if is_repriced or is_reworded:
                    return line
        own = {line.id for item in removed if (line := self._line_of(item))}
        for line, gain in self._gains:
            if line.id not in own and unit_key(line.unit) == unit_key(main.unit):
                has_its_figures = line.id == main.source or (gain, line.rate) == (main.quantity, main.rate)
                if has_its_figures or is_same_work(line, main) or are_alike(line, main, _ALIKE_REPLACEMENT):
                    return line
        return None

    def _obstacle(
        self,
        item: PricedItem,
        line: CostLine | None,
        held: Decimal,
        fall: Decimal,
        replacement: CostLine | None,
        *,
        is_omission: bool,
    ) -> ChangeEffect | None:
        """Why the proposal can no longer remove this item. Work that has only moved to other lines is not saved."""
        if held and not fall:
            return None
        is_renumbered = any(self.today.lines[at].id != old.id for at, old in self._earlier.items())
        others = self.today.lines if is_renumbered and not line else (each for each, _ in self._gains)
        holders = [each.id for each in others if is_same_work(each, item) and each not in (line, replacement)]
        moved = f"{_named(item)} stands in {listed(holders)}. Modify the proposal if it applies there." * bool(holders)
        if (other := self.today.by_id.get(item.line_id or "")) and not line and (holders or not replacement):
            was = f"{other.id} was {_named(item)} and is now {_named(other)}."
            return ChangeEffect(kind="other_work", text=f"{was} {moved}".rstrip())
        if holders:
            return ChangeEffect(kind="moved", text=f"{item.line_id} has {'fallen' if line else 'gone'}, and {moved}")
        if not (line or replacement) and (other := next((e for e, _ in self._gains if _is_successor(e, item)), None)):
            text = f"{item.line_id} was {_named(item)}, and in its place stands {other.id}, {_named(other)}."
            return ChangeEffect(kind="other_work", text=text)
        if not (held or is_omission or replacement):
            gone = f"{item.line_id}, {_named(item)}, is no longer in the bill"
            return ChangeEffect(kind="line_gone", text=f"{gone}, and the proposed replacement was not found there.")
        return None

    @cached_property
    def _surveyed(self) -> dict[str, LineSummary]:
        return {each.id: each for each in self.then.largest_lines}

    @cached_property
    def _earlier(self) -> dict[int, LineSummary]:
        """What each of today's lines was in the survey, by its position today."""
        left, lines, earlier = dict(self._surveyed), self.today.lines, {}
        for position, line in enumerate(lines):
            if line.id in left and is_same_work(line, left[line.id]):
                earlier[position] = left.pop(line.id)
        others, known = [at for at in range(len(lines)) if left and at not in earlier], list(left.values())
        # Where an id holds other work, the bill may have been numbered anew.
        pairs = align([lines[at] for at in others], known).items()
        return earlier | {others[a]: known[b] for a, b in pairs if known[b].id in self.today.by_id}

    @cached_property
    def _gains(self) -> list[tuple[CostLine, Decimal]]:
        """The lines that are new or have grown, and by how much."""
        known, count = self.then.largest_lines, self.then.line_count
        least = min((each.amount for each in known), default=0)

        def gain(position: int, line: CostLine) -> Decimal:
            if position in self._earlier:
                return line.quantity - self._earlier[position].quantity
            # An import numbers new lines on from its last.
            is_numbered_on = line.id[1:].isdecimal() and len(line.id) < 12 and int(line.id[1:]) > count
            return line.quantity * (len(known) == count or line.amount > least or is_numbered_on)

        return [(line, more) for at, line in enumerate(self.today.lines) if (more := gain(at, line)) > 0]

    def _rescaled(self, proposal: Proposal, removed: Sequence[PricedItem], left: Mapping[str, Decimal]) -> Proposal:
        """The proposal at the quantities that are left, with its running costs in proportion.

        A replacement that is one sum grows too, or the added quantity would seem to cost nothing.
        """
        if all(left[each.line_id or ""] == each.quantity for each in removed):
            return proposal
        scaled = with_removed(proposal, left, {each.line_id or "": each.unit for each in removed})
        ratio = share_removed(removed, left)

        def grown(item: Addition) -> Addition:
            quantity = round(item.quantity * ratio, 3)
            is_whole = item.basis in FROM_A_LINE and not dimension(item.unit)
            return item.model_copy(update={"quantity": quantity.to_integral(ROUND_CEILING) if is_whole else quantity})

        if ratio > 1 and scaled.add == proposal.add:
            scaled = scaled.model_copy(update={"add": tuple(map(grown, scaled.add))})
        return with_running_costs(scaled, ratio, self.today.currency)

    def _notes_on(
        self, item: PricedItem, line: CostLine | None, seen: Sequence[Decimal], left: Decimal, *, is_replaced: bool
    ) -> Iterator[str]:
        if line is None:
            yield f"{_named(item)} has gone from {item.line_id}."
            return
        if line.id != item.line_id:
            yield f"{item.line_id} is now {line.id}."
        if (held := seen[-1]) != (whole := seen[0]):
            is_cut = not (item.quantity == whole or left == item.quantity or is_replaced)
            way, steps = "grown" if abs(held) > abs(whole) else "fallen", [whole, held]
            if is_cut and fall_of(seen) != fall_of(steps):  # Its first and last quantities do not explain the cut.
                way, steps = "gone", list(seen)
            omitted = listed(each.id for each in self.today.deductions.of(line)) if held != line.quantity else ""
            name = f"{line.id}, less {omitted}," if omitted else line.id
            text = f"{name} has {way} from {' to '.join(map(show_number, steps))} {line.unit}".rstrip()
            own = show_measure(item.quantity, line.unit)
            cut = f"leaves {show_number(left)} of its {own}" if left else f"takes up its {own}"
            yield f"{text}, which {cut}." if is_cut else f"{text}."
        if line.rate != item.rate:
            yield f"The rate of {line.id} has gone from {show_number(item.rate)} to {show_number(line.rate)}."
        if item_key(line) != item_key(item):
            yield f"{line.id} now reads {_named(line)}."

    def _at_todays_rate(self, item: Addition, proposal: Proposal) -> Addition | ChangeEffect:
        if item.basis not in FROM_A_LINE:
            return item
        if (line := self.today.by_id.get(item.source or "")) is None:
            return ChangeEffect(kind="line_gone", text=f"{item.source}, whose rate it borrows, has left the bill.")
        was = self._surveyed.get(line.id)
        if was and not is_same_work(was, line):
            text = f"{line.id}, whose rate it borrows, was {_named(was)} and is now {_named(line)}."
            return ChangeEffect(kind="other_work", text=text)
        rate = line.rate if proposal.corrects(line.id) else paid_rate(line)
        is_known = was or stems(line.description) & stems(item.description)
        if item.basis != "line" or not item.rate or not is_known or abs(rate / item.rate - 1) < Decimal("1e-12"):
            return item
        bounds = {"rate_low": item.rate_low, "rate_high": item.rate_high}
        moved = {name: bound and max(bound + rate - item.rate, Decimal(0)) for name, bound in bounds.items()}
        return item.model_copy(update={"rate": rate, **moved})


def _is_successor(line: CostLine, item: PricedItem) -> bool:
    """Whether the line is the item in another size, class or unit. That gets a new id, but is no omission."""
    is_as_much = line.quantity == item.line_quantity and unit_key(line.unit) == unit_key(item.unit)
    is_placed = line.quantity != 1 or bool(line.code and line.code == item.code)
    return (is_as_much and is_placed) or overlap(vocabulary(line), vocabulary(item)) >= _ALIKE_REPLACEMENT


def _with_ids(proposal: Proposal, ids: Mapping[str | None, str]) -> Proposal:
    remove = (each.model_copy(update={"line_id": ids.get(each.line_id, each.line_id)}) for each in proposal.remove)
    add = (each.model_copy(update={"source": ids.get(each.source, each.source)}) for each in proposal.add)
    return proposal.model_copy(update={"remove": tuple(remove), "add": tuple(add)})


def _is_as_it_was(item: PricedItem, line: CostLine | None, held: Decimal) -> bool:
    return line is not None and (held, line.rate, line.description) == (item.line_quantity, item.rate, item.description)


def _named(work: Work) -> str:
    return f'"{one_line(work.description, 60)}"' + (f" ({one_line(work.unit, 20)})" if work.unit else "")
