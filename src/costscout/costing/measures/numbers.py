"""Figures as people write them, and the arithmetic that tells a right reading from a wrong one."""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from typing import Literal

from costscout.costing.measures.currencies import currency_pattern

Cell = str | Decimal
"""A spreadsheet stores numbers as numbers; everything else is text. An empty cell is `""`."""
Mark = Literal[".", ","]
"""The decimal mark."""
MARKS: tuple[Mark, Mark] = (".", ",")

LARGEST = Decimal(10) ** 15
CENT = Decimal("0.01")

_LONGEST = 48  # characters
_SPELLINGS = str.maketrans("−–—‐‑’´`\u00a0\u202f\u2009", "-----'''   ", "*†‡¹²³⁴\u200b\u200e\u200f\ufeff")
_FORCED_TEXT = re.compile(r"^'|^=\"(.*)\"$")
_NO_CENTS = re.compile(r"(?<=\d)([.,:])--?$")
_SIGNED = re.compile(r"\((?P<bracketed>.+)\)|-(?P<leading>.+)|(?P<trailing>.+?)(?:-|CR)|\+?(?P<positive>.+)")


def _unsigned(mark: str, grouping: str) -> re.Pattern[str]:
    # Groups are of three digits, or of two ahead of the last, as in India.
    grouped = rf"[1-9]\d{{0,2}}([{grouping} '])(?:(?:\d{{3}}\1)*|(?:\d\d\1)+)\d{{3}}"
    return re.compile(rf"(?=[{mark}]?\d)(?:{grouped}|\d*)(?:[{mark}]\d*)?(?:[eE][-+]?\d\d?)?", re.ASCII)


_UNSIGNED = {".": _unsigned(".", ","), ",": _unsigned(",", ".")}
_PLAIN = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
_UNMISTAKABLE = re.compile(r"[0-9]{1,14}(?:\.[0-9]{1,2})?")  # most figures, so it is worth a short cut
has_digit = re.compile(r"\d").search


@lru_cache(maxsize=50_000)
def _readings(text: str) -> tuple[Decimal | None, Decimal | None]:
    """The text's value with a decimal point, and with a decimal comma."""
    if len(text) > _LONGEST or not has_digit(text):
        return None, None
    if _UNMISTAKABLE.fullmatch(text):
        return (value := Decimal(text)), None if "." in text else value
    negative = False
    if not (text[0].isdigit() and text[-1].isdigit() and text.isascii()):
        text = currency_pattern().sub("", _FORCED_TEXT.sub(r"\1", text).translate(_SPELLINGS)).strip()
        signed = _SIGNED.fullmatch(_NO_CENTS.sub(lambda dash: dash[1].strip(":"), text))
        if not signed or not signed.lastgroup:
            return None, None
        text, negative = signed[signed.lastgroup].strip(), signed.lastgroup != "positive"
    return _value(text, ".", negative), _value(text, ",", negative)


def _value(text: str, mark: Mark, negative: bool) -> Decimal | None:
    if not _UNSIGNED[mark].fullmatch(text) or (value := Decimal(text.translate(_PLAIN[mark]))) >= LARGEST:
        return None
    return -value if negative else value


def figure(cell: Cell, mark: Mark = ".") -> Decimal | None:
    """The cell's value. `mark` settles only what could be read either way, such as `1.250`."""
    if isinstance(cell, Decimal):
        return cell
    with_point, with_comma = _readings(cell)
    return with_comma if with_point is None or (mark == "," and with_comma is not None) else with_point


def possible_values(text: str) -> set[Decimal]:
    """What a typed figure can mean: nothing, one value, or two, as `1.250` can."""
    return {value for value in _readings(text.strip()) if value is not None}


def number_in_prose(digits: str, mark: str | None) -> Decimal | None:
    """When no mark settles 547.308, the larger reading is taken: as a new rate, it cannot overstate a saving."""
    if mark is None:
        return max(possible_values(digits), default=None)
    return figure(digits, "," if mark == "," else ".")


def is_figure(cell: Cell) -> bool:
    return figure(cell) is not None


def is_ambiguous(cell: Cell) -> bool:
    return figure(cell, ".") != figure(cell, ",")


def marks_shown(cells: Iterable[Cell]) -> set[Mark]:
    """The decimal marks that the cells prove, where a cell can be read with only one of the two."""
    readings = (_readings(cell) for cell in cells if isinstance(cell, str))
    return {"," if point is None else "." for point, comma in readings if (point is None) != (comma is None)}


def grouping_mark(amount: str) -> Mark:
    """The decimal mark of a file that has this ambiguous amount: money is not given to three decimals."""
    return "." if "," in amount else ","


def multiplies_out(quantity: Decimal, rate: Decimal, amount: Decimal) -> bool:
    """Whether quantity × rate gives the amount, signs apart, allowing for factors that are shown rounded."""
    product, amount = abs(quantity * rate), abs(amount)
    difference = abs(product - amount)
    return (
        difference <= CENT or difference <= amount / 200 or (difference <= 50 * CENT and amount % 1 == 0 and amount > 9)
    )
