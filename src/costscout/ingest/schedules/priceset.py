"""A price set: one sheet's, contract's or bidder's prices for a list of items."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from costscout.base.text import counted, one_line
from costscout.costing.baseline import Baseline, CostLine, Origin, PriceRole, Proof
from costscout.costing.measures.money import round_money, show_money
from costscout.costing.measures.units import unit_kind
from costscout.costing.price_sets import PricedLine, StoredPriceSet
from costscout.ingest.schedules import reconciling
from costscout.ingest.schedules.item_documents import ItemDocument, write_documents
from costscout.ingest.schedules.items import Flag, FlaggedRow, Item, Line, Reading, checked, cost_line, total_of
from costscout.ingest.schedules.source import Source
from costscout.ingest.schedules.summary import PriceSetSummary
from costscout.ingest.schedules.vocabulary import mentions, phrases, words
from costscout.ingest.schedules.wording import as_sentence, quoted_row, some_of

if TYPE_CHECKING:
    from costscout.ingest.schedules.layouts.evidence import ReadingEvidence, TablePart


@dataclass(eq=False)
class PriceSet:
    source: Source
    label: str
    reading: Reading = field(repr=False)
    bidder: str = ""
    contract: str = ""
    rivals: Sequence["PriceSet"] = field(default=(), repr=False)
    """The other sets that the file shows to be for the same items, such as bidders side by side."""
    evidence: "ReadingEvidence | None" = field(default=None, repr=False)
    """None for an exchange format, whose fields leave no doubt of what they hold."""

    def __post_init__(self) -> None:
        self.label = one_line(self.label, 200)
        # Done at once, so that an absurdly large figure is refused while the file is read.
        priced = (item for item in self.reading.items if item.amount is not None)
        self._lines: list[Line] = [cost_line(item, self.currency, self.source.name) for item in priced]

    @property
    def currency(self) -> str | None:
        """What the user said, or else what the file says."""
        return self.source.options.currency or self.reading.currency

    @property
    def line_count(self) -> int:
        return len(self.counted_items)

    @property
    def table_parts(self) -> "Sequence[TablePart]":
        """The rows that it was read from. An exchange file has none."""
        return self.evidence.parts if self.evidence else ()

    @cached_property
    def counted_items(self) -> list[Item]:
        """The items that are cost lines or, in an unpriced form, the items that are to be priced."""
        if self.why_unpriced:
            return [item for item in self.reading.items if not item.remark]
        return [line.item for line in self._lines]

    @cached_property
    def _work(self) -> set[tuple[str | None, str]]:
        return {(line.item.code, line.item.description) for line in self._lines if line.item.unit}

    @property
    def items_not_bid(self) -> int:
        """How many items every rival prices and this set does not, unless it prices others in their place."""
        if self.why_unpriced or not self.rivals:
            return 0
        usual = set.intersection(*(rival._work for rival in self.rivals))
        return len(usual - self._work) if self._work < usual else 0

    @property
    def meets_its_total(self) -> bool:
        return self.stated_total is not None and not self.discrepancy

    @cached_property
    def total(self) -> Decimal | None:
        return None if self.why_unpriced else sum((line.amount for line in self._lines), Decimal(0))

    @property
    def stated_total(self) -> Decimal | None:
        stated = self.reading.stated_total
        return None if stated is None or self.why_unpriced else round_money(stated, self.currency)

    @cached_property
    def why_unpriced(self) -> str | None:
        items = [item for item in self.reading.items if not item.remark]
        priced = sum(bool(item.amount) for item in items)
        if not priced and any(row.amount for row in self.reading.flagged):
            return "every row with a price is left out"
        rates = sum(bool(item.rate) for item in items)
        # A rate whose unit is missing looks like a lump sum, so a few of them do not make a bill.
        has_only_rates = self.reading.stated_total is None and all(item.quantity is None for item in items)
        if rates and (not priced or (has_only_rates and priced * 4 < rates)):
            return "it is a rate book: it has rates but no quantities"
        if not priced:
            return "it is an unpriced form: no item has a price"
        # Owners fill in provisional sums before they send a form out.
        if priced * 4 < sum(bool(item.amount) or not item.rate for item in items):
            return f"it is an unpriced form: only {priced:,} of its {len(items):,} items have a price"
        measured = sum(unit_kind(line.unit) == "measured" for line in self._lines)
        if measured >= 3 and measured * 2 > len(self._lines) and all(line.quantity == 1 for line in self._lines):
            return "it is a rate book: every quantity is 1"
        return None

    @cached_property
    def discrepancy(self) -> str | None:
        """Why the lines cannot be trusted, if they miss the stated total by more than rounding."""
        total, stated = self.total, self.stated_total
        if total is None or stated is None or reconciling.agrees(self._lines, stated):
            return None
        if stated % 1 == 0 and abs(total - stated) <= self.reading.leeway:
            return None
        suspects = [*self.reading.suspects, *reconciling.suspects(self._lines, total - stated, self.currency)]
        suspects += (f"{row.place} ({row.flag})" for row in self.reading.flagged if row.amount)
        name = self.source.name + f" ({self.label})" * (self.label != self.source.path.name)
        return (
            f"the lines of {name} add up to {show_money(total, self.currency)}, but it "
            f"states {show_money(stated, self.currency)}, a difference of {show_money(total - stated, self.currency)}. "
            + (f"Look at {some_of(suspects)}" if suspects else "No single row explains it")
        )

    @property
    def doubts(self) -> list[str]:
        missed = [as_sentence(self.discrepancy)] if self.discrepancy else []
        return missed + (self.evidence.doubts if self.evidence else [])

    @property
    def is_read_right(self) -> bool:
        """Whether the prover has no doubt about the reading. The lines may still miss the file's own total."""
        return not (self.evidence and self.evidence.doubts)

    @property
    def proof(self) -> Proof | None:
        evidence = self.evidence
        if self.doubts:
            return None
        if self.stated_total is not None:
            return "total"
        if evidence and evidence.multiplies and self.total is not None:
            return "rows"
        return "headers" if not evidence or evidence.has_plain_headers else "confirmed"

    def summary(self, position: int) -> PriceSetSummary:
        evidence = self.evidence
        return PriceSetSummary(
            file=self.source.name,
            position=position,
            label=self.label,
            lines=self.line_count,
            total=self.total,
            stated_total=self.stated_total,
            currency=self.currency,
            why_unpriced=self.why_unpriced,
            discrepancy=self.discrepancy,
            role=self.role,
            work=min(each.label for each in (self, *self.rivals)),
            items_not_bid=self.items_not_bid,
            corrected_total=self._corrected_total(),
            quantity_sum=sum((line.quantity for line in self._lines if line.quantity != 1), Decimal(0)),
            proof=self.proof,
            doubts=tuple(self.doubts),
            columns=evidence.columns() if evidence else "",
            sample=evidence.sample(self.counted_items) if evidence and self.doubts else "",
        )

    def _corrected_total(self) -> Decimal | None:
        if self.total is None or not reconciling.odd_amounts(self._lines, self.currency):
            return None
        from costscout.ingest.schedules.offer_lines import corrected_total

        corrected = corrected_total(self.counted_items, self.currency)
        return None if corrected == self.total else corrected

    def baseline(self) -> Baseline | None:
        if self.why_unpriced:
            return None
        paths = self._documents[1]
        lines = tuple(
            CostLine(
                id=f"L{number}",
                code=item.code,
                description=item.description,
                section=item.section,
                unit=unit,
                quantity=quantity,
                rate=rate,
                amount=amount,
                source=f"{self.source.name}, {item.place}",
                document=paths[item],
                build_up=item.build_up,
                take_off=item.take_off,
            )
            for number, (item, unit, quantity, rate, amount) in enumerate(self._lines, 1)
        )
        origin = Origin(
            file=self.source.name,
            sha256=self.source.sha256,
            label=self.label,
            bidder=self.bidder,
            role=self.role,
            price_date=self.reading.price_date,
            tax_basis=self.reading.tax_basis,
            proof=self.proof,
            columns=self.evidence.columns() if self.evidence else "",
            rows_left_out=self._rows_left_out(),
            notes=self.notes(),
        )
        return Baseline(currency=self.currency, stated_total=self.stated_total, origin=origin, lines=lines)

    @property
    def role(self) -> PriceRole:
        """Bid or estimate. A named bidder's columns are a bid, even on a sheet that is called an estimate."""
        name = self.bidder or f"{self.label} {PurePosixPath(self.source.name).stem}"
        return role_by_name(name)

    def listed_lines(self) -> list[dict[str, Any]]:
        """The lines as JSON in the baseline's shape. The items of a form have no rate and no amount."""
        if baseline := self.baseline():
            return [line.model_dump(mode="json") for line in baseline.lines]
        return [
            {"id": f"L{number}", "code": item.code, "description": item.description, "section": item.section}
            | {"unit": item.unit, "quantity": None if item.quantity is None else f"{item.quantity:f}", "rate": None}
            | {"amount": None, "source": f"{self.source.name}, {item.place}"}
            for number, item in enumerate(self.counted_items, 1)
        ]

    def stored(self) -> StoredPriceSet:
        return StoredPriceSet(
            name=self.bidder or self.label,
            role=self.role,
            date=self.reading.price_date,
            file=self.source.name,
            currency=self.currency,
            stated_total=self.stated_total,
            lines=tuple(
                PricedLine(item.code, item.section, item.description, unit, quantity, rate, amount)
                for item, unit, quantity, rate, amount in self._lines
            ),
        )

    def item_documents(self) -> list[ItemDocument]:
        return self._documents[0]

    @cached_property
    def _documents(self) -> tuple[list[ItemDocument], dict[Item, str]]:
        return write_documents(self.reading.items, self.label)

    def _rows_left_out(self) -> dict[str, int]:
        reasons = (item.remark or "no price" for item in self.reading.items if item.amount is None)
        return dict(self.reading.rows_left_out + Counter(reasons))

    def notes(self) -> tuple[str, ...]:
        return *self.row_notes(), *self.reading.notes, *(() if self.why_unpriced else self._notes())

    def row_notes(self) -> list[str]:
        """Names the rows that are struck out, hidden or optional, the largest first, and says whether they count."""
        groups: defaultdict[tuple[bool, Flag], list[FlaggedRow]] = defaultdict(list)
        for row in sorted(self.reading.flagged, key=lambda row: abs(row.amount or Decimal(0)), reverse=True):
            groups[row.counts, row.flag].append(row)
        notes = []
        for (counts, flag), rows in sorted(groups.items()):
            verdict = f"Counted although {flag}" if counts else f"Left out as {flag}"
            if flag is Flag.CORRECTED:
                verdict = "Counted at the figure beside the one that is struck out"
            elif counts == flag.leaves_out:
                verdict += f", because a total in the file is met only {'with' if counts else 'without'} them"
            named = [f"{quoted_row(row.place, row.description, 60)}{self._shown(row.amount)}" for row in rows]
            total = self._shown(total_of(rows))
            notes.append(f"{verdict} ({counted(len(rows), 'row')}{total}): {some_of(named)}.")
        return notes + self.reading.closing_notes

    def _shown(self, amount: Decimal | None) -> str:
        return f", {show_money(checked(amount, self.source.name), self.currency)}" if amount else ""

    def _notes(self) -> Iterator[str]:
        if odd := reconciling.odd_amounts(self._lines, self.currency):
            yield (
                f"On {counted(len(odd), 'line')} the file's amount is kept although it is not quantity × rate: "
                f"{some_of(odd)}."
            )
        if missing := [item.place for item in self.reading.items if item.amount is None and not item.remark]:
            yield f"Left out for lack of a price or a quantity: {some_of(missing)}."
        if self.total is not None and self.stated_total not in (None, self.total) and not self.discrepancy:
            yield "The lines differ from the stated total by rounding only."
        if self.reading.currency not in (None, self.currency):
            yield f"The file states {self.reading.currency}. Its figures are shown as {self.currency}, unconverted."


def link_rivals(bids: Sequence[PriceSet]) -> None:
    """Gives each of the bids for one contract the others as its `rivals`."""
    for bid in bids:
        bid.rivals = [other for other in bids if other is not bid and not other.why_unpriced]


def role_by_name(name: str) -> PriceRole:
    """Whether a name is a bidder's or an estimate's. `Budget Paving` and `EE Cruz & Co` are bidders."""
    is_firm = words(name)[:1] in (("budget",), ("ee",)) and mentions(name, "firm")
    is_own = phrases("amount").remove(phrases("rate").remove(words(name))) in phrases("estimator")
    return "estimate" if is_own or (mentions(name, "estimate") and not is_firm) else "bid"


def label_from(*names: str | None) -> str:
    """Joins the names of sheet, contract and bidder. Reports pad the parts of an id, as in `B -42780`."""
    return ", ".join(re.sub(r"(?<=\w) -(?=\w)", "-", one_line(name)) for name in names if name)
