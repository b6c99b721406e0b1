"""The shelf: the outbox's `bundles/` folder, where a command keeps the bundle that it makes from a raw pack.

Each pack has a folder there, named after the pack's path. It holds the bundle, that path, and the editions that a
refresh replaced, so that a stopped run can always go on with what it read. Editions share their unchanged files.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

from costscout.base.file_names import BASELINE, TERMS
from costscout.base.files import link_folder, remove_folder, write_file, writing_to
from costscout.base.paths import extended, ordinary, real_path
from costscout.bundles.bundle import is_bundle
from costscout.ingest.batch import ProgressListener
from costscout.ingest.freshness import SourceStamp
from costscout.ingest.manifest import Manifest, read_manifest
from costscout.ingest.options import IngestOptions
from costscout.ingest.picking import NOBODY, WhoToAsk
from costscout.ingest.pipeline import ingest
from costscout.ingest.sources import locate, source_name
from costscout.ingest.writer import checksum

_SOURCE, _EARLIER = ".source", ".earlier"


def place_for(source: Path, outbox: Path) -> Path:
    return extended(outbox) / "bundles" / path_hash(locate(source)) / source_name(source)


def path_hash(source: Path) -> str:
    return checksum(os.fsencode(ordinary(real_path(source))))[:12]


def bundle_of(source: Path, outbox: Path) -> Path | None:
    """The pack's latest bundle on the shelf, even if the pack itself has gone."""
    return next((extended(outbox) / "bundles" / path_hash(source)).glob("[!.]*/"), None)


def needs_ingest(source: Path, options: IngestOptions) -> bool:
    """A bundle is ingested too if a schedule is named, since there is no other way to give it prices."""
    return bool(options.schedule) or not is_bundle(source)


def shelve(
    source: Path,
    outbox: Path,
    options: IngestOptions,
    *,
    on_progress: ProgressListener | None = None,
    ask: WhoToAsk = NOBODY,
    into: Path | None = None,
) -> Path:
    """An up-to-date bundle of `source`."""
    bundle, skip = into or place_for(source, outbox), _own_folders(outbox)
    stamp = SourceStamp(source, bundle, options, skip)
    if not stamp.holds():
        archive = bundle.with_name(_EARLIER)
        ingest(
            [source],
            bundle,
            options,
            skip=skip,
            archive=archive,
            title=bundle.name,
            on_progress=on_progress,
            ask=ask,
        )
        write_file(bundle.with_name(_SOURCE), os.fsencode(ordinary(locate(source))))
        stamp.renew()
    return bundle


def refresh(edition: Path, source: Path, outbox: Path, on_progress: ProgressListener | None) -> Path:
    """Brings an edition up to date. It keeps its own import choices, even if a later run on the pack made others."""
    latest, options = home_of(edition), IngestOptions(keep_prices=True)
    if latest.is_dir() and _choices(latest) == _choices(edition):
        into = latest if latest.parent.name == path_hash(source) else None  # A link gives a pack a second name.
        return shelve(source, outbox, options, on_progress=on_progress, into=into)
    with writing_to(latest):
        branch = Path(mkdtemp(dir=latest.with_name(_EARLIER))) / latest.name
        link_folder(edition, branch)
    is_changed = False
    try:
        result = ingest(
            [source], branch, options, skip=_own_folders(outbox), title=branch.name, on_progress=on_progress
        )
        is_changed = result.changed
    finally:
        if not is_changed:
            remove_folder(branch.parent)
    return branch if is_changed else edition


def _choices(bundle: Path) -> object:
    manifest = read_manifest(bundle)
    prices = manifest.prices
    return prices and (prices.file, prices.label), manifest.choices.reading, manifest.choices.tendered


def _own_folders(outbox: Path) -> set[Path]:
    """The folders that are never read as a part of a source. The last two matter if the outbox is the source."""
    real = real_path(outbox)
    return {real, real / "bundles", real / "chat"}


@contextmanager
def carried_over(bundle: Path | None, source: Path, outbox: Path) -> Iterator[None]:
    """Copies a moved pack's old bundle to its new place, to keep line ids and choices. Undone if the block fails."""
    new = place_for(source, outbox)
    if bundle is None or new.parent.exists():
        yield
        return
    try:
        with writing_to(new):
            link_folder(bundle, new)
        yield
    except BaseException:
        remove_folder(new.parent)
        raise


def source_of(bundle: Path) -> Path | None:
    """The pack that a bundle on the shelf was made from."""
    with suppress(OSError):
        return Path(os.fsdecode((home_of(bundle).parent / _SOURCE).read_bytes()))
    return None


def home_of(edition: Path) -> Path:
    """The folder of the latest edition of the same bundle."""
    return edition.parents[2] / edition.name if edition.parent.parent.name == _EARLIER else edition


def editions(bundle: Path) -> list[Path]:
    """The bundle, followed by the editions that it replaced."""
    return [bundle, *sorted(bundle.with_name(_EARLIER).glob("*/*/"))]


def differ_only_by_release(bundle: Path, other: Path) -> bool:
    """Whether two releases made the two bundles from the same files with the same choices."""

    def ingredients(manifest: Manifest) -> object:
        prices = manifest.prices
        return (
            {document.file: document.recipe for document in manifest.documents},
            manifest.checksums.get(TERMS),
            manifest.choices.tendered,
            (prices.file, prices.position) if prices else manifest.checksums.get(BASELINE),
        )

    ours, theirs = read_manifest(bundle), read_manifest(other)
    return ours.version != theirs.version and ingredients(ours) == ingredients(theirs)
