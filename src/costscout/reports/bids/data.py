"""A comparison as JSON, with every figure as a decimal string."""

from decimal import Decimal
from typing import Any

from costscout.costing.bids.analysis import BidAnalysis
from costscout.costing.bids.findings import BidFinding
from costscout.costing.bids.ranking import Ranking
from costscout.costing.measures.money import round_money, show_number
from costscout.reports.bids.summary import about_result, clarifications, memo_text


def as_json(analysis: BidAnalysis) -> dict[str, Any]:
    table = analysis.table

    def money(amount: Decimal | None) -> str | None:
        return None if amount is None else f"{round_money(amount, table.currency):f}"

    def standings(ranking: Ranking) -> list[dict[str, Any]]:
        return [
            {"rank": ranking.ranks[bid], "bidder": bid.name, "total": money(total)}
            for bid, total in ranking.totals.items()
        ]

    def finding(each: BidFinding) -> dict[str, Any]:
        return {
            "rule": each.rule,
            "bidder": each.bid and each.bid.name,
            "description": each.description,
            "at_stake": money(each.at_stake),
            "text": f"{each.title}. {each.full_text}",
            "code": each.rows[0].line.code if len(each.rows) == 1 else None,
            "alternate": each.rows[0].line.part.name or None if each.rows else None,
            "can_change_winner": each.can_change_winner,
        }

    base, questions = table.base, clarifications(analysis)
    lowest = next(iter(base.totals.values()), None)
    return {
        "contract": analysis.tender.name,
        "currency": table.currency,
        "date": analysis.tender.date,
        "summary": about_result(analysis),
        "estimate": money(base.estimate),
        "gap_to_second": money(base.gap),
        "gap_to_estimate": None if lowest is None or base.estimate is None else money(lowest - base.estimate),
        "bids": [
            entry | {"total_as_bid": money(bid.as_bid()), "file": bid.file, "clarifications": questions[bid]}
            for bid, entry in zip(table.bids, standings(base), strict=True)
        ],
        "not_ranked": [
            {"bidder": bid.name, "total_as_read": f"{bid.as_bid():f}" if bid.as_bid() else None}
            | {"currency": bid.currency, "file": bid.file, "why": why}
            for bid, why in analysis.not_ranked.items()
        ],
        "alternates": [
            {
                "name": part.name,
                "replaces_work": part.replaces_work,
                "estimate": money(table.totals[part].get(table.estimate) if table.estimate else None),
                "totals": {bid.name: money(table.totals[part].get(bid)) for bid in table.bids},
            }
            for part in table.alternates
        ],
        "combinations": [
            {"alternates": [part.name for part in each.alternates], "estimate": money(each.estimate)}
            | {"bids": standings(each)}
            for each in table.combinations[1:]
        ],
        "findings": list(map(finding, analysis.findings)),
        "flips": [
            {
                "description": flip.row.line.description,
                "quantity": show_number(flip.quantity),
                "flips_at": show_number(flip.flips_at),
                "to": flip.to.name,
                "code": flip.row.line.code,
                "unit": flip.row.line.unit,
            }
            for flip in analysis.flips
        ],
        "notes": analysis.notes,
        "memo": memo_text(analysis),
    }
