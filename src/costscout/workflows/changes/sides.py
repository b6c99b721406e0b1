"""What the user named as the old and the new issue: a bundle, a raw pack or one file."""

from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from costscout.base.errors import UserError
from costscout.base.file_names import BASELINE, INGEST_REPORT, TERMS
from costscout.base.files import link_folder, replace_atomically, scratch_folder
from costscout.base.paths import real_path
from costscout.bundles.bundle import Bundle, is_bundle, open_bundle
from costscout.costing.baseline import Baseline, CostLine
from costscout.ingest.listing import list_price_sets
from costscout.ingest.manifest import Choices, read_manifest
from costscout.ingest.options import IngestOptions
from costscout.ingest.pack import Pack
from costscout.ingest.pipeline import ingest
from costscout.ingest.sources import find_files, source_name
from costscout.workflows.sources import Importer


@dataclass(frozen=True)
class OpenedSide:
    name: str
    bundle: Bundle
    bill: Baseline | None
    """The baseline, or else the items of an unpriced form with rates of zero."""

    @property
    def is_priced(self) -> bool:
        return self.bundle.baseline is not None


def open_side(source: Path, importer: Importer, folder: Path, other: OpenedSide | None = None) -> OpenedSide:
    """Anything but a bundle is ingested into `folder`. Files that the `other` side has too are not converted again."""
    if is_bundle(source):
        bundle = open_bundle(source)
        return OpenedSide(str(source), bundle, bundle.baseline)
    if other and other.bundle.root.parent == folder.parent:
        _start_from(other.bundle.root, folder)
    with importer.progress() as listener:
        ingest([source], folder, importer.options, skip=_outbox(importer), on_progress=listener, ask=importer.ask)
    bundle = open_bundle(folder, source_name(source))
    return OpenedSide(str(source), bundle, bundle.baseline or _unpriced_bill(source, folder, importer))


def _outbox(importer: Importer) -> Collection[Path]:
    return [real_path(importer.outbox)]


def _start_from(bundle: Path, folder: Path) -> None:
    """Copies the other side's converted files, without its choices or prices."""
    link_folder(bundle, folder)
    fresh = {"choices": Choices(), "imported": None, "highest_line_number": 0}
    replace_atomically(
        folder / INGEST_REPORT, read_manifest(bundle).model_copy(update=fresh).model_dump_json().encode()
    )
    for name in (BASELINE, TERMS):
        (folder / name).unlink(missing_ok=True)


def _unpriced_bill(source: Path, bundle: Path, importer: Importer) -> Baseline | None:
    """The items of the unpriced form that the user named, or else of the longest. Its sheets are parts of one bill."""
    manifest, options = read_manifest(bundle), importer.options
    choices = manifest.choices
    wanted = choices.schedule or (choices.picked and choices.picked[0])
    forms = [each for each in manifest.documents if each.offers and wanted in (None, each.file)]
    if choices.no_schedule or not forms:
        return None
    name = max(forms, key=lambda form: sum(offer.lines for offer in form.offers)).file
    with scratch_folder(bundle.parent) as scratch:
        pack = Pack(scratch)
        pack.add(find_files([source], _outbox(importer)), is_whole_pack=source.is_file())
        file = next((each.path for each in pack.files if each.name == name), options.schedule)
        if file is None:
            raise UserError(f"{name} has gone from {source_name(source)} in the meantime")
        sets = list_price_sets(file, IngestOptions(**dict(options) | {"pick": None}), importer.ask)
    picked = [prices for offer, prices in sets if choices.picked and offer.label == choices.picked[1]]
    chosen = picked or [prices for _, prices in sets if prices.is_read_right]
    lines = (
        CostLine(
            id=f"L{number}",
            code=item.code,
            description=item.description,
            section=item.section or (prices.label if len(chosen) > 1 else None),
            unit=item.unit,
            quantity=Decimal(1) if item.quantity is None else item.quantity,
            rate=Decimal(0),
            amount=Decimal(0),
            source=f"{name}, {item.place}",
        )
        for number, (prices, item) in enumerate(((each, item) for each in chosen for item in each.counted_items), 1)
    )
    return Baseline(lines=tuple(lines)) if chosen else None
