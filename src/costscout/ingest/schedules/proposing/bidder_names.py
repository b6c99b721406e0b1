"""The names of bidders whose columns stand side by side."""

import re
from collections import Counter
from collections.abc import Sequence

from costscout.ingest.schedules.grids.grid import Grid, column_letters, text_at
from costscout.ingest.schedules.grids.headers import Header
from costscout.ingest.schedules.layouts.sheet_tables import PriceColumns
from costscout.ingest.schedules.vocabulary import ColumnRole, mentions, role_of

_TITLE_ROWS = 12
_RANK = re.compile(r"^\(\d\d?\) ")


def name_pricings(grid: Grid, header: Header, pricings: Sequence[PriceColumns]) -> list[str]:
    """A name for each bidder's columns, from the nearest row at or above the header that tells them apart."""
    users = Counter(column for pricing in pricings for column in pricing.columns)
    owned = [
        [column for column in pricing.columns if users[column] == 1 and (len(pricings) > 1 or column in pricing.prices)]
        for pricing in pricings
    ]
    letters = [f"column {column_letters(pricing.columns[-1])}" * (len(pricings) > 1) for pricing in pricings]
    found = []
    for row in reversed(grid.rows[max(header.rows.start - _TITLE_ROWS, 0) : header.rows.stop]):
        names = [next(filter(_is_name, (text_at(row, column) for column in own)), "") for own in owned]
        is_ranked = any(map(_RANK.match, names))
        if 2 - is_ranked <= len(set(names) - {""}) == len(names) - names.count(""):
            found.append([_RANK.sub("", name) or letter for name, letter in zip(names, letters, strict=True)])
    # An address or "Bidder 2" may stand nearer to the header than the name.
    best = max(found, key=lambda names: sum(map(_is_like_a_firm, names)) * 2 > len(names), default=letters)
    return _without_shared_title(best)


def _without_shared_title(names: list[str]) -> list[str]:
    """`Acme` and `Bolt` for `Acme unit price` and `Bolt unit price`."""
    split = [name.split() for name in names]
    for count in range(min(map(len, split)) - 1, 0, -1) if len(names) > 1 else ():
        for title, rest in ((slice(-count, None), slice(-count)), (slice(count), slice(count, None))):
            titles = {" ".join(each[title]) for each in split}
            if len(titles) == 1 and role_of(titles.pop()) in (ColumnRole("rate", True), ColumnRole("amount", True)):
                bare = [" ".join(each[rest]).strip(" -–:()") for each in split]
                return bare if all(map(_is_name, bare)) else names
    return names


def _is_name(text: str) -> bool:
    return any(map(str.isalpha, text)) and not ((role := role_of(text)) and role.exact)


def _is_like_a_firm(name: str) -> bool:
    return mentions(name, "firm") or mentions(name, "estimate")
