"""Drafting a table for some rows of a grid: from its header's words, its arithmetic and what its cells look like."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from costscout.costing.measures.numbers import is_figure
from costscout.costing.measures.units import unit_kind
from costscout.ingest.schedules.grids.contents import Contents
from costscout.ingest.schedules.grids.grid import MOST_COLUMNS, Grid, Row, cell_at
from costscout.ingest.schedules.grids.headers import SEARCHED_ROWS, Header
from costscout.ingest.schedules.grids.products import sample_figures
from costscout.ingest.schedules.layouts.layout import TEXT_ROLES, Bidder, Table, as_column, as_numbers
from costscout.ingest.schedules.layouts.sheet_tables import PriceColumns
from costscout.ingest.schedules.proposing.bidder_names import name_pricings
from costscout.ingest.schedules.proposing.mapping import apply_mapping, parse_mapping
from costscout.ingest.schedules.proposing.pricings import complete_pricings, proven_pricings
from costscout.ingest.schedules.rows.labels import says_sum
from costscout.ingest.schedules.vocabulary import ColumnRole


@dataclass
class Draft:
    """A proposed table of a layout, with column numbers where a `Table` has letters."""

    grid: Grid
    header: Header
    rows: range
    texts: dict[str, int]
    """The column for each of `TEXT_ROLES` that the table has."""
    pricings: list[PriceColumns]
    needs_total: bool = False
    """Tables of other kinds look like this too, so it counts as a schedule only if it states a total."""
    is_proven: bool = False
    """Its columns multiply out."""
    item: int | None = None
    bidder: str = ""
    """Set where the whole table is one bidder's."""

    @property
    def has_quantities(self) -> bool:
        return self.pricings[0].quantity is not None

    def item_rows(self) -> list[Row]:
        """A sample of the rows that have figures in its columns."""
        columns = self.pricings[0].columns
        rows = [row for row in _first_rows(self.grid, self.rows) if any(is_figure(cell_at(row, c)) for c in columns)]
        return rows or [row for row in _first_rows(self.grid, self.rows) if cell_at(row, self.texts.get("unit"))]

    def table(self, sheet: int, name: str) -> Table:
        names = [self.bidder] if self.bidder else name_pricings(self.grid, self.header, self.pricings)
        bidders = [
            Bidder(
                name=name,
                quantity=as_column(each.quantity),
                rate=as_column(*each.rates),
                amount=as_column(*each.amounts),
            )
            for name, each in zip(names, self.pricings, strict=True)
        ]
        number = self.grid.row_number
        last = "" if self.rows.stop == len(self.grid.rows) else number(self.rows.stop) - 1
        return Table(
            name=name,
            sheets=str(sheet + 1),
            rows=f"{number(self.rows.start)}-{last}",
            header=as_numbers(number(index) - 1 for index in self.header.rows) or None,
            item=as_column(self.item),
            **{role: as_column(column) for role, column in self.texts.items()},
            **({"across": tuple(bidders)} if any(names) else bidders[0].model_dump(exclude={"name"})),
        )


def _first_rows(grid: Grid, rows: range) -> list[Row]:
    return grid.rows[rows.start : min(rows.stop, rows.start + 2 * SEARCHED_ROWS)]


def draft_table(
    grid: Grid, header: Header, rows: range, mapping: str | None = None, *, by_words: bool = True
) -> Draft | None:
    """A table for the rows, if they have one. Without `by_words`, only arithmetic and the cells' contents decide."""
    known, body = header if by_words else Header(), _first_rows(grid, rows)
    sample = sample_figures(grid.rows[rows.start : rows.stop])
    figured = [row for row in body if any(map(is_figure, row))] or body
    texts = {role: column for role in TEXT_ROLES if role != "bidder" and (column := known.best(role)) is not None}
    if "code" in texts and not any(cell_at(row, texts["code"]) != "" for row in figured):
        del texts["code"]
    # Programs keep their own notes far to the right of the titles.
    reach = max((c for c, role in enumerate(header.roles) if role and header.strength), default=MOST_COLUMNS) + 4
    has_no_known_unit = "unit" in texts and not any(unit_kind(str(cell_at(row, texts["unit"]))[:20]) for row in figured)
    if ("unit" not in texts or has_no_known_unit) and (
        unit := Contents(figured, range(reach, MOST_COLUMNS)).known_units()
    ) is not None:
        texts["unit"] = unit
    proven = proven_pricings(sample, known, texts.get("unit"), header)
    pricings = complete_pricings(proven, grid.rows[max(rows.start, rows.stop - 10) : rows.stop], known, sample)
    if not proven and "unit" in texts and (not pricings or pricings[0].quantity is None):
        pricings = _beside_units(pricings, texts, body, known)
    if mapping:
        texts, pricings = apply_mapping(texts, pricings, parse_mapping(mapping, header, max(map(len, body), default=0)))
    if not pricings:
        return None
    taken = {column for pricing in pricings for column in pricing.columns}
    draft = Draft(
        grid, header, rows, {role: c for role, c in texts.items() if c not in taken}, pricings, is_proven=bool(proven)
    )
    return draft if _complete_texts(draft, taken, is_given=bool(mapping and "description" in mapping.lower())) else None


def _beside_units(
    pricings: list[PriceColumns], texts: dict[str, int], body: Sequence[Row], header: Header
) -> list[PriceColumns]:
    """Takes the quantities from the column beside the units, for when no title names them."""
    unit, prices = texts["unit"], {column for pricing in pricings for column in pricing.prices}
    contents = Contents([row for row in body if unit_kind(str(cell_at(row, unit))[:20])], {*prices, *texts.values()})
    beside = (c for c in (unit + 1, unit - 1) if c > 0 and header.role(c) in (None, "unit") and contents.has_figures(c))
    if (quantity := next(beside, None)) is None:
        return pricings
    return [replace(pricing, quantity=quantity) for pricing in pricings] or [PriceColumns(quantity)]


def _complete_texts(draft: Draft, taken: set[int], *, is_given: bool) -> bool:
    """Finds the text columns that no title names. False if there is no description.

    The description is the column with the most words, and the code is a numbered column before it.
    """
    texts, items = draft.texts, draft.item_rows()
    others = {column for role, column in texts.items() if role not in ("code", "text", "description")}
    contents = Contents(items, taken | others)
    named = [column for column in draft.header.columns("description") if column not in taken | others]
    if "description" in texts and not is_given and len(named) > 1:
        texts["description"] = max(
            named, key=lambda column: (not contents.is_thin(column), column == texts["description"])
        )
    if "description" not in texts:
        description = Contents(items, taken | others | {texts.get("text")}).wordiest()
        if description is None or description == texts.get("code") or contents.is_thin(description):
            description = contents.wordiest()  # remarks may be all that there is
        if description is None or contents.is_thin(description):
            description = Contents(_first_rows(draft.grid, draft.rows), taken | others).wordiest()
        if (description := texts.get("code") if description is None else description) is None:
            return False
        draft.texts = texts = {role: c for role, c in texts.items() if c != description or not contents.wording(c)}
        texts["description"] = description
    taken, quantity = taken | set(texts.values()), draft.pricings[0].quantity
    unit = None if "unit" in texts or quantity is None else Contents(items, taken).units_beside(quantity)
    if unit is not None and draft.header.role(unit) in (None, "unit", "quantity"):
        texts["unit"] = unit
    if "code" not in texts:
        code = Contents(_first_rows(draft.grid, draft.rows), taken | {unit}).codes_before(texts["description"])
        texts |= {} if code is None else {"code": code}
    return True


def if_a_schedule(draft: Draft) -> Draft | None:
    """The draft, or None if it is more likely a table of rooms, loads or risks, or prose with commas in it."""
    first, texts, items, header = draft.pricings[0], draft.texts, draft.item_rows(), draft.header
    units = sum(bool(unit_kind(str(cell_at(row, texts.get("unit")))[:20])) for row in items)
    names_price = bool(header.columns("rate") or header.columns("amount"))
    if any(draft.header.role(column) == "measure" for column in first.prices):
        return None
    if draft.is_proven:
        draft.needs_total = not (header.strength or units or names_price or ("unit" in texts and len(items) > 5))
        return draft
    if max(units, sum(cell_at(row, texts["description"]) != "" for row in items)) * 50 <= len(
        _first_rows(draft.grid, draft.rows)
    ):
        return None
    if not header.strength:
        is_form = draft.has_quantities and not first.prices and units > max(2, len(items) / 2) and "code" in texts
        return draft if is_form and not any(header.roles) else None
    exact = {role.name for role in header.roles if role and role.exact}
    evidence = draft.has_quantities + ("unit" in texts) + bool(first.rates) + bool(first.amounts)
    is_plain_bill = (header.strength >= 3 and exact & {"quantity", "rate"}) or (units > 2 and "code" in texts)
    if evidence >= 3 or (evidence == 2 and is_plain_bill):
        return draft
    is_plain = all(header.roles[c] in (ColumnRole("rate", True), ColumnRole("amount", True)) for c in first.prices)
    ending = draft.grid.rows[max(draft.rows.start, draft.rows.stop - SEARCHED_ROWS) : draft.rows.stop]
    has_total = any(says_sum(str(cell)) for row in ending for cell in row[: texts["description"] + 1])
    if first.prices and not draft.has_quantities and header.columns("description") and is_plain and has_total:
        lump_sums = [PriceColumns(None, amounts=pricing.amounts or pricing.rates) for pricing in draft.pricings]
        return replace(draft, pricings=lump_sums, needs_total=True)
    return None
