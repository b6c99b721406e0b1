"""Drawing the crops that a report shows. The outbox keeps them, so that it can be written again without the bundle."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from costscout.base.errors import StorageError, Unreadable
from costscout.bundles.bundle import Bundle
from costscout.costing.appraisal import Appraisal
from costscout.costing.questions import Question
from costscout.records.outbox import RunFiles
from costscout.records.pictures import PictureStore


def draw_crops(files: RunFiles, findings: Iterable[Appraisal | Question], bundles: Mapping[str, Bundle]) -> None:
    """Draws the missing crops whose originals are at hand. For any other, the report shows the text."""
    store = PictureStore(files.outbox)
    wanted = [
        (bundles[finding.bundle_id], spot)
        for finding in findings
        if finding.bundle_id in bundles
        for citation in finding.citations
        for spot in citation.spots
        if store.get(spot.key) is None
    ]
    if not wanted:
        return
    from costscout.bundles.crops import Crop, draw_crop
    from costscout.ingest import limits
    from costscout.ingest.workers import run_isolated

    keys: dict[Crop, set[str]] = {}
    for bundle, spot in wanted:
        if (original := bundle.originals.get(spot.file)) and original.kept_as == spot.original:
            with suppress(Unreadable):
                crop = Crop(original.open(), spot.page, spot.region, spot.lines, spot.words, spot.lead)
                keys.setdefault(crop, set()).add(spot.key)
    for crop, content in run_isolated(draw_crop, list(keys), patience=limits.MAX_DRAWING_SECONDS):
        if isinstance(content, bytes):
            with suppress(StorageError):  # The reports need the room more.
                for key in keys[crop]:
                    store.put(key, content)
