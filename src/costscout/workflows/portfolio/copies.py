"""Finding a project that is twice in a folder, such as a zip beside the folder that it was unpacked to."""

import zipfile
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from costscout.base.errors import UserError
from costscout.base.file_names import is_clutter
from costscout.bundles.bundle import is_bundle
from costscout.bundles.identity import Content
from costscout.ingest.options import IngestOptions
from costscout.ingest.other_prices import name_without_version
from costscout.ingest.picking import NOBODY
from costscout.ingest.sources import source_name
from costscout.records.log import read_start
from costscout.results.portfolio import PortfolioFiles, ProjectEntry
from costscout.workflows.portfolio.folder import ProjectListing
from costscout.workflows.project_identity import content_of, identity_of
from costscout.workflows.sources import shelve_pack


def without_copies(
    listing: ProjectListing, begun: Collection[str], outbox: Path, options_of: Callable[[str], IngestOptions]
) -> ProjectListing:
    """Passes over entries with another's name and content. Under a new name, it may be a second site of one design."""
    namesakes = defaultdict(list)
    for source, path in listing.projects.items():
        for name in dict.fromkeys(map(_plain_name, (source_name(path), *_top_folder(path)))):
            namesakes[name].append(source)

    def precedence(source: str) -> tuple[object, ...]:
        """Prefers a project whose run has begun, and then a folder to a zip, since people work in the folder."""
        return source not in begun, not listing.projects[source].is_dir(), len(source), source

    copies: dict[str, str] = {}
    for sources in (each for each in namesakes.values() if len(each) > 1):
        originals: dict[str, Content] = {}
        for source in sorted(set(sources) - set(copies), key=precedence):
            with suppress(UserError):  # Its job will say what is wrong with it.
                options = [options_of(each) for each in (source, *originals)]
                content = _content(listing.projects[source], outbox, options)
                if original := next((name for name, each in originals.items() if each.matches(content)), None):
                    is_revised = originals[original].rates != content.rates
                    copies[source] = f"the same project as {original}" + ", though with other prices" * is_revised
                else:
                    originals[source] = content
    projects = {source: path for source, path in listing.projects.items() if source not in copies}
    return ProjectListing(projects, listing.passed_over | copies)


def with_repacked(
    known: Mapping[str, ProjectEntry], listing: ProjectListing, files: PortfolioFiles, options: IngestOptions
) -> dict[str, ProjectEntry]:
    """The entries by source, where a folder that has been zipped, or a zip unpacked, keeps its run."""
    entries = dict(known)
    newcomers = {source_name(path): source for source, path in listing.projects.items() if source not in known}
    for entry in (each for each in known.values() if each.source not in listing.projects):
        run = files.run(entry.name)
        started = read_start(run.records)
        if started and (source := newcomers.pop(started.bundles[0].id, None)):
            with suppress(UserError):
                then = identity_of(started.bundles[0], files.outbox, run.records).content
                if then.matches(_content(listing.projects[source], files.outbox, [options])):
                    entries[source] = entries.pop(entry.source).model_copy(update={"source": source})
    return entries


def _plain_name(name: str) -> tuple[str, ...]:
    return name_without_version(f"{name.removeprefix('Copy of ')}.zip")


def _top_folder(path: Path) -> list[str]:
    with suppress(OSError, zipfile.BadZipFile):
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                tops = {name.partition("/")[:2] for name in archive.namelist() if not is_clutter(name.split("/")[0])}
            return [top for top, slash in tops if slash and len(tops) == 1]
    return []


def _content(path: Path, outbox: Path, options: Sequence[IngestOptions]) -> Content:
    """Tries each set of import options in turn, since a copy may need those that its original began with."""
    if is_bundle(path):
        return content_of(path)
    for each in options[:-1]:
        with suppress(UserError):
            return content_of(shelve_pack(path, outbox, each, None, NOBODY))
    return content_of(shelve_pack(path, outbox, options[-1], None, NOBODY))
