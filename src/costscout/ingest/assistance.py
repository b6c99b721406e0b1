"""When a model is asked for a schedule's layout, and for which file."""

from collections.abc import Sequence
from contextlib import suppress

from costscout.base.errors import UserError
from costscout.ingest.formats import Format, suffix_of
from costscout.ingest.manifest import Choices, ConvertedFile
from costscout.ingest.options import IngestOptions
from costscout.ingest.pack import Pack
from costscout.ingest.picking import WhoToAsk, picked
from costscout.ingest.price_choice import is_settled
from costscout.ingest.schedules.reader import SUFFIXES
from costscout.ingest.schedules.source import Source
from costscout.ingest.schedules.summary import PriceSetSummary


def with_models_layout(
    documents: Sequence[ConvertedFile], pack: Pack, choices: Choices, options: IngestOptions, ask: WhoToAsk
) -> Choices | None:
    """The choices with a layout from the model, if one is needed and it finds one."""
    is_given = bool(choices.reading.layout or choices.reading.columns) and not choices.reading.is_assisted
    if ask.reader is None or choices.no_schedule or (is_given and not options.assist):
        return None
    tables = {
        each.name: each for each in pack.files if suffix_of(each.name) in SUFFIXES and each.format is not Format.ITEMS
    }
    if not (document := _file_to_ask_about(documents, choices, options)) or document.file not in tables:
        return None
    reading = choices.reading.left_to_a_model()
    if not (layout := ask.reader(Source(tables[document.file].path, document.file, reading))):
        return None
    return choices.model_copy(
        update={"schedule": document.file, "reading": reading.model_copy(update={"layout": layout})}
    )


def _file_to_ask_about(
    documents: Sequence[ConvertedFile], choices: Choices, options: IngestOptions
) -> ConvertedFile | None:
    """The file whose prices are in doubt. With `assist`, also one whose lines meet no stated total."""
    documents = [each for each in documents if choices.schedule in (None, each.file)]
    offers = [offer for each in documents if each.is_priced for offer in each.offers]
    priced = [offer for offer in offers if offer.total is not None]
    with suppress(UserError):
        priced = [picked(offers, options.pick)] if options.pick is not None else priced
    priced = [
        offer for offer in priced if (offer.file, offer.label) == choices.picked and options.pick is None
    ] or priced

    def is_good_enough(offer: PriceSetSummary) -> bool:
        if options.assist:
            return offer.proof == "total" or (choices.reading.is_assisted and offer.fingerprint == choices.confirmed)
        return is_settled(offer, choices, options)

    if priced:
        largest = max(priced, key=lambda offer: offer.lines)
        return (
            None if any(map(is_good_enough, priced)) else next(each for each in documents if each.file == largest.file)
        )
    if len(documents) == 1 and (options.assist or not any(offer.proof for offer in documents[0].offers)):
        is_wanted = options.assist or choices.schedule or documents[0].schedule_problem or documents[0].offers
        return documents[0] if is_wanted else None
    suspects = [each for each in documents if each.schedule_problem]
    if options.assist and len(suspects) != 1:
        raise UserError("name the file that the model is to read the prices from", options=["schedule"])
    return suspects[0] if len(suspects) == 1 else None
