"""Choosing a file's layouts. Each proposal is read and checked, and the best proven one is kept."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from costscout.base.errors import UserError
from costscout.base.file_names import REPORT_HEADER, REVISED_BILL
from costscout.ingest.schedules.grids.grid import Grid
from costscout.ingest.schedules.grids.headers import Header, unknown_header
from costscout.ingest.schedules.layouts.applying import LayoutReader
from costscout.ingest.schedules.layouts.book import Book
from costscout.ingest.schedules.layouts.layout import Layout
from costscout.ingest.schedules.priceset import PriceSet
from costscout.ingest.schedules.proposing.drafts import Draft, draft_table, if_a_schedule
from costscout.ingest.schedules.proposing.stacked_bids import stacked_bids
from costscout.ingest.schedules.proposing.summaries import is_summary, is_summary_of, whole_workbook
from costscout.ingest.schedules.proposing.variants import variants, with_bidder_column, with_multirow_items

UNREAD_SHEET = "A sheet was not read"

_Proposal = list[tuple[int, Draft]]
"""Drafts, each with the position of its grid."""


def find_price_sets(book: Book) -> list[PriceSet]:
    reader = LayoutReader(book)
    if book.is_printed:
        return _best(reader, range(len(book.grids)))
    by_sheet: dict[int, list[PriceSet]] = {}
    errors: list[UserError] = []
    for sheet in _possible_sheets(book):
        try:
            by_sheet[sheet] = _best(reader, [sheet])
        except UserError as error:
            errors.append(error)
    by_sheet = {sheet: sets for sheet, sets in by_sheet.items() if sets and not is_summary(sheet, by_sheet, book)}
    price_sets = [each for sets in by_sheet.values() for each in sets]
    if errors and not price_sets:
        raise errors[0]
    for whole in whole_workbook(reader, by_sheet):
        price_sets = [*(each for each in price_sets if not is_summary_of(whole, each)), whole]
    for price_set in price_sets:
        price_set.reading.closing_notes = [
            *price_set.reading.closing_notes,
            *(f"{UNREAD_SHEET}: {each}." for each in errors),
        ]
    return price_sets


def _possible_sheets(book: Book) -> list[int]:
    """All sheets, unless the file is a costscout report, where only the revised bill is a schedule."""
    is_report = any(grid.rows[:1] == [[*REPORT_HEADER]] and grid.sheet == "Summary" for grid in book.grids[:1])
    return [n for n, grid in enumerate(book.grids) if not is_report or (grid.sheet or "").startswith(REVISED_BILL)]


def _best(reader: LayoutReader, sheets: Sequence[int]) -> list[PriceSet]:
    best: list[PriceSet] = []
    tried: set[Layout] = set()
    for proposal in filter(None, _proposals(reader.book, sheets)):
        layout = Layout(tables=tuple(draft.table(sheet, _name(draft.grid)) for sheet, draft in proposal))
        if layout in tried:
            continue
        tried.add(layout)
        try:
            sets = reader.apply(layout, is_from_user=bool(reader.book.source.options.columns))
        except UserError:
            if len(tried) == 1:
                raise  # another reading would only hide the cell that is at fault
            continue
        if all(draft.needs_total for _, draft in proposal):
            is_alone = len(reader.book.grids) == len(tried) == 1 and proposal[0][1].header.strength
            sound = [each for each in sets if each.meets_its_total or (is_alone and each.discrepancy)]
            sets = sound if not best or len(sound) == len(sets) else []
        if sets and (not best or (_score(sets) > _score(best) and not _drops_a_bidder(sets, best))):
            best = sets
        if best and not any(each.doubts for each in best):
            break
    return best


def _score(sets: Sequence[PriceSet]) -> tuple[float, ...]:
    """Higher is better. A missed total may be the file's own fault, so it weighs less than a doubt of the reading."""
    met = sum(each.meets_its_total for each in sets)
    doubted = sum(bool(each.evidence and each.evidence.doubts) for each in sets)
    return not doubted, met / len(sets), -doubted / len(sets)


def _drops_a_bidder(sets: Sequence[PriceSet], best: Sequence[PriceSet]) -> bool:
    """Whether a reading scores better only by leaving out a bidder whose arithmetic is wrong."""
    kept = {each.bidder for each in sets}
    named = {each.bidder for each in best if each.total and each.evidence and each.evidence.has_plain_headers}
    return len(named) > 1 and len(sets) < len(named) and (kept < named or len(sets) == 1)


def _name(grid: Grid) -> str:
    return f"{grid.sheet} (hidden)" if grid.hidden else grid.sheet or ""


def _proposals(book: Book, sheets: Sequence[int]) -> Iterator[_Proposal]:
    """The layouts to try, the likeliest first, since the search ends with the first that leaves no doubt."""
    first = [(sheet, draft) for sheet in sheets for draft in _by_headers(book, book.grids[sheet])]
    first = _bills_only(first)
    yield first
    if book.source.options.columns:
        return
    if len(sheets) == 1 and first and len(headers := book.headers(grid := first[0][1].grid)) > 1:
        # Tables below one another often share their columns, although we know the titles of only one.
        fullest = max((draft for _, draft in first), key=lambda draft: draft.header.strength)
        yield [(sheets[0], replace(fullest, rows=range(headers[0].rows.stop, len(grid.rows))))]
    if len(first) <= 3:
        for position, (sheet, draft) in enumerate(first):
            yield from ([*first[:position], (sheet, other), *first[position + 1 :]] for other in variants(draft))
    last = _bills_only([(sheet, each) for sheet in sheets if (each := _by_arithmetic(book, book.grids[sheet]))])
    if {sheet for sheet, _ in last} >= {sheet for sheet, _ in first}:  # or it would win by leaving pages out
        yield last


def _bills_only(proposal: _Proposal) -> _Proposal:
    """Drops the tables without quantities or prices, if there are others. They are summaries or lists of discounts."""
    bills = [(sheet, draft) for sheet, draft in proposal if draft.has_quantities and not draft.needs_total] or proposal
    return [(sheet, draft) for sheet, draft in bills if draft.pricings[0].prices] or bills


def _by_headers(book: Book, grid: Grid) -> list[Draft]:
    mapping = book.source.options.columns
    headers = book.headers(grid) or [unknown_header(grid.rows)]
    if mapping:
        headers = [max(headers, key=lambda header: header.strength)]
    kinds = [header for before, header in pairwise([Header(), *headers]) if header.titles != before.titles] or headers
    drafts = []
    for header, stop in zip(kinds, [*(header.rows.start for header in kinds[1:]), len(grid.rows)], strict=True):
        if header.rows.stop < stop and (draft := _draft(grid, header, range(header.rows.stop, stop), mapping)):
            repeats = [each for each in headers if header.rows.start <= each.rows.start < stop]
            drafts += stacked_bids(draft, repeats) or [draft]
    return drafts


def _by_arithmetic(book: Book, grid: Grid) -> Draft | None:
    header = max(book.headers(grid), key=lambda header: header.strength, default=None) or unknown_header(grid.rows)
    draft = _draft(grid, header, range(header.rows.stop, len(grid.rows)), None, by_words=False)
    # Only a total can overrule a header that we know well.
    return replace(draft, needs_total=True) if draft and header.strength > 3 else draft


def _draft(grid: Grid, header: Header, rows: range, mapping: str | None, *, by_words: bool = True) -> Draft | None:
    if draft := draft_table(grid, header, rows, mapping, by_words=by_words):
        draft = with_multirow_items(draft)
        draft = draft if mapping else if_a_schedule(draft)
    return draft and with_bidder_column(draft)
