"""Whatever the user named, as bundles."""

from collections.abc import Sequence
from pathlib import Path

from costscout.bundles.bundle import is_bundle
from costscout.cli.ingest import as_bundle
from costscout.cli.options import IMPORT_OPTIONS, Flags
from costscout.errors import UserError
from costscout.ingest.options import NO_SCHEDULE, IngestOptions


def import_options(flags: Flags) -> IngestOptions:
    return IngestOptions(**{name: value for name, value in flags.items() if name in IMPORT_OPTIONS})


def as_bundles(sources: Sequence[Path], outbox: Path, flags: Flags) -> list[Path]:
    """A source that is not a bundle is ingested into the outbox, and reused from there while it is unchanged."""
    options = import_options(flags)
    if len(sources) > 1 and options.schedule not in (None, NO_SCHEDULE):
        raise UserError("--schedule would count the same prices in every project; `costscout ingest` each one first")
    # Beside a raw pack, the options are meant for that pack. With bundles alone, they are refused as useless.
    targets = [source for source in sources if not is_bundle(source)] or sources
    return [as_bundle(source, outbox / "bundles", options) if source in targets else source for source in sources]
