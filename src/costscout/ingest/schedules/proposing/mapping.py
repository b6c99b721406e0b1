"""The user's own column mapping: `--columns description=B,quantity=D,rate=E`."""

import re

from costscout.base.errors import UserError
from costscout.ingest.schedules.grids.grid import column_letters, column_number
from costscout.ingest.schedules.grids.headers import Header
from costscout.ingest.schedules.layouts.layout import TEXT_ROLES
from costscout.ingest.schedules.layouts.sheet_tables import PriceColumns
from costscout.ingest.schedules.vocabulary import FIGURE_ROLES, words

_MAPPABLE = (*FIGURE_ROLES, *TEXT_ROLES)
_NO_SUCH_COLUMN = -1


def parse_mapping(mapping: str, header: Header, width: int) -> dict[str, int]:
    titles = {words(title): column for column, title in reversed(list(enumerate(header.titles))) if title}
    columns: dict[str, int] = {}
    for entry in mapping.split(","):
        role, _, name = (part.strip() for part in entry.partition("="))
        if role.lower() not in _MAPPABLE or not name:
            raise UserError(
                f"the column mapping cannot use {entry.strip()!r}: "
                "write ROLE=COLUMN, as in description=B,quantity=D,rate=E. "
                f"The roles are {', '.join(_MAPPABLE)}",
                options=["columns"],
            )
        if re.fullmatch(r"[1-9][0-9]{0,3}", name):
            column = int(name) - 1
        elif words(name) in titles and not re.fullmatch("[A-Z]", name):
            column = titles[words(name)]
        elif re.fullmatch("[A-Za-z]{1,2}", name):
            column = column_number(name)
        else:
            column = _NO_SUCH_COLUMN  # on this sheet; another may have it
        column = column if column < max(width, len(header.titles)) else _NO_SUCH_COLUMN
        if column in columns.values() and column != _NO_SUCH_COLUMN:
            raise UserError(
                f"the column mapping gives column {column_letters(column)} two roles: give each its own column",
                options=["columns"],
            )
        columns[role.lower()] = column
    return columns


def apply_mapping(
    texts: dict[str, int], pricings: list[PriceColumns], given: dict[str, int]
) -> tuple[dict[str, int], list[PriceColumns]]:
    """Overrides the columns that were found with the user's.

    A found column that the user gave another role is dropped.
    """
    if _NO_SUCH_COLUMN in given.values():
        return texts, []
    named = set(given.values())
    texts = {role: column for role, column in texts.items() if column not in named}
    texts |= {role: column for role, column in given.items() if role in TEXT_ROLES}
    prices = {given[role] for role in ("rate", "amount") if role in given}
    if prices:
        pricings = [pricing for pricing in pricings if prices & set(pricing.prices)][:1] or [
            PriceColumns(pricings[0].quantity if pricings else None)
        ]

    def columns(role: str, found: tuple[int, ...]) -> tuple[int, ...]:
        return (given[role],) if role in given else tuple(column for column in found if column not in named)

    return texts, [
        PriceColumns(
            given.get("quantity", None if pricing.quantity in named else pricing.quantity),
            columns("rate", pricing.rates),
            columns("amount", pricing.amounts),
        )
        for pricing in pricings or [PriceColumns(None)]
    ]
