"""The unixml of KROS, a Czech estimating program: objects with divisions and items, and their texts in a catalogue."""

from costscout.ingest.schedules.exchange.conventions import currency_of, iso_date
from costscout.ingest.schedules.exchange.markup import Element, number, value
from costscout.ingest.schedules.items import Item, Reading
from costscout.ingest.schedules.priceset import PriceSet
from costscout.ingest.schedules.source import Source


def read_kros(root: Element, source: Source) -> list[PriceSet]:
    reading = Reading(price_date=iso_date(value(root, "stavba/datum")), tax_basis="excluding tax")
    reading.currency = currency_of(value(root, ".//mena_rozpocet"))
    for part in root.iter("stavba", "objekt"):
        title = f"{value(part, 'kod_objektu')} {value(part, 'nazev_objektu')}".strip()
        divisions = {value(entry, "kod_dilu"): value(entry, "nazev_dilu") for entry in part.iterfind("zdroje/*/*")}
        catalogue = {value(entry, "kod_polozky"): entry for entry in part.iterfind("zdroje/*/*")}
        for row in part.iterfind("dily//polozka"):
            code, above = value(row, "kod_polozky"), [value(link, "kod_dilu") for link in row.iterancestors("dil")]
            entry, place = catalogue.get(code), f"{value(part, 'kod_objektu')}, item {value(row, 'cislo_polozky')}"
            item = Item(place, value(entry, "zkraceny_popis_polozky") or code, code or None)
            item.section = " > ".join([title, *(divisions.get(division) or division for division in reversed(above))])
            item.unit, item.text = value(entry, "merna_jednotka"), value(entry, "plny_popis_polozky")
            item.quantity, item.rate = (number(row, tag, source.name) for tag in ("mnozstvi", "jednotkova_cena"))
            item.amount = item.product
            reading.items.append(item)
        for cost in part.iterfind("kryci_list/*"):  # site costs on the cover sheet
            if amount := number(cost, "naklad", source.name):
                place, description = f"line {cost.sourceline}", value(cost, "nazev") or cost.tag
                reading.items.append(Item(place, description, section=title or None, amount=amount))
    return [PriceSet(source, value(root, "stavba/nazev_stavby") or source.path.name, reading)] if reading.items else []
