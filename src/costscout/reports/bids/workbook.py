"""A comparison as a workbook. Change a quantity or a rate, and the totals and ranks follow."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import groupby

from costscout.costing.bids.analysis import BidAnalysis
from costscout.costing.bids.offers import BASE, ZERO, BidPart, Submission
from costscout.costing.bids.ranking import Ranking
from costscout.costing.bids.table import BidCell, BidRow
from costscout.costing.measures.money import round_money
from costscout.reports.bids import summary
from costscout.reports.spreadsheet import Cell, Column, Formula, Spreadsheet, Worksheet, decimals_of

_CONTRACT, _BIDDER = Column("Contract", 24), Column("Bidder", 34)
_ITEM = [Column("Part", 12), Column("Item", 10), Column("Description", 52), Column("Unit", 7)]
_QUANTITY = "E"


def workbook(analyses: Sequence[BidAnalysis], created: str) -> bytes:
    book = Spreadsheet("Comparison of bids", created)
    standing = [_CONTRACT, Column("Rank", 5, "count"), _BIDDER, Column("Total", 16, "money")]
    gaps = [Column("Above the lowest", 16, "money"), Column("To the estimate", 10, "percent")]
    ranking = book.sheet("Ranking", [*standing, *gaps, Column("Total as bid", 16, "money"), Column("Remarks", 60)])
    has_alternates = any(len(each.table.combinations) > 1 for each in analyses)
    combined = (
        book.sheet("Alternates", [*standing, *gaps, Column("Work", 50)], filtered=True) if has_alternates else None
    )
    _findings(book, analyses)
    for number, analysis in enumerate(analyses, 1):
        lines = _LinesSheet(book, "Lines" if len(analyses) == 1 else f"Lines {number}", analysis)
        _rank(ranking, analysis, analysis.table.base, lines)
        for bid, why in analysis.not_ranked.items():
            ranking.add(
                analysis.tender.name, None, bid.name, None, None, None, bid.as_bid() or None, f"Not ranked. {why}"
            )
        if combined:
            for each in analysis.table.combinations[1:]:
                _rank(combined, analysis, each, lines)
    return book.to_bytes()


class _LinesSheet:
    """Every line by bidder: a rate and an amount for each."""

    def __init__(self, book: Spreadsheet, name: str, analysis: BidAnalysis) -> None:
        from xlsxwriter.utility import xl_col_to_name

        table = analysis.table
        self.name, self._currency, self._decimals = name, table.currency, decimals_of(table.currency)
        offers = [*table.bids, *([table.estimate] if table.estimate else [])]
        columns = [*_ITEM, Column("Quantity", 11, "number")]
        self._letters: dict[Submission, tuple[str, str]] = {}
        for offer in offers:
            self._letters[offer] = xl_col_to_name(len(columns)), xl_col_to_name(len(columns) + 1)
            columns += [Column(f"{offer.name}: rate", 13, "number"), Column(f"{offer.name}: amount", 15, "money")]
        sheet = book.sheet(name, columns)
        sheet.freeze_columns(3)
        self._totals: dict[BidPart, int] = {}
        for part, rows in ((part, rows) for part, rows in table.parts.items() if rows):
            first, label = sheet.next_row, part.name or "Base bid"
            self._places = {cell: first + n for n, row in enumerate(rows) for cell in row.cells.values()}
            for row in rows:
                line, at = row.line, sheet.next_row
                quantity = line.quantity if row.quantity is None else row.quantity
                prices = [cell for offer in offers for cell in self._prices(row, offer, quantity, at)]
                sheet.add(label, line.code, line.description, line.unit, quantity, *prices, currency=self._currency)
            sums: list[Cell] = []
            for offer, (_, column) in self._letters.items():
                total = table.totals[part].get(offer, ZERO)
                sums += [None, Formula(f"=SUM({column}{first}:{column}{sheet.next_row - 1})", total)]
            title = f"Total, {analysis.tender.name}"
            self._totals[part] = sheet.add(label, None, title, None, None, *sums, currency=self._currency, bold=True)

    def total(self, offer: Submission, parts: Sequence[BidPart]) -> str:
        cells = (f"'{self.name}'!{self._letters[offer][1]}{self._totals[part]}" for part in parts)
        return f"=ROUND({'+'.join(cells)},{self._decimals})"

    def _prices(self, row: BidRow, offer: Submission, quantity: Decimal, at: int) -> tuple[Cell, Cell]:
        cell, (rate_column, amount_column) = row.cells.get(offer), self._letters[offer]
        if cell and cell.percent is not None:
            exact = sum((each.amount for each in cell.base), ZERO) * cell.percent / 100
            product = f"SUM({self._ranges(cell, amount_column)})*{cell.percent:f}/100"
            return f"{cell.percent:f}%", self._rounded(product, exact, cell.amount)
        if not cell or not cell.line.rate:
            return None, Formula(f"=ROUND(${_QUANTITY}{at}*{rate_column}{at},{self._decimals})", ZERO)
        if not cell.amount and cell.quantity:
            return cell.line.rate, "rate only"
        factor = f"${_QUANTITY}{at}" if cell.quantity == quantity else f"{cell.quantity:f}"
        product = f"{factor}*{rate_column}{at}"
        return cell.line.rate, self._rounded(product, cell.quantity * cell.line.rate, cell.amount)

    def _rounded(self, product: str, exact: Decimal, amount: Decimal) -> Formula:
        """A formula that rounds the product, and adds any difference that the bidder's own rounding makes."""
        rest = amount - round_money(exact, self._currency)
        return Formula(f"=ROUND({product},{self._decimals})" + f"{rest:+f}" * bool(rest), amount)

    def _ranges(self, cell: BidCell, column: str) -> str:
        places = sorted(self._places[each] for each in cell.base)
        runs = [[at for _, at in run] for _, run in groupby(enumerate(places), lambda pair: pair[1] - pair[0])]
        return ",".join(f"{column}{run[0]}:{column}{run[-1]}" for run in runs)


def _rank(sheet: Worksheet, analysis: BidAnalysis, ranking: Ranking, lines: _LinesSheet) -> None:
    table, name, parts = analysis.table, analysis.tender.name, (BASE, *ranking.alternates)
    first, last = sheet.next_row, sheet.next_row + len(ranking.totals) - 1
    totals, lowest = f"$D${first}:$D${last}", min(ranking.totals.values(), default=ZERO)
    scope = [summary.scope_of(ranking)] * bool(ranking.alternates)
    for bid, total in ranking.totals.items():
        at, estimate = sheet.next_row, ranking.estimate
        rest: Sequence[Cell] = scope or [bid.as_bid(), summary.warnings(analysis, bid) or None]
        sheet.add(
            name,
            Formula(f"=RANK(D{at},{totals},1)", Decimal(ranking.ranks[bid])),
            bid.name,
            Formula(lines.total(bid, parts), total),
            Formula(f"=D{at}-MIN({totals})", total - lowest),
            Formula(f"=D{at}/$D${last + 1}-1", total / estimate - 1) if estimate else None,
            *rest,
            currency=table.currency,
        )
    if table.estimate and ranking.estimate is not None:
        total_cell = Formula(lines.total(table.estimate, parts), ranking.estimate)
        sheet.add(name, None, table.estimate.name, total_cell, None, None, *scope, currency=table.currency)


def _findings(book: Spreadsheet, analyses: Sequence[BidAnalysis]) -> None:
    about = [Column("Finding", 24), _BIDDER, Column("Line", 44), Column("At stake", 15, "money")]
    more = [Column("Can change the winner", 10), Column("Details", 90)]
    findings = book.sheet("Findings", [_CONTRACT, *about, *more], filtered=True)
    quantities = [Column("Tendered", 13, "number"), Column("Winner changes at", 15, "number")]
    move = [Column("Change", 10, "percent"), Column("Then lowest", 34)]
    flips = book.sheet("Quantities", [_CONTRACT, *_ITEM[1:], *quantities, *move], filtered=True)
    questions = book.sheet(
        "Clarifications", [_CONTRACT, _BIDDER, Column("Question", 100), Column("Answer", 50)], filtered=True
    )
    memo = book.sheet("Draft memo", [_CONTRACT, Column("Heading", 26), Column("Text", 110)])
    for analysis in analyses:
        name = analysis.tender.name
        for each in analysis.findings:
            what = each.title, each.bid.name if each.bid else None, each.description, each.at_stake
            decides = "yes" if each.can_change_winner else None
            findings.add(name, *what, decides, each.full_text, currency=analysis.table.currency)
        for flip in analysis.flips:
            line = flip.row.line
            change = Formula(f"=F{flips.next_row}/E{flips.next_row}-1", flip.change)
            flips.add(name, line.code, line.description, line.unit, flip.quantity, flip.flips_at, change, flip.to.name)
        for bid, asked in summary.clarifications(analysis).items():
            for question in asked:
                questions.add(name, bid.name, question)
        for part in summary.memo(analysis):
            for number, paragraph in enumerate(part.paragraphs):
                memo.add(name, None if number else part.heading, paragraph)
