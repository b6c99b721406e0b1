"""Knowing a project again from what an earlier run recorded of it."""

import glob
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path, PurePath

from costscout.base.file_names import BASELINE
from costscout.base.paths import extended, real_path
from costscout.bundles.bundle import Bundle, open_bundle
from costscout.bundles.identity import Content, Identity
from costscout.costing.screening.summary import largest_lines
from costscout.ingest.shelf import path_hash, source_of
from costscout.records.events import BundleFacts
from costscout.workflows.places import name_of, read_places

_ON_THE_SHELF = re.compile(r"(?:^|/)bundles/([0-9a-f]{12}/[^/]+)$")


def identity_of(facts: BundleFacts, outbox: Path, records: Path) -> Identity:
    """`records` is the file, within the outbox, that the facts are from."""
    lines, shelf = facts.survey.largest_lines if facts.survey else (), shelf_name(facts.locations)
    # A title that is only the folder's name changes with it, and a pack that moves is ingested anew.
    title, project = facts.title if facts.title != facts.id else None, None if shelf else facts.project
    content = Content.of(project, title, facts.files, lines)
    if not (paths := _paths_to_pack(facts, outbox) if shelf else facts.locations):
        return Identity(content, shelf or "", ())
    old, beside = existing(paths[-1], outbox), existing(paths[0], outbox)
    if old and beside != old and not _original_remains(paths, outbox, records):
        beside = None  # The outbox has moved alone, so what lies beside it now is somebody else's.
    places = tuple(name_of(place) for place in dict.fromkeys((beside, old)) if place)
    return Identity(content, paths[-1], places, frozenset() if places else read_places(outbox).seen_with(paths[-1]))


def _paths_to_pack(facts: BundleFacts, outbox: Path) -> tuple[str, ...]:
    """Release 0.1.0 kept only a raw pack's name and a hash of its path, so the likely paths are tried against that."""
    if facts.sources or not (shelf := shelf_name(facts.locations)):
        return facts.sources
    name = glob.escape(facts.id)
    known = (Path(place) for place in read_places(outbox).known if facts.id in place)
    nearby = (
        path for folder in (Path(), outbox.parent) for each in ("", "*/") for path in folder.glob(f"{each}{name}*")
    )
    found = next((path for path in chain(known, nearby) if shelf.startswith(path_hash(path))), None)
    return (name_of(found),) if found else ()


def seen_today(bundle: Bundle, known: BundleFacts | None = None) -> tuple[set[str], Content]:
    """The names of a bundle's place, and its content, for `Identity.is_now`. `known` may spare reading the baseline."""
    files, source = bundle.hashes(), source_of(bundle.root)
    if known and known.survey and known.files.get(BASELINE) == files.get(BASELINE):
        lines = known.survey.largest_lines
    else:
        lines = largest_lines(bundle.baseline) if bundle.baseline else ()
    places = {name_of(place) for place in (bundle.root, source) if place}
    places |= {shelf_name([place]) or place for place in places}
    return places, Content.of(None if source else bundle.project_id, bundle.title, files, lines)


def content_of(path: Path) -> Content:
    """A bundle's content without its id and title, which only reflect where its pack lay."""
    return replace(seen_today(open_bundle(path))[1], id=None, title=None)


def shelf_name(locations: Sequence[str]) -> str | None:
    return found[1] if (found := _ON_THE_SHELF.search(locations[-1])) else None


def existing(location: str, outbox: Path) -> Path | None:
    # The records hold U+FFFD for each byte of a name that is not UTF-8.
    pattern = glob.escape(str(extended(outbox / location))).replace("\ufffd", "?")
    return real_path(min(found)) if (found := glob.glob(pattern)) else None  # noqa: PTH207 (absolute pattern)


def _original_remains(paths: Sequence[str], outbox: Path, records: Path) -> bool:
    """Whether the outbox was copied together with the project, and so is also still in its old place."""
    steps = PurePath(paths[0]).parts
    up, outbox = steps.count(".."), real_path(outbox)
    if not up:
        return True  # The project lies within the outbox.
    old = PurePath(paths[-1]).parts
    old_outbox = Path(*old[: len(old) - len(steps) + up], *outbox.parts[-up:])
    return os.path.lexists(extended(old_outbox / os.path.relpath(real_path(records), outbox)))
