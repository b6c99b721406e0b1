"""Price sets from a printed bill or bid tabulation: the layout text of a PDF, or text set in columns.

The columns of layout text drift from line to line, so a row is read from its right end and proven by its arithmetic.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import zip_longest

from costscout.errors import UserError
from costscout.ingest.schedules.figures import Mark, figure, grouping_mark, has_digit, is_ambiguous, marks_shown
from costscout.ingest.schedules.items import Item
from costscout.ingest.schedules.labels import label_of
from costscout.ingest.schedules.priceset import PriceSet, introduce_rivals, label_from
from costscout.ingest.schedules.printed_lines import GAP, Tail, Token, cut_tail, is_header, read_prices, split_code
from costscout.ingest.schedules.rows import account_for
from costscout.ingest.schedules.source import Source
from costscout.ingest.schedules.vocabulary import Role, currencies_in, mentions, role_of, unit_kind
from costscout.text import one_line

_NUMBERED_NAME = re.compile(r"\((\d{1,2})\) (\S+(?: (?!\(\d)\S+)*)")
_FIELD = re.compile(r"([^\W\d][\w .]{2,24}):\s+(\S+(?: \S+)*)")
_LEADER = re.compile(r"\.\.\.+|___+")
_RATE_AND_AMOUNT = re.compile(r"[.,]\d\d  [^a-z\n]{1,40}[.,]\d\d.{0,4}$", re.MULTILINE)
_CENTS = re.compile(r"[.,](\d\d|-)\D*$")


@dataclass
class _Page:
    number: int
    preamble: list[str]
    """The lines above the table, down to its header."""
    body: list[str]


@dataclass
class _Row:
    place: str
    code: str | None = None
    description: str = ""
    unit: str = ""
    quantity: Decimal | None = None
    prices: list[tuple[Decimal | None, Decimal]] = field(default_factory=list)
    """A rate and an amount for each bidder who gave one."""
    ends: list[int] = field(default_factory=list)
    """Where each amount ends on the line."""
    wraps: bool = False
    """Text on the next line continues the description."""


def read_pdf(source: Source) -> list[PriceSet]:
    return read_printed(_layout_text(source) if source.pages is None else source.pages, source)


def _layout_text(source: Source) -> list[str]:
    from liteparse import LiteParse, ParseError

    parser = LiteParse(ocr_enabled=False, keep_headers_footers=True, max_pages=1_000_000, quiet=True)
    try:
        return [page.text for page in parser.parse(source.path).pages]
    except ParseError as error:
        raise UserError(
            f"{source.name} is damaged or encrypted ({one_line(str(error), 120)}): get another copy"
        ) from None


def read_printed(pages: Sequence[str], source: Source) -> list[PriceSet]:
    tables: defaultdict[tuple[str, tuple[str, ...]], list[_Page]] = defaultdict(list)
    contract, bidders = "", tuple[str, ...]()
    for page in _table_pages(pages):
        if page.preamble:
            contract, bidders = _field(page.preamble, "contract") or contract, _bidders(page.preamble) or bidders
        tables[contract, bidders].append(page)
    by_contract: defaultdict[str, list[PriceSet]] = defaultdict(list)
    for (contract, bidders), table in tables.items():
        by_contract[contract] += _price_sets(table, contract, bidders, source)
    for bids in by_contract.values():
        introduce_rivals(bids)
    return [bid for bids in by_contract.values() for bid in bids]


def _table_pages(pages: Sequence[str]) -> Iterator[_Page]:
    """A table begins under a header and goes on for as long as pages have items or sums."""
    in_table = False
    for number, text in enumerate(pages, 1):
        lines = _LEADER.sub(lambda dots: " " * len(dots[0]), text.expandtabs()).splitlines()
        header = next((index for index, line in enumerate(lines) if _is_header(line)), None)
        if header is None:
            in_table = any(_goes_on(cut_tail(line)) for line in lines) if in_table else _proves_itself(lines)
            if in_table:
                yield _Page(number, [], lines)
        elif in_table and _priced_tails(lines[:header]):
            yield _Page(number, [], lines)
        else:
            in_table = True
            yield _Page(number, lines[: header + 1], lines[header + 1 :])


def _is_header(line: str) -> bool:
    return (
        "  " in line.strip()
        and not line[-1].isdigit()
        and len(GAP.findall(line.strip())) >= 2
        and is_header(" ".join(line.split()))
    )


def _priced_tails(lines: list[str]) -> list[Tail]:
    tails = map(cut_tail, filter(_RATE_AND_AMOUNT.search, lines))
    return [
        tail for tail in tails if read_prices(tail._replace(unit=""), ".") or read_prices(tail._replace(unit=""), ",")
    ]


def _proves_itself(lines: list[str]) -> bool:
    """Without a header that we know, it takes several rows with units that multiply out."""
    return sum(bool(tail.unit) for tail in _priced_tails(lines)) >= 3


def _goes_on(tail: Tail) -> bool:
    return bool(tail.figures and (tail.unit or read_prices(tail, ".") or label_of(tail.head)))


def _field(preamble: list[str], role: str) -> str:
    fields = (found for line in preamble if ":" in line for found in _FIELD.findall(line))
    return next((value for name, value in fields if role_of(GAP.split(name)[-1]) == Role(role, exact=True)), "")


def _bidders(preamble: list[str]) -> tuple[str, ...]:
    """Numbered names, or else the names that stand side by side just above the header."""
    *above, header = preamble
    for line in reversed(above[-4:]):
        if numbered := _NUMBERED_NAME.findall(line):
            # The layout text may give names that wrap out of order; the columns follow the numbers.
            numbered.sort(key=lambda entry: int(entry[0]))
            return tuple(f"bidder {number} ({name})" for number, name in numbered)
    count = sum(bool((role := role_of(title)) and role.name == "amount") for title in GAP.split(header))
    for line in reversed(above[-3:] if count > 1 else []):
        names = [name for name in GAP.split(line.strip()) if not ((role := role_of(name)) and role.exact)]
        if len(names) == count == len(set(names)):
            return tuple(names)
    return tuple(filter(None, [_field(above, "bidder")]))


def _price_sets(pages: list[_Page], contract: str, bidders: tuple[str, ...], source: Source) -> list[PriceSet]:
    rows = _Typesetting(pages, source).rows()
    measured = [row for row in rows if row.quantity is not None]
    if len(measured) < 2:
        return []
    count = max(1, *(len(row.prices) for row in measured))
    _align_prices(rows, count)
    currencies = currencies_in(line for page in pages for line in page.preamble[-2:] + page.body[:2] + page.body[-15:])
    price_sets = []
    for index, bidder in zip_longest(range(count), bidders[:count]):
        reading = account_for([_item(row, index) for row in rows])
        reading.currency = min(currencies) if len(currencies) == 1 else None
        if reading.stated_total is None:
            reading.notes.append("The pages state no total, so nothing proves that every row was read.")
        bidder = bidder or (f"bidder {index + 1}" if count > 1 else "")
        price_sets.append(PriceSet(source, label_from(contract, bidder) or source.path.name, reading, bidder))
    return price_sets


def _item(row: _Row, bidder: int) -> Item:
    item = Item(row.place, row.description, row.code, unit=row.unit, quantity=row.quantity)
    if bidder < len(row.ends) and row.ends[bidder]:
        item.rate, item.amount = row.prices[bidder]
    return item


def _align_prices(rows: list[_Row], count: int) -> None:
    """Where some bidders left a row blank, each price goes to the nearest column of the last full row."""
    columns = next((row.ends for row in rows if len(row.ends) == count), [])
    for row in rows:
        if len(row.ends) >= count:
            row.prices, row.ends = row.prices[-count:], row.ends[-count:]
            columns = row.ends if row.quantity is not None else columns
        elif row.ends and columns:
            prices: list[tuple[Decimal | None, Decimal]] = [(None, Decimal(0))] * count
            ends, free = [0] * count, 0
            for index, (price, end) in enumerate(zip(row.prices, row.ends, strict=True)):
                possible = range(free, count - len(row.ends) + index + 1)
                column = min(possible, key=lambda column: abs(columns[column] - end))
                prices[column], ends[column], free = price, end, column + 1
            row.prices, row.ends = prices, ends


class _Typesetting:
    """Turns the lines of one table back into rows."""

    def __init__(self, pages: list[_Page], source: Source) -> None:
        self._lines = [
            (
                f"page {page.number}",
                line,
                cut_tail(line) if has_digit(line) or "  " in line.strip() else Tail(line, "", []),
            )
            for page in pages
            for line in [*page.body, ""]
            if not _is_header(line)
        ]
        amounts = [tail.figures[-1].text for *_, tail in self._lines if len(tail.figures) >= 3]
        self._mark = source.options.decimal or self._find_mark(amounts, source)
        self._has_cents = sum(bool(_CENTS.search(amount)) for amount in amounts) * 2 > len(amounts)
        self._is_priced = bool(amounts)

    def _find_mark(self, amounts: list[str], source: Source) -> Mark:
        tokens = [
            token.text for *_, tail in self._lines if len(tail.figures) >= 3 or tail.unit for token in tail.figures
        ]
        shown = Counter(mark for token in tokens[:2_000] for mark in marks_shown([token]))
        if shown:
            return shown.most_common(1)[0][0]
        return next(map(grouping_mark, filter(is_ambiguous, amounts + tokens)), ".")

    def rows(self) -> list[_Row]:
        rows: list[_Row] = []
        for place, line, tail in self._lines:
            row = self._figured_row(place, line, tail) if tail.figures else None
            if row is None and rows and rows[-1].wraps and line.strip() and self._continue(rows[-1], line):
                continue
            if row is None:
                # A heading may share its line with the captions of empty fields.
                cells = [cell for cell in GAP.split(line.strip()) if ":" not in cell] or [line]
                is_footer = has_digit(line) and mentions(line[-30:], "page")
                row = _Row(place, *split_code("" if is_footer else "  ".join(cells)))
            rows.append(row)
        return rows

    def _figured_row(self, place: str, line: str, tail: Tail) -> _Row | None:
        if prices := read_prices(tail, self._mark):
            head = (
                " ".join([tail.head, *(token.text for token in tail.figures[: prices.first])])
                if not prices.first
                else line[: tail.figures[prices.first].start]
            )
            code, description = split_code(head)
            ends = [token.end for token in tail.figures[prices.first + 2 :: 2]]
            return _Row(place, code, description, tail.unit, prices.quantity, list(prices.pairs), ends, wraps=True)
        code, description = split_code(tail.head)
        amounts = [token for token in tail.figures if self._is_amount(token, line)]
        if (
            unit_kind(tail.unit) in ("measured", "counted")
            or (tail.unit and not amounts)
            or (code and not description and not amounts)
        ):
            return _Row(place, code, description, tail.unit, self._value(tail.figures[0]), wraps=True)
        if not amounts or amounts[-1] != tail.figures[-1]:
            return None
        description = " ".join(
            [description, *(token.text for token in tail.figures if token.end <= amounts[0].start and not tail.unit)]
        )
        row = _Row(place, code, description.strip(), tail.unit, wraps=bool(code or tail.unit))
        row.prices, row.ends = [(None, self._value(token)) for token in amounts], [token.end for token in amounts]
        return row

    def _is_amount(self, token: Token, line: str) -> bool:
        """A figure that ends a line may also be a page number, a year or a size."""
        if not self._is_priced:
            return False
        if self._has_cents:
            stands_apart = "  " in line[: token.start].strip() or line[: token.start].endswith(("  ", ".. ", ": "))
            return bool(_CENTS.search(token.text)) and stands_apart
        return line[: token.start].endswith("  ") and not mentions(line[: token.start][-12:], "page")

    def _value(self, token: Token) -> Decimal:
        return figure(token.text, self._mark) or Decimal(0)

    def _continue(self, row: _Row, line: str) -> bool:
        """Adds a wrapped line to the row above it, unless it begins something of its own."""
        cells = GAP.split(line.strip())
        if len(cells) > 1 and (split_code(line)[0] and row.description or cells[0].endswith(":")):
            return False
        if not row.unit and (len(cells) > 1 or unit_kind(cells[0])) and len(cells[-1]) <= 6:
            row.unit = cells.pop()
        elif not row.unit and not row.description and unit_kind(last := cells[-1].rpartition(" ")[2]):
            row.unit, cells[-1] = last, cells[-1].removesuffix(last)
        row.description = one_line(" ".join([row.description, *cells]))
        row.wraps = len(row.description) < 2_000
        return True
