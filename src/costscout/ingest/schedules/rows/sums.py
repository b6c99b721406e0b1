"""Telling the rows that cost something from the rows that only add them up.

A row with nothing but an amount may be a lump sum, a subtotal, a heading with its chapter's total, a sum brought
forward, an entry on a summary page or tax. Arithmetic decides where it can, and the row's words where it cannot.
"""

from bisect import bisect_left, insort
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from enum import StrEnum
from typing import NamedTuple

from costscout.costing.measures.numbers import multiplies_out
from costscout.costing.measures.units import unit_kind
from costscout.ingest.schedules.items import Item
from costscout.ingest.schedules.reconciling import rounding_allowance
from costscout.ingest.schedules.rows.codes import code_depth, is_next_number, is_parent_code
from costscout.ingest.schedules.rows.labels import (
    RowLabel,
    is_firm_discount,
    is_withheld,
    label_of,
    says_only,
    says_sum,
)
from costscout.ingest.schedules.vocabulary import Words, words


class Kind(StrEnum):
    LINE = "line"
    HEADING = "heading"
    SUM = "subtotal, total or carried sum"
    TAX = "tax"
    BELOW_TOTAL = "figure below the total"


class Sum(NamedTuple):
    """A sum that the file states for the lines from `start` up to `stop`."""

    row: Item
    amount: Decimal
    start: int
    stop: int
    error: Decimal = Decimal(0)

    @property
    def is_final(self) -> bool:
        return label_of(self.row.description) is RowLabel.FINAL_TOTAL


class _SumStarts:
    """The running totals at which a sum may begin: the start, each heading and each earlier sum."""

    def __init__(self) -> None:
        self._starts: list[tuple[Decimal, int]] = [(Decimal(0), 0)]
        self._latest = 0

    def add(self, running: Decimal, count: int) -> None:
        if count != self._latest:
            insort(self._starts, (running, count))
            self._latest = count

    def start_of(self, amount: Decimal, running: Decimal, count: int) -> int | None:
        """Where the run of lines begins that ends at `count` and adds up to `amount`."""
        for at_start, start in self._nearest(running - amount):
            if start < count and abs(running - at_start - amount) <= rounding_allowance(count - start):
                return start
        return None

    def has_start_at(self, running: Decimal, after: int) -> bool:
        nearest = self._nearest(running)
        return any(
            stop > after and abs(at_start - running) <= rounding_allowance(stop - after) for at_start, stop in nearest
        )

    def _nearest(self, running: Decimal) -> list[tuple[Decimal, int]]:
        position = bisect_left(self._starts, (running, 0))
        return self._starts[max(position - 1, 0) : position + 1][::-1]


@dataclass
class RunningTotals:
    """Sorts rows into kinds. `trust_arithmetic` lets a row be a sum although its words do not say so."""

    rows: Sequence[Item]
    amounts: list[Decimal | None]
    """What each row would add if it were a line. A discount gets its minus sign here."""
    trust_arithmetic: bool = True
    kinds: dict[Item, Kind] = field(default_factory=dict)
    sums: list[Sum] = field(default_factory=list)
    lines: list[Item] = field(default_factory=list)
    inferred: list[Item] = field(default_factory=list)
    """The rows that are taken for sums by arithmetic alone."""
    discounts: list[Item] = field(default_factory=list)
    """The rows below the last total that are taken off it."""

    def __post_init__(self) -> None:
        self._has_units = any(row.unit for row in self.rows)
        self._running = [Decimal(0)]
        self._starts = _SumStarts()
        self._section_start = self._last_measured = 0
        self._chapter_starts: dict[Words, int] = {}
        self._chapter_codes: set[str | None] = set()
        self._summed: set[Decimal] = set()
        self._restated: Sum | None = None  # the grand total, where it is given again after more lines
        self._tax: Decimal | None = None  # since the last line
        self._is_in_payments = False  # the rows since the last line are about payment, such as a retention
        if self.trust_arithmetic:
            self._find_headings_with_totals()
            self._find_opening_summary()
        self._sort_rows()
        self._drop_figures_below_total()

    @property
    def total(self) -> Decimal:
        return self._running[len(self.lines)]

    def stated_total(self) -> Decimal | None:
        count = len(self.lines)
        closing = [s for s in self.sums if s.start == 0 and s.stop == count]
        if closing:
            return closing[-1].amount
        # A total that stands above the lines, or that has more lines added below it.
        final = [s for s in self.sums if s.start == 0 and s.is_final]
        if final and final[-1] is self.sums[-1]:
            return final[-1].amount
        if (opening := self.sums[:1]) and opening[0].stop == 0 and (final or opening[0].amount == self.total):
            return opening[0].amount
        if self._restated and self._restated.stop == count:
            return self._restated.amount
        wrong = {s.stop: s.error for s in reversed(self.sums) if s.error}
        return self.total + sum(wrong.values()) if wrong else None

    def drop_wider_totals(self, is_elsewhere: Callable[[Decimal], bool]) -> None:
        """Drops a total that takes in another sheet too. Some sheets state one below their own total."""
        closing = [s for s in self.sums if s.start == 0 and s.stop == len(self.lines)]
        if closing and not closing[0].error:
            wider = [s for s in closing if s.error and is_elsewhere(s.error)]
            self.sums = [s for s in self.sums if s not in wider]

    def _is_unmeasured(self, row: Item) -> bool:
        """Whether the row lacks what only work has: a unit, or a quantity at a rate."""
        if row.unit:
            kind = unit_kind(row.unit)
            if kind == "lump":
                return label_of(row.description) is RowLabel.TAX
            # Sums sometimes have their currency in the unit column.
            return row.unit == "%" or (kind is None and row.rate is None and says_sum(row.description))
        if row.quantity is None or row.rate is None:
            return row.quantity in (None, 1) or self._has_units or says_sum(row.description)
        if row.quantity == 1 and self._has_units:
            return True
        if row.code or not (label := label_of(row.description)):
            return False
        adds_every_column = row.amount is not None and not multiplies_out(row.quantity, row.rate, row.amount)
        return label is RowLabel.TAX or adds_every_column or row.quantity == 1

    def _find_headings_with_totals(self) -> None:
        """Finds headings that carry their chapter's total. It works upwards, so that the lines below are known."""
        starts, running, count, nearest_measured = _SumStarts(), Decimal(0), 0, 0
        below: Item | None = None
        for row, amount in zip(reversed(self.rows), reversed(self.amounts), strict=True):
            unmeasured = amount is not None and self._is_unmeasured(row)
            if amount is None or (unmeasured and label_of(row.description) not in (None, RowLabel.DISCOUNT)):
                if amount is not None or (row.description and not row.unit and row.quantity is None):
                    starts.add(running, count)
                continue
            is_parent = below is not None and is_parent_code(row.code, below.code)
            if below is not None and code_depth(row.code) > code_depth(below.code):
                starts.add(running, count)
            is_numbered_item = unmeasured and row.rate != 0 and below and is_next_number(row.code, below.code)
            may_be_heading = is_parent or (unmeasured and not is_numbered_item)
            start = starts.start_of(amount, running, count) if amount and may_be_heading else None
            if start is not None and row.description and (is_parent or nearest_measured > start):
                self.kinds[row] = Kind.HEADING
                if not is_parent:
                    self.inferred.append(row)
                starts.add(running, count)
            else:
                running, count = running + amount, count + 1
                nearest_measured = nearest_measured if unmeasured else count
            below = row

    def _find_opening_summary(self) -> None:
        """Finds a summary ahead of the bill, which repeats the names and the totals of its chapters."""
        priced = [(row, amount) for row, amount in zip(self.rows, self.amounts, strict=True) if amount is not None]
        first = next((index for index, (row, _) in enumerate(priced) if not self._is_unmeasured(row)), 0)
        if not first:
            return
        chapters = {
            words(row.description)
            for row, amount in zip(self.rows, self.amounts, strict=True)
            if amount is None or row in self.kinds
        }
        totals = {amount for row, amount in priced[first:] if self._is_unmeasured(row)}
        totals |= {amount for row, amount in priced if row in self.kinds}
        for row, amount in priced[:first]:
            if row not in self.kinds and amount in totals and words(row.description) in chapters:
                self.kinds[row] = Kind.SUM

    def _sort_rows(self) -> None:
        for index, (row, amount) in enumerate(zip(self.rows, self.amounts, strict=True)):
            if amount is None or row in self.kinds:
                if row.description and not row.unit and (row.quantity is None or row in self.kinds):
                    self._starts.add(self.total, len(self.lines))
                    self._section_start = len(self.lines)
                    self._chapter_codes.add(row.code)
                    self._chapter_starts.setdefault(words(row.description), len(self.lines))
                if amount:
                    self._summed.add(amount)
                continue
            unmeasured = self._is_unmeasured(row)
            self._is_in_payments = unmeasured and (
                self._is_in_payments or (self._is_totalled() and is_withheld(row.description, amount))
            )
            kind = (
                Kind.BELOW_TOTAL
                if self._is_in_payments
                else self._kind_of_unmeasured(index, amount)
                if unmeasured
                else Kind.LINE
            )
            self.kinds[row] = kind
            if kind is Kind.LINE:
                if self.trust_arithmetic and self._is_deducted(row, unmeasured):
                    self.amounts[index] = amount = -abs(amount)
                self._running.append(self.total + amount)
                self.lines.append(row)
                self._last_measured = self._last_measured if unmeasured else len(self.lines)
                self._tax = self._tax if unmeasured and not row.code else None

    def _is_totalled(self) -> bool:
        return any(last.start == 0 and last.stop == len(self.lines) for last in self.sums[-1:])

    def _is_deducted(self, row: Item, unmeasured: bool) -> bool:
        if unmeasured and (self.sums or not row.code):
            return label_of(row.description) is RowLabel.DISCOUNT
        # Among the items the word may name work: "Baja tensión" is low voltage.
        is_named = (unmeasured or unit_kind(row.unit) == "lump") and is_firm_discount(row.description)
        return is_named and ("%" in row.unit + row.description or says_only(row.description, "discount"))

    def _kind_of_unmeasured(self, index: int, amount: Decimal) -> Kind:
        row = self.rows[index]
        label, count = label_of(row.description), len(self.lines)
        follows_sum = bool(self.sums) and self.sums[-1].stop == count
        if label is RowLabel.TAX and (follows_sum or not row.code or "%" in row.description + row.unit):
            self._tax = amount + (self._tax or 0)
            return Kind.TAX
        is_named_sum = says_sum(row.description) or not (row.description or row.code)
        if not is_named_sum and self.lines and is_next_number(self.lines[-1].code, row.code):
            return Kind.LINE
        start = self._starts.start_of(amount, self.total, count) if amount else None
        if start is not None and (is_named_sum or self._looks_like_sum(row, start, follows_sum)):
            if not is_named_sum:
                self.inferred.append(row)
            return self._record(Sum(row, amount, start, count))
        if amount in self._summed and (is_named_sum or (follows_sum and self._may_be_in_summary(row))):
            if (last := self.sums[-1:]) and last[0].start == 0 and last[0].amount == amount and label is not None:
                self._restated = last[0]._replace(stop=count)
            return Kind.SUM
        if self.trust_arithmetic and self._summarises_chapter(row, amount):
            return Kind.SUM
        if self._tax is not None and not row.code:
            if is_named_sum and not (follows_sum and self.sums[-1].start == 0):
                return self._kind_of_unproven(replace(row, description="Total before tax"), amount - self._tax)
            if is_named_sum:
                return Kind.SUM
            return Kind.LINE if self._is_added_after_tax(index, self._tax) else Kind.BELOW_TOTAL
        if not is_named_sum or (row.code and label is not RowLabel.FINAL_TOTAL):
            return Kind.LINE
        return Kind.SUM if label is RowLabel.GROSS or not amount else self._kind_of_unproven(row, amount)

    def _is_added_after_tax(self, start: int, tax: Decimal) -> bool:
        """Whether a row after the tax, such as shipping, counts: it is in the next total, and is not a rounding."""
        expected, row = self.total + tax, self.rows[start]
        for each, amount in zip(self.rows[start : start + 6], self.amounts[start : start + 6], strict=True):
            if amount is not None and says_sum(each.description):
                return abs(amount - expected) <= rounding_allowance(len(self.lines)) and (row.amount or 0) >= 1
            expected += amount or 0
        return False

    def _may_be_in_summary(self, row: Item) -> bool:
        names_chapter = words(row.description) in self._chapter_starts or row.code in self._chapter_codes
        return self.trust_arithmetic and (not row.code or names_chapter)

    def _summarises_chapter(self, row: Item, amount: Decimal) -> bool:
        """Whether the row has the name of an earlier heading, and the total of the lines under that."""
        start = self._chapter_starts.get(words(row.description))
        return start is not None and self._starts.has_start_at(self._running[start] + amount, after=start)

    def _looks_like_sum(self, row: Item, start: int, follows_sum: bool) -> bool:
        """Whether an unlabelled row that equals the lines above is their sum. A lump sum may equal them by chance."""
        if row.code and (follows_sum or len(self.lines) - start == 1):
            return False
        return self.trust_arithmetic and self._last_measured > start

    def _kind_of_unproven(self, row: Item, amount: Decimal) -> Kind:
        """For a row that is labelled as a sum although no lines add up to it. It is taken for the nearest sum."""
        count = len(self.lines)
        is_closed = any(s.is_final and not s.error and s.start == 0 < s.stop == count for s in self.sums[-1:])
        # Below a total that is right: a total per square metre, or a formula that added the total to its own lines.
        if is_closed and (amount < self.total / 2 or amount == 2 * self.total):
            return Kind.BELOW_TOTAL
        starts = {0, self._section_start, self.sums[-1].stop if self.sums else 0} - {count} or {0}
        start = min(sorted(starts), key=lambda start: abs(self.total - self._running[start] - amount))
        error = amount - (self.total - self._running[start])
        if abs(error) <= rounding_allowance(count - start):
            error = Decimal(0)
        elif label_of(row.description) is RowLabel.SUM and not self.trust_arithmetic and abs(error) > abs(amount) / 10:
            return Kind.LINE
        return self._record(Sum(row, amount, start, count, error if count else Decimal(0)))

    def _record(self, found: Sum) -> Kind:
        self.sums.append(found)
        self._summed.add(found.amount)
        self._starts.add(self.total, len(self.lines))
        return Kind.SUM

    def _drop_figures_below_total(self) -> None:
        """Drops unmeasured figures below a total that is met, such as a deposit or a cost per square metre."""
        proven = [s for s in self.sums if s.start == 0 < s.stop and not s.error]
        if not proven or not (proven[-1].is_final or self.total > 2 * proven[-1].amount > 0):
            return
        last = proven[-1]
        later = self.sums[self.sums.index(last) + 1 :]
        if any(s.is_final or not s.error for s in later):
            return
        if all(self._is_unmeasured(row) and not row.code for row in self.lines[last.stop :]):
            loose = dict.fromkeys(self.lines[last.stop :], Kind.BELOW_TOTAL)
            self.kinds.update(loose)
            del self.lines[last.stop :], self._running[last.stop + 1 :], self.sums[len(self.sums) - len(later) :]
            self._take_off_discounts(last, [index for index, row in enumerate(self.rows) if row in loose])

    def _take_off_discounts(self, last: Sum, loose: list[int]) -> None:
        """Counts those of the dropped rows that lower the price: a discount, or the step down to an agreed price."""
        if not loose or any(self.kinds.get(row) is Kind.SUM for row in self.rows[loose[0] :]):
            return  # a later sum decides
        sizes = {index: abs(self.amounts[index] or Decimal(0)) for index in loose}
        cuts: dict[int, Decimal] = {}
        for index, size in sizes.items():
            label, left = self.rows[index].description, last.amount - sum(cuts.values())
            # A tiny figure may be the percentage itself, and a large one the price after the discount.
            if is_firm_discount(label) and left / 1000 < size < left / 2:
                cuts[index] = size
            elif says_only(label, "agreed") and left / 2 < size < left:
                cuts[next((i for i in loose if i not in cuts and sizes[i] == left - size), index)] = left - size
        for index, cut in sorted(cuts.items()):
            row = self.rows[index]
            self.kinds[row], self.amounts[index] = Kind.LINE, -cut
            self._running.append(self.total - cut)
            self.lines.append(row)
            self.discounts.append(row)
        self.sums[-1] = last._replace(amount=last.amount - sum(cuts.values()), stop=len(self.lines))
