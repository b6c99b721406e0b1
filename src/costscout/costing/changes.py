"""What changed between two bills, line by line. The changes add up to the difference of the totals, exactly."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal, localcontext
from typing import Literal, NamedTuple, get_args

from costscout.base.text import listed, one_line
from costscout.costing.baseline import Baseline, CostLine
from costscout.costing.items import ALIKE, align, item_key, overlap, rewordings, vocabulary, words
from costscout.costing.lines import is_lump_sum, multiplies
from costscout.costing.measures.money import WIDE, round_money
from costscout.costing.measures.numbers import is_ambiguous
from costscout.costing.measures.units import unit_key
from costscout.costing.percentage_lines import states_a_percentage

_FIGURE = re.compile(r"\d+(?:[.,]\d+)+")

LineChangeKind = Literal["added", "removed", "quantity", "rate", "wording"]


class LinePair(NamedTuple):
    """One line in both bills, or in one of them."""

    old: CostLine | None
    new: CostLine | None
    note: str = ""

    @property
    def line(self) -> CostLine:
        line = self.new or self.old
        assert line
        return line

    @property
    def difference(self) -> Decimal:
        return WIDE.subtract(self.new.amount if self.new else 0, self.old.amount if self.old else 0)


class LineChange(NamedTuple):
    """One change to a line. A line that changed in several ways has several."""

    kind: LineChangeKind
    pair: LinePair
    amount: Decimal
    note: str = ""


@dataclass(frozen=True)
class BillChanges:
    pairs: list[LinePair]
    """In the new bill's order. A removed line comes after the line that it followed in the old bill."""
    changes: list[LineChange]

    @property
    def bridge(self) -> dict[LineChangeKind, Decimal]:
        kinds: tuple[LineChangeKind, ...] = get_args(LineChangeKind)
        return {kind: exact_sum(each.amount for each in self.changes if each.kind == kind) for kind in kinds}

    @property
    def renumbered(self) -> int:
        return sum(bool(old and new and old.code and new.code and old.code != new.code) for old, new, _ in self.pairs)

    @property
    def moved(self) -> int:
        return sum(bool(old and new and old.section != new.section) for old, new, _ in self.pairs)


def exact_sum(amounts: Iterable[Decimal]) -> Decimal:
    with localcontext(WIDE):
        return sum(amounts, Decimal(0))


def compare_bills(old: Baseline, new: Baseline, *, by_quantity: bool = False) -> BillChanges:
    """Set `by_quantity` if one of the bills has no prices. Every amount is then zero."""
    if by_quantity:
        old, new = (bill.with_lines(map(_without_price, bill.lines)) for bill in (old, new))
    pairs = _paired(old, new)
    with localcontext(WIDE):
        return BillChanges(pairs, [each for pair in pairs for each in _changes(pair, new.currency or old.currency)])


def _without_price(line: CostLine) -> CostLine:
    return line.model_copy(update={"rate": Decimal(0), "amount": Decimal(0)})


def _changes(pair: LinePair, currency: str | None) -> Iterator[LineChange]:
    old, new, note = pair
    if not (old and new):
        yield LineChange("added" if new else "removed", pair, pair.difference, note)
        return
    if unit_key(old.unit) != unit_key(new.unit):
        yield LineChange("quantity", pair, pair.difference, "Its unit has changed, so the rates cannot be compared.")
        return
    by_quantity = _by_quantity(old, new, currency)
    if old.quantity != new.quantity:
        yield LineChange("quantity", pair, by_quantity, note)
    if (rest := pair.difference - by_quantity) or old.rate != new.rate:
        odd = "The amount is not quantity × rate." * (not (multiplies(old) and multiplies(new)))
        yield LineChange("rate", pair, rest, odd or note)
    if old.description != new.description and _meaning(old.description) != _meaning(new.description):
        yield LineChange("wording", pair, Decimal(0))


def _meaning(description: str) -> tuple[list[str], list[str]]:
    """`words` takes 1,5 for 1.5. But 1,500 may not be 1.500, so such figures count as they are written."""
    return words(description), list(filter(is_ambiguous, _FIGURE.findall(description)))


def _by_quantity(old: CostLine, new: CostLine, currency: str | None) -> Decimal:
    """The change in quantity, valued at the old rate. If the rate is unchanged, it includes the bill's rounding."""
    if old.quantity == new.quantity:
        return Decimal(0)
    rate = old.rate if multiplies(old) or not old.quantity else old.amount / old.quantity
    effect, whole = round_money((new.quantity - old.quantity) * rate, currency), new.amount - old.amount
    is_all = not new.quantity or (old.rate == new.rate and abs(whole - effect) < 2)
    return whole if is_all else effect


def _paired(old: Baseline, new: Baseline) -> list[LinePair]:
    earlier = align(new.lines, old.lines)
    for key in (_wording, _percentage_name):
        left = (_unpaired(new.lines, earlier), _unpaired(old.lines, set(earlier.values())))
        earlier |= _unique_matches(*({at: key(line) for at, line in each.items()} for each in left))
    later = {before: after for after, before in earlier.items()}
    added, removed = _unpaired(new.lines, earlier), _unpaired(old.lines, later)

    new_notes = {each.position: "A percentage of other lines." for each in new.percentage_lines.found}
    old_notes: dict[int, str] = {}
    for before, after in _under_one_code(removed, added):
        old_notes[before] = f"Its number now holds {_named(added[after])}."
        new_notes[after] = f"In place of {_named(removed[before])}."
    for whole, parts in _split_lines(old.lines, new.lines, later, added):
        old_notes[whole] = f"Split into {listed((_named(new.lines[each]) for each in parts), 3)}."
        new_notes |= dict.fromkeys(parts, f"Split from {_named(old.lines[whole])}.")
    for whole, parts in _split_lines(new.lines, old.lines, earlier, removed):
        old_notes |= dict.fromkeys(parts, f"Merged into {_named(new.lines[whole])}.")
        new_notes[whole] = f"Merged from {listed((_named(old.lines[each]) for each in parts), 3)}."

    following: defaultdict[int, list[LinePair]] = defaultdict(list)
    place = -1
    for position, line in enumerate(old.lines):
        place = later.get(position, place)
        if position in removed:
            following[place].append(LinePair(line, None, old_notes.get(position, "")))
    pairs = following[-1]
    for position, line in enumerate(new.lines):
        before = earlier.get(position, -1)
        note = old_notes.get(before) or new_notes.get(position, "")
        pairs += [LinePair(old.lines[before] if before >= 0 else None, line, note), *following.get(position, ())]
    return pairs


def _unpaired(lines: Sequence[CostLine], paired: Mapping[int, int] | set[int]) -> dict[int, CostLine]:
    return {position: line for position, line in enumerate(lines) if position not in paired}


def _wording(line: CostLine) -> str:
    """Ignores the unit. To a proposal another unit means other work, but a reader wants to see one changed line."""
    return item_key(line).wording


def _percentage_name(line: CostLine) -> str:
    """A percentage line's words without its figure, since the figure in "Discount 2%" is its rate."""
    is_one = states_a_percentage(line) and (line.amount < 0 or is_lump_sum(line) or "%" in line.unit)
    return " ".join(filter(str.isalpha, words(line.description))) if is_one else ""


def _under_one_code(removed: Mapping[int, CostLine], added: Mapping[int, CostLine]) -> Iterator[tuple[int, int]]:
    """Removed and added lines with one code. Codes may be mere positions, so a quantity or words must match too."""
    for before, after in _unique_matches(
        *({at: line.code or "" for at, line in each.items()} for each in (removed, added))
    ):
        old, new = removed[before], added[after]
        if old.quantity == new.quantity != 1 or overlap(vocabulary(old), vocabulary(new)) >= ALIKE:
            yield before, after


def _unique_matches(ours: Mapping[int, str], theirs: Mapping[int, str]) -> Iterator[tuple[int, int]]:
    """Pairs the positions whose key occurs exactly once on each side."""
    counts, positions = Counter([*ours.values(), *theirs.values()]), {key: at for at, key in theirs.items()}
    return ((at, positions[key]) for at, key in ours.items() if key and key in positions and counts[key] == 2)


def _split_lines(
    wholes: Sequence[CostLine], parts: Sequence[CostLine], paired: Mapping[int, int], unpaired: Mapping[int, CostLine]
) -> Iterator[tuple[int, list[int]]]:
    """The lines whose quantity or lump sum the other bill spreads over several lines of the same work."""
    changed = {
        at: line
        for at, line in enumerate(wholes)
        if at not in paired or _size(parts[paired[at]], line) != _size(line, line)
    }
    related = defaultdict(list)
    for whole, part in rewordings(changed, unpaired):
        related[whole].append(part)
    for whole, found in related.items():
        found = sorted([*found, paired[whole]] if whole in paired else found)
        line = wholes[whole]
        if len(found) > 1 and sum(_size(parts[each], line) for each in found) == _size(line, line):
            yield whole, found


def _size(part: CostLine, whole: CostLine) -> Decimal:
    """A lump sum is split by amount, and other work by quantity."""
    return part.amount if is_lump_sum(whole) else part.quantity


def _named(line: CostLine) -> str:
    return f'{one_line(line.code or "", 20)} "{one_line(line.description, 60)}"'.lstrip()
