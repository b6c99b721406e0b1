"""A comparison in the terminal: what must be settled, the ranking, and the few findings that matter most."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence

from costscout.base.text import aligned, counted, one_line
from costscout.costing.bids.analysis import BidAnalysis
from costscout.costing.bids.findings import names
from costscout.costing.measures.money import show_money, show_quantity
from costscout.reports.bids import summary

_MOST_IN_FULL = 2
_WIDTH = 116
_MOST_FIRST = 8
_MOST_FINDINGS = 5
_MOST_FLIPS = 3
_MOST_COMBINATIONS = 8
_MOST_NOTES = 6


def transcript(analyses: Sequence[BidAnalysis]) -> str:
    if len(analyses) > _MOST_IN_FULL:
        parts = ["\n".join(_letting(analyses))]
    else:
        parts = ["\n".join(_contract(each)) for each in analyses]
        if len(analyses) > 1:
            parts.insert(0, f"The prices are for {len(analyses)} different pieces of work, each compared alone.")
    if any(bid.doubts and bid.as_bid() for each in analyses for bid in each.not_ranked):
        parts.append(
            "See how a bid in doubt was read with `costscout schedules`. If that is right, add --expect-total X."
        )
    return "\n\n".join(parts)


def _wrapped(text: str, opening: str = "") -> list[str]:
    indent = " " * len(opening)
    return textwrap.wrap(
        one_line(text, 900), _WIDTH, initial_indent=opening, subsequent_indent=indent, break_on_hyphens=False
    )


def _contract(analysis: BidAnalysis) -> Iterator[str]:
    table = analysis.table
    yield f"{one_line(analysis.tender.name, 100)}: {summary.about_bids(analysis)}"
    first = [each for each in analysis.findings if each.comes_first]
    for finding in first[:_MOST_FIRST]:
        yield from _wrapped(summary.headed(finding), "! ")
    yield from [f"! And {len(first) - _MOST_FIRST:,} more to settle first, on the page."] * (len(first) > _MOST_FIRST)
    yield from _wrapped(summary.about_result(analysis))
    if table.bids:
        yield from ("", *_ranking(analysis))
    if combinations := summary.chosen_combinations(analysis, _MOST_COMBINATIONS):
        rows = [
            [
                one_line(summary.scope_of(each), 60),
                one_line(names(each.lowest), 40) or "nobody",
                show_money(each.totals[each.lowest[0]]) if each.lowest else "",
                "" if each.gap is None else show_money(each.gap),
            ]
            for each in combinations
        ]
        yield from ("", *(f"  {row}" for row in aligned([["With alternates", "Lowest", "Total", "Lead"], *rows], 2)))
        yield from _rest(len(table.combinations) - len(combinations), "more combination")
    if findings := [each for each in analysis.findings if not each.comes_first]:
        yield from ("", "Findings, by money and by their power to change the winner")
        for number, each in enumerate(findings[:_MOST_FINDINGS], 1):
            stake = f"{show_money(each.at_stake, table.currency)} at stake"
            yield from _wrapped(f"{each.title}: {summary.subject(each, 60)}, {stake}", f"  {number}. ")
            yield from _wrapped(each.full_text, "     ")
        yield from _rest(len(findings) - _MOST_FINDINGS, "more finding")
    if table.base.gap:
        yield from ("", *_flips(analysis))
    if analysis.notes:
        yield from ("", *(line for note in analysis.notes[:_MOST_NOTES] for line in _wrapped(note, "Note: ")))
        yield from _rest(len(analysis.notes) - _MOST_NOTES, "more note")


def _rest(count: int, noun: str) -> list[str]:
    return [f"  The workbook has {counted(count, noun)}."] * (count > 0)


def _without_empty_columns(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    return aligned([list(row) for row in zip(*columns, strict=True)], 2)


def _ranking(analysis: BidAnalysis) -> Iterator[str]:
    base = analysis.table.base
    lowest = min(base.totals.values())
    rows = [["", "Bidder", "Total", "As bid", "To lowest", "To estimate"]]
    for bid, total in base.totals.items():
        as_bid = show_money(bid.as_bid()) * summary.is_corrected(analysis, bid)
        gaps = summary.against(total, lowest), summary.against(total, base.estimate)
        rows.append([str(base.ranks[bid]), one_line(bid.name, 44), show_money(total), as_bid, *gaps])
    if base.estimate is not None:
        rows.append(["", "Estimate", show_money(base.estimate), "", "", ""])
    warnings = ["", *(summary.warnings(analysis, bid) for bid in base.totals), ""]
    lines = list(_without_empty_columns(rows))
    for line, warning in zip(lines, warnings, strict=False):
        yield f"  {line.ljust(len(lines[0]))}  {one_line(warning, 80)}".rstrip()


def _flips(analysis: BidAnalysis) -> Iterator[str]:
    shown = summary.chosen_flips(analysis, _MOST_FLIPS)
    yield "Nearest quantities at which another bidder wins" if shown else "No single quantity can change the winner."
    for flip in shown:
        line = flip.row.line
        move = f"{show_quantity(flip.quantity)} to {show_quantity(flip.flips_at, line.unit)} ({flip.change:+,.1%})"
        yield from _wrapped(f"{one_line(line.description, 60)}: from {move}, {flip.to.name}", "  ")


def _letting(analyses: Sequence[BidAnalysis]) -> Iterator[str]:
    yield f"{counted(len(analyses), 'contract')}, {counted(sum(len(each.table.bids) for each in analyses), 'bid')}"
    for analysis in analyses:
        first = [each for each in analysis.findings if each.comes_first]
        for finding in first[:2]:
            yield from _wrapped(f"{analysis.tender.name}: {one_line(summary.headed(finding), 320)}", "! ")
        yield from [f"  And {len(first) - 2:,} more to settle first."] * (len(first) > 2)
    rows = [["Contract", "Lowest bidder", "Bids", "Total", "Second", "To estimate", "Nearest flip"]]
    for analysis in analyses:
        table, base = analysis.table, analysis.table.base
        totals = list(base.totals.values())
        rows.append(
            [
                one_line(analysis.tender.name, 36),
                one_line(names(base.lowest), 36) or "nobody",
                str(len(totals)),
                show_money(totals[0], table.currency) if totals else "",
                summary.against(totals[1], totals[0]) if len(totals) > 1 else "",
                summary.against(totals[0], base.estimate) if totals else "",
                next((f"{flip.change:+,.0%}" for flip in analysis.flips[:1] if abs(flip.change) <= 1), ""),
            ]
        )
    yield from ("", *(row.rstrip(" |") for row in _without_empty_columns(rows)))
    yield from ("", *_largest(analyses))
    notes = Counter(note for each in analyses for note in each.notes)
    owners = {note: each.tender.name for each in analyses for note in each.notes}
    for note, count in notes.most_common(_MOST_NOTES):
        yield from _wrapped(f"{owners[note]}: {note}" if count == 1 else note, "Note: ")
    yield from _rest(len(notes) - _MOST_NOTES, "more note")
    yield "The page has every contract. To see one in full here, add --contract NAME."


def _largest(analyses: Sequence[BidAnalysis]) -> Iterator[str]:
    """The largest finding of each contract, only one each so that a large contract does not fill the list."""
    tops = [
        (analysis, finding)
        for analysis in analyses
        for finding in [f for f in analysis.findings if not f.comes_first and f.bid in analysis.table.base.lowest][:1]
    ]
    tops.sort(key=lambda top: -top[1].at_stake * (1 + top[1].can_change_winner))
    yield from ["Largest findings on the lowest bids"] * bool(tops)
    for analysis, each in tops[: 2 * _MOST_FINDINGS]:
        stake = show_money(each.at_stake, analysis.table.currency) + "; can change the winner" * each.can_change_winner
        what = f"{each.title.lower()}, {one_line(each.description, 36)}"
        yield from _wrapped(f"{one_line(analysis.tender.name, 36)}: {what} ({stake})", "  ")
    yield from [""] * bool(tops)
