"""A layout: how to read a file's grids. It holds no figures, so it can be saved, edited and proposed by anyone."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from costscout.base.decoding import decode
from costscout.base.errors import UserError
from costscout.base.frozen import Frozen
from costscout.base.text import listed, one_line
from costscout.ingest.schedules.grids.grid import Grid, column_letters, column_number

TEXT_ROLES = ("code", "description", "unit", "text", "section", "contract", "bidder", "currency")

_MOST_BYTES = 1 << 20
_COLUMN = re.compile(
    r"(?P<filled>\^)?(?P<negated>-)?(?P<columns>[A-Z]{1,3}(?:\+[A-Z]{1,3}){0,63})(?:~(?P<pattern>.{1,200}))?"
)
_RANGE = re.compile(r"([1-9]\d{0,7})(-([1-9]\d{0,7})?)?")
_CELL = re.compile(r"(?:([1-9]\d{0,4})!)?([A-Z]{1,3})([1-9]\d{0,7})?")


class Expression(NamedTuple):
    """A column as a layout writes it: `C`, `A+B`, `^C`, `-C` or `C~pattern`."""

    columns: tuple[int, ...]
    is_filled_down: bool
    is_negated: bool
    pattern: str | None

    @classmethod
    def parse(cls, text: str) -> "Expression":
        if not (found := _COLUMN.fullmatch(text)):
            raise ValueError("write a column as C, A+B (up to 64 joined), ^C (filled down), -C (negated) or C~pattern")
        columns = tuple(map(column_number, found["columns"].split("+")))
        return cls(columns, bool(found["filled"]), bool(found["negated"]), found["pattern"])


def finder(pattern: str) -> Callable[[str], str]:
    """A function that gives the pattern's first match in a text, or that match's first group.

    It uses RE2, which takes linear time whatever pattern a user or a model writes.
    """
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        compiled = re2.compile(pattern, options)
    except re2.error:
        raise ValueError("the pattern is not valid; it cannot look around or refer back") from None
    return lambda text: (found[min(compiled.groups, 1)] or "").strip() if (found := compiled.search(text)) else ""


def _column(text: str) -> str:
    if pattern := Expression.parse(text).pattern:
        finder(pattern)
    return text


def _condition(text: str) -> str:
    _column(text.removeprefix("!"))
    return text


def _numbers(text: str) -> str:
    if not all(_RANGE.fullmatch(part.strip()) for part in text.split(",")):
        raise ValueError("write numbers and ranges, as in 3, 2-9, 14- or 3,5")
    return text


def _cell(text: str) -> str:
    if not _CELL.fullmatch(text):
        raise ValueError("write a cell as F40, on another sheet as 1!G9, or a column that repeats the total as M")
    return text


Column = Annotated[str, AfterValidator(_column)]
Numbers = Annotated[str, BeforeValidator(lambda n: str(n) if isinstance(n, int) else n), AfterValidator(_numbers)]
Place = Annotated[str, AfterValidator(_cell)]


class _Closed(Frozen):
    model_config = ConfigDict(extra="forbid")


class Bidder(_Closed):
    """One bidder's columns, where bidders stand side by side."""

    name: str = ""
    quantity: Column | None = None
    rate: Column | None = None
    amount: Column | None = None
    total: Place | None = None


class Table(_Closed):
    """Rows that share their columns. Tables with the same name, contract and bidder form one price set."""

    name: str = ""
    sheets: Numbers = "1"
    rows: Numbers = "1-"
    header: Numbers | None = None
    """The rows with the columns' titles."""
    code: Column | None = None
    description: Column | None = None
    unit: Column | None = None
    quantity: Column | None = None
    rate: Column | None = None
    amount: Column | None = None
    text: Column | None = None
    section: Column | None = None
    contract: Column | None = None
    bidder: Column | None = None
    currency: Column | None = None
    where: tuple[Annotated[str, AfterValidator(_condition)], ...] = ()
    """Only rows that fill these columns are read. With `!` in front, they must not."""
    item: Column | None = None
    """A value here opens an item that takes several rows. Its priced rows get what they lack from the others."""
    across: Annotated[tuple[Bidder, ...], Field(max_length=100)] = ()
    total: Place | None = None

    @model_validator(mode="after")
    def _has_words_and_figures(self) -> Self:
        if not (self.description or self.text):
            raise ValueError("a table needs a description")
        if not (self.unit or self.quantity or self.rate or self.amount or self.across):
            raise ValueError("a table needs a quantity, a rate or an amount")
        return self

    def bidders(self) -> list[Bidder]:
        """Each with what it leaves to the table filled in."""
        shared = Bidder(quantity=self.quantity, rate=self.rate, amount=self.amount, total=self.total)
        return [shared.model_copy(update=each.model_dump(exclude_defaults=True)) for each in self.across] or [shared]


class Layout(_Closed):
    file: str | None = None
    """The file that it is for, where a pack has several."""
    decimal: Literal[",", "."] | None = None
    tables: Annotated[tuple[Table, ...], Field(min_length=1, max_length=2_000)]

    def as_text(self) -> str:
        return self.model_dump_json(indent=2, exclude_defaults=True) + "\n"


def read_layout(path: Path) -> Layout:
    try:
        with path.open("rb") as file:
            data = file.read(_MOST_BYTES + 1)
        if len(data) <= _MOST_BYTES:
            return Layout.model_validate_json(decode(data).text)
        problem = "is larger than 1 MB"
    except OSError as error:
        problem = f"cannot be read: {error.strerror}"
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}".lstrip(": ") for each in error.errors())
        problem = f"is not valid: {listed(faults, 3, '; ').replace('Value error, ', '')}"
    raise UserError(one_line(f"the layout {path} {problem}"), options=["layout"])


def positions(numbers: str, count: int) -> Iterator[int]:
    """The indices that text such as `3,5-9,14-` selects among `count` sheets: from 0, in order and each once."""
    for first, last in _ranges(numbers, count):
        yield from range(first - 1, last)


def row_indices(numbers: str, grid: Grid) -> Iterator[int]:
    """Where the rows with these numbers are in `grid.rows`, in order and each once."""
    for first, last in _ranges(numbers, grid.height):
        yield from grid.indices(first, last)


def _ranges(numbers: str, count: int) -> Iterator[tuple[int, int]]:
    """The first and last number of each range, up to `count` and without overlaps."""
    found = (_RANGE.fullmatch(part.strip()) for part in numbers.split(","))
    reached = 0
    for first, last in sorted((int(m[1]), int(m[3] or (count if m[2] else m[1]))) for m in found if m):
        yield max(first, reached + 1), min(last, count)
        reached = max(reached, last)


def as_numbers(indices: Iterable[int]) -> str:
    """The reverse of `positions`."""
    runs = ([index + 1 for _, index in run] for _, run in groupby(enumerate(indices), lambda pair: pair[1] - pair[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def as_column(*columns: int | None) -> str | None:
    return "+".join(column_letters(column) for column in columns if column is not None) or None


def parse_place(place: str) -> tuple[int | None, int, int | None]:
    """The sheet, column and row, from 0."""
    found = _CELL.fullmatch(place)
    assert found
    return int(found[1]) - 1 if found[1] else None, column_number(found[2]), int(found[3]) - 1 if found[3] else None
