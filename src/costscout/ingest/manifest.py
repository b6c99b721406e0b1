"""`ingest.json`: what runs must show of an ingest, and what the next ingest needs to know of it."""

from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from costscout.base.errors import UserError
from costscout.base.file_names import INGEST_REPORT, TERMS
from costscout.base.frozen import Frozen
from costscout.base.text import one_line
from costscout.bundles.folder import Unread
from costscout.costing.measures.money import Figure
from costscout.ingest.okf import IndexEntry
from costscout.ingest.schedules.source import ReadOptions
from costscout.ingest.schedules.summary import PriceSetSummary


class ConvertedFile(Frozen):
    """What became of one source file."""

    file: str
    recipe: str
    """A hash of the file and of how it was read. Empty after a failure that may not happen again."""
    cards: tuple[IndexEntry, ...] = ()
    unread: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()
    offers: tuple[PriceSetSummary, ...] = ()
    schedule_problem: str | None = None
    """Why what looks like a price schedule could not be read as one."""
    schedule_options: tuple[str, ...] = ()
    """The import options that would help with that."""

    @property
    def is_priced(self) -> bool:
        return any(offer.total is not None for offer in self.offers)


class Imported(Frozen):
    """The price set that the baseline was made from."""

    offer: PriceSetSummary
    recipe: str
    cards: tuple[IndexEntry, ...]
    notes: tuple[str, ...] = ()
    other_sets: int = 0
    """How many more price sets for the same job the bundle keeps."""
    has_layout: bool = False


class Choices(Frozen):
    """What the user has decided, in terms that outlast changes to the pack."""

    schedule: str | None = None
    """The name of the file to take prices from."""
    schedule_path: str | None = None
    """The path of that file relative to the bundle, if it is not among the sources."""
    schedule_place: str | None = None
    """That file's absolute path, in case the bundle has moved without it."""
    no_schedule: bool = False
    picked: tuple[str, str] | None = None
    """A price set's file and label."""
    offered: tuple[tuple[str, str], ...] | None = None
    """The file and label of each priced set that there was when the baseline's was chosen."""
    reading: ReadOptions = ReadOptions()
    accepted_totals: tuple[Figure | None, Figure | None] | None = None
    """The sum and the stated total whose difference was accepted. Other figures need accepting anew."""
    confirmed: str | None = None
    """The fingerprint of the doubted set that a person confirmed."""
    tendered: str | None = Field(default=None, exclude_if=lambda tendered: tendered is None)
    """Which issues of sheets and documents count, if not the latest."""


class Manifest(Frozen):
    format: Literal[1] = 1
    version: str = "0.1.0"
    """The release that converted the files. Another converts them again."""
    project: str | None = None
    """Given at the first ingest and kept ever after, so that the bundle is known again after a move."""
    unread: tuple[Unread, ...] = ()
    notices: tuple[str, ...] = ()
    choices: Choices = Choices()
    imported: Imported | None = None
    highest_line_number: int = 0
    documents: tuple[ConvertedFile, ...] = ()
    superseded: dict[str, str] = Field(default_factory=dict, exclude_if=lambda superseded: not superseded)
    """For each concept that is marked as superseded, the one that counts."""
    checksums: dict[str, str]
    """The checksum of each file that ingest wrote. Any other file, or one that differs, is a person's work."""

    @property
    def prices(self) -> PriceSetSummary | None:
        """The set that is the baseline."""
        return self.imported.offer if self.imported else None


def read_manifest(bundle: Path) -> Manifest:
    """An empty manifest for a folder that is still to be filled. Refuses one that holds something else."""
    if not bundle.exists():
        return Manifest(checksums={})
    if not bundle.is_dir():
        raise UserError(f"{one_line(str(bundle))} is a file, and a bundle is a folder", options=["out"])
    try:
        return Manifest.model_validate_json((bundle / INGEST_REPORT).read_bytes())
    except FileNotFoundError:
        if all(path.name == TERMS or path.name.startswith(".") for path in bundle.iterdir()):
            return Manifest(checksums={})
        problem = "holds files that ingest did not make; build in a new or empty folder"
    except ValidationError:
        problem = f"has a damaged {INGEST_REPORT}; save any files of your own from it, then delete the folder"
    raise UserError(f"{one_line(str(bundle))} {problem}", options=["out"])
