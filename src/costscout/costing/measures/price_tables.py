"""The prices in a table, whose currency, scale and unit may stand in its caption, its heading or another cell."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import combinations

from costscout.costing.measures.currencies import CURRENCY_IN_PROSE
from costscout.costing.measures.numbers import multiplies_out
from costscout.costing.measures.price_units import units_of
from costscout.costing.measures.prices import EXTRA_OVER, WrittenPrice, column_of_prices, figures_in, prices_in
from costscout.costing.measures.units import LUMP_SUM, unit_kind

TAX = r"(vat|gst|sales tax|mva|moms|mwst|ust|iva)\b"
_NOT_A_PRICE = re.compile(
    r"%(?!\s*(VAT|GST|tax|MwSt|mva))|\b((?<!after )discount|rebate|saving|differen\w+|old|previous|valid|date|code"
    rf"|index|factor)\b|\b(ref|no|nr)\W*$|^(?:amount of )?{TAX}",
    re.IGNORECASE,
)
_TOTAL = re.compile(r"\b(total|amount|sum\w*|ext(ension|ended)?|gesamt\w*|gp|betrag|beløp|importe|montant)\b", re.I)
_A_PART = re.compile(r"(material|labou?r|plant|install\w*|supply|lohn|stoff)", re.IGNORECASE)
_UNIT = re.compile(r"(units?|uom|u/m|einheit|me|enhet|enh|unidad|ud|unité|per)\.?", re.IGNORECASE)


def prices_in_table(table: str, currency: str | None) -> Iterator[WrittenPrice]:
    """The first two lines are the table's caption and its heading. Either may be empty."""
    caption, head, *rows = table.split("\n")
    offset, stated = len(caption) + len(head) + 2, column_of_prices(caption)
    for row in rows:
        for price in _row_prices(head, row, currency, stated):
            yield replace(price, start=price.start + offset, end=price.end + offset)
        offset += len(row) + 1


def _row_prices(head: str, row: str, currency: str | None, stated: WrittenPrice | None) -> Iterator[WrittenPrice]:
    titles, cells = [text for _, text in _cells(head)], _cells(row)
    # Printed tables have no empty cells, and their figures stand on the right.
    titles = ([""] * len(cells) + titles)[-len(cells) :] if "|" not in row else titles + [""] * len(cells)
    columns = list(zip(titles, cells, strict=False))
    units = [text for title, (_, text) in columns if text and (_UNIT.fullmatch(title) or unit_kind(text))]
    unit = units_of(re.sub(r"^(per|/)\s*", "", units[0])) if units else ()
    figures = {start: figure for start, text in cells if (figure := _lone_figure(text, currency))}
    own_sign = next((text for _, text in cells if re.fullmatch(CURRENCY_IN_PROSE, text) and not unit_kind(text)), None)
    if stated:
        unit, own_sign = unit or stated.per, own_sign or stated.sign
    has_whole = any(column_of_prices(title) and not _A_PART.match(title) and not _is_total(title) for title in titles)
    rate = _factor_of_a_total(figures) if unit else None
    for title, (start, text) in columns:
        column, is_total = column_of_prices(title), _is_total(title)
        if _NOT_A_PRICE.search(title) and (column or start in figures):
            continue
        prices = [] if re.fullmatch(r"\(.*\)", text) else prices_in(text, currency)  # Brackets make it negative.
        if not prices and (column or is_total or (start == rate and not title)) and start in figures:
            prices = figures_in(text, currency)
        for price in prices:
            scale = max(each.value if each else Decimal(1) for each in (column, stated))
            yield WrittenPrice(
                price.value * scale,
                price.start + start,
                price.end + start,
                price.sign or (column.sign if column else None) or own_sign,
                price.per or ((LUMP_SUM,) if is_total else (column.per if column else ()) or unit),
                price.upper_end and price.upper_end * scale,
                is_extra=bool(
                    EXTRA_OVER.search(row) or (column and column.is_extra) or (has_whole and _A_PART.match(title))
                ),
            )


def _is_total(title: str) -> bool:
    return bool(_TOTAL.search(title)) and not re.search(r"unit|rate|/|\bper\b", title, re.IGNORECASE)


def _cells(row: str) -> list[tuple[int, str]]:
    """The row's cells, each with its offset in the row."""
    pattern = r"(?<=\|)(?:\\\||[^|])*(?=\|)" if "|" in row else r"\S+(?: \S+)*"
    fenced = f"{'' if row.lstrip().startswith('|') else '|'}{row}|" if "|" in row else row
    shift = len(fenced) - len(row) - ("|" in row)
    found = re.finditer(pattern, fenced)
    return [(each.start() - shift + len(each[0]) - len(each[0].lstrip()), each[0].strip()) for each in found]


def _lone_figure(text: str, currency: str | None) -> Decimal | None:
    """The value of a cell that holds only one number or one range, perhaps with its unit."""
    if re.fullmatch(r"[*_]*\d[\d.,'’ \u00a0\u202f]*(?:[-–] ?[\d.,]*)?[kKM]?[*_]*(?: ?(?:/|per ).*)?", text):
        return next((figure.value for figure in figures_in(text, currency)), None)
    return None


def _factor_of_a_total(figures: dict[int, Decimal]) -> int | None:
    """The offset of the rate in a row without a heading: the second factor in quantity × rate = amount."""
    for quantity, rate, amount in combinations(list(figures)[-5:], 3):
        if multiplies_out(figures[quantity], figures[rate], figures[amount]):
            return rate
    return None
