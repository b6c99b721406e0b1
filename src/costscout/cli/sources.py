"""Whatever the user named, as bundles."""

from collections.abc import Sequence
from pathlib import Path

from costscout.cli.ingest import as_bundle
from costscout.cli.options import IMPORT_OPTIONS, Flags
from costscout.ingest.options import IngestOptions


def import_options(flags: Flags) -> IngestOptions:
    return IngestOptions(**{name: value for name, value in flags.items() if name in IMPORT_OPTIONS})


def as_bundles(sources: Sequence[Path], outbox: Path, flags: Flags) -> list[Path]:
    """A source that is not a bundle is ingested into the outbox, and reused from there while it is unchanged."""
    return [as_bundle(source, outbox / "bundles", import_options(flags)) for source in sources]
