"""Bids that stand below one another, each under its bidder's name."""

from collections.abc import Sequence
from dataclasses import replace

from costscout.costing.measures.numbers import Cell, is_figure
from costscout.ingest.schedules.grids.grid import Row, cell_at
from costscout.ingest.schedules.grids.headers import Header, field_in
from costscout.ingest.schedules.proposing.drafts import Draft
from costscout.ingest.schedules.rows.labels import says_sum
from costscout.ingest.schedules.vocabulary import mentions

_LEAST_SHARED = 0.6
"""The share of the longest list that a rival bid must have. A bidder may omit lines or change a quantity."""


def stacked_bids(draft: Draft, headers: Sequence[Header]) -> list[Draft]:
    """A draft for each bid, where the same items come again under a repeated header or under a firm's name."""
    if len(draft.pricings) > 1 or "bidder" in draft.texts:
        return []
    rows = draft.grid.rows
    if len(headers) > 1:
        tops, starts = [header.rows.start for header in headers], [header.rows.stop for header in headers]
        titles = [_title(rows[top - 1]) if top else "" for top in tops]
    else:
        tops = [index for index in draft.rows if _names_a_bidder(rows[index])]
        starts, titles = [top + 1 for top in tops], [_title(rows[top]) for top in tops]
    if len(tops) < 2 or _prices(draft, range(draft.rows.start, tops[0])):
        return []
    blocks = [range(start, stop) for start, stop in zip(starts, [*tops[1:], draft.rows.stop], strict=True)]
    lists = [_prices(draft, block) for block in blocks]
    are_named = len(set(filter(None, titles))) == len(tops)
    if not (all(lists) and (all(list(each) == list(lists[0]) for each in lists) or (are_named and _are_rivals(lists)))):
        return []
    titles = titles if are_named else [f"from row {draft.grid.row_number(top)}" for top in tops]
    return [replace(draft, rows=block, bidder=title) for title, block in zip(titles, blocks, strict=True)]


def _prices(draft: Draft, block: range) -> dict[tuple[Cell, Cell], Row]:
    """The block's prices, by description and quantity."""
    pricing, description = draft.pricings[0], draft.texts["description"]
    return {
        (cell_at(row, description), quantity): [cell_at(row, column) for column in pricing.prices]
        for row in draft.grid.rows[block.start : block.stop]
        if is_figure(quantity := cell_at(row, pricing.quantity))
    }


def _are_rivals(lists: Sequence[dict[tuple[Cell, Cell], Row]]) -> bool:
    """Whether the lists have the same items at other prices. Two houses in one bill would share the prices too."""
    longest = max(lists, key=len)
    for each in (each for each in lists if each is not longest):
        if sum(item in longest and each[item] != longest[item] for item in each) < len(longest) * _LEAST_SHARED:
            return False
    return True


def _title(row: Row) -> str:
    text = " ".join(str(cell) for cell in row if cell != "").strip()
    return field_in([text], "bidder") or text


def _names_a_bidder(row: Row) -> bool:
    if not 0 < len(cells := [cell for cell in row if cell != ""]) <= 2 or any(map(is_figure, cells)):
        return False
    text = " ".join(map(str, cells))
    is_party = len(text) < 60 and (mentions(text.rpartition(" ")[2], "firm") or mentions(text, "estimate"))
    return bool(field_in([text], "bidder")) or (is_party and not says_sum(text))
