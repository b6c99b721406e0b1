"""Figures and ids as people type and paste them."""

import re
from decimal import Decimal

from costscout.costing.measures.currencies import codes_of, currency_pattern
from costscout.costing.measures.money import show_number
from costscout.costing.measures.numbers import is_ambiguous
from costscout.costing.measures.units import unit_key

_BEFORE_A_UNIT = re.compile(r"([\d.,'’\s-]+)([^\d.,'’\s-].*)")


def as_typed(value: object) -> str:
    """A number is written so that it can be read in one way only."""
    if isinstance(value, Decimal):
        return (text := show_number(value)) + "0" * is_ambiguous(text)
    return ", ".join(map(str, value)) if isinstance(value, tuple) else "" if value is None else str(value)


def without_unit(text: str, unit: str) -> str:
    """Strips the expected unit. Any other stays, so that the figure is refused."""
    found = _BEFORE_A_UNIT.fullmatch(text)
    return found[1].strip() if found and unit_key(found[2]) == unit_key(unit) else text


def without_currency(text: str, currency: str | None) -> str:
    """Strips the expected currency. Any other stays, as does one inside the figure (`1€50`), so that it is refused."""
    if (sign := currency_pattern().search(text)) is None or currency not in codes_of(sign[0]):
        return text
    before, after = text[: sign.start()].strip(), text[sign.end() :].strip()
    return text if after and before not in ("", "-") else before + after or text


def ids_in(text: str) -> list[str]:
    """The ids of proposals, such as `P1.1r1`, typed in any case."""
    return [name.capitalize() for name in re.findall(r"[^\s,;]+", text)]
