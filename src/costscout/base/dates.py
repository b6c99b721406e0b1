"""Dates as people write them. Where the day cannot be told from the month, both readings are given."""

import re
import unicodedata
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import Literal

from costscout.base.errors import UserError
from costscout.base.text import one_line

DateOrder = Literal["dmy", "mdy"]
DATE_ORDERS: tuple[DateOrder, DateOrder] = ("dmy", "mdy")

_MONTHS = (
    "january januar janvier enero gennaio janeiro",
    "february februar fevrier febrero febbraio fevereiro",
    "march marz mars marzo marco maart mrz",
    "april avril abril aprile",
    "may mai mayo maggio maio maj mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus augusti",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember desember decembre diciembre dicembre dezembro",
)
_TIME = re.compile(r"(?:t|[ ,]+(?:at )?)\d\d?:\d\d.*$")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_PART = re.compile(r"\d+|[a-z]+")
_FILLERS = ("st", "nd", "rd", "th", "of", "de", "er")
_YEARS = range(1950, 2100)
_LONGEST = 60  # characters


@lru_cache(maxsize=10_000)
def read_date(text: str, order: DateOrder) -> date | None:
    """The date, or None if the text is none. `order` is used only for a date like 08/06/2025."""
    plain = unicodedata.normalize("NFKD", text[:_LONGEST]).encode("ascii", "ignore").decode().lower().strip()
    parts = [part for part in _PART.findall(_WEEKDAY.sub("", _TIME.sub("", plain))) if part not in _FILLERS]
    if len(parts) == 1 and len(digits := parts[0]) == 8:
        parts = [digits[:4], digits[4:6], digits[6:]]
    if len(parts) != 3:
        return None
    if len(parts[0]) == 4 and parts[0].isdigit():
        year, month, day = parts
    elif parts[0].isalpha() or (order == "mdy" and parts[1].isdigit()):
        month, day, year = parts
    else:
        day, month, year = parts
    with suppress(ValueError):
        if len(year) in (2, 4) and (found := date(_year(int(year)), _month(month), int(day))).year in _YEARS:
            return found
    return None


def possible_dates(text: str) -> list[date]:
    """Each date that the text can mean, the earlier first."""
    return sorted({found for order in DATE_ORDERS if (found := read_date(text, order))})


def one_date(text: str) -> date:
    """Reads a date that a person typed, and refuses one that can be read in two ways."""
    found = possible_dates(text)
    if len(found) != 1:
        problem = f"can be {' or '.join(map(str, found))}" if found else "is no date"
        raise UserError(f"{one_line(text, 40)!r} {problem}: write it as year-month-day, such as 2025-08-06")
    return found[0]


def _year(number: int) -> int:
    return number if number > 99 else number + (1900 if number >= 70 else 2000)


def _month(name: str) -> int:
    if name.isdigit():
        return int(name)
    fitting = [number for number, names in enumerate(_MONTHS, 1) if len(name) > 2 and f" {name}" in f" {names}"]
    return fitting[0] if len(fitting) == 1 else 0
