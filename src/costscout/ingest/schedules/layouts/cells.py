"""Turning each row of a table into an item, for one bidder's columns."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import chain

from costscout.base.errors import UserError
from costscout.base.text import one_line
from costscout.costing.baseline import Component
from costscout.costing.measures.currencies import currencies_in, currencies_stated
from costscout.costing.measures.numbers import LARGEST, Mark, figure, has_digit, is_figure, multiplies_out
from costscout.costing.measures.units import unit_kind
from costscout.ingest.schedules.dates import stated_date
from costscout.ingest.schedules.grids.grid import UNCALCULATED, Row, cell_at, column_letters, text_at
from costscout.ingest.schedules.grids.headers import SEARCHED_ROWS
from costscout.ingest.schedules.items import Flag, Item, strongest
from costscout.ingest.schedules.layouts.decimal_marks import choose_marks
from costscout.ingest.schedules.layouts.sheet_tables import PriceColumns, SheetTable
from costscout.ingest.schedules.layouts.struck_cells import StruckCells
from costscout.ingest.schedules.rows.labels import flag_in, flag_in_remark, label_of
from costscout.ingest.schedules.source import Source
from costscout.ingest.schedules.vocabulary import is_taxed, mentions, phrases, tax_basis_in, words

_ERROR_VALUE = re.compile(r"#[A-Z/0]{3,}[!?]?$|#{3,}$|Err:\d+$|(?i:nan|-?inf(?:inity)?)$")
_BEGINS_LIKE_A_FIGURE = re.compile(r"\W{0,3}\d[^%]*$")
_QUANTITY_WITH_UNIT = re.compile(r"(.{0,30}\d)\s?([^\W\d]\S{0,7})")
_LONGEST_CODE = 24
_TITLE_ROWS = 20
_NOT_COUNTED = ("no_amount", "alternative", "optional", "deleted")
_PRICE_UNITS = {"100": 100, "1000": 1000, "1.000": 1000, "1,000": 1000}


class CellReader:
    def __init__(self, table: SheetTable, pricing: PriceColumns, source: Source, mark: Mark | None) -> None:
        self._grid, self._table, self._pricing, self._source = table.grid, table, pricing, source
        header = table.header
        self._text_columns = [table.texts.get(role) for role in ("code", "description", "unit", "section")]
        taken = table.used
        self._unknown_columns = [c for c, role in enumerate(header.roles) if role is None and c not in taken]
        self._remark_columns = [
            c for c in range(len(header.roles)) if header.role(c) in (None, "text") and c not in taken
        ]
        self._tick_columns = [c for c in self._remark_columns if flag_in(header.title(c)) is Flag.OPTIONAL]
        self._tax_columns = [c for c, title in enumerate(header.titles) if c not in pricing.columns and is_taxed(title)]
        self._struck_cells = StruckCells(table, pricing)
        self._discount = header.best("discount") if len(table.pricings) == 1 else None
        self._width = max((len(source_row) for source_row in self._file_header()), default=0)
        self.currency = self._find_currency()
        currency = source.options.currency or self.currency
        given = dict.fromkeys(pricing.columns, mark or "."), None
        self.marks, self.doubt = given if mark else choose_marks(table, pricing, source, currency)

    def read(self, indices: Sequence[int]) -> list[Item]:
        """One item for each row, headings and sums included. `account_for` tells them apart later."""
        self._faults: list[tuple[int, UserError]] = []
        items = [self._item(index) for index in indices]
        is_form = bool(self._pricing.rates) and not any(item.rate or item.amount for item in items)
        for column, fault in self._faults:
            if not (is_form and column in self._pricing.amounts):  # a blank form's formulas may fail until it is priced
                raise fault
        return items

    def taxes(self, items: Sequence[Item]) -> list[dict[Item, Decimal]]:
        """For each column of tax, the figure that each priced item has in it."""
        return [{item: self._tax_at(item.row, column) for item in items if item.amount} for column in self._tax_columns]

    @property
    def tax_basis(self) -> str | None:
        titles = [self._table.header.title(column) for column in self._pricing.prices]
        if any(map(is_taxed, titles)):
            return "including tax"
        return "excluding tax" if self._tax_columns and any(mentions(title, "net") for title in titles) else None

    @property
    def noted_tax_basis(self) -> str | None:
        """From a note above or below the table, unless the notes disagree. A row with a figure is no note."""
        rows = (row for row in (*self._titles(), *self._grid.rows[-10:]) if not any(map(is_figure, row)))
        noted = {tax_basis_in(str(cell)) for row in rows for cell in row} - {None}
        return noted.pop() if len(noted) == 1 else None

    def _titles(self) -> list[Row]:
        """The top of the sheet, and what stands just above the table."""
        rows, top = self._grid.rows, self._table.header.rows.start
        is_first = top <= SEARCHED_ROWS and not self._grid.pages
        return rows[:top] if is_first else rows[: min(top, _TITLE_ROWS)] + rows[max(top - 3, _TITLE_ROWS) : top]

    def _file_header(self) -> list[Row]:
        """The header rows, if the file is delimited text. Only there can a row be longer than its header."""
        is_delimited = self._grid.sheet is None and not self._grid.pages and not self._table.origins
        return [self._grid.rows[index] for index in self._table.header.rows] if is_delimited else []

    def _tax_at(self, index: int, column: int) -> Decimal:
        cell = cell_at(self._grid.rows[index], column)
        cell = cell.rstrip("% ") if isinstance(cell, str) else cell
        return figure(cell) or figure(cell, self.marks[self._pricing.prices[-1]]) or Decimal(0)

    def find_date(self, first: Sequence[int]) -> str | None:
        """The price date, from a column in the `first` row (contracts may differ) or from the titles above."""
        header, rows = self._table.header, self._grid.rows
        columns = (f"{header.title(c)}: {text_at(rows[index], c)}" for index in first for c in self._unknown_columns)
        titles = ("  ".join(map(str, row)) for row in self._titles())
        return stated_date([*columns, *titles])

    def _find_currency(self) -> str | None:
        """The currency in the price columns, or else in the titles above the table and the totals below it."""
        header, rows = self._table.header, self._grid.rows
        columns = [*self._pricing.prices, self._table.texts.get("currency")]
        cells = (cell_at(rows[index], column) for index in chain(header.rows, self._table.rows) for column in columns)
        stated = currencies_in({cell for cell in cells if isinstance(cell, str) and cell.strip("0123456789.,")})
        if len(stated) > 1:
            where = self._source.name + (f", sheet {self._grid.sheet}," if self._grid.sheet else "")
            raise UserError(f"{where} has prices in {' and '.join(sorted(stated))}: convert them to one currency")
        totals = (row for row in rows[-10:] if label_of(text_at(row, self._table.texts["description"])))
        stated = stated or currencies_stated(str(cell) for row in (*self._titles(), *totals) for cell in row)
        return stated.pop() if len(stated) == 1 else None

    def _item(self, index: int) -> Item:
        row, struck = self._struck_cells.read(index)
        code, description, unit, section = (text_at(row, column) for column in self._text_columns)
        quantity, rate, amount = self._pricing.read(row, self.marks)
        item = Item(self._grid.place(index), description, code or None, section or None, unit, quantity, rate, amount)
        item.sheet, item.row = self._table.sheet, index
        item.text = str(cell_at(row, self._table.texts.get("text")))
        if quantity is None:
            self._read_quantity_in_words(item, row)
        if rate and amount is None and self._is_measured_only_by_others(row):
            item.quantity = Decimal(0)  # Alone, its rate would pass for a lump sum.
        if not item.unit and not item.quantity and not rate and quantity == rate:
            item.quantity = item.rate = None  # a formula was copied into the row of a sum
        if not unit or item.quantity is None:
            self._settle_unit(item)
        if not (item.description and item.unit):
            self._gather_label(item, row)
        if self._grid.pages and amount is None and quantity and rate and abs(quantity * rate) >= LARGEST:
            item.rate, item.is_garbled = None, True  # telephone numbers, say
        elif amount is None:
            self._explain_missing_amount(item, row)
        item.flag = strongest(struck, self._grid.hidden_rows.get(index))
        if struck is Flag.PARTLY_STRUCK and quantity and rate and amount:
            item.rate = rate if multiplies_out(quantity, rate, amount) else None
        self._read_remarks(item, row)
        if self._width:
            self._check_width(item, row)
        self._divide_by_price_unit(item, row)
        if rate and cell_at(row, self._discount):
            self._deduct_discount(item, row, rate)
        if len(self._pricing.rates) > 1:
            item.build_up = tuple(
                Component(description=self._table.header.title(column), rate=share)
                for column in self._pricing.rates
                if (share := figure(cell_at(row, column), self.marks[column]))
            )
        return item

    def _is_measured_only_by_others(self, row: Row) -> bool:
        """Whether only another set has a quantity here. A change order has a final quantity, and none in the bid."""
        own = self._pricing.quantity
        others = (each.quantity for _, each in self._table.pricings)
        return own is not None and cell_at(row, own) == "" and any(is_figure(cell_at(row, each)) for each in others)

    def _settle_unit(self, item: Item) -> None:
        """Drops text that has run into the unit column, or takes a unit from the start of the description."""
        if item.quantity is None and item.unit:
            is_stray = bool(self._grid.pages) or (has_digit(item.unit) and not unit_kind(item.unit))
            has_more = item.code or item.rate is not None or item.amount
            if (is_stray and not has_more) or (self._grid.pages and is_figure(item.unit)):
                item.unit = ""  # the end of a line of text
        elif item.quantity is not None and not item.unit and "unit" not in self._table.texts:
            opening, _, rest = item.description.partition(" ")
            if rest[:1].isupper() and unit_kind(opening) in ("measured", "counted"):
                item.unit, item.description = opening, rest  # as Spanish bills have it

    def _read_remarks(self, item: Item, row: Row) -> None:
        """Adds remarks from other columns, such as `optional`, to the item's text, where they flag the row."""
        for column in self._remark_columns:
            if isinstance(remark := cell_at(row, column), str) and remark:
                if column in self._tick_columns and (remark in "✓✔☑☒" or words(remark) in phrases("yes")):
                    remark = self._table.header.title(column)
                if flag_in_remark(remark):
                    item.text = f"{remark}: {item.text}".strip(": ")

    def _read_quantity_in_words(self, item: Item, row: Row) -> None:
        """Reads a quantity cell such as `120 m`, or `Item` for a lump sum."""
        if self._pricing.quantity is None or not (text := text_at(row, self._pricing.quantity)):
            return
        if (parts := _QUANTITY_WITH_UNIT.fullmatch(text)) and (
            unit_kind(parts[2]) or (" " in text and len(parts[2]) < 5 and parts[2].isalpha())
        ):
            item.quantity, item.unit = figure(parts[1], self.marks[self._pricing.quantity]), item.unit or parts[2]
        elif item.description and unit_kind(text) == "lump":
            item.unit = item.unit or text

    def _gather_label(self, item: Item, row: Row) -> None:
        """Takes the description from other columns, since a heading or a sum's label may stand in any of them."""
        has_figures = item.quantity is not None or item.rate is not None
        if item.code and item.code != item.description:
            is_sentence = len(item.code) > _LONGEST_CODE or (" " in item.code and not item.description)
            if label_of(item.code) or (is_sentence and not has_figures):
                item.description, item.code = f"{item.code} {item.description}".strip(), None
        elif item.code and label_of(item.code):
            item.code = None
        if not item.description and not has_figures:
            texts = (one_line(cell) for cell in row if isinstance(cell, str) and cell and not is_figure(cell))
            item.description = " ".join(text for text in texts if text != item.code)
            item.unit = item.unit if item.code else ""

    def _explain_missing_amount(self, item: Item, row: Row) -> None:
        """Refuses a row whose amount depends on a cell that is meant as a figure and cannot be read."""
        is_item = bool(item.unit or item.code) or item.quantity is not None or item.rate is not None
        for column in self._pricing.columns:
            text = text_at(row, column)
            if not text or is_figure(cell_at(row, column)):
                continue
            if text == UNCALCULATED and column in self._pricing.amounts and self._follows_from_rate(item):
                continue
            is_error = bool(_ERROR_VALUE.match(text))
            if column == self._pricing.quantity:
                unreadable = item.quantity is None and item.rate is not None and (is_error or bool(has_digit(text)))
            elif item.quantity is not None and item.rate is not None:
                unreadable = False
                if column in self._pricing.amounts and any(mentions(text, name) for name in _NOT_COUNTED):
                    item.remark = f"marked {one_line(text, 30)!r} in place of an amount"
            elif is_item:
                unreadable = is_error or bool(_BEGINS_LIKE_A_FIGURE.match(text))
            else:
                unreadable = is_error and text not in item.description
            unreadable = unreadable and (bool(item.unit) or item.rate is not None or not label_of(item.description))
            if unreadable and self._grid.pages:
                item.is_garbled = True  # the fault may lie in how the page was cut into cells
            elif unreadable and text == UNCALCULATED:
                problem = "the formula has no stored result; open the workbook and save it"
                self._faults.append((column, self._refusal(item, column, problem)))
            elif unreadable:
                problem = f"{one_line(text, 40)!r} is not a number; correct the cell"
                self._faults.append((column, self._refusal(item, column, problem)))

    def _follows_from_rate(self, item: Item) -> bool:
        return bool(self._pricing.rates) and (item.quantity is not None or item.rate is not None)

    def _divide_by_price_unit(self, item: Item, row: Row) -> None:
        """Wholesalers price per 100 or 1,000, and say so in a column of its own."""
        if item.quantity and item.rate and item.amount:
            for column in self._unknown_columns:
                per = _PRICE_UNITS.get(text_at(row, column))
                if per and multiplies_out(item.quantity / per, item.rate, item.amount):
                    item.rate /= per

    def _deduct_discount(self, item: Item, row: Row, rate: Decimal) -> None:
        """Makes the rate the one that is paid, so that removing the line saves its amount and no more."""
        assert self._discount is not None
        text = text_at(row, self._discount)
        if not (percent := figure(text.rstrip("% "))):
            return
        if item.amount is not None:
            item.rate = None if item.quantity else rate
        elif "%" in text or ("%" in self._table.header.title(self._discount) and abs(percent) >= 1):
            item.rate = rate * (1 - abs(percent) / 100)
        else:
            raise self._refusal(item, self._discount, f"is {text} a share, a percentage or a sum? Add the amounts")

    def _check_width(self, item: Item, row: Row) -> None:
        """Refuses a row that is too long: an unquoted delimiter moves every figure after it to the next column."""
        width = self._width
        if not any(map(is_figure, row[width:])):
            return
        if not item.multiplies_to(item.amount):
            raise UserError(
                f"{self._source.name}, {item.place} has {len(row)} cells and the header has {width}: "
                "put quotation marks around the cell that holds the delimiter"
            )

    def _refusal(self, item: Item, column: int, problem: str) -> UserError:
        return UserError(
            f"{self._source.name}, {item.place}, column {column_letters(self._table.origin(column))}: {problem}"
        )
