"""The sentences that the reports of a comparison share. They state facts, and neither accuse nor recommend."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from costscout.base.text import counted, listed, one_line
from costscout.costing.bids.analysis import BidAnalysis
from costscout.costing.bids.findings import WHOLE_BID, BidFinding, names, sentences, show_change
from costscout.costing.bids.flips import Flip
from costscout.costing.bids.offers import Submission
from costscout.costing.bids.ranking import Ranking
from costscout.costing.measures.money import show_money, show_quantity

CHECKED = (
    "Code checked only the prices and their arithmetic. It did not check whether a bid is responsive or a bidder "
    "qualified. A finding is a question, and no evidence of wrongdoing."
)
_IRREGULAR = ("missing_price", "token_price", "changed_quantity", "changed_wording", "added_line")
_OF_FORM = (*_IRREGULAR, "wrong_extension", "wrong_total", "wrong_percentage")
_MOST_RATE_QUESTIONS = 5
_MOST_IN_MEMO = 5


class MemoPart(NamedTuple):
    heading: str
    paragraphs: list[str]


def about_bids(analysis: BidAnalysis) -> str:
    count = len(analysis.table.bids)
    unranked = f", of which {count:,} ranked," * bool(analysis.not_ranked)
    estimate = " and an estimate" * (analysis.table.base.estimate is not None)
    return f"{counted(count + len(analysis.not_ranked), 'bid')}{unranked}{estimate}".rstrip(",")


def about_result(analysis: BidAnalysis) -> str:
    table, base = analysis.table, analysis.table.base
    if not table.bids:
        return "No bid can be ranked."
    total, is_incomplete = base.totals[table.bids[0]], _is_incomplete(analysis)
    if len(table.bids) == 1:
        standing = f"is the only bidder{' ranked' * is_incomplete},"
    else:
        scope = " on the base bid" * bool(table.alternates) + " of those ranked" * is_incomplete
        standing = f"{'is' if base.gap else 'are tied as'} lowest{scope}"
    first = f"{names(base.lowest)} {standing} at {table.money(total)}"
    if base.estimate is not None:
        first += f", which is {_difference(total - base.estimate, base.estimate, table.currency)} the estimate"
    second = base.gap and f"{table.bids[1].name} is second, {_difference(base.gap, total, table.currency)} that bid."
    return sentences(f"{first}.", second or "")


def _is_incomplete(analysis: BidAnalysis) -> bool:
    return any(offer.as_bid() for offer in analysis.not_ranked)


def _difference(amount: Decimal, whole: Decimal, currency: str | None) -> str:
    if not amount:
        return "equal to"
    share = f" ({show_change(amount / whole)})" if whole > 0 else ""
    return f"{show_money(abs(amount), currency)}{share} {'above' if amount > 0 else 'below'}"


def against(total: Decimal, other: Decimal | None) -> str:
    """`+4.2%`, or nothing where there is nothing to compare with."""
    return f"{total / other - 1:+,.1%}" if other and other > 0 and total != other else ""


def warnings(analysis: BidAnalysis, bid: Submission) -> str:
    """The irregularities and remarks that are shown beside a bid's total."""
    own = [each for each in analysis.findings if each.bid is bid]
    rules = Counter(each.rule for each in own if each.rows)
    said = [counted(rules[rule], rule.replace("_", " "), _plural(rule)) for rule in _IRREGULAR if rules[rule]]
    if declined := sum(each.rule == "missing_price" and not each.rows for each in own):
        said.append(f"{counted(declined, 'alternate')} not priced")
    return ", ".join([*said, *bid.remarks])


def _plural(rule: str) -> str | None:
    return "changed quantities" if rule == "changed_quantity" else None


def is_corrected(analysis: BidAnalysis, bid: Submission) -> bool:
    return bid.as_bid() != analysis.table.base.totals[bid]


def subject(finding: BidFinding, limit: int = 120) -> str:
    """The line and bidder that a finding is about, as in `Embankment (Acme)`."""
    part = finding.rows[0].line.part.name if finding.rows else ""
    name = one_line(finding.description, limit) + f", in {part}" * bool(part)
    if finding.description == WHOLE_BID:
        return finding.bid.name if finding.bid and finding.rule != "changed_winner" else ""
    return f"{name} ({finding.bid.name})" if finding.bid else name


def headed(finding: BidFinding) -> str:
    about = subject(finding, 60)
    return sentences(f"{finding.title}{': ' * bool(about)}{about}.", finding.full_text)


def scope_of(ranking: Ranking) -> str:
    return f"Base + {ranking.alternate_names}" if ranking.alternates else "Base bid"


def chosen_combinations(analysis: BidAnalysis, most: int) -> list[Ranking]:
    """The combinations to show: the base bid, the last and largest, and then those with another winner."""
    every, lowest = analysis.table.combinations, analysis.table.base.lowest
    by_interest = sorted(range(len(every)), key=lambda n: (0 < n < len(every) - 1, every[n].lowest == lowest))
    return [every[n] for n in sorted(by_interest[:most])] if len(every) > 1 else []


def chosen_flips(analysis: BidAnalysis, most: int) -> list[Flip]:
    """The flips to show: those within a doubling of the quantity, or else the nearest one."""
    return [flip for flip in analysis.flips[:most] if abs(flip.change) <= 1] or analysis.flips[:1]


def clarifications(analysis: BidAnalysis) -> dict[Submission, list[str]]:
    """The questions for each bidder: every departure from the form, then the prices with most at stake."""
    asked: defaultdict[Submission | None, list[BidFinding]] = defaultdict(list)
    for finding in analysis.findings:
        if finding.question:
            asked[finding.bid].append(finding)
    return {
        bid: [each.question for each in asked[bid] if each.rule in _OF_FORM]
        + [each.question for each in asked[bid] if each.rule not in _OF_FORM][:_MOST_RATE_QUESTIONS]
        for bid in analysis.table.bids
    }


def memo(analysis: BidAnalysis) -> list[MemoPart]:
    table, tender = analysis.table, analysis.tender
    files = listed(dict.fromkeys(offer.file for offer in tender.offers), 12)
    dated = f" The date given is {tender.date}." if tender.date else ""
    first = [headed(each) for each in analysis.findings if each.comes_first]
    own = [each for each in analysis.findings if each.bid in table.base.lowest and not each.comes_first]
    left_out = len(own) - _MOST_IN_MEMO
    more = [f"The comparison lists {counted(left_out, 'smaller finding')}."] if left_out > 0 else []
    near = [
        f"{one_line(flip.row.line.description, 60)}: {flip.to.name} would be lowest at "
        f"{show_quantity(flip.flips_at, flip.row.line.unit)} in place of {show_quantity(flip.quantity)}."
        for flip in analysis.flips
        if flip.is_near
    ]
    is_alone = len(table.bids) == 1 and table.base.estimate is None
    no_comparison = ["There is no second bid and no estimate to hold the total against."] if is_alone else []
    none_near = ["No single quantity would change the lowest bidder by moving 25% or less."] * bool(table.base.gap)
    parts = [
        MemoPart("Subject", [f"{tender.name}: {about_bids(analysis)}, read from {files}.{dated}"]),
        MemoPart("To settle first", first),
        MemoPart("Result", [about_result(analysis), *_standings(analysis)]),
        MemoPart("Alternates", [_about_combination(each, analysis) for each in chosen_combinations(analysis, 8)[1:]]),
        MemoPart("Open points on the lowest bid", [*map(headed, own[:_MOST_IN_MEMO]), *more]),
        MemoPart("Quantities to verify", near[:_MOST_IN_MEMO] or none_near),
        MemoPart("Limits", [*no_comparison, *analysis.notes, CHECKED]),
        MemoPart(
            "Decision",
            [
                "Answers to the clarifications: ________",
                "Award to ________ for ________, seek more clarification, or reject all bids.",
                "Reasons: ________",
                "Signed: ________  Date: ________",
            ],
        ),
    ]
    return [part for part in parts if part.paragraphs]


def memo_text(analysis: BidAnalysis) -> str:
    return "\n\n".join("\n".join([part.heading, *part.paragraphs]) for part in memo(analysis))


def _standings(analysis: BidAnalysis) -> Iterator[str]:
    base, currency = analysis.table.base, analysis.table.currency
    for bid, total in base.totals.items():
        said = [f"corrected from {show_money(bid.as_bid(), currency)}"] * is_corrected(analysis, bid)
        remarks = "; ".join(filter(None, [*said, warnings(analysis, bid)]))
        yield f"{base.ranks[bid]}. {bid.name}: {show_money(total, currency)}" + f" ({remarks})" * bool(remarks)


def _about_combination(ranking: Ranking, analysis: BidAnalysis) -> str:
    if not ranking.lowest:
        return f"{scope_of(ranking)}: nobody has priced all of it."
    total = analysis.table.money(ranking.totals[ranking.lowest[0]])
    return f"{scope_of(ranking)}: the lowest is {names(ranking.lowest)} at {total}."
