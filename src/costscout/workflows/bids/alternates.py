"""Which lines of a price set belong to an alternate, and to which."""

import re
from collections.abc import Iterator

from costscout.base.text import one_line
from costscout.costing.bids.offers import BASE, BidPart
from costscout.ingest.schedules.items import ALTERNATIVE, Flag, Item
from costscout.ingest.schedules.priceset import PriceSet
from costscout.ingest.schedules.rows.labels import says_sum

_WORD = r"(?i:alternates?|alternatives?|alt\b\.?|alt(?=\d)|additives?|options?|opsjon)"
_NUMBERED = re.compile(
    rf"\b({_WORD})(?i:\s+bid)?[\s_-]*(?i:no\.?|nr\.?|#)?\s*(\d{{1,2}}[A-Za-z]?|[A-Z]\d?|[IVX]{{2,4}})\b"
)
_OPENS = re.compile(rf"\W*(?i:(?:sub)?total\W+)?(?i:(?:amount|for|bid|add|additive|deduct|deductive)\W+)*{_WORD}")
_UNNUMBERED = re.compile(r"\b(alternates?|additive|deductive)\b", re.IGNORECASE)
_WITH_BASE = re.compile(r"\bbase\b.*(\+|&|\b(and|plus|with)\b)|\b(incl\w*|with|plus)\b", re.IGNORECASE)
_DEDUCTS = re.compile(r"\bdeduct", re.IGNORECASE)
_REPLACES = re.compile(r"\b(alternativ\w*|wahlposition\w*|variante?\w*|instead of|in lieu of)\b", re.IGNORECASE)
_ADDS = re.compile(r"\b(add|additive|deduct\w*|extra)\b", re.IGNORECASE)


def alternate_named(text: str) -> BidPart | None:
    """`Alternate 1` for `Add Alt. No. 1 - Lighting`, so that a bidder's own wording does not matter."""
    if _WITH_BASE.search(text[: found.start()] if (found := _NUMBERED.search(text)) else text):
        return None
    if found:
        kind = "Option" if found[1].lower().startswith("op") else "Alternate"
        return BidPart(f"{kind} {found[2].upper().lstrip('0') or '0'}")
    return BidPart("Alternate") if _UNNUMBERED.search(text) else None


def parts_of(prices: PriceSet, sheet: str) -> dict[Item, tuple[BidPart, bool]]:
    """For each item outside the base bid, its part and whether that is named as a deduction."""
    found = dict(_by_closing_sums(prices))
    whole = _whole_sheet(prices, sheet)
    for item in prices.reading.items:
        headings = (item.section or "").split(" > ")
        texts = [text for text in headings if _OPENS.match(text) or (item.flag is Flag.OPTIONAL and text)]
        texts += [f"{item.code or ''} {item.description}", item.description] * (item.flag is Flag.OPTIONAL)
        if named := next(((part, text) for text in texts if (part := alternate_named(text))), None):
            found[item] = named[0], bool(_DEDUCTS.search(named[1]))
        elif item.remark == ALTERNATIVE and item not in found:
            found[item] = _option(item, is_exchanged=prices.evidence is None), False
        elif whole and item not in found:
            found[item] = whole
    return {item: part for item, part in found.items() if part[0] != BASE}


def _option(item: Item, *, is_exchanged: bool) -> BidPart:
    """A line that the file keeps out of its total, under no number."""
    text = f"{item.section or ''} {item.description}"
    replaces_work = is_exchanged or bool(_REPLACES.search(text) and not _ADDS.search(text))
    return BidPart(one_line(item.description, 60), replaces_work)


def _whole_sheet(prices: PriceSet, sheet: str) -> tuple[BidPart, bool] | None:
    """Its closing sum may give the number that its name lacks."""
    if not (part := alternate_named(sheet)):
        return None
    labels = [text for _, text in _sums(prices) if alternate_named(text)]
    if part.name == "Alternate" and len(labels) == 1:
        part = alternate_named(labels[0]) or part
    return part, bool(_DEDUCTS.search(sheet))


def _by_closing_sums(prices: PriceSet) -> Iterator[tuple[Item, tuple[BidPart, bool]]]:
    """Without headings, only `Total, alternate 1` tells what the lines since the last sum are."""
    sums = [(place, text) for place, text in _sums(prices)]
    items = sorted(prices.reading.items, key=lambda item: (item.sheet, item.row), reverse=True) if sums else []
    for number, (place, text) in enumerate(sums):
        part = alternate_named(text) if _OPENS.match(text) and number else None
        while items and (items[-1].sheet, items[-1].row) < place:
            item = items.pop()
            if part:
                yield item, (part, bool(_DEDUCTS.search(text)))


def _sums(prices: PriceSet) -> Iterator[tuple[tuple[int, int], str]]:
    taken = {(item.sheet, item.row) for item in prices.reading.items}
    for part in prices.evidence.stretches if prices.evidence else ():
        for row in (row for row in part.rows if (part.found.sheet, row) not in taken):
            cells = part.found.grid.rows[row]
            if text := next((cell for cell in cells if isinstance(cell, str) and says_sum(cell)), None):
                yield (part.found.sheet, row), one_line(text)
