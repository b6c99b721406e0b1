"""Decimal figures: how they are stored, rounded and shown."""

import unicodedata
from decimal import ROUND_FLOOR, ROUND_HALF_UP, Context, Decimal
from typing import Annotated

from pydantic import AfterValidator, PlainSerializer

Figure = Annotated[Decimal, PlainSerializer(lambda value: format(value, "f"), return_type=str, when_used="json")]
"""A finite decimal, written to JSON as a string without an exponent."""


def as_code(currency: str) -> str:
    name = unicodedata.normalize("NFKC", currency).strip()
    return letters.upper() if len(letters := name.rstrip(".")) == 3 else name


Currency = Annotated[str, AfterValidator(as_code)]
"""A currency as typed, except that `eur` becomes `EUR`: totals are grouped by it, and it decides the rounding."""

_DECIMALS = dict.fromkeys(["CLP", "ISK", "JPY", "KRW", "PYG", "UGX", "VND", "XAF", "XOF", "XPF"], 0) | dict.fromkeys(
    ["BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"], 3
)

WIDE = Context(prec=120, rounding=ROUND_HALF_UP)
"""Enough digits that sums and products of figures are exact; the default 28 would round them, or raise."""


def round_money(amount: Decimal, currency: str | None = None) -> Decimal:
    """Half up, to the currency's minor unit (ISO 4217), which is the cent where the currency is unknown."""
    rounded = WIDE.quantize(amount, Decimal(1).scaleb(-_DECIMALS.get(currency or "", 2)))
    return WIDE.plus(rounded)  # -0.00 becomes 0.00


def round_rate(estimate: float, currency: str | None = None) -> Decimal:
    """An estimated rate to the currency's minor unit, but with at least two significant digits and at most four."""
    rounded = round_money(Decimal(f"{estimate:.4g}"), currency)
    return rounded if len(rounded.as_tuple().digits) > 1 else Decimal(f"{estimate:.2g}")


def show_money(amount: Decimal, currency: str | None = None) -> str:
    return f"{currency or ''} {round_money(amount, currency):,f}".lstrip()


def rough(amount: Decimal, *, down: bool = False) -> Decimal:
    """Rounds a forecast to three significant digits, without cents."""
    step = Decimal(1).scaleb(max(amount.adjusted() - 2, 0))
    return WIDE.plus(WIDE.quantize(amount.quantize(step, ROUND_FLOOR if down else ROUND_HALF_UP, WIDE), Decimal(1)))


def show_rough(amount: Decimal, currency: str | None = None) -> str:
    return f"{currency or ''} {rough(amount):,f}".lstrip()


def show_number(value: Decimal) -> str:
    """A quantity or rate as a model or a person would type it back: no separators, no trailing zeros."""
    return format(value.normalize(WIDE), "f")


def show_measure(quantity: Decimal, unit: str) -> str:
    """A quantity with its unit, in the form of `show_number`."""
    return f"{show_number(quantity)} {unit}".rstrip()


def show_quantity(quantity: Decimal, unit: str = "") -> str:
    """A quantity for a reader: with separators, and without trailing zeros."""
    return f"{quantity.normalize(WIDE):,f} {unit}".rstrip()
