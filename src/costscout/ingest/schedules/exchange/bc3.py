"""FIEBDC-3 (BC3), the Spanish exchange format: a tree of concepts with texts, build-ups and take-offs."""

import re
from decimal import ROUND_HALF_UP, Decimal
from itertools import product

from costscout.base.decoding import decode
from costscout.base.errors import UserError
from costscout.base.text import one_line
from costscout.costing.baseline import Component
from costscout.costing.measures.money import show_number
from costscout.ingest.schedules.exchange.bc3_records import Bc3Records, Concept, Use
from costscout.ingest.schedules.exchange.conventions import code_page, iso_date
from costscout.ingest.schedules.items import Item, Reading, checked, total_of
from costscout.ingest.schedules.priceset import PriceSet
from costscout.ingest.schedules.reconciling import missed_subtotal
from costscout.ingest.schedules.source import Source

MOST_PARTS = 1_000_000
MOST_LEVELS = 40

_CHARSET = re.compile(rb"~V\|(?:[^|~]*\|){4}\s*(850|437|ANSI)")
_CUT_LENGTHS = range(39, 65)


def read_bc3(data: bytes, source: Source) -> list[PriceSet]:
    named = _CHARSET.search(data)
    page = f"cp{named[1].decode()}".replace("ANSI", "1252") if named else code_page(data)
    text, notices = decode(data, source.options.encoding, declared=page)
    records = Bc3Records(text, source.name)
    root = _root(records)
    reading = _BudgetReader(records).read(root)
    reading.notes += notices
    named_markups = zip(("overhead", "profit", "discount", "VAT"), records.percentages[1:], strict=False)
    if markups := [f"{name} {show_number(value)}%" for name, value in named_markups if value]:
        reading.notes.append(f"The file names markups that are not in the lines: {', '.join(markups)}.")
    return [PriceSet(source, root.summary or root.code, reading)] if reading.items else []


def _root(records: Bc3Records) -> Concept:
    used = {use.concept for concept in records.concepts.values() for use in concept.uses}
    loose = [concept for concept in records.concepts.values() if concept not in used]
    tops = [concept for concept in loose if concept.uses and concept.hashes]
    marked = [concept for concept in records.concepts.values() if concept.uses and concept.hashes >= 2]
    if marked or len(tops) == 1:
        return (marked or tops)[0]
    # Loose chapters are the chapters of one budget. Loose items have no quantities: they are a rate book.
    parts = tops or [concept for concept in loose if concept.summary]
    return Concept(summary=records.name, uses=[Use(part, Decimal(bool(tops)), 0) for part in parts])


def _is_chapter(concept: Concept) -> bool:
    """A `#` marks a chapter, but some programs mark only the upper levels."""
    is_built_up = any(use.concept.is_resource or _mask(use.concept) is not None for use in concept.uses)
    return bool(concept.hashes or (concept.uses and not (concept.unit or concept.price or is_built_up)))


def _mask(concept: Concept) -> str | None:
    """The code's start before `%` or `&`. Such a concept is a percentage of the earlier parts with that start."""
    before, *rest = re.split("[%&]", concept.code, maxsplit=1)
    return before if rest else None


class _BudgetReader:
    def __init__(self, records: Bc3Records) -> None:
        self._records = records
        self._reading = Reading(currency=records.currency, tax_basis="excluding tax")
        self._figures: dict[Item, tuple[Decimal, Decimal]] = {}
        self._built_up: dict[Concept, Decimal | None] = {}
        self._subtotals: list[tuple[str, list[Item], Decimal]] = []
        self._visits = 0

    def read(self, root: Concept) -> Reading:
        reading, records = self._reading, self._records
        self._add_chapter([root], "", Decimal(1))
        chapters = [(use.concept.price or 0) * use.quantity * _is_chapter(use.concept) for use in root.uses]
        stated = reading.stated_total = root.price or (Decimal(sum(chapters)) if chapters and all(chapters) else None)
        # Rates may hold the indirect cost already, quantities may count only as far as they are shown, and budgets in
        # pesetas have whole amounts. The stated total tells which kind of program wrote this file.
        may_be_whole = stated and stated % 1 == 0 and records.currency != "EUR"
        decimals = (records.amount_decimals, 0 if may_be_whole else records.amount_decimals)
        ways = list(dict.fromkeys(product((records.percentages[0] or Decimal(0), Decimal(0)), (False, True), decimals)))
        way = min(ways, key=lambda way: abs(self._price(*way) - stated)) if stated else ways[0]
        self._price(*way)
        if indirect := way[0]:
            reading.notes.append(f"Rates include the file's {show_number(indirect)}% for indirect cost.")
        reading.suspects = [suspect for subtotal in self._subtotals for suspect in missed_subtotal(*subtotal)]
        reading.price_date = iso_date(root.date)
        return reading

    def _price(self, indirect: Decimal, rounds_quantity: bool, places: int) -> Decimal:
        for item, (quantity, rate) in self._figures.items():
            item.quantity = self._rounded(quantity, self._records.quantity_decimals) if rounds_quantity else quantity
            item.rate = self._rounded(self._rounded(rate) * (100 + indirect) / 100) if indirect else rate
            item.amount = self._rounded(item.quantity * item.rate, places)
        return total_of(self._figures)

    def _check_size(self, concept: Concept, depth: int) -> None:
        self._visits += 1 + len(concept.uses)
        if depth > MOST_LEVELS or self._visits > MOST_PARTS:
            raise UserError(
                f"{self._records.name}: {one_line(concept.code, 40)} contains itself, or the budget has more than "
                f"{MOST_LEVELS} levels or {MOST_PARTS:,} items and parts of items; export it again"
            )

    def _add_chapter(self, path: list[Concept], number: str, times: Decimal) -> None:
        chapter, items = path[-1], self._reading.items
        first, section = len(items), " > ".join(above.summary or above.code for above in path[1:]) or None
        place = f"chapter {number[:-1]}" if number else "preamble"
        if (text := self._text(chapter)) and one_line(text) != chapter.summary:
            items.append(Item(place, chapter.summary or chapter.code, section=section, text=text, remark="note"))
        for position, use in enumerate(chapter.uses, 1):
            self._check_size(use.concept, len(path))
            if _is_chapter(use.concept):
                self._reading.rows_left_out["heading"] += 1
                self._add_chapter([*path, use.concept], f"{number}{position}.", times * (use.quantity or 1))
            else:
                items.append(self._item(use, f"item {number}{position}", section, times))
        if number and chapter.price:
            self._subtotals.append((place, items[first:], chapter.price * times))

    def _item(self, use: Use, place: str, section: str | None, times: Decimal) -> Item:
        concept, opening = use.concept, one_line(use.concept.text, 200)
        # Some programs make the summary by cutting the text off, so that different items share one.
        is_cut = opening.startswith(concept.summary) and len(concept.summary) in (0, *_CUT_LENGTHS)
        item = Item(place, (opening if is_cut else concept.summary) or concept.code, concept.code, section)
        # Some leave the quantity at its default and give it with the take-off only.
        item.quantity = times * (use.measured if use.quantity == 1 and use.measured else use.quantity)
        item.unit, item.text, item.take_off = concept.unit, self._text(concept), use.take_off
        item.build_up = tuple(map(self._component, concept.uses))
        if (rate := self._rate(concept)) is not None:
            self._figures[item] = item.quantity, rate
        return item

    def _text(self, concept: Concept) -> str:
        clauses = (f"{self._records.headings.get(code, code)}: {text}" for code, text in concept.clauses.items())
        return "\n\n".join(filter(None, [concept.text, *clauses]))

    def _component(self, use: Use) -> Component:
        part, is_percentage = use.concept, _mask(use.concept) is not None
        return Component(
            description=part.summary or part.code,
            code=part.code,
            unit="%" if is_percentage else part.unit,
            quantity=use.quantity * 100 if is_percentage else use.quantity,
            rate=None if is_percentage else self._rate(part),
        )

    def _rate(self, concept: Concept, depth: int = 0) -> Decimal | None:
        """The concept's own price, or else that of its parts."""
        if not concept.price and concept not in self._built_up:
            self._check_size(concept, depth)
            costs: list[tuple[str, Decimal]] = []
            for use in concept.uses:
                if (mask := _mask(use.concept)) is None:
                    base = self._rate(use.concept, depth + 1) or Decimal(0)
                else:
                    base = sum((cost for earlier, cost in costs if earlier.startswith(mask)), Decimal(0))
                costs.append((use.concept.code, self._rounded(use.quantity * base)))
            self._built_up[concept] = sum(cost for _, cost in costs) or concept.price
        return concept.price or self._built_up[concept]

    def _rounded(self, value: Decimal, places: int | None = None) -> Decimal:
        step = Decimal(1).scaleb(-(self._records.rate_decimals if places is None else places))
        return checked(value, self._records.name).quantize(step, ROUND_HALF_UP)
