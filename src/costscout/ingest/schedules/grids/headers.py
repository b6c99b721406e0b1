"""Finding the headers of a grid's tables, which may stand far down and run over several rows."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest

from costscout.costing.measures.currencies import currency_pattern
from costscout.costing.measures.numbers import is_figure
from costscout.costing.measures.units import unit_kind
from costscout.ingest.schedules.grids.grid import MOST_COLUMNS, Row
from costscout.ingest.schedules.vocabulary import FIGURE_ROLES, ColumnRole, is_taxed, mentions, role_of

SEARCHED_ROWS = 500

_MOST_ROWS = 4
_CORE_ROLES = {*FIGURE_ROLES, "code", "description", "unit"}
_FIELD = re.compile(r"([^\W\d][\w .]{2,24}):\s+(\S+(?: \S+)*)")
_COLUMN_NUMBER = re.compile(r"\(?(\d\d?)\b[\d\s()=*x×+./-]*")


@dataclass(eq=False)
class Header:
    """The titles of a table's columns. A table without titles has an empty header."""

    rows: range = range(0)
    titles: list[str] = field(default_factory=list)
    roles: list[ColumnRole | None] = field(default_factory=list)

    @classmethod
    def of(cls, rows: Sequence[Row], span: range) -> "Header":
        titles: list[str] = []
        roles: list[ColumnRole | None] = []
        for row in rows[span.start : span.stop]:
            if not numbers_columns(row):
                titles, roles = _joined(titles, roles, [" ".join(str(cell).split()) for cell in row[:MOST_COLUMNS]])
        # No bill has its prices ahead of its words. What stands there is the label of a total.
        for column in range(next((c for c, role in enumerate(roles) if role and role.name == "description"), 0)):
            if (role := roles[column]) and role.name in ("rate", "amount") and not role.exact:
                roles[column] = None
        for column in range(1, len(roles)):  # British bills head their amounts with a pound sign alone
            follows_rate = (before := roles[column - 1]) and before.name == "rate"
            if follows_rate and not roles[column] and currency_pattern().fullmatch(titles[column].rstrip(" .p")):
                roles[column] = ColumnRole("amount", exact=False)
        return cls(span, titles, roles)

    def title(self, column: int) -> str:
        return self.titles[column] if column < len(self.titles) else ""

    def role(self, column: int | None) -> str | None:
        return role.name if column is not None and column < len(self.roles) and (role := self.roles[column]) else None

    def columns(self, name: str) -> list[int]:
        """The columns with this role, from the left. Those with tax count only if there are no others."""
        columns = [column for column in range(len(self.roles)) if self.role(column) == name]
        return [column for column in columns if not is_taxed(self.titles[column])] or columns

    def best(self, name: str) -> int | None:
        return max(
            self.columns(name), key=lambda column: self.roles[column] == ColumnRole(name, exact=True), default=None
        )

    @cached_property
    def strength(self) -> int:
        """How many of a schedule's columns the header names, or 0 if it is no schedule's header."""
        roles = [role for role in self.roles if role and role.name in _CORE_ROLES]
        names = {role.name for role in roles}
        convincing = len(roles) >= 3 or any(role.exact for role in roles)
        return len(names) if len(names) >= 2 and names.intersection(FIGURE_ROLES) and convincing else 0


def find_headers(rows: Sequence[Row]) -> list[Header]:
    """The headers of all tables in these rows, from the top."""
    headers: list[Header] = []
    for index, row in enumerate(rows):
        if len(row) < 2 or (index >= SEARCHED_ROWS and any(map(is_figure, reversed(row)))) or not is_wordy(row):
            continue
        if headers and index < headers[-1].rows.stop:
            continue
        header = Header.of(rows, range(index, index + 1))
        if header.strength or not any(title.endswith(":") for title in header.titles):
            header = _extended(rows, header)
        if header.strength if not headers else _begins_table(rows, header, headers[-1]):
            if any(map(numbers_columns, rows[header.rows.stop : header.rows.stop + 1])):
                header.rows = range(index, header.rows.stop + 1)
            headers.append(header)
    return headers


def _extended(rows: Sequence[Row], header: Header) -> Header:
    """The header with the rows below it that finish its titles. The table's first heading is not such a row."""
    start = header.rows.start
    for stop in range(start + 2, min(start + _MOST_ROWS, len(rows)) + 1):
        if not any(header.roles) or (
            any(cell != "" for cell in rows[stop - 1][::-1]) and not _may_go_on(rows[stop - 1])
        ):
            break
        lower, both = Header.of(rows, range(stop - 1, stop)), Header.of(rows, range(start, stop))
        if lower.strength >= max(both.strength, header.strength + 2) and _count_prices(lower) >= _count_prices(both):
            break  # the upper row is a title
        names = sum(
            bool(role or mentions(title, "part")) for title, role in zip(lower.titles, lower.roles, strict=True)
        )
        is_finer = names > 1 and both.strength >= header.strength and both.roles != header.roles
        if is_finer or (both.strength > header.strength and is_wordy(rows[stop - 1])):
            header = both
    return header


def _may_go_on(row: Row) -> bool:
    filled = [cell for cell in row[:MOST_COLUMNS] if cell != ""]
    return sum(map(is_figure, filled)) * 4 < len(filled) and not any(
        unit_kind(str(cell)[:9]) == "measured" for cell in filled
    )


def _count_prices(header: Header) -> int:
    return len(header.columns("rate") + header.columns("amount"))


def _begins_table(rows: Sequence[Row], header: Header, last: Header) -> bool:
    """Whether a row among items is the header of another table. Two known words alone are not enough."""
    named = [role for role in header.roles if role]
    if header.strength > max(2, last.strength) or (header.strength > 2 and sum(role.exact for role in named) > 1):
        return True
    is_apart = header.rows.start > last.rows.stop + 1 and not any(cell != "" for cell in rows[header.rows.start - 1])
    is_whole = sum(role.exact for role in named) > 1 and header.strength >= last.strength
    return is_whole or (is_apart and len(named) > 2 and not any(map(is_figure, rows[header.rows.start])))


def unknown_header(rows: Sequence[Row]) -> Header:
    """The row of words above the first figures, in a language or wording that we mostly do not know."""
    for index, row in enumerate(rows[:SEARCHED_ROWS]):
        if sum(map(is_figure, row[:MOST_COLUMNS])) >= 3 and not numbers_columns(row):
            for above in reversed(range(index)):
                if is_wordy(rows[above]) and sum(cell != "" for cell in rows[above]) >= 4:
                    return Header.of(rows, range(above, above + 1 + numbers_columns(rows[above + 1])))
            break
    return Header()


def is_wordy(row: Row) -> bool:
    """Whether the row could be a header: several cells, and mostly words."""
    filled = [cell for cell in row[:MOST_COLUMNS] if cell != ""]
    return len(filled) >= 2 and sum(map(is_figure, filled)) * 4 < len(filled)


def field_in(lines: Iterable[str], role: str) -> str:
    """The value of a field such as `Contract ID: B-42780` in the titles above a table."""
    fields = (found for line in lines if ":" in line for found in _FIELD.findall(line[:1000]))
    return next((value for name, value in fields if role_of(name.split("  ")[-1]) == ColumnRole(role, exact=True)), "")


def numbers_columns(row: Row) -> bool:
    """Whether the row numbers the columns 1, 2, 3, as some programs do, perhaps with formulas such as `6=4*5`."""
    found = [_COLUMN_NUMBER.fullmatch(str(cell)) for cell in row[:MOST_COLUMNS] if cell != ""]
    numbers = [int(each[1]) for each in found if each]
    return len(numbers) == len(found) > 3 and numbers == sorted(set(numbers)) and numbers[-1] <= 2 * len(numbers)


def _joined(
    upper: list[str], known: list[ColumnRole | None], lower: list[str]
) -> tuple[list[str], list[ColumnRole | None]]:
    titles: list[str] = []
    roles: list[ColumnRole | None] = []
    spanning = ""
    for top, bottom in zip_longest(upper, lower, fillvalue=""):
        # A merged cell has its text in the first of its columns only.
        spanning = top or (spanning if bottom else "")
        titles.append(f"{spanning} {bottom}".strip())
        role = role_of(titles[-1])
        if role and role.name == "unit" and (above := role_of(spanning)) and above.name in ("rate", "amount"):
            role = ColumnRole("rate", exact=False) if bottom else role
        roles.append(role or role_of(bottom) or (known[len(roles)] if top else None))
    return titles, roles
