"""Encodings, dates and numbers in exchange files, which many programs write in their own way."""

import re
from decimal import Decimal

from costscout.base.errors import UserError
from costscout.base.text import one_line
from costscout.costing.measures.currencies import currencies_in
from costscout.costing.measures.numbers import figure

_USUAL_LETTERS = re.compile("[áéíóúñçàèòäöüßÁÉÍÓÚÑÄÖÜ]|m[²³]")


def code_page(data: bytes) -> str:
    """The likelier code page of a file that names none. That should mean DOS, but Windows programs omit it too."""
    return max("cp850", "cp1252", key=lambda page: len(_USUAL_LETTERS.findall(data.decode(page, "replace"))))


def iso_date(text: str) -> str | None:
    """From an ISO date, DD.MM.YYYY or DDMMYY. BC3 may leave out the day, or the day and the month."""
    if not (
        found := re.fullmatch(r"([0-3]\d)\.?(0\d|1[0-2])\.?((?:19|20)?\d\d)", text.zfill(6 if len(text) < 7 else 8))
    ):
        return one_line(text, 40) or None
    day, month, year = found.groups()
    year = year if len(year) == 4 else ("19" if year >= "80" else "20") + year
    return "-".join(part for part in (year, month, day) if part != "00") if text.strip("0.") else None


def currency_of(*texts: str) -> str | None:
    return min(currencies_in(texts), default=None)


def damaged(name: str, error: Exception) -> UserError:
    return UserError(f"{name} is damaged ({one_line(str(error), 160)}): export it again")


def number_at(place: str, text: str) -> Decimal | None:
    # Most standards ask for a decimal point, and some programs write their country's comma.
    found = figure(text, "," if "," in text else ".")
    if found is None and text:
        raise UserError(f"{place}: {one_line(text, 40)!r} is not a number; export it again")
    return found
