"""GAEB, the German exchange format: a tender (phase 83), a bid (84) or an order (86)."""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal

from costscout.base.errors import UserError
from costscout.base.text import one_line
from costscout.costing.baseline import Component, Measurement
from costscout.costing.measures.money import round_money, show_number
from costscout.costing.measures.numbers import multiplies_out
from costscout.ingest.formats import GAEB_SUFFIXES
from costscout.ingest.schedules.exchange import markup
from costscout.ingest.schedules.exchange.conventions import currency_of, iso_date
from costscout.ingest.schedules.exchange.gaeb_versions import parse_gaeb
from costscout.ingest.schedules.exchange.markup import Element, is_yes, value
from costscout.ingest.schedules.items import ALTERNATIVE, Item, Reading, checked, total_of
from costscout.ingest.schedules.priceset import PriceSet, label_from, link_rivals
from costscout.ingest.schedules.reconciling import missed_subtotal
from costscout.ingest.schedules.source import Source

_PROVISIONAL = "provisional item, not in the total"
_POSITIONS = ("Item", "MarkupItem")
_NOTES = ("Remark", "PerfDescr", "AddText")
_LINE_BREAKS = ("p", "br", "div", "li", "tr")
_NOT_TEXT = ("image", "OutlTSA")


def read_gaeb(source: Source) -> list[PriceSet]:
    root = parse_gaeb(source.path, source.name, source.options.encoding)
    if root is None:
        raise UserError(f"{source.name} is in no version of GAEB (90, 2000 or DA XML): export it again")
    if root.find("Award") is None:
        kind = "GAEB file that is no tender, bid or order" if root.find("Vergabe") is None else "GAEB DA XML 2 file"
        raise UserError(f"{source.name} is a {kind}, which is not read; export the bill as GAEB DA XML 3")
    bills = [bill for bill in root.iter("BoQ") if _positions(bill)]
    others = list(_companions(source)) if any(map(_is_bid, bills)) else []
    return [_bid(bill, others, source) if _is_bid(bill) else _price_set(bill, bill, source) for bill in bills]


def _is_bid(bill: Element) -> bool:
    return value(bill.getparent(), "DP").startswith("84")


def _companions(source: Source) -> Iterator[Element]:
    for path in sorted(source.companions or source.path.parent.iterdir()):
        if path.suffix.lower() in {*GAEB_SUFFIXES, ".xml"} and path.is_file() and not path.samefile(source.path):
            with suppress(UserError):  # it is reported when it is read itself
                root = parse_gaeb(path, path.name, source.options.encoding)
                yield from () if root is None else root.iterfind("Award/BoQ")


def _bid(bid: Element, others: list[Element], source: Source) -> PriceSet:
    tenders = [bill for bill in others if not _is_bid(bill) and _answers(bid, bill)]
    if not tenders and {item.find(".//OutlineText") is not None for item in bid.iter("Item")} != {True}:
        letter = source.path.suffix[1].upper()
        raise UserError(
            f"{source.name} is a GAEB bid ({letter}84): it has prices, but no quantities or texts. "
            f"Put the {letter}83 or {letter}86 file of the same tender beside it"
        )
    tender = min(tenders, key=lambda bill: len(_positions(bill)), default=bid)
    rivals = [bill for bill in others if _is_bid(bill) and _answers(bill, tender)]
    bids = [_price_set(tender, bill, source) for bill in (bid, *rivals)]
    link_rivals(bids)
    return bids[0]


def _answers(bid: Element, tender: Element) -> bool:
    """Whether the bid is for this tender. Many tenders number their positions alike, so their names must agree too."""
    names = {value(bill, "BoQInfo/Name") for bill in (bid, tender)} - {""}
    return len(names) < 2 and _positions(bid).keys() <= _positions(tender).keys()


def _code(element: Element) -> str:
    chain = [*reversed(list(element.iterancestors("BoQCtgy"))), element]
    parts = [link.get("RNoPart", "") for link in chain] + [element.get("RNoIndex", "")]
    return ".".join(part.strip() for part in parts if part.strip())


def _address(element: Element) -> tuple[bool | str, ...]:
    """A key that matches a bid's position to the tender's. It uses the number, as the ids differ between files."""
    return (element.tag in _POSITIONS, *(part.lstrip("0") for part in _code(element).split(".")))


def _positions(bill: Element) -> dict[tuple[bool | str, ...], Element]:
    return {_address(element): element for element in bill.iter("BoQCtgy", *_POSITIONS)}


def _price_set(tender: Element, prices: Element, source: Source) -> PriceSet:
    reading = _BillReader(tender, prices, source.name).read()
    roots = [bill.getroottree().getroot() for bill in (prices, tender)]
    named = (currency_of(value(root, tag)) for root in roots for tag in (".//Cur", ".//CurLbl"))
    reading.currency = next(filter(None, named), None)
    dates = (value(roots[0], path) for path in ("Award/AwardInfo/BidDate", "*/Date", ".//BoQInfo/Date"))
    reading.price_date = iso_date(next(filter(None, dates), ""))
    bidder = value(roots[0], "Award/CTR/Address/Name1")
    name = value(tender, "BoQInfo/LblBoQ") or value(tender, "BoQInfo/Name")
    return PriceSet(source, label_from(name, bidder) or source.path.name, reading, bidder)


def _text(element: Element | None) -> str:
    """Formatted text as plain lines."""
    lines = [] if element is None else "".join(_pieces(element)).split("\0")
    return "\n".join(filter(None, map(one_line, lines)))


def _pieces(element: Element) -> Iterator[str]:
    if element.tag in _NOT_TEXT:
        return
    # The label of a gap in the tender's text shows where the bidder's entry belongs.
    yield f"[{element.get('MarkLbl')}] " if element.get("Kind") == "Bidder" else element.text or ""
    for child in element:
        yield from _pieces(child)
        yield "\0" if child.tag in _LINE_BREAKS else "" if child.tag == "span" else " "
        yield child.tail or ""


def _full_text(element: Element) -> str:
    return "\n\n".join(filter(None, map(_text, element.iter("DetailTxt", "DetailAddText"))))


def _bidders_text(offer: Element | None, tender_text: str) -> str:
    """What the bidder wrote into the gaps of the text, and the bidder's comments."""
    if offer is None:
        return ""
    entries = _full_text(offer)
    is_filled = entries != tender_text and re.search(r"\w", re.sub(r"\[\d+\]", "", entries))
    texts = [f"Bidder's comment: {text}" for text in map(_text, offer.iter("BidComm")) if text]
    return "\n\n".join([f"Bidder's entries: {one_line(entries)}", *texts] if is_filled else texts)


def _short_text(element: Element) -> str:
    short = next(element.iter("OutlineText", "OutlineAddText"), None)
    return one_line(_text(short)) or one_line(_full_text(element), 200)


def _why_not_counted(element: Element) -> str:
    accepted = value(element, "Accepted")
    is_variant = (value(element, "ALNSerNo") or value(element, "ALNBSerNo")).strip("0")
    if (is_variant and accepted != "AltAccept") or accepted == "BasReject":
        return ALTERNATIVE
    if value(element, "Provis") == "WithoutTotal" and not is_yes(value(element, "ProvisAccpt")):
        return _PROVISIONAL
    return "withdrawn" if is_yes(value(element, "NotAppl") or value(element, "NotApplBoQ")) else ""


class _BillReader:
    """Takes structure, texts and quantities from the tender, and prices from a bill that may be the same one."""

    def __init__(self, tender: Element, prices: Element, name: str) -> None:
        self._tender, self._prices, self._name = tender, prices, name
        self._priced = {} if prices is tender else _positions(prices)
        self._top_totals: list[Element | None] = []
        self._reading = Reading(tax_basis="excluding tax")

    def read(self) -> Reading:
        for preamble in self._tender.getroottree().iterfind("Award/AddText"):
            self._add_note(preamble, "preamble", None)
        self._walk(self._tender, None, "")
        for note in self._prices.iter(*_NOTES) if self._prices is not self._tender else ():
            if text := _bidders_text(note, ""):
                self._reading.items.append(Item("bid", "Bidder's entries in a note", text=text, remark="note"))
        if not any(item.amount for item in self._reading.items):
            # A bidder must price the options too, so in a blank form they count as items.
            for item in (item for item in self._reading.items if item.remark in (ALTERNATIVE, _PROVISIONAL)):
                item.text, item.remark = f"({item.remark})\n\n{item.text}", ""
        totals = self._prices.find("BoQInfo/Totals")
        self._adjust(totals, 0, "whole bill", None)
        # A bill in lots may state a total for each lot and none for the whole.
        lots = [self._stated(lot) for lot in self._top_totals]
        of_lots = sum(filter(None, lots), Decimal(0)) if all(lots) else None
        self._reading.stated_total = self._stated(totals, of_lots)
        return self._reading

    def _stated(self, totals: Element | None, otherwise: Decimal | None = None) -> Decimal | None:
        final = self._number(totals, "TotalLSUM") or self._number(totals, "TotAfterDisc")
        before = self._number(totals, "Total") or otherwise
        return final or (before - self._discount(totals, before) if before else None)

    def _offer(self, element: Element) -> Element | None:
        return element if self._prices is self._tender else self._priced.get(_address(element))

    def _number(self, element: Element | None, path: str) -> Decimal | None:
        return markup.number(element, path, self._name)

    def _walk(self, parent: Element, section: str | None, remark: str) -> None:
        for child in parent:
            if child.tag in ("BoQBody", "Itemlist"):
                self._walk(child, section, remark)
            elif child.tag == "BoQCtgy":
                self._add_category(child, section, remark or _why_not_counted(child))
            elif child.tag in _POSITIONS:
                self._add_position(child, section, remark or _why_not_counted(child))
            elif child.tag in (*_NOTES, "Description"):
                category = next(child.iterancestors("BoQCtgy"), None)
                self._add_note(child, "note" if category is None else f"note in section {_code(category)}", section)

    def _add_note(self, element: Element, place: str, section: str | None) -> None:
        if short := _short_text(element):
            self._reading.items.append(Item(place, short, section=section, text=_full_text(element), remark="note"))

    def _add_category(self, category: Element, above: str | None, remark: str) -> None:
        number, first = _code(category), len(self._reading.items)
        title = f"{number} {one_line(_text(category.find('LblTx')))}".strip()
        section = f"{above} > {title}" if above else title
        self._reading.rows_left_out["heading"] += 1
        self._walk(category, section, remark)
        priced = self._offer(category)
        if priced is not None and not remark:
            totals, items = priced.find("Totals"), self._reading.items[first:]
            self._top_totals += [totals] if above is None else []
            self._reading.suspects += missed_subtotal(f"section {number}", items, self._number(totals, "Total"))
            self._adjust(totals, first, f"section {number}", section)

    def _adjust(self, totals: Element | None, first: int, place: str, section: str | None) -> None:
        """Applies a lump sum that replaces the items from `first` on, or a discount on them."""
        items = self._reading.items
        if lump_sum := self._number(totals, "TotalLSUM"):
            for item in items[first:]:
                item.amount, item.remark = None, item.remark or "covered by a lump sum"
            items.append(Item(place, f"Lump sum for {place}", section=section, amount=lump_sum))
        elif discount := self._discount(totals, total_of(items[first:])):
            percent = self._number(totals, "DiscountPcnt")
            what = "Discount" if discount > 0 else "Surcharge"
            what += f" of {show_number(abs(percent))}%" if percent else ""
            items.append(Item(place, f"{what} on {place}", section=section, amount=-discount))
            self._reading.notes.append(f"{what} on {place} is a line of its own and is not in the rates.")

    def _discount(self, totals: Element | None, base: Decimal) -> Decimal:
        if percent := self._number(totals, "DiscountPcnt"):
            return base - round_money(checked(base * (1 - percent / 100), self._name))
        return self._number(totals, "DiscountAmt") or Decimal(0)

    def _add_position(self, position: Element, section: str | None, remark: str) -> None:
        code, offer, text = _code(position), self._offer(position), _full_text(position)
        item = Item(f"item {code}", _short_text(position) or code, code, section, value(position, "QU"))
        item.text = f"{text}\n\n{_bidders_text(offer, text)}".strip()
        # The bidder gives the quantity where the tender leaves it open.
        item.quantity = self._number(offer if value(offer, "Qty") else position, "Qty")
        self._price(item, position, offer)
        item.remark = remark or ("not offered" if is_yes(value(offer, "NotOffered")) else "")
        if item.remark:
            item.amount = None
        item.build_up = tuple(
            Component(description=value(self._tender, f"BoQInfo/LblUPComp{n}") or f"Share {n}", rate=share)
            for n in range(1, 7)
            if (share := self._number(offer, f"UPComp{n}"))
        )
        for split in position.iterfind("QtySplit"):
            percent = self._number(split, "QtyPcnt") or Decimal(0)
            share = self._number(split, "Qty") or (item.quantity or 0) * percent / 100
            name = ", ".join(one_line(key.text or "") for key in split.iter("CtlgCode"))
            item.take_off += (Measurement(description=name, quantity=share),) if share else ()
        self._reading.items.append(item)

    def _price(self, item: Item, position: Element, offer: Element | None) -> None:
        item.rate, item.amount = self._number(offer, "UP"), self._number(offer, "IT")
        quantity = Decimal(1) if is_yes(value(position, "LumpSumItem")) else item.quantity
        # In a term contract the bidder offers a percentage on the owner's rates, for an item or for a section.
        levels = map(self._offer, (position, *position.iterancestors("BoQCtgy")))
        bid = next((self._number(level, "BidUpDownPct") for level in levels if value(level, "BidUpDownPct")), None)
        if bid is not None and (listed := item.rate or self._number(position, "UP")):
            item.rate = listed * (1 + bid / 100)
            item.text += f"\n\nBid at {bid:+f}% on the listed rate of {show_number(listed)}."
            if quantity and item.amount and multiplies_out(quantity, listed, item.amount):
                item.amount = None
        if item.rate and (percent := self._number(offer, "DiscountPcnt")):
            item.rate *= 1 - percent / 100
        if item.amount is None and item.rate is not None and quantity is not None:
            item.amount = quantity * item.rate
        if item.amount is None and (markup_percent := self._number(offer, "Markup")):
            item.amount = base * markup_percent / 100 if (base := self._number(offer, "ITMarkup")) else None
