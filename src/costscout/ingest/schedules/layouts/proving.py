"""The prover checks whether a price set was read right, whoever proposed the layout."""

from collections.abc import Sequence

from costscout.ingest.schedules.layouts import column_checks, line_checks
from costscout.ingest.schedules.layouts.book import Book
from costscout.ingest.schedules.layouts.coverage import LayoutCoverage
from costscout.ingest.schedules.layouts.sheet_tables import SheetTable
from costscout.ingest.schedules.priceset import PriceSet

_SAMPLED_LINES = 150
_CHECKED_TABLES = 30
_UNPROVEN = "No total is stated, too few rows multiply out, and the headers do not say plainly which column is which."


class Prover:
    """Checks the price sets of one layout. `is_from_user` says that a person named its columns."""

    def __init__(self, book: Book, tables: Sequence[SheetTable], *, is_from_user: bool) -> None:
        self._book, self._coverage, self._is_from_user = book, LayoutCoverage(book, tables), is_from_user

    def judge(self, prices: PriceSet) -> None:
        """Records the doubts, and what proves the reading, in the set's `evidence`."""
        evidence = prices.evidence
        assert evidence
        is_met, lines = prices.meets_its_total, prices.counted_items
        sample = lines[:: len(lines) // _SAMPLED_LINES + 1]
        products = line_checks.Products(lines if prices.total is not None else [])
        evidence.multiplies = products.prove_the_columns
        evidence.has_plain_headers = all(map(column_checks.has_plain_headers, evidence.parts))
        main = evidence.main.table
        has_only_codes = is_met and main.header.role(main.origin(main.texts["description"])) == "code"
        evidence.slips = list(products.doubts(is_met=is_met))
        doubts = [
            *line_checks.shape_doubts(sample, has_only_codes=has_only_codes),
            *line_checks.repeat_doubts(lines),
            *evidence.slips,
        ]
        for part in sorted(evidence.parts, key=lambda part: -len(part.rows))[:_CHECKED_TABLES]:
            own = set(part.rows)
            items = [item for item in sample if item.sheet == part.table.sheet and item.row in own]
            doubts += column_checks.content_doubts(part, items, is_met=is_met)
            if not self._is_from_user:
                doubts += column_checks.header_doubts(part, items, is_met=is_met)
        if not column_checks.has_plain_headers(evidence.main):
            doubts += line_checks.swap_doubts(sample, [rival.counted_items for rival in prices.rivals[:1]])
        if not is_met:
            doubts += line_checks.breakdown_doubts(lines)
        doubts += line_checks.counted_sum_doubts(lines, is_met=is_met)
        doubts += [*prices.reading.doubts, *self._coverage.doubts(prices, evidence.parts)]
        has_proof = is_met or evidence.multiplies or evidence.has_plain_headers or self._is_from_user
        if self._book.source.options.is_assisted and not is_met:
            doubts.append("A model proposed this layout, and no stated total proves it.")
        elif not (has_proof or doubts or prices.discrepancy):
            doubts.append(_UNPROVEN)
        evidence.doubts = list(dict.fromkeys(doubts))
