"""Opening bundles for a run, the facts that it records of them, and which of their files have changed since."""

import os
import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from costscout.agents.inputs import Project
from costscout.base.errors import UserError
from costscout.base.file_names import BASELINE, INGEST_REPORT, LAYOUT, PRICE_SETS
from costscout.base.paths import real_path
from costscout.base.text import encodable
from costscout.bundles.bundle import Bundle, open_bundle
from costscout.bundles.folder import ORIGINALS, is_original, is_reserved
from costscout.bundles.kinds import DocumentKind, kinds_missing
from costscout.costing.past_prices import HistoryFacts
from costscout.costing.screening.summary import survey
from costscout.costing.verdict import Precedent
from costscout.ingest.paths import SCHEDULE_FOLDER
from costscout.ingest.shelf import source_of
from costscout.records.events import BundleFacts, UnreadFile
from costscout.workflows.places import name_of
from costscout.workflows.price_history import open_history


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
        locations=_paths_to(bundle.root, outbox),
        sources=_paths_to(source, outbox) if source else (),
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
    """Call it before a run opens, while Ctrl-C still ends the command at once: a large index takes seconds."""
    for bundle in bundles:
        bundle.search(bundle.id, 1)


def changed_files(facts: BundleFacts, bundle: Bundle) -> list[str]:
    """The files that were added, removed or changed, by their names in the pack.

    The import's own report does not count, as it can change alone. Nor does an original that an older bundle gains
    when it is ingested again.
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


def _paths_to(path: Path, outbox: Path) -> tuple[str, ...]:
    paths = [name_of(path)]
    with suppress(ValueError):  # another drive
        paths.insert(0, Path(os.path.relpath(real_path(path), real_path(outbox))).as_posix())
    return tuple(map(encodable, paths))
