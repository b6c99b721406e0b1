"""The same item priced very differently in different projects, which no single run can see."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from costscout.base.frozen import Frozen
from costscout.base.text import one_line
from costscout.costing.baseline import Baseline
from costscout.costing.items import ItemKey, item_key
from costscout.costing.lines import is_allowance, is_lump_sum, is_placeholder, is_token_rate
from costscout.costing.measures.money import Figure, round_money, round_rate
from costscout.costing.measures.units import LUMP_SUM

LEAST_RATIO = Decimal("1.5")
BULK_RATIO = 4
"""If all other projects buy this many times more of an item, their rates say little about so small a quantity."""
_MOST_PEERS = 5


class ItemRate(NamedTuple):
    """What one project pays for one item. A tuple, as a large portfolio holds them by the hundred thousand."""

    currency: str
    item: ItemKey
    line_id: str
    description: str
    unit: str
    quantity: Decimal
    rate: Decimal


class Peer(Frozen):
    project: str
    line_id: str
    quantity: Figure
    rate: Figure


class PriceGap(Frozen):
    """A question to ask, never a saving: sites, dates and specifications differ."""

    currency: str
    description: str
    unit: str
    project: str
    line_id: str
    quantity: Figure
    rate: Figure
    usual_rate: Figure
    """What the other projects' rates give for this quantity."""
    p90: Figure | None = None
    """One rate in ten is higher than this. Portfolios of earlier releases lack it."""
    ratio: Figure
    excess: Figure
    """What the line costs above the usual rate."""
    bulk_may_explain: bool
    """Every peer buys far more of the item."""
    peers: tuple[Peer, ...]


class _Buyer(NamedTuple):
    project: str
    line: ItemRate


def item_rates(baseline: Baseline, currency: str) -> list[ItemRate]:
    """The rates that can be compared. For an item on several lines, the line with the largest amount is taken."""
    rates = {}
    for line in sorted(baseline.lines, key=lambda line: line.amount):
        item = item_key(line)
        is_measured = item.unit not in ("", LUMP_SUM) and not (is_lump_sum(line) or is_allowance(line))
        is_priced = line.quantity > 0 and not (is_placeholder(line) or is_token_rate(line.rate))
        if item.wording and is_measured and is_priced:
            rates[item] = ItemRate(
                currency, item, line.id, one_line(line.description, 160), line.unit, line.quantity, line.rate
            )
    return list(rates.values())


def price_gaps(rates: Mapping[str, Iterable[ItemRate]], limit: int) -> list[PriceGap]:
    """For each currency the `limit` lines most worth asking about, from each project's `item_rates`."""
    buyers: defaultdict[str, list[_Buyer]] = defaultdict(list)
    for project in sorted(rates):
        for line in rates[project]:
            buyers[line.currency].append(_Buyer(project, line))
    return [gap for currency in sorted(buyers) for gap in _largest_gaps(buyers[currency], limit)]


def _largest_gaps(buyers: Sequence[_Buyer], limit: int) -> list[PriceGap]:
    by_item: defaultdict[ItemKey, list[_Buyer]] = defaultdict(list)
    for buyer in buyers:
        by_item[buyer.line.item].append(buyer)
    if len(by_item) == len(buyers):
        return []
    from costscout.costing.estimates.among_projects import estimate_from_others

    least = {item: heapq.nsmallest(2, (each.line.quantity for each in same)) for item, same in by_item.items()}
    dear, items = [], []
    for (project, line), found in zip(buyers, estimate_from_others(buyers), strict=True):
        if found and line.rate >= (usual := round_rate(found[0], line.currency)) * LEAST_RATIO:
            smallest, second = least[line.item]
            items.append(line.item)
            dear.append(
                PriceGap(
                    currency=line.currency,
                    description=line.description,
                    unit=line.unit,
                    project=project,
                    line_id=line.line_id,
                    quantity=line.quantity,
                    rate=line.rate,
                    usual_rate=usual,
                    p90=round_rate(found[1], line.currency),
                    ratio=round_money(line.rate / usual),
                    excess=round_money((line.rate - usual) * line.quantity, line.currency),
                    bulk_may_explain=line.quantity == smallest and second > smallest * BULK_RATIO,
                    peers=(),
                )
            )
    return [
        gap.model_copy(update={"peers": _peers(gap, by_item[item])})
        for gap, item in heapq.nsmallest(limit, zip(dear, items, strict=True), key=lambda each: _rank(each[0]))
    ]


def _rank(gap: PriceGap) -> tuple[bool, bool, Decimal, str, str]:
    return gap.bulk_may_explain, gap.rate <= (gap.p90 or 0), -gap.excess, gap.project, gap.line_id


def _peers(gap: PriceGap, buyers: Iterable[_Buyer]) -> tuple[Peer, ...]:
    def distance(buyer: _Buyer) -> Decimal:
        return max(buyer.line.quantity / gap.quantity, gap.quantity / buyer.line.quantity)

    nearest = heapq.nsmallest(_MOST_PEERS, (each for each in buyers if each.project != gap.project), key=distance)
    return tuple(
        Peer(project=name, line_id=each.line_id, quantity=each.quantity, rate=each.rate) for name, each in nearest
    )
