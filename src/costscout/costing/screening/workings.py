"""A take-off row as its name and the figures that were multiplied, read from the row's own text."""

import math
import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from costscout.costing.baseline import Measurement

_FIGURE = r"(?:\d{1,15}(?:[.,]\d{1,15})?|\.\d{1,15})"
_PRODUCT = re.compile(rf"(?<![\w.,])\(?-?({_FIGURE}(?:\s*[×*x]\s*{_FIGURE}){{0,7}})\)?(?:\s*/\s*(1000|2000))?\s*$")
_LONGEST = 300


class Working(NamedTuple):
    name: str
    factors: tuple[Decimal, ...] = ()
    """Empty unless the text ends in a plain product that gives the row's quantity."""
    divisor: int = 1
    """1000 or 2000 where the row turns kg or lb into tons."""


@lru_cache(maxsize=65_536)
def working_of(row: Measurement) -> Working:
    text = row.description[-_LONGEST:]
    if found := _PRODUCT.search(text):
        factors = tuple(Decimal(each.replace(",", ".")) for each in re.findall(_FIGURE, found[1]))
        divisor = int(found[2] or 1)
        product = math.prod(factors, start=Decimal(1)) / divisor
        if abs(product - abs(row.quantity)) <= max(product / 200, Decimal("0.005")):
            return Working(text[: found.start()].strip(), factors, divisor)
    return Working(text)
