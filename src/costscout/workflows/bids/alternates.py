"""Which lines of a price set belong to an alternate, and to which."""

import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from itertools import zip_longest
from typing import NamedTuple

from costscout.base.text import alphanumeric, one_line
from costscout.costing.bids.offers import BASE, BidPart
from costscout.costing.measures.numbers import MARKS, figure, is_figure
from costscout.ingest.schedules.grids.grid import cell_at
from costscout.ingest.schedules.items import ALTERNATIVE, Flag, Item
from costscout.ingest.schedules.priceset import PriceSet
from costscout.ingest.schedules.rows.labels import says_sum

_WORD = r"(?i:alternates?|alternatives?|(?:add)?alt(?:\b\.?|(?=\d))|additives?|options?|opsjon)"
_NUMBER = r"\d{1,2}(?:[A-Za-z]|[-.][A-Z](?![\w-])| ?\([A-Za-z](?=\))| [A-Z](?= *(?:[–:]|- |$)))?|[A-Z]\d?|[IVX]{2,4}"
"""Such as 1, 1A, 1-A, 1(a), B2 or IV."""
_NUMBERED = re.compile(rf"\b({_WORD})(?i:\s+bid)?[\s_-]*(?i:no\.?|nr\.?|#)?\s*({_NUMBER})\b")
_OPENS = re.compile(rf"\W*(?i:(?:sub)?total\W+)?(?i:(?:amount|for|bid|add|additive|deduct|deductive)\W+)*{_WORD}")
_UNNUMBERED = re.compile(r"\b(alternates?|additive|deductive)\b", re.IGNORECASE)
_WITH_BASE = re.compile(r"\bbase\b.*(\+|&|\b(and|plus|with)\b)|\b(incl\w*|with|plus)\b", re.IGNORECASE)
_BASE = re.compile(r"\bbase bid\b|\btotal\W+base\W*$|^\W*base total", re.IGNORECASE)
_PLAINLY = re.compile(r"\b(alternate|(add)?alt|additive)\b\W*(bid|no|[A-Z]\b|\d)", re.IGNORECASE)
"""Headings that surely open an alternate. A row with `option` or `alternative` may be a note on the item above."""
_DEDUCTS = re.compile(r"\bdeduct", re.IGNORECASE)
_REPLACES = re.compile(r"\b(alternativ\w*|wahlposition\w*|variante?\w*|instead of|in lieu of)\b", re.IGNORECASE)
_ADDS = re.compile(r"\b(add|additive|deduct\w*|extra)\b", re.IGNORECASE)


class _Label(NamedTuple):
    place: tuple[int, int]
    label: str
    amount: Decimal | None


_END = _Label((10**9, 0), "", None)


def alternate_named(text: str) -> BidPart | None:
    """`Alternate 1` for `Add Alt. No. 1 - Lighting`, so that a bidder's own wording does not matter."""
    if _WITH_BASE.search(text[: found.start()] if (found := _NUMBERED.search(text)) else text):
        return None
    if found:
        kind = "Option" if found[1].lower().startswith("op") else "Alternate"
        return BidPart(f"{kind} {alphanumeric(found[2]).upper().lstrip('0') or '0'}")
    return BidPart("Alternate") if _UNNUMBERED.search(text) else None


class Alternates:
    def __init__(self, prices: PriceSet, sheet: str) -> None:
        self._prices, self._labels = prices, list(_labels(prices))
        self._sums = [each for each in self._labels if says_sum(each.label)]
        self._written = {(row.place, row.description): row.amount for row in prices.reading.flagged}
        self.parts: dict[Item, BidPart] = {}
        """The alternate of each item that is not in the base bid."""
        self.deducting: set[BidPart] = set()
        self.headings: set[Item] = set()
        """Left-out rows that only carry the total of the rows below them."""
        self._by_labels()
        self._by_priced_headings()
        whole = self._sheet_name(sheet)
        base_ends = max((each.place for each in self._sums if _BASE.search(each.label)), default=_END.place)
        for item in prices.reading.items:
            is_flagged = item.flag is Flag.OPTIONAL
            is_apart = is_flagged or (item.sheet, item.row) > base_ends
            texts = [text for text in (item.code or "", item.description) if is_apart and _OPENS.match(text)]
            if item not in self.parts:
                texts += (text for text in (item.section or "").split(" > ") if is_flagged or _OPENS.match(text))
                texts += [item.description] * is_flagged
            if name := next(filter(alternate_named, texts), None):
                self._assign(item, name)
            elif item.remark == ALTERNATIVE and item not in self.parts:
                self.parts[item] = _option(item, is_exchanged=prices.evidence is None)
            elif whole and item not in self.parts:
                self._assign(item, whole)

    def amount_of(self, item: Item) -> Decimal | None:
        """The amount of an optional line, which the price set leaves out of its total."""
        return self._written.get((item.place, item.description), item.product) if item.remark == ALTERNATIVE else None

    def stated_totals(self) -> dict[BidPart, Decimal]:
        """The total of each part, base bid or alternate, for which the file states exactly one sum."""
        found: defaultdict[BidPart, list[Decimal]] = defaultdict(list)
        for each in self._sums:
            is_base = _BASE.search(each.label) and not (_NUMBERED.search(each.label) or _UNNUMBERED.search(each.label))
            part = BASE if is_base else alternate_named(each.label) if _OPENS.match(each.label) else None
            if part is not None and each.amount:
                found[part].append(each.amount)
        return {part: amounts[0] for part, amounts in found.items() if len(amounts) == 1}

    def _assign(self, item: Item, name: str) -> None:
        self.parts[item] = part = alternate_named(name) or BASE
        if _DEDUCTS.search(name):
            self.deducting.add(part)

    def _sheet_name(self, sheet: str) -> str:
        """The sheet's name, if it is an alternate's. Its closing sum may give the number that the name lacks."""
        labels = [each.label for each in self._sums if alternate_named(each.label)]
        if (part := alternate_named(sheet)) and part.name == "Alternate" and len(labels) == 1:
            return f"{labels[0]}, {sheet}"
        return sheet if part else ""

    def _by_labels(self) -> None:
        """Assigns items by the heading above them, or else by the sum that closes them.

        It reads the table's own rows, since the schedule reader may have taken such a heading for item text.
        """
        items = sorted(self._prices.reading.items, key=lambda item: (item.sheet, item.row), reverse=True)
        heading, since_sum = "", list[Item]()
        for each in [*self._labels, _END]:
            while items and (items[-1].sheet, items[-1].row) < each.place:
                since_sum.append(item := items.pop())
                if heading and (item.flag is Flag.OPTIONAL or _PLAINLY.search(heading)):
                    self._assign(item, heading)
            is_named = bool(_OPENS.match(each.label) and alternate_named(each.label))
            if says_sum(each.label):
                for item in since_sum if is_named and each is not self._sums[0] else ():
                    if item not in self.parts:
                        self._assign(item, each.label)
                heading, since_sum = "", []
            elif is_named or each.label.isupper() or _BASE.search(each.label):
                heading = each.label * is_named

    def _by_priced_headings(self) -> None:
        heading = None
        for item, following in zip_longest(self._prices.reading.items, self._prices.reading.items[1:]):
            if item.remark != ALTERNATIVE:
                heading = None
            elif alternate_named(item.description):
                is_unmeasured = not item.unit and item.quantity is None
                has_items = following and following.remark == ALTERNATIVE and not alternate_named(following.description)
                heading = item if is_unmeasured and has_items else None
                self.headings |= {item} if heading else set()
            elif heading:
                self._assign(item, heading.description)


def _option(item: Item, *, is_exchanged: bool) -> BidPart:
    """An alternate for a single line that the file keeps out of its total and does not number."""
    text = f"{item.section or ''} {item.description}"
    replaces_work = is_exchanged or bool(_REPLACES.search(text) and not _ADDS.search(text))
    return BidPart(one_line(item.description, 60), replaces_work)


def _labels(prices: PriceSet) -> Iterator[_Label]:
    """The table's rows that are no items: headings, sums and notes."""
    taken = {(item.sheet, item.row) for item in prices.reading.items}
    for part in prices.table_parts:
        for row in (row for row in part.rows if (part.table.sheet, row) not in taken):
            cells = part.table.grid.rows[row]
            texts = [cell for cell in cells if isinstance(cell, str) and 2 < len(cell) < 120 and not is_figure(cell)]
            if text := next(filter(says_sum, texts), texts[0] if texts else None):
                # A figure that can be read two ways proves no slip.
                values = {figure(cell_at(cells, c), mark) for c in part.pricing.amounts[:1] for mark in MARKS} - {None}
                is_plain = len(values) == len(part.pricing.amounts) == 1
                yield _Label((part.table.sheet, row), one_line(text), values.pop() if is_plain else None)
