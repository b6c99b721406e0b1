"""Writing a workbook row by row. Only a `Formula` is ever computed: a string stays text, whatever it begins with."""

import io
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import cache
from typing import Any, Literal
from urllib.parse import quote

from costscout.base.text import printable
from costscout.costing.measures.money import round_money

Style = Literal["text", "count", "number", "money", "percent"]

_LONGEST_TEXT = 32_000
_LINE_HEIGHT = 15
_MOST_LINES = 20
_LEFT: dict[str, object] = {"align": "left", "indent": 1}
_HEADER = {"bold": True, "font_color": "#FFFFFF", "bg_color": "#14594A"}


@dataclass(frozen=True)
class Column:
    title: str
    width: int
    style: Style = "text"


@dataclass(frozen=True)
class Formula:
    expression: str
    """Built from cell addresses and numbers alone, never from a document's or a model's text."""
    value: Decimal
    """Our own figure, which viewers that do not calculate show."""


@dataclass(frozen=True)
class Link:
    file: str
    """The name of a file that lies beside the workbook."""


Cell = str | int | Decimal | Formula | Link | None


@cache
def decimals_of(currency: str | None) -> int:
    return -int(round_money(Decimal(0), currency).as_tuple().exponent)


class Spreadsheet:
    def __init__(self, title: str, created: str, rename: Callable[[str], str] = str) -> None:
        """`created` is a recorded time, so the same records give the same bytes. All text goes through `rename`."""
        from xlsxwriter import Workbook

        self.rename = rename
        self._buffer = io.BytesIO()
        self._book = Workbook(self._buffer, {"in_memory": True})
        self._book.set_properties({"title": printable(title), "created": datetime.fromisoformat(created)})
        self._formats: dict[tuple[object, ...], Any] = {}

    def sheet(self, name: str, columns: Sequence[Column], *, filtered: bool = False) -> "Worksheet":
        """A sheet with its header row. `name` must be ours: few characters are allowed in one."""
        return Worksheet(self, self._book.add_worksheet(name), columns, filtered)

    def format(self, **properties: object) -> Any:
        key = tuple(properties.items())
        if key not in self._formats:
            self._formats[key] = self._book.add_format({"valign": "top", **properties})
        return self._formats[key]

    def to_bytes(self) -> bytes:
        self._book.close()
        return self._buffer.getvalue()


class Worksheet:
    def __init__(self, book: Spreadsheet, worksheet: Any, columns: Sequence[Column], filtered: bool) -> None:
        self._book, self._worksheet, self._columns, self._filtered = book, worksheet, columns, filtered
        self._known_formats: dict[tuple[str | None, bool], tuple[Any, list[Any]]] = {}
        self.next_row = 2
        """Counted from 1, as in a cell's address."""
        worksheet.freeze_panes(1, 0)
        worksheet.repeat_rows(0)
        worksheet.set_landscape()
        worksheet.fit_to_pages(1, 0)
        for index, column in enumerate(columns):
            worksheet.set_column(index, index, column.width + 3)  # with room for the indent
            side = _LEFT if column.style == "text" else {"align": "right"}
            worksheet.write_string(0, index, column.title, book.format(**_HEADER, **side, text_wrap=True))
        self._make_room(0, max(math.ceil(len(column.title) / column.width) for column in columns))

    def freeze_columns(self, count: int) -> None:
        self._worksheet.freeze_panes(1, count)

    def add(self, *cells: Cell, currency: str | None = None, bold: bool = False) -> int:
        """Appends a row and returns its number. `currency` decides how many decimals money has."""
        sheet, row, lines = self._worksheet, self.next_row - 1, 1
        self.next_row += 1
        text_format, number_formats = self._formats(currency, bold)
        for index, cell in enumerate(cells):
            if cell is None:
                continue
            if isinstance(cell, str):
                sheet.write_string(row, index, _plain(self._book.rename(cell)), text_format)
                if len(cell) > (width := self._columns[index].width):
                    lines = max(lines, math.ceil(len(cell) / width))
            elif isinstance(cell, Formula):
                sheet.write_formula(row, index, cell.expression, number_formats[index], float(cell.value))
            elif isinstance(cell, Link):
                link = self._book.format(**_LEFT, underline=True, font_color=_HEADER["bg_color"])
                sheet.write_url(row, index, f"external:{quote(cell.file)}", link, _plain(cell.file))
            else:
                sheet.write_number(row, index, float(cell), number_formats[index])
        self._make_room(row, lines)
        if self._filtered:
            sheet.autofilter(0, 0, row, len(self._columns) - 1)
        return row + 1

    def _formats(self, currency: str | None, bold: bool) -> tuple[Any, list[Any]]:
        """The format of text, and that of a number in each column."""
        if (currency, bold) not in self._known_formats:
            # The quote prefix keeps it text even after someone has edited the cell.
            text = self._book.format(**_LEFT, bold=bold, text_wrap=True, quote_prefix=True)
            numbers = [
                self._book.format(bold=bold, num_format=_number_format(e.style, currency)) for e in self._columns
            ]
            self._known_formats[currency, bold] = text, numbers
        return self._known_formats[currency, bold]

    def _make_room(self, row: int, lines: int) -> None:
        """Not every program fits a row to its wrapped text, so its height is set here. `row` counts from 0."""
        if lines > 1:
            self._worksheet.set_row(row, _LINE_HEIGHT * min(lines, _MOST_LINES))


def _number_format(style: Style, currency: str | None) -> str:
    money = f"#,##0.{'0' * decimals_of(currency)}".rstrip(".")
    return {"count": "#,##0", "number": "#,##0.00####", "money": money, "percent": "0.0%"}.get(style, "General")


def _plain(text: str) -> str:
    text = text[:_LONGEST_TEXT]
    text = text if text.isprintable() else printable(text)
    # XlsxWriter takes a string between <r> and </r> for rich text, and writes it as XML without escaping it.
    return text + " " if text.endswith("</r>") else text
