"""Front-loading: more money than usual in the work that is paid first.

A bid has no programme, so that work is recognised by its name.
"""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from statistics import median

from costscout.base.text import listed, one_line
from costscout.costing.bids.findings import BidFinding, item_name
from costscout.costing.bids.offers import BASE, ZERO, Submission
from costscout.costing.bids.ranking import BidTable
from costscout.costing.bids.table import BidRow
from costscout.costing.measures.money import round_money

_MOBILISATION = re.compile(
    r"(?<!de)(?<!de-)(?<!im)(?<!des)(?<!re)mobili[sz]a|movilizaci|\bmob\b|site (establishment|set-?up|installation)"
    r"|^preliminaries|baustelleneinrichtung|baustelle einrichten|\brigg(ing)?\b( og drift|$)|\btilrigging|\betablering"
    r"|installations? de chantier|canteiro de obra|impianto (di )?cantiere|zařízení staveniště|inrichten werkterrein",
    re.IGNORECASE,
)
_EARLY = re.compile(
    r"clearing|grubbing|demoli|site clearance|strip\w* topsoil|topsoil strip|setting out|\bbonds?\b.*insurance"
    r"|construction (engineering|layout|staking|survey)|remov(al|e)\b(?!.*(replac|reset|marking))"
    r"|abbruch|abbrechen|rodung|riving|desbroce",
    re.IGNORECASE,
)
_RATIO = Decimal("1.3")
_LEAST_EXCESS = Decimal("0.02")
_USUAL_CAP = Decimal("0.1")
"""Owners commonly hold back the part of mobilisation that exceeds this share of the contract."""
_INTEREST = Decimal("0.05")


class FrontLoading:
    def __init__(self, table: BidTable) -> None:
        self._table = table
        work = table.parts[BASE]
        self._wholes = {offer: total + self._left_out(offer) for offer, total in table.totals[BASE].items()}
        """Each total with its unpriced work added, so that a gap does not look like money moved forward."""
        self._mobilisation = [row for row in work if _MOBILISATION.search(row.line.description)]
        self._early = [row for row in work if _EARLY.search(row.line.description) and row not in self._mobilisation]

    def findings(self, bid: Submission) -> Iterator[BidFinding]:
        if self._table.base.totals[bid] > 0:
            yield from self._finding(bid, self._mobilisation, _USUAL_CAP)
            yield from self._finding(bid, self._early, None)

    def _left_out(self, offer: Submission) -> Decimal:
        """What the offer's unpriced lines would cost at the rivals' median, where all of them price the line."""
        rivals = [each for each in self._table.bids if each is not offer]
        gaps = (row for row in self._table.parts[BASE] if rivals and offer.role == "bid" and not row.amount(offer))
        amounts = ([row.amount(each) for each in rivals] for row in gaps if row not in self._table.choices)
        return sum((median(each) for each in amounts if min(each) > 0), ZERO)

    def _share(self, offer: Submission, rows: Sequence[BidRow]) -> Decimal:
        total = self._wholes.get(offer, ZERO)
        return sum((row.amount(offer) for row in rows), ZERO) / total if total > 0 else ZERO

    def _finding(self, bid: Submission, rows: Sequence[BidRow], cap: Decimal | None) -> Iterator[BidFinding]:
        """Shares are compared, so that a bid that is dear throughout is not taken for front-loaded."""
        table, total = self._table, self._wholes[bid]
        if (share := self._share(bid, rows)) < _LEAST_EXCESS:
            return
        rivals = {each: part for each in table.bids if each is not bid and (part := self._share(each, rows)) > 0}
        estimate = self._share(table.estimate, rows) if table.estimate else ZERO
        usual = median(rivals.values()) if rivals else estimate or cap
        if not usual or share - usual < _LEAST_EXCESS or (share < usual * _RATIO and not (cap and share > cap)):
            return
        excess = round_money((share - usual) * total, table.currency)
        rows = sorted((row for row in rows if row.amount(bid) > 0), key=lambda row: -row.amount(bid))
        amount = table.money(sum((row.amount(bid) for row in rows), ZERO))
        whole = "the bid" if total == table.base.totals[bid] else "the bid, with its gaps at the others' prices,"
        said = [f"{amount} is {share:.1%} of {whole} and is paid early."]
        if len(rows) > 1:
            said.append(f"It is in {listed((one_line(row.line.description, 40) for row in rows), 3, '; ')}.")
        if rivals:
            said.append(f"Other bids: {listed((f'{o.name} {part:.1%}' for o, part in rivals.items()), 4, '; ')}.")
        if estimate or not rivals:
            said.append(f"Estimate: {estimate:.1%}." if estimate else f"A common limit is {usual:.0%}.")
        effect, interest, gap = "", excess * _INTEREST, table.base.gap
        decides = gap is not None and bid in table.base.lowest and interest > gap
        if gap is not None and bid in table.base.lowest:
            effect = (
                f"A year's interest at {_INTEREST:.0%} on the excess is {table.money(interest)}, "
                f"{'more' if decides else 'less'} than the gap to the second bid."
            )
        name = rows[0].line.description if cap or len(rows) == 1 else "Clearing, removals and other early work"
        question = f"Please break down {listed(map(item_name, rows), 3, '; ')}, and say when each cost arises."
        yield BidFinding("front_loading", bid, name, excess, " ".join(said), question, tuple(rows), effect, decides)
