"""Converting one source file into documents and price sets. A job and its result can be sent to a worker."""

import hashlib
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module

from costscout.base.errors import Unreadable, UserError
from costscout.base.text import one_line
from costscout.costing.baseline import Baseline
from costscout.costing.price_sets import StoredPriceSet
from costscout.ingest import okf
from costscout.ingest.converters import ocr
from costscout.ingest.drawings.merging import merge_readings
from costscout.ingest.drawings.pages import PageReading
from costscout.ingest.formats import Format, suffix_of
from costscout.ingest.manifest import ConvertedFile
from costscout.ingest.okf import Concepts, IndexEntry
from costscout.ingest.pack import SourceFile
from costscout.ingest.passages import Extraction, is_picture
from costscout.ingest.paths import SCHEDULE_FOLDER
from costscout.ingest.picking import picked
from costscout.ingest.revisions import revision_in_name
from costscout.ingest.schedules.layouts.layout import Layout
from costscout.ingest.schedules.priceset import PriceSet
from costscout.ingest.schedules.reader import SUFFIXES, ReadOptions, read_price_sets
from costscout.ingest.schedules.summary import PriceSetSummary
from costscout.ingest.watchdog import show_progress

_RECIPE_FORMAT = "0.1.0"


@dataclass(frozen=True)
class ConversionJob:
    file: SourceFile
    home: str
    options: ReadOptions
    companions: tuple[SourceFile, ...] = ()
    likely_pick: int | str | None = None
    """The price set, as `--pick` names it, to import while the file is open, in case it is chosen."""
    on_every_core: bool = False
    """The file is a PDF that is most of the work, so it starts workers of its own."""

    @cached_property
    def recipe(self) -> str:
        """A hash of all that the result depends on, but the release. If it is the same, the source is unchanged."""
        file = self.file
        ingredients = (
            _RECIPE_FORMAT,
            file.sha256,
            self.home,
            self.options.said() if suffix_of(file.name) in SUFFIXES else self.options.encoding,
            [(companion.name, companion.sha256) for companion in self.companions],
            file.format in (Format.PDF, Format.PICTURE) and bool(shutil.which(ocr.PROGRAM)) and ocr.languages(),
        )
        return hashlib.sha256(repr(ingredients).encode()).hexdigest()[:32]


@dataclass(frozen=True, slots=True)
class Schedule:
    position: int
    baseline: Baseline
    concepts: Concepts
    rivals: tuple[StoredPriceSet, ...]
    """The other sets of the file that are for the same items."""
    layout: Layout | None
    other_contracts: frozenset[int]
    """The positions of the file's sets that are for other contracts."""


@dataclass(frozen=True, slots=True)
class Conversion:
    document: ConvertedFile
    concepts: Concepts = field(default_factory=dict)
    schedule: Schedule | None = None
    other_sets: dict[int, StoredPriceSet] = field(default_factory=dict)
    """The file's priced sets other than `schedule`, by position."""

    @property
    def price_sets(self) -> dict[int, StoredPriceSet]:
        own: dict[int, StoredPriceSet] = {}
        if self.schedule and (origin := self.schedule.baseline.origin):
            prices = StoredPriceSet.of(self.schedule.baseline)
            # Every bidder's copy of a form has the same sheet.
            is_named = origin.bidder or self.other_sets or origin.file.endswith(origin.label)
            name = prices.name if is_named else origin.file
            own[self.schedule.position] = prices.model_copy(update={"name": name})
        return dict(sorted((own | self.other_sets).items()))


@dataclass(frozen=True, slots=True)
class Unfinished:
    """A file with pages to look at. Those are jobs of their own, so that one set of drawings uses every core."""

    job: ConversionJob
    extraction: Extraction
    readings: tuple[PageReading, ...] = ()
    """One for each of the pages, once they are read."""


def convert(job: ConversionJob) -> Conversion | Unfinished:
    """Raises nothing for a bad file: the result says what is wrong with it."""
    name = job.file.name
    try:
        extraction = Extraction() if job.file.format is Format.ITEMS else _extract(job)
    except Exception as error:  # noqa: BLE001 (each library has its own ways to fail on a damaged file)
        return Conversion(ConvertedFile(file=name, recipe=job.recipe, unread=(_explain(error, job),)))
    extraction.to_look_at = [replace(page, name=name) for page in extraction.to_look_at]
    unfinished = Unfinished(job, extraction)
    return unfinished if extraction.to_look_at else finish(unfinished)


def finish(file: Unfinished) -> Conversion:
    job, name = file.job, file.job.file.name
    extraction = merge_readings(file.extraction, file.readings) if file.readings else file.extraction
    concepts = okf.document_concepts(name, job.home, extraction.passages)
    sheets = [(page, read) for page, read in zip(extraction.to_look_at, file.readings, strict=True) if read.title_block]
    concepts |= okf.sheet_concepts(name, job.home, sheets, revision_in_name(name), beside=concepts)
    show_progress()

    offers: tuple[PriceSetSummary, ...] = ()
    schedule = problem = None
    options: tuple[str, ...] = ()
    others: dict[int, StoredPriceSet] = {}
    try:
        sets = _price_sets(job, extraction)
        if job.file.format is Format.ITEMS:
            for position, prices in enumerate(sets, 1):
                concepts |= _item_concepts(prices, name, job.home if len(sets) == 1 else f"{job.home}/{position}")
        summaries = tuple(prices.summary(position) for position, prices in enumerate(sets, 1))
        schedule = _likely_schedule(job, sets, summaries)
        others = {
            position: prices.stored()
            for position, prices in enumerate(sets, 1)
            if prices.is_read_right and prices.total is not None and not (schedule and schedule.position == position)
        }
        offers = summaries
    except Exception as error:  # noqa: BLE001 (the document's text is worth having without its prices)
        problem, options = _explain(error, job), error.options if isinstance(error, UserError) else ()

    document = ConvertedFile(
        file=name,
        recipe="" if any(reading.may_pass for reading in file.readings) else job.recipe,
        cards=tuple(concepts),
        unread=tuple(extraction.unread or ([] if concepts else [problem or _why_empty(job)])),
        notices=tuple(extraction.notices),
        offers=offers,
        schedule_problem=problem,
        schedule_options=options,
    )
    return Conversion(document, concepts, schedule, others)


def _extract(job: ConversionJob) -> Extraction:
    converter = import_module(f"costscout.ingest.converters.{job.file.format}")
    extract = converter.extract_on_every_core if job.on_every_core else converter.extract
    extraction: Extraction = extract(job.file.path, job.options.encoding)
    extraction.passages = [passage for passage in extraction.passages if passage.text.strip()]
    if extraction.passages and all(map(is_picture, extraction.passages)):
        raise Unreadable("holds nothing but pictures; print it to PDF to have them read")
    return extraction


def _price_sets(job: ConversionJob, extraction: Extraction) -> list[PriceSet]:
    if suffix_of(job.file.name) not in SUFFIXES:
        return []
    companions = [companion.path for companion in job.companions]
    return read_price_sets(
        job.file.path,
        job.options,
        name=job.file.name,
        companions=companions,
        pages=extraction.pages,
        sheets=extraction.sheets,
        printed=extraction.printed,
    )


def _likely_schedule(
    job: ConversionJob, sets: Sequence[PriceSet], offers: Sequence[PriceSetSummary]
) -> Schedule | None:
    priced = {position: prices for position, prices in enumerate(sets, 1) if prices.total is not None}
    position = next(iter(priced)) if len(priced) == 1 else 0
    if len(priced) > 1 and job.likely_pick is not None:
        with suppress(UserError):
            position = picked(offers, job.likely_pick).position
    if not (prices := priced.get(position)) or not (baseline := prices.baseline()):
        return None
    concepts = _item_concepts(prices, job.file.name, SCHEDULE_FOLDER)
    foreign = frozenset(number for number, other in priced.items() if other.contract != prices.contract)
    rivals = tuple(rival.stored() for rival in prices.rivals if rival.is_read_right)
    layout = prices.evidence.layout.model_copy(update={"file": job.file.name}) if prices.evidence else None
    return Schedule(position, baseline, concepts, rivals, layout, foreign)


def _item_concepts(prices: PriceSet, file: str, folder: str) -> Concepts:
    concepts = {}
    for items in prices.item_documents():
        path = folder + items.path.removeprefix(SCHEDULE_FOLDER)
        card = IndexEntry(path=path, title=one_line(items.title, 160), description=one_line(f"Items of {file}", 240))
        concepts[card] = okf.concept("Schedule Items", card, file, items.body)
    return concepts


def _why_empty(job: ConversionJob) -> str:
    reasons = {Format.ITEMS: "not a price schedule in a known format", Format.PICTURE: "a picture without text"}
    return reasons.get(job.file.format, "holds no text")


def _explain(error: Exception, job: ConversionJob) -> str:
    detail = str(error).replace(str(job.file.path), job.file.name)
    if isinstance(error, Unreadable | UserError):
        return detail
    return f"damaged ({one_line(detail, 120) or type(error).__name__})"
