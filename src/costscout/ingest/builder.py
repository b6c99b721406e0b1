"""Building a bundle: what can be kept of the last ingest, and what has to be made anew."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from costscout import __version__
from costscout.base.errors import UserError
from costscout.base.file_names import BASELINE, INGEST_REPORT, LAYOUT, PRICE_SETS, TERMS
from costscout.base.text import counted, one_line
from costscout.bundles.document import parse_document
from costscout.bundles.folder import Unread
from costscout.costing.baseline import Baseline
from costscout.costing.price_sets import OtherPriceSets, with_reference_rates
from costscout.ingest import okf
from costscout.ingest.batch import ProgressListener, convert_all
from costscout.ingest.conversion import Conversion, ConversionJob, Schedule
from costscout.ingest.formats import GAEB_BIDS, GAEB_TENDERS, Format, suffix_of
from costscout.ingest.manifest import Choices, ConvertedFile, Imported, Manifest
from costscout.ingest.okf import IndexEntry
from costscout.ingest.other_prices import sets_for_the_same_job
from costscout.ingest.pack import Pack
from costscout.ingest.paths import assign_homes
from costscout.ingest.price_choice import price_notices
from costscout.ingest.revisions import rank_revisions
from costscout.ingest.schedules.line_ids import highest_number, keep_ids
from costscout.ingest.schedules.reader import ReadOptions
from costscout.ingest.schedules.summary import PriceSetSummary
from costscout.ingest.writer import checksum

_LAST_BASELINE = ".last-baseline.json"
"""Kept while the sources hold no prices, so that lines have their old ids when the prices come back."""


class BundleBuilder:
    def __init__(self, pack: Pack, bundle: Path, previous: Manifest, on_progress: ProgressListener | None) -> None:
        self.contents: dict[str, bytes] = dict(pack.carried)
        """The files that were made this time."""
        self.converted: dict[str, Conversion] = {}
        self._pack = pack
        self._bundle = bundle
        self._previous = previous
        self._on_progress = on_progress
        self._jobs: dict[str, ConversionJob] = {}
        self._is_current = previous.version == __version__
        self._documents = {document.file: document for document in previous.documents if self._is_current}
        self._imported: Imported | None = None
        self._highest_line_number = previous.highest_line_number

    @property
    def documents(self) -> list[ConvertedFile]:
        return [self._documents[name] for name in self._jobs]

    @property
    def unread(self) -> list[Unread]:
        parts = (Unread(document.file, one_line(why)) for document in self.documents for why in document.unread)
        return sorted([*self._pack.unread, *parts])

    def convert_changed(self, choices: Choices, pick: int | str | None) -> None:
        files = sorted(self._pack.files, key=lambda file: file.name)
        homes = assign_homes(file.name for file in files)
        tenders = tuple(file for file in files if suffix_of(file.name) in GAEB_TENDERS)
        is_alone = len(files) == 1 and not self._pack.unread
        general = ReadOptions(encoding=choices.reading.encoding)
        for file in files:
            self._jobs[file.name] = ConversionJob(
                file,
                homes[file.name],
                options=choices.reading if choices.schedule in (None, file.name) else general,
                # Given no companions, a bid looks at the files beside it, which is right only for a lone file.
                companions=(tenders or (file,)) if suffix_of(file.name) in GAEB_BIDS and not is_alone else (),
                likely_pick=pick or (choices.picked[1] if choices.picked else None),
            )
        recipes = {name: document.recipe for name, document in self._documents.items()}
        self._convert(job for name, job in self._jobs.items() if recipes.get(name) != job.recipe)

    def import_prices(self, offer: PriceSetSummary) -> None:
        job, earlier = self._jobs[offer.file], self._previous.imported
        priced = [each.file for each in self.documents if each.is_priced]
        recipe = " ".join(self._jobs[name].recipe for name in priced)
        is_same = earlier and self._is_current and (earlier.offer, earlier.recipe) == (offer, recipe)
        if earlier and is_same and self._has(_files_of(earlier)):
            self._imported = earlier
            return
        missing = [self._jobs[name] for name in priced if name != offer.file and name not in self.converted]
        self._convert(missing + ([] if self._converted_schedule(offer) else [replace(job, likely_pick=offer.position)]))
        if not (schedule := self._converted_schedule(offer)):
            raise UserError(f"{offer.summary} could not be read a second time; ingest again")
        beside = self.converted[offer.file].other_sets
        others = [each for position, each in beside.items() if position not in schedule.other_contracts]
        others += (each for name in priced if name != offer.file for each in self.converted[name].price_sets.values())
        if others := sets_for_the_same_job(schedule.baseline, schedule.rivals, others):
            self.contents[PRICE_SETS] = OtherPriceSets(sets=tuple(others)).model_dump_json().encode() + b"\n"
        baseline = self._with_earlier_ids(with_reference_rates(schedule.baseline, others))
        origin = baseline.origin and baseline.origin.model_copy(update={"proof": offer.proof})
        baseline = baseline.model_copy(update={"difference_accepted": offer.discrepancy is not None, "origin": origin})
        if schedule.layout:
            self.contents[LAYOUT] = schedule.layout.as_text().encode()
        self._highest_line_number = max(self._highest_line_number, highest_number(baseline))
        notes = baseline.origin.notes if baseline.origin else ()
        self._imported = Imported(
            offer=offer,
            recipe=recipe,
            cards=tuple(schedule.concepts),
            notes=notes,
            other_sets=len(others),
            has_layout=bool(schedule.layout),
        )
        self.contents[BASELINE] = baseline.model_dump_json(indent=1).encode() + b"\n"
        self.contents |= {card.path: content for card, content in schedule.concepts.items()}

    def finish(self, title: str, choices: Choices, chosen: PriceSetSummary | None) -> Manifest:
        """Completes `contents` with the concepts, the indexes and the manifest."""
        shown = [document.file for document in self.documents if not self._is_in_schedule_folder(document)]
        self._collect_concepts(shown)
        revisions = rank_revisions([self._documents[file] for file in shown], choices.tendered, self._text_of)
        self._mark_superseded(shown, revisions.superseded)
        cards = [card for file in shown for card in self._documents[file].cards]
        cards += self._imported.cards if self._imported else ()
        self.contents |= okf.indexes(title, cards, revisions.superseded)
        if not self._imported and self._highest_line_number and (last := self._last_baseline()):
            self.contents[_LAST_BASELINE] = last
        paths = {*self.contents, *(card.path for card in cards), *(_files_of(self._imported) if self._imported else [])}
        notices = [f"{document.file}: {notice}" for document in self.documents for notice in document.notices]
        notices += [*_sheet_notices(cards), *revisions.notices]
        if self._has_edited_terms():
            notices.append(f"The bundle's {TERMS} was edited, and applies in place of the pack's until it is deleted.")
        if self._imported or BASELINE not in self.contents:
            notices += price_notices(self.documents, chosen, choices)
        contents = " ".join(sorted(file.sha256 for file in self._pack.files)).encode()
        manifest = Manifest(
            version=__version__,
            project=self._previous.project or checksum(contents + self._pack.carried.get(BASELINE, b"")),
            unread=tuple(self.unread),
            notices=tuple(map(one_line, notices)),
            choices=choices,
            imported=self._imported,
            highest_line_number=self._highest_line_number,
            documents=tuple(self.documents),
            superseded=revisions.superseded,
            checksums={
                path: checksum(self.contents[path]) if path in self.contents else self._previous.checksums[path]
                for path in sorted(paths)
            },
        )
        self.contents[INGEST_REPORT] = manifest.model_dump_json(indent=1).encode() + b"\n"
        return manifest

    def _has_edited_terms(self) -> bool:
        if TERMS not in self._pack.carried or not (own := self._bundle / TERMS).is_file():
            return False
        return checksum(own.read_bytes()) not in (
            checksum(self._pack.carried[TERMS]),
            self._previous.checksums.get(TERMS),
        )

    def _collect_concepts(self, files: Sequence[str], outdated: Collection[str] = ()) -> None:
        def is_available(file: str) -> bool:
            paths = {card.path for card in self._documents[file].cards}
            return file in self.converted or (paths.isdisjoint(outdated) and self._has(paths))

        self._convert(self._jobs[file] for file in files if not is_available(file))
        for file in files:
            if conversion := self.converted.get(file):
                self.contents |= {card.path: content for card, content in conversion.concepts.items()}

    def _mark_superseded(self, files: Sequence[str], superseded: Mapping[str, str]) -> None:
        """A concept whose mark changes is made anew, since the bundle's copy may have been edited."""
        self._collect_concepts(files, {path for path, _ in superseded.items() ^ self._previous.superseded.items()})
        for path in superseded.keys() & self.contents.keys():
            self.contents[path] = okf.marked_superseded(self.contents[path], superseded[path])

    def _text_of(self, path: str) -> str:
        content = self.contents[path] if path in self.contents else (self._bundle / path).read_bytes()
        return parse_document(path, content).text

    def _is_in_schedule_folder(self, document: ConvertedFile) -> bool:
        """Whether the file holds nothing but the baseline's items, whose documents would otherwise be there twice."""
        is_imported = (
            self._imported is not None and len(document.offers) == 1 and document.file == self._imported.offer.file
        )
        return is_imported and self._jobs[document.file].file.format is Format.ITEMS

    def _convert(self, jobs: Iterable[ConversionJob]) -> None:
        conversions = convert_all(list(jobs), self._on_progress)
        self.converted |= conversions
        self._documents |= {name: conversion.document for name, conversion in conversions.items()}

    def _converted_schedule(self, offer: PriceSetSummary) -> Schedule | None:
        schedule = self.converted[offer.file].schedule if offer.file in self.converted else None
        return schedule if schedule and schedule.position == offer.position else None

    def _with_earlier_ids(self, baseline: Baseline) -> Baseline:
        earlier = Baseline(lines=())
        with suppress(ValidationError):
            earlier = Baseline.model_validate_json(self._last_baseline() or b"")
        if not earlier.lines and not self._highest_line_number:
            return baseline
        return keep_ids(baseline, earlier, self._highest_line_number)

    def _last_baseline(self) -> bytes | None:
        files = (self._bundle / name for name in (BASELINE, _LAST_BASELINE))
        return next((file.read_bytes() for file in files if file.is_file()), None)

    def _has(self, paths: Iterable[str]) -> bool:
        return all(path in self._previous.checksums and (self._bundle / path).is_file() for path in paths)


def _sheet_notices(cards: Iterable[IndexEntry]) -> Iterator[str]:
    if by_ocr := sum(card.sheet.by_ocr for card in cards if card.sheet):
        yield f"Lettering on {counted(by_ocr, 'drawing sheet')} was read by OCR, so check quoted figures on the sheet."


def _files_of(imported: Imported) -> list[str]:
    beside = [PRICE_SETS] * bool(imported.other_sets) + [LAYOUT] * imported.has_layout
    return [BASELINE, *beside, *(card.path for card in imported.cards)]
