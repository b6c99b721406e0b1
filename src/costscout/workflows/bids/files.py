"""The offers in one file, gathered by the work that they are for."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from costscout.base.text import alphanumeric, listed, one_line
from costscout.costing.bids.offers import BASE, ZERO, Submission, are_for_one_job
from costscout.ingest.schedules.items import Flag
from costscout.ingest.schedules.layouts.book import Book
from costscout.ingest.schedules.layouts.sheet_tables import SheetTable
from costscout.ingest.schedules.priceset import PriceSet, label_from, role_by_name
from costscout.ingest.schedules.proposing.choosing import UNREAD_SHEET
from costscout.ingest.schedules.reconciling import HALF_UNIT
from costscout.ingest.schedules.vocabulary import mentions, role_of
from costscout.workflows.bids.offers import offer_from, sheet_of
from costscout.workflows.bids.titles import bidders_without_prices, remarks_on, title_date, title_field
from costscout.workflows.bids.untitled_columns import UNTITLED

_EXTREME = re.compile(r"\b(low|lowest|high|highest|min|minimum|max|maximum|best|cheapest)\b", re.IGNORECASE)
_NO_BID = "Its columns hold no prices."


@dataclass(eq=False)
class OfferGroup:
    """Offers that stand together in a file: one contract's bidders, or a single bid."""

    file: str
    sheet: str
    contract: str
    """The contract's name, where the file has a column of contracts."""
    title: str
    date: str | None
    offers: list[Submission]
    notes: list[str] = field(default_factory=list)

    @property
    def fullest(self) -> Submission:
        return max(self.offers, key=lambda offer: len(offer.lines))

    @property
    def is_form(self) -> bool:
        return all(offer.role == "form" for offer in self.offers)

    @property
    def is_in_doubt(self) -> bool:
        return all(offer.doubts for offer in self.offers)

    @property
    def has_base(self) -> bool:
        return any(line.part == BASE for offer in self.offers for line in offer.lines)


def groups_in(file: str, sets: Sequence[PriceSet], confirmed: Collection[PriceSet]) -> list[OfferGroup]:
    tables: defaultdict[tuple[str, str, int], list[PriceSet]] = defaultdict(list)
    for number, prices in enumerate(_without_parts_of_a_whole(sets)):
        tables[sheet_of(prices), prices.contract, 0 if prices.bidder else number].append(prices)
    groups = [_group(file, own, confirmed) for own in tables.values()]
    # A tabulation keeps its blank form, which may be older than the addenda.
    groups = [group for group in groups if group.offers]
    groups = [group for group in groups if not group.is_form] or groups
    groups = _without_unnamed_copies(groups)
    if book := next((prices.evidence.book for prices in sets if prices.evidence), None):
        groups = _with_sheets_joined(groups, book)
        if len(groups) == 1:
            remarks = remarks_on([offer.name for offer in groups[0].offers if offer.name], book)
            for offer in groups[0].offers:
                offer.remarks = remarks.get(offer.name, [])
    return groups


def _without_unnamed_copies(groups: list[OfferGroup]) -> list[OfferGroup]:
    """Drops an unnamed list that copies a bid of the tabulation. One that differs from them all gets a doubt."""
    tables = [group for group in groups if sum(bool(offer.name) for offer in group.offers) > 1]
    known = [offer.figures for table in tables for offer in table.offers] if len(tables) < len(groups) else []
    kept = []
    for group in groups:
        offer = group.offers[0]
        if not offer.name and offer.figures in known:
            continue
        if (
            not offer.name
            and offer.role == "bid"
            and any(are_for_one_job(offer.lines, t.fullest.lines) for t in tables)
        ):
            offer.doubts.append("It stands beside the tabulation and names no bidder.")
        kept.append(group)
    return kept


def _without_reprints(sets: list[PriceSet]) -> list[PriceSet]:
    """Drops the lowest bid and the estimate where a report prints them once more, under other titles."""
    first: dict[tuple[Decimal | None, int], PriceSet] = {}

    def tables(prices: PriceSet) -> set[SheetTable]:
        return {part.table for part in prices.table_parts}

    def is_reprint(prices: PriceSet) -> bool:
        original = first.setdefault((prices.total, prices.line_count), prices)
        return (
            original is not prices
            and tables(original).isdisjoint(tables(prices))
            and role_of(prices.bidder) is not None
        )

    return [prices for prices in sets if not is_reprint(prices)]


def _without_parts_of_a_whole(sets: Sequence[PriceSet]) -> list[PriceSet]:
    def sheets(prices: PriceSet) -> set[int]:
        return {part.table.sheet for part in prices.table_parts}

    last = sets[-1]
    if last.evidence and not last.evidence.book.is_printed and len(whole := sheets(last)) > 1:
        return [prices for prices in sets if not sheets(prices) < whole]
    return list(sets)


def _group(file: str, sets: list[PriceSet], confirmed: Collection[PriceSet]) -> OfferGroup:
    first = sets[0]
    contract, title = label_from(first.contract), title_field(first, "contract")
    group = OfferGroup(file, sheet_of(first), contract, title, title_date(first), [])
    for prices in _without_reprints(sets):
        if _is_computed(prices):
            continue
        offer = offer_from(prices, is_confirmed=prices in confirmed)
        offer.file, offer.name = file, one_line(prices.bidder or title_field(prices, "bidder"), 100)
        if offer.role == "form" and prices.bidder and any(rival.total for rival in prices.rivals):
            offer.role, offer.doubts = role_by_name(offer.name), [f"{offer.notes[0].capitalize()}."]
        elif offer.role != "form" and offer.name:
            offer.role = role_by_name(offer.name)
        group.offers.append(offer)
        for note in _notes(prices):
            group.notes.append(note if note.startswith((UNREAD_SHEET, UNTITLED)) else f"{offer.name or file}: {note}")
    if first.total:
        group.offers += (
            Submission(name, role_by_name(name), [], file, doubts=[_NO_BID]) for name in bidders_without_prices(sets)
        )
    return group


def _is_computed(prices: PriceSet) -> bool:
    """Whether the set is the bids' average, or each line's lowest or highest price. `Low bid` may be a real bid."""
    if mentions(prices.bidder, "firm"):
        return False
    bids = [each for each in prices.rivals if each.role == "bid" and not mentions(each.bidder, "statistic")]
    if not _EXTREME.search(prices.bidder) or len(bids) < 2:
        return mentions(prices.bidder, "statistic")
    amounts: defaultdict[tuple[int, int], list[Decimal]] = defaultdict(list)
    for item in (item for each in bids for item in each.counted_items):
        amounts[item.sheet, item.row] += [item.amount] if item.amount else []
    return all(not item.amount or item.amount in amounts[item.sheet, item.row] for item in prices.counted_items)


def _notes(prices: PriceSet) -> list[str]:
    """Notes on priced rows that were left out, other than alternates, and on anything that may have been missed."""
    gone = [row for row in prices.reading.flagged if row.amount and not row.counts and row.flag is not Flag.OPTIONAL]
    named = listed((f"{one_line(row.description, 40)} ({row.flag})" for row in gone), 4, "; ")
    return [*([f"Left out, although priced: {named}."] if gone else []), *prices.reading.closing_notes]


def _with_sheets_joined(groups: list[OfferGroup], book: Book) -> list[OfferGroup]:
    """Joins each sheet of alternates to the base bid before it, and sheets that the workbook adds up to one another."""
    if any(group.contract for group in groups) or len(groups) < 2:
        return groups
    bases = [group for group in groups if group.has_base]
    if len(bases) > 1 and _are_added_up(bases, book):
        add_up(bases, "as in the workbook")
        groups, bases = [group for group in groups if group not in bases[1:]], bases[:1]
    base = bases[0] if bases else None
    for group in groups if base else ():
        if group.has_base:
            base = group
        elif base:
            _join(base, group)
    return bases or groups


def add_up(groups: Sequence[OfferGroup], why: str) -> None:
    """Merges the groups into the first of them, with each sheet as a section."""
    first = groups[0]
    for group in groups:
        for offer in group.offers:
            offer.lines = [replace(x, section=" > ".join(filter(None, (group.sheet, x.section)))) for x in offer.lines]
    for group in groups[1:]:
        _join(first, group)
    first.notes.append(f"The sheets {listed(each.sheet for each in groups)} of {first.file} are added up, {why}.")
    first.sheet = ""


def _are_added_up(groups: list[OfferGroup], book: Book) -> bool:
    if any(len(group.offers) == 1 and not group.offers[0].name for group in groups):
        return False  # the reader has tried that
    if any(are_for_one_job(groups[0].fullest.lines, group.fullest.lines) for group in groups[1:]):
        return False
    sums: defaultdict[str, list[Decimal]] = defaultdict(list)
    for offer in (offer for group in groups for offer in group.offers if offer.lines):
        sums[alphanumeric(offer.name)].append(offer.as_bid() - offer.carried.get(BASE, ZERO))
    whole = (sum(parts, ZERO) for parts in sums.values() if len(parts) == len(groups))
    return any(book.figures_near(total, HALF_UNIT) for total in whole)


def _join(base: OfferGroup, group: OfferGroup) -> None:
    by_name = {alphanumeric(offer.name): offer for offer in base.offers}
    for offer in (offer for offer in group.offers if offer.lines):
        whole = base.offers[0] if len(base.offers) == 1 and not offer.name else by_name.get(alphanumeric(offer.name))
        if whole is None:
            base.offers.append(offer)
            continue
        for part, carried in offer.carried.items():
            # A later sheet often closes with the total of the earlier ones too.
            carried = min(carried, carried - whole.as_bid(), key=abs)
            whole.carried[part] = whole.carried.get(part, ZERO) + carried
            if part in offer.misadded and abs(carried) >= 1:
                whole.misadded.add(part)
        whole.lines += offer.lines
        whole.doubts += offer.doubts
        whole.currency = whole.currency or offer.currency
    base.notes += group.notes
