"""NS 3459, the Norwegian exchange format: posts with coded texts and prices."""

from collections import defaultdict
from collections.abc import Iterator

from costscout.base.text import one_line
from costscout.costing.measures.units import unit_kind
from costscout.ingest.schedules.exchange.conventions import currency_of
from costscout.ingest.schedules.exchange.markup import Element, is_yes, number, value
from costscout.ingest.schedules.items import ALTERNATIVE, Item, Reading, total_of
from costscout.ingest.schedules.priceset import PriceSet, label_from
from costscout.ingest.schedules.source import Source

# RTF repeats the plain text, and the others identify a text without being part of it.
_NOT_TEXT = ("RTF", "ID", "Revisjon", "Bilde", "Bilder")
_CAPTIONS = ("Gruppe", "Overskrift", "Stikkord", "Tekst")


def read_ns3459(root: Element, source: Source) -> list[PriceSet]:
    sender = value(root, ".//Avsender/Firma/Navn")
    price_sets = []
    for project in list(root.iter("ProsjektNS")) or [root]:
        chapters = {_codes(chapter): value(chapter, "Navn") for chapter in project.iter("PostnrdelKode")}
        items = [_item(post, chapters, source.name) for post in project.iter("Post")]
        _drop_sums_of_subposts(items)
        reading = Reading(
            items,
            currency=currency_of(value(project, ".//Valuta")),
            price_date=value(root, ".//Generelt/Dato") or None,
        )
        if items:
            price_sets.append(PriceSet(source, label_from(value(project, "Navn"), sender) or source.path.name, reading))
    return price_sets


def _codes(chapter: Element) -> tuple[str, ...]:
    return tuple(value(link, "Kode") for link in [*reversed(list(chapter.iterancestors("PostnrdelKode"))), chapter])


def _item(post: Element, chapters: dict[tuple[str, ...], str], name: str) -> Item:
    code, prices = value(post, "Postnr"), post.find("Prisinfo")
    codes = tuple(value(part, "Kode") for part in post.iterfind("Postnrdeler/Postnrdel")) or tuple(code.split("."))
    levels = (codes[:depth] for depth in range(1, min(len(codes), 10) + 1))
    lines = [line for child in post if child.tag in ("Kode", "Kodetekst", "Tekst") for line in _lines(child)]
    item = Item(
        place=f"item {code}" if code else f"line {post.sourceline}",
        description=one_line(lines[0], 200) if lines else code,
        code=code or None,
        section=" > ".join(f"{level[-1]} {chapters[level]}" for level in levels if level in chapters) or None,
        unit=value(prices, "Enhet"),
        quantity=number(prices, "Mengde", name),
        rate=number(prices, "Enhetspris", name),
        amount=number(prices, "Sum", name),
        text="\n".join(filter(None, [value(post, "Kode/ID"), *lines])),
    )
    if not item.amount and item.rate:
        is_lump_sum = not item.quantity and unit_kind(item.unit) == "lump" and item.amount is None
        item.amount = item.rate if is_lump_sum else item.product
    if not (item.unit or item.quantity or item.rate or item.amount):
        item.amount, item.remark = None, "note"
    elif any(part is not None and is_yes(part.get("Opsjon") or value(part, "Opsjon")) for part in (post, prices)):
        item.amount, item.remark = None, ALTERNATIVE
    return item


def _lines(element: Element) -> Iterator[str]:
    """The text of a post, where much stands in attributes: `<Stikkordvalg Stikkord="Lokalisering:">`."""
    if element.tag in _NOT_TEXT:
        return
    caption = " ".join(filter(None, map(element.get, _CAPTIONS)))
    lines = [one_line(line) for line in (element.text or "").splitlines() if line.strip()]
    lines += [line for child in element for line in _lines(child)]
    if caption and len(lines) == 1:
        yield f"{caption} {lines[0]}"
    else:
        yield from filter(None, [caption, *lines])


def _drop_sums_of_subposts(items: list[Item]) -> None:
    children: defaultdict[str, list[Item]] = defaultdict(list)
    for item in items:
        children[(item.code or "").rpartition(".")[0]].append(item)
    parents = [item for item in items if item.code and item.amount and item.amount == total_of(children[item.code])]
    for parent in parents:
        parent.amount, parent.remark = None, "sum of its sub-posts"
