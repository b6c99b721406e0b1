"""From a tender pack as it was received to a bundle."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from costscout.base.decoding import known_encoding
from costscout.base.errors import UserError
from costscout.base.file_names import BASELINE
from costscout.base.paths import real_path
from costscout.base.text import counted, one_line
from costscout.bundles.folder import Unread
from costscout.ingest.assistance import with_models_layout
from costscout.ingest.batch import ProgressListener
from costscout.ingest.builder import BundleBuilder
from costscout.ingest.bundle_sources import tendered_in, with_originals
from costscout.ingest.manifest import read_manifest
from costscout.ingest.options import IngestOptions
from costscout.ingest.originals import files_to_keep
from costscout.ingest.pack import Pack
from costscout.ingest.picking import NOBODY, WhoToAsk
from costscout.ingest.price_choice import choose_offer, current_choices
from costscout.ingest.revisions import LATEST, check_tendered
from costscout.ingest.schedules.summary import PriceSetSummary
from costscout.ingest.sources import find_files, locate, source_name
from costscout.ingest.writer import BundleWriter

_NO_OPTIONS = IngestOptions()


@dataclass(frozen=True, slots=True)
class IngestResult:
    bundle: Path
    files: int
    """How many source files have text in the bundle."""
    converted: int
    """How many source files had to be opened this time."""
    changed: bool
    baseline: PriceSetSummary | None
    unread: tuple[Unread, ...]
    notices: tuple[str, ...]
    baseline_notes: tuple[str, ...]
    """Remarks on the baseline, such as rows without a price and amounts that are not quantity × rate."""
    removed: tuple[str, ...]
    """The files of the last ingest that are no longer among the sources."""


def ingest(
    sources: Sequence[Path],
    out: Path,
    options: IngestOptions = _NO_OPTIONS,
    *,
    skip: Collection[Path] = (),
    archive: Path | None = None,
    title: str | None = None,
    on_progress: ProgressListener | None = None,
    ask: WhoToAsk = NOBODY,
) -> IngestResult:
    """Builds the bundle `out`, or brings it up to date. Whatever goes wrong, the old bundle stays whole.

    `skip` names folders within the sources to leave out, and `archive` keeps the bundle that is replaced. Several
    priced sets, and one that is in doubt, are refused unless there is someone to `ask`.
    """
    bundle = real_path(out)
    _check_request(sources, bundle, options)
    with _refusing_disk_faults(out), BundleWriter.claim(bundle, archive) as writer:
        previous = read_manifest(bundle)
        pack = Pack(writer.scratch)
        found = find_files(sources, {bundle, *skip})
        pack.add(with_originals(found), is_whole_pack=len(sources) == 1 and sources[0].is_file())
        choices = current_choices(options, previous, pack, bundle)
        earlier = previous.choices.tendered if previous.documents else tendered_in(found)
        choices = choices.model_copy(update={"tendered": _tendered(options, earlier, pack)})

        builder = BundleBuilder(pack, bundle, previous, on_progress)
        builder.convert_changed(choices, options.pick)
        offer = None
        if BASELINE not in pack.carried or choices.schedule or choices.picked or options.pick is not None:
            if assisted := with_models_layout(builder.documents, pack, choices, options, ask):
                builder.convert_changed(choices := assisted, options.pick)
            offer, choices = choose_offer(builder.documents, choices, options, previous, ask)
        if offer and offer.total is not None:
            builder.import_prices(offer)
        files = sum(bool(document.cards) for document in builder.documents)
        if not files and BASELINE not in builder.contents:
            reasons = "".join(f"\n  {unread.file}: {unread.reason}" for unread in builder.unread[:20])
            raise UserError(f"nothing could be read from {one_line(', '.join(map(str, sources)))}{reasons}")

        originals = files_to_keep(pack.files)
        builder.contents |= originals.index
        manifest = builder.finish(title or ", ".join(map(source_name, sources)), choices, offer)
        changed = writer.publish(builder.contents, manifest.checksums, previous.checksums, originals.sources)
    baseline, notes = (manifest.imported.offer, manifest.imported.notes) if manifest.imported else (None, ())
    if manifest.imported and manifest.imported.other_sets:
        notes += (f"Kept beside it: {counted(manifest.imported.other_sets, 'other price set')} for the same job.",)
    names = {PurePosixPath(file.name).name for file in pack.files}  # A second source puts a folder before each name.
    removed = tuple(each.file for each in previous.documents if PurePosixPath(each.file).name not in names)
    return IngestResult(
        out, files, len(builder.converted), changed, baseline, manifest.unread, manifest.notices, notes, removed
    )


def _tendered(options: IngestOptions, earlier: str | None, pack: Pack) -> str | None:
    """Which issues count. This is checked each time, since renaming a folder would silently let later ones count."""
    tendered = earlier if options.tendered is None else options.tendered.strip()
    check_tendered(tendered or "", sorted(file.name for file in pack.files))
    return None if tendered in ("", LATEST) else tendered


def _check_request(sources: Sequence[Path], bundle: Path, options: IngestOptions) -> None:
    if options.encoding:
        known_encoding(options.encoding)  # or each file would be blamed for an unknown one
    for source in sources:
        if locate(source).is_relative_to(bundle):
            raise UserError(
                f"{one_line(str(source))} is, or lies within, the bundle; build it in another folder", options=["out"]
            )
    if real_path(Path.cwd()).is_relative_to(bundle):
        raise UserError("the bundle's folder is replaced as a whole, so run ingest from outside it")


@contextmanager
def _refusing_disk_faults(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(
            one_line(
                f"cannot build {out}: {error.strerror or error}" + (f" ({error.filename})" if error.filename else "")
            )
        ) from error
