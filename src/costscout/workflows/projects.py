"""Opening bundles for a run, and knowing a project again from what an earlier run recorded of it."""

import glob
import os
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path, PurePath

from costscout.agents.inputs import Project
from costscout.base.errors import UserError
from costscout.base.file_names import BASELINE, INGEST_REPORT, LAYOUT, PRICE_SETS
from costscout.base.paths import extended, real_path
from costscout.base.text import encodable
from costscout.bundles.bundle import Bundle, open_bundle
from costscout.bundles.folder import ORIGINALS, is_original, is_reserved
from costscout.bundles.identity import Content, Identity
from costscout.bundles.kinds import DocumentKind, kinds_missing
from costscout.costing.past_prices import HistoryFacts
from costscout.costing.screening.summary import largest_lines, survey
from costscout.costing.verdict import Precedent
from costscout.ingest.paths import SCHEDULE_FOLDER
from costscout.ingest.shelf import path_hash, source_of
from costscout.records.events import BundleFacts, UnreadFile
from costscout.workflows.places import name_of, read_places
from costscout.workflows.price_history import open_history

_ON_THE_SHELF = re.compile(r"(?:^|/)bundles/([0-9a-f]{12}/[^/]+)$")


def open_projects(
    paths: Sequence[Path],
    outbox: Path,
    precedents_of: Callable[[Project], Sequence[Precedent]] = lambda _: (),
    rates: str | None = None,
    *,
    copies_rates: bool = True,
) -> list[Project]:
    bundles = [open_bundle(path) for path in paths]
    if repeated := [name for name, count in Counter(bundle.id for bundle in bundles).items() if count > 1]:
        raise UserError(f"two bundles are both named {repeated[0]}; a bundle's id is its folder's name, so rename one")
    projects = []
    for bundle in bundles:
        prices = open_history(rates, bundle, outbox if copies_rates else None) if rates else None
        project = Project(bundle, facts_of(bundle, outbox, history=prices.facts if prices else None), prices)
        facts = project.facts.model_copy(update={"precedents": tuple(precedents_of(project))})
        projects.append(Project(bundle, facts, prices))
    return projects


def facts_of(
    bundle: Bundle, outbox: Path, precedents: Sequence[Precedent] = (), history: HistoryFacts | None = None
) -> BundleFacts:
    bundle.check()
    source, files = source_of(bundle.root), bundle.hashes()
    others = bundle.price_sets[1:] if PRICE_SETS in files else ()
    return BundleFacts(
        id=bundle.id,
        title=bundle.title,
        locations=_ways_to(bundle.root, outbox),
        sources=_ways_to(source, outbox) if source else (),
        project=bundle.project_id,
        files=files,
        document_count=len(bundle.paths()),
        survey=survey(bundle.baseline, others, history) if bundle.baseline else None,
        terms=bundle.terms,
        unread=tuple(UnreadFile(file=each.file, reason=each.reason) for each in bundle.unread),
        notices=bundle.notices,
        precedents=tuple(precedents),
        history=history,
        file_names=_file_names(bundle),
        lacks_drawings=DocumentKind.DRAWINGS in kinds_missing(bundle.paths()) and not bundle.sheet_paths(),
    )


def _file_names(bundle: Bundle) -> dict[str, str]:
    """A file's parts lie in a folder of their own, so one entry does for them all."""
    names: dict[str, str] = {}
    for file, paths in bundle.parts_by_file.items():
        names |= {posixpath.commonpath(paths): file} if paths else {}
    if bundle.project_id and bundle.baseline and bundle.baseline.origin:
        names[SCHEDULE_FOLDER] = bundle.baseline.origin.file
    return names


def build_indexes(bundles: Iterable[Bundle]) -> None:
    """For before a run opens, while a signal can still end the command at once: a large index takes seconds."""
    for bundle in bundles:
        bundle.search(bundle.id, 1)


def changed_files(facts: BundleFacts, bundle: Bundle) -> list[str]:
    """By their names in the pack. The import's own bookkeeping is left out: it can change while all else stays.

    So is an original that an older bundle gains when it is ingested again.
    """
    then, today = facts.files, bundle.hashes()
    paths = {
        path
        for path in (then.keys() | today.keys()) - {INGEST_REPORT}
        if then.get(path) != today.get(path) and (path in then or not is_original(path))
    }
    if not paths:
        return []
    names, origin = _file_names(bundle), facts.survey.origin if facts.survey else None
    # Earlier releases recorded no names.
    old_names = facts.file_names or names | ({SCHEDULE_FOLDER: origin.file} if origin and facts.project else {})
    before, after = {e: _pack_name(e, old_names) for e in then}, {e: _pack_name(e, names) for e in today}
    old, new = set(before.values()), set(after.values())
    files = {side[path] for path in paths for side in (before, after) if path in side}
    derived = {file for file in files if bundle.project_id and (is_reserved(file) or file in (PRICE_SETS, LAYOUT))}
    return [
        f"{facts.id}/{file} ({'removed' if file not in new else 'added' if file not in old else 'changed'})"
        for file in sorted(files - derived or files)
    ]


def _pack_name(path: str, names: Mapping[str, str]) -> str:
    if is_original(path):
        return path.removeprefix(f"{ORIGINALS}/")
    homes = (SCHEDULE_FOLDER,) if path == BASELINE else (path, posixpath.dirname(path))
    return next((names[home] for home in homes if home in names), path)


def identity_of(facts: BundleFacts, outbox: Path, records: Path) -> Identity:
    """`records` is the file, within the outbox, that the facts are from."""
    lines, shelf = facts.survey.largest_lines if facts.survey else (), shelf_name(facts.locations)
    # A title that is only the folder's name changes with it, and a pack that moves is ingested anew.
    title, project = facts.title if facts.title != facts.id else None, None if shelf else facts.project
    content = Content.of(project, title, facts.files, lines)
    if not (ways := _ways_to_pack(facts, outbox) if shelf else facts.locations):
        return Identity(content, shelf or "", ())
    old, beside = existing(ways[-1], outbox), existing(ways[0], outbox)
    if old and beside != old and not _original_remains(ways, outbox, records):
        beside = None  # The outbox has moved alone, so what lies beside it now is somebody else's.
    places = tuple(name_of(place) for place in dict.fromkeys((beside, old)) if place)
    return Identity(content, ways[-1], places, frozenset() if places else read_places(outbox).seen_with(ways[-1]))


def _ways_to_pack(facts: BundleFacts, outbox: Path) -> tuple[str, ...]:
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
    """Of a bundle whose name and first ingest say nothing, as they come from where its pack lay."""
    return replace(seen_today(open_bundle(path))[1], id=None, title=None)


def shelf_name(locations: Sequence[str]) -> str | None:
    return found[1] if (found := _ON_THE_SHELF.search(locations[-1])) else None


def existing(location: str, outbox: Path) -> Path | None:
    # The records hold U+FFFD for each byte of a name that is not UTF-8.
    pattern = glob.escape(str(extended(outbox / location))).replace("\ufffd", "?")
    return real_path(min(found)) if (found := glob.glob(pattern)) else None  # noqa: PTH207 (absolute pattern)


def _ways_to(path: Path, outbox: Path) -> tuple[str, ...]:
    ways = [name_of(path)]
    with suppress(ValueError):  # another drive
        ways.insert(0, Path(os.path.relpath(real_path(path), real_path(outbox))).as_posix())
    return tuple(map(encodable, ways))


def _original_remains(ways: Sequence[str], outbox: Path, records: Path) -> bool:
    """Whether the outbox was copied together with the project, and so is also still in its old place."""
    steps = PurePath(ways[0]).parts
    up, outbox = steps.count(".."), real_path(outbox)
    if not up:
        return True  # The project lies within the outbox.
    old = PurePath(ways[-1]).parts
    old_outbox = Path(*old[: len(old) - len(steps) + up], *outbox.parts[-up:])
    return os.path.lexists(extended(old_outbox / os.path.relpath(real_path(records), outbox)))
