"""What the reader is shown of a schedule's file, and of each layout that it tries."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import islice, tee

from costscout.agents.formatting import rows_that_fit
from costscout.base.errors import UserError
from costscout.base.text import counted, listed, one_line
from costscout.costing.baseline import PROOFS
from costscout.ingest.schedules.grids.grid import MOST_COLUMNS, Grid, cell_at, column_letters, text_at
from costscout.ingest.schedules.items import Item, cost_line
from costscout.ingest.schedules.layouts.applying import LayoutReader
from costscout.ingest.schedules.layouts.book import Book
from costscout.ingest.schedules.layouts.layout import Layout, row_indices
from costscout.ingest.schedules.priceset import PriceSet
from costscout.ingest.schedules.proposing.choosing import find_price_sets

_WIDEST_CELL = 48
_WIDEST_ROW = 700
_FEW_ROWS = 8
_SAMPLED_LINES = 8
_DETAILED_SETS = 3


class LayoutTrials:
    def __init__(self, book: Book) -> None:
        # A person is warned that a model proposed the layout. The model is told only of doubts that it can mend.
        source = replace(book.source, options=book.source.options.model_copy(update={"is_assisted": False}))
        self.book = Book(source, [replace(grid, number=n) for n, grid in enumerate(book.grids, 1)], book.notes)
        self._reader = LayoutReader(self.book)
        self._last: list[PriceSet] = []

    def task(self, room: int) -> str:
        grids = self.book.grids
        try:
            found = find_price_sets(self.book)
            layouts = {
                each.evidence.layout.model_dump_json(exclude_defaults=True): None for each in found if each.evidence
            }
            ours = [*_verdicts(found), *(f"By the layout {one_line(text, 700)}" for text in layouts)]
        except UserError as error:
            ours = [one_line(str(error))]
        largest = self._worth_showing()
        parts = [
            f"Find the layout of {one_line(self.book.source.name, 200)}. `2!14` is row 14 of sheet 2. Its sheets:",
            _within((f"{sheet}: {_about(grid)}" for sheet, grid in enumerate(grids, 1)), room // 6),
            "What code makes of it, which may be far off:",
            _within(ours or ["No schedule."], room // 5),
            *(self._sample(sheet, room // 2 // len(largest)) for sheet in sorted(largest)),
        ]
        return "\n\n".join(parts)

    def _worth_showing(self) -> list[int]:
        """The longest sheets, with hidden ones last. Of sheets that have the same header, only one is shown."""
        grids, kinds = self.book.grids, dict[object, int]()
        for sheet in sorted(range(len(grids)), key=lambda sheet: (grids[sheet].hidden, -len(grids[sheet].rows))):
            kinds.setdefault(next((tuple(header.titles) for header in self.book.headers(grids[sheet])), sheet), sheet)
        return list(kinds.values())[:4]

    def _sample(self, sheet: int, room: int) -> str:
        grid = self.book.grids[sheet]
        headers = self.book.headers(grid)
        top = max(max(headers, key=lambda header: header.strength).rows.start - 2, 0) if headers else 0
        opening = _within(_shown(grid, range(top, min(top + 60, len(grid.rows) - 8))), room * 2 // 3)
        filled = [index for index in range(len(grid.rows))[-200:] if any(grid.rows[index])]
        return f"Sheet {sheet + 1}:\n{opening}\n{_within(_shown(grid, filled[-8:]), room // 3)}"

    def rows(self, sheet: int, numbers: str, containing: str, column: int | None, room: int) -> str:
        grid, wanted = self.book.grids[sheet], containing.casefold()

        def has_it(index: int) -> bool:
            cells = grid.rows[index] if column is None else [cell_at(grid.rows[index], column)]
            return any(cell != "" and wanted in str(cell).casefold() for cell in cells)

        indices = list(filter(has_it, row_indices(numbers, grid)))
        shown = _shown(grid, indices, _WIDEST_CELL * (6 if len(indices) <= _FEW_ROWS else 1))
        return _within(shown, room) or f"No such rows. The sheet has {counted(grid.height, 'row')}."

    def attempt(self, layout: Layout, room: int) -> str:
        found = self._reader.apply(layout)
        if not found:
            raise UserError("That layout gives no lines: check its sheets, rows and columns")
        dropped, self._last = list(_dropped(self._last, found)), found
        return _within([*dropped, *_verdicts(found)], room)


def _about(grid: Grid) -> str:
    name = f"pages {grid.pages[0]}-{grid.pages[-1]}" if grid.pages else repr(one_line(grid.sheet or "text", 60))
    return f"{name}{' (hidden)' * grid.hidden}, {counted(grid.height, 'row')}"


def _shown(grid: Grid, indices: Iterable[int], widest: int = _WIDEST_CELL) -> Iterator[str]:
    for index in indices:
        row = grid.rows[index][:MOST_COLUMNS]
        cells = [f"{column_letters(c)}={one_line(text_at(row, c), widest)}" for c, cell in enumerate(row) if cell != ""]
        if cells:
            yield one_line(f"{grid.row_number(index)}: {' | '.join(cells)}", _WIDEST_ROW)


def _within(lines: Iterable[str], room: int) -> str:
    lines, again = tee(lines)
    kept = rows_that_fit(lines, room)
    return "\n".join([*kept, *("… (more follows)" for _ in islice(again, len(kept), len(kept) + 1))])


def _verdicts(found: Sequence[PriceSet]) -> Iterator[str]:
    """One line for each price set, and then the details, which are cut first if room is short."""
    for number, each in enumerate(found, 1):
        worth = each.why_unpriced or f"total {each.total:f}, stated total {each.stated_total or 'none'}"
        verdict = "IN DOUBT" if each.doubts else f"no doubt: {PROOFS[each.proof]}"
        yield f"Set {number}, {each.label!r}: {counted(each.line_count, 'line')}; {worth}; {verdict}"
    if len(found) > _DETAILED_SETS:
        yield f"Details follow for {_DETAILED_SETS} sets only. Try another set's tables alone to see its own."
    for number, each in sorted(enumerate(found, 1), key=lambda entry: not entry[1].doubts)[:_DETAILED_SETS]:
        lines = each.counted_items
        # A sum that was taken for a line is mostly among the largest lines without a unit.
        bare = sorted(
            (item for item in lines if item.amount and not item.unit), key=lambda item: -abs(item.amount or Decimal(0))
        )
        yield f"Set {number}:"
        yield from (f"  Doubt: {one_line(doubt, 700)}" for doubt in each.doubts)
        yield from (f"  {one_line(note, 300)}" for note in each.notes())
        yield from map(
            _line, dict.fromkeys([*lines[:2], *lines[:: len(lines) // _SAMPLED_LINES + 1], *bare[:4], *lines[-1:]])
        )
        others = (f"{kind} {count}" for kind, count in (+each.reading.rows_left_out).items())
        yield f"  Other rows: {listed(others) or 'none'}"


def _line(item: Item) -> str:
    rate = cost_line(item).rate if item.amount and item.quantity else item.rate
    figures = ("" if each is None else f"{each.normalize():f}" for each in (item.quantity, rate, item.amount))
    cells = (
        item.code or "",
        one_line(item.description, 120) + f" [text: {one_line(item.text, 40)}]" * bool(item.text),
        item.unit[:20],
        *figures,
        one_line(item.section or "", 30),
    )
    return f"  {item.place}: {' | '.join(cells)}"


def _dropped(before: Sequence[PriceSet], now: Sequence[PriceSet]) -> Iterator[str]:
    """Warns of what this layout has lost since the last try, since leaving something out can silence a doubt."""

    def had(sets: Sequence[PriceSet]) -> set[str]:
        roles = {role for each in sets if each.evidence for role in each.evidence.main.roles()}
        return roles | {"stated total" for each in sets if each.stated_total is not None}

    if lost := [*sorted(had(before) - had(now)), *(["some price sets"] if len(now) < len(before) else [])]:
        yield f"Against your last try, this one has lost: {', '.join(lost)}. Be sure that you mean that."
