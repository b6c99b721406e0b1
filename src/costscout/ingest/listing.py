"""The price sets of one file under the import options, without making a bundle."""

from pathlib import Path

from costscout.base.errors import UserError
from costscout.base.text import one_line
from costscout.ingest.formats import Format, format_of
from costscout.ingest.options import IngestOptions
from costscout.ingest.picking import WhoToAsk, confirmed, picked, with_total
from costscout.ingest.schedules.priceset import PriceSet
from costscout.ingest.schedules.reader import read_price_sets
from costscout.ingest.schedules.source import ReadOptions, Source
from costscout.ingest.schedules.summary import PriceSetSummary


def list_price_sets(file: Path, options: IngestOptions, ask: WhoToAsk) -> list[tuple[PriceSetSummary, PriceSet]]:
    sets = _read(file, ReadOptions.model_validate(options.reading()), ask)
    offers = [prices.summary(position) for position, prices in enumerate(sets, 1)]
    offers = offers if options.pick is None else [picked(offers, options.pick)]
    expected = with_total(offers, options.expect_total) if options.expect_total else []
    return [(confirmed(offer) if offer in expected else offer, sets[offer.position - 1]) for offer in offers]


def _read(file: Path, reading: ReadOptions, ask: WhoToAsk) -> list[PriceSet]:
    is_table = format_of(file.name) is not Format.ITEMS
    reader = ask.reader if is_table and file.is_file() else None
    sets, problem = [], None
    try:
        sets = read_price_sets(file, reading)
    except UserError as error:
        problem = error
    if reader and not (sets and {each.proof for each in sets if each.total is not None} == {"total"}):
        reading = reading.left_to_a_model()
        if layout := reader(Source(file, file.name, reading)):
            return read_price_sets(file, reading.model_copy(update={"layout": layout}))
    if problem:
        raise problem
    if not sets and not is_table:
        raise UserError(f"{one_line(file.name)} holds no price schedule in a known format")
    if not sets:
        raise UserError(
            f"found no price schedule in {one_line(file.name)}: it needs rows with a description and with a quantity, "
            "rate or amount. If it has them, name the columns, as in description=B,quantity=D,rate=E,amount=F",
            options=["columns", "layout", "assist"],
        )
    return sets
