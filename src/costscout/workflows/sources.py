"""Turning the folders, zips and files that the user names into bundles."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, cast

from costscout.base.errors import UserError
from costscout.base.file_names import INGEST_REPORT
from costscout.base.files import remove_folder
from costscout.bundles.bundle import is_bundle
from costscout.bundles.identity import Content
from costscout.ingest.batch import ProgressListener
from costscout.ingest.manifest import Imported, read_manifest
from costscout.ingest.options import NO_SCHEDULE, IngestOptions
from costscout.ingest.picking import NOBODY, WhoToAsk
from costscout.ingest.schedules.summary import PriceSetSummary
from costscout.ingest.shelf import bundle_of, carried_over, needs_ingest, shelve
from costscout.workflows.places import is_gone, name_of, note_places, read_places
from costscout.workflows.project_identity import content_of

if TYPE_CHECKING:
    from costscout.workflows.reader import Reader


@dataclass(frozen=True)
class Importer:
    """A source that is not a bundle is ingested into the outbox, and reused from there while it is unchanged."""

    outbox: Path
    options: IngestOptions = field(default_factory=IngestOptions)
    progress: Callable[[], AbstractContextManager[ProgressListener | None]] = nullcontext
    ask: WhoToAsk = NOBODY

    @property
    def reader(self) -> "Reader | None":
        """The model that proposes layouts, with what it has spent."""
        return cast("Reader | None", self.ask.reader)

    def bundles(self, sources: Sequence[Path]) -> list[Path]:
        if len(sources) > 1 and self.options.schedule not in (None, NO_SCHEDULE):
            raise UserError(
                "one schedule would count the same prices in every project; `costscout ingest` each one first",
                options=["schedule"],
            )
        given = list(self.options.model_dump(exclude_defaults=True, exclude={"assist"}))
        if given and not self.options.schedule and all(map(is_bundle, sources)):
            raise UserError(
                f"{sources[0]} is a bundle already and is read as it is, so import options would do nothing. "
                "Give them to `costscout ingest`, with the files that the bundle is made from.",
                options=given,
            )
        packs = [source for source in sources if not is_bundle(source)] or sources
        bundles = [
            self.shelve(each) if each in packs and needs_ingest(each, self.options) else each for each in sources
        ]
        with suppress(OSError):  # It is reported when something has to be written there.
            self.outbox.mkdir(parents=True, exist_ok=True)
        note_places(self.outbox, filter(os.path.lexists, sources))
        return bundles

    def shelve(self, source: Path) -> Path:
        with self.progress() as listener:
            return shelve_pack(source, self.outbox, self.options, listener, self.ask)


def shelve_pack(
    source: Path, outbox: Path, options: IngestOptions, listener: ProgressListener | None, ask: WhoToAsk
) -> Path:
    """Ingests a pack into the outbox. One that has moved starts from its old bundle, so that lines keep their ids."""
    is_new = bundle_of(source, outbox) is None
    bundle = shelve(source, outbox, options, on_progress=listener, ask=ask)
    if is_new and (earlier := _before_its_move(bundle, source, outbox)):
        imported = read_manifest(bundle).imported
        remove_folder(bundle.parent)
        with carried_over(earlier, source, outbox):
            return shelve(source, outbox, options, on_progress=listener, ask=_as_before(ask, imported))
    return bundle


def _as_before(ask: WhoToAsk, imported: Imported | None) -> WhoToAsk:
    """Repeats the answers of the first ingest, so that nobody is asked twice."""
    if imported is None:
        return ask
    chosen = imported.offer.fingerprint

    def pick(offers: Sequence[PriceSetSummary]) -> int:
        again = (number for number, offer in enumerate(offers, 1) if offer.fingerprint == chosen)
        return next(again, None) or (ask.pick(offers) if ask.pick else 0)

    return replace(ask, pick=ask.pick and pick, confirm=lambda offer: offer.fingerprint == chosen)


def _before_its_move(bundle: Path, source: Path, outbox: Path) -> Path | None:
    places = read_places(outbox)
    others = places.seen_with(name_of(source))
    likely_first = sorted(places.known, key=lambda place: not place.endswith(f"/{source.name}"))
    left = (Path(place) for place in likely_first if place not in others and is_gone(place))
    for earlier in filter(None, (bundle_of(place, outbox) for place in left)):
        with suppress(UserError, OSError):
            if _remembered_content(earlier).matches(_remembered_content(bundle)):
                return earlier
    return None


def _remembered_content(bundle: Path) -> Content:
    """Cached, because a portfolio compares each new pack with every pack that has gone."""
    status = (bundle / INGEST_REPORT).stat()
    return _content_at(bundle.absolute(), status.st_ino, status.st_mtime_ns)


@lru_cache(maxsize=2048)
def _content_at(bundle: Path, *_stamp: int) -> Content:
    return content_of(bundle)
