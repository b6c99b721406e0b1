"""Finding the bundles of a run that exists: as the run read them, or as they are today. Never another project's."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from costscout.agents.inputs import Project
from costscout.base.errors import UserError
from costscout.base.text import listed
from costscout.bundles.bundle import Bundle, is_bundle, open_bundle
from costscout.bundles.identity import Identity
from costscout.costing.baseline import Baseline
from costscout.costing.screening.survey import Survey
from costscout.ingest.options import IngestOptions
from costscout.ingest.shelf import (
    bundle_of,
    carried_over,
    differ_only_by_release,
    editions,
    home_of,
    refresh,
    source_of,
)
from costscout.ingest.sources import source_name
from costscout.records.events import BundleFacts, RunStarted
from costscout.records.outbox import RunFiles
from costscout.workflows.places import is_gone, note_places, read_places
from costscout.workflows.project_identity import existing, identity_of, seen_today, shelf_name
from costscout.workflows.projects import changed_files
from costscout.workflows.sources import Importer


class OutOfReach(UserError):
    """The bundle is not where it was."""


def given_places(started: RunStarted, given: Sequence[Path]) -> Mapping[str, Path]:
    """By bundle id. A run's only bundle may have been renamed."""
    ids = [facts.id for facts in started.bundles]
    if len(ids) == len(given) == 1:
        return {ids[0]: given[0]}
    places = {path.name if path.name in ids else source_name(path): path for path in given}
    if strangers := sorted(set(places) - set(ids)):
        raise UserError(f"run {started.run_id} read no bundle named {strangers[0]}; it read {', '.join(ids)}")
    return places


def todays_bundle(facts: BundleFacts, files: RunFiles, given: Path | None, importer: Importer) -> Bundle:
    """A raw pack is ingested again, so that what was added to it applies."""
    outbox, identity = files.outbox, identity_of(facts, files.outbox, files.records)
    finder = _BundleFinder(
        facts, files, identity, replace(importer, options=IngestOptions(keep_prices=True)), bool(given)
    )
    if given:
        bundle = finder.open(given, is_pack=not is_bundle(given))
        note_places(outbox, [given])
        return bundle
    is_pack = bool(shelf_name(facts.locations))
    is_unrecorded = is_pack and not facts.sources
    problem = "its pack's place was not recorded" if is_unrecorded else f"it is no longer at {identity.place}"
    for place in filter(None, (existing(each, outbox) for each in identity.places_today)):
        try:
            return finder.open(place, is_pack=is_pack)
        except OutOfReach as error:
            problem = str(error)
    # It may have moved to a place that the outbox has been used on since.
    later = [] if identity.places_today else read_places(outbox).in_use
    for place in (Path(each) for each in reversed(later) if each not in identity.others and not is_gone(each)):
        with suppress(UserError):
            finder.checked((shelf := bundle_of(place, outbox)) or place)  # before anything is ingested
            return finder.open(place, is_pack=bool(shelf))
    raise OutOfReach(f"the bundle {facts.id} is out of reach: {problem}. Give its folder", options=["bundle"])


@dataclass(frozen=True)
class _BundleFinder:
    facts: BundleFacts
    files: RunFiles
    identity: Identity
    importer: Importer
    is_given: bool
    """The user named the folder, so a looser likeness is enough to take it for the same project."""

    def open(self, place: Path, *, is_pack: bool) -> Bundle:
        if not is_pack:
            return self.checked(place)
        outbox, own = self.files.outbox, shelved_bundle(self.facts, self.files.outbox)
        with carried_over(shelf := _shelf_folder(self.facts, outbox), place, outbox):
            try:
                with self.importer.progress() as listener:
                    shelved = refresh(own.root, place, outbox, listener) if own else None
                bundle = self.checked(shelved or self.importer.shelve(place))
            except OutOfReach:
                raise
            except UserError as error:
                if not shelf:
                    raise OutOfReach(f"the outbox no longer has it, and {place} cannot be ingested: {error}") from error
                raise UserError(
                    f"{place} cannot be ingested again: {error}\nMend it, or run it offline with the import options "
                    f"that it needs. To go on without its changes, give {own.root if own else shelf} as the bundle.",
                    options=["bundle"],
                ) from error
            if not (own or self.is_given) and _prices_of(bundle.baseline) != _prices_of(self.facts.survey):
                raise OutOfReach(f"the outbox no longer has it, and {place} now gives other prices")
            return bundle

    def checked(self, path: Path) -> Bundle:
        try:
            bundle = open_bundle(path, self.facts.id)
        except UserError as error:
            raise OutOfReach(str(error)) from error
        places, content = seen_today(bundle, self.facts)
        if not (self.identity.content.resembles(content) if self.is_given else self.identity.is_now(places, content)):
            raise OutOfReach(f"{source_of(path) or path} holds another project than run {self.files.run_id} read")
        return as_the_run_read_it(self.facts, self.files.outbox, bundle)


def shelved_bundle(facts: BundleFacts, outbox: Path) -> Bundle | None:
    """The outbox's own bundle of a raw pack, if it still has one exactly as the run read it."""
    if (home := _shelf_folder(facts, outbox)) is None:
        return None
    for edition in editions(home):
        with suppress(UserError):
            if not changed_files(facts, bundle := open_bundle(edition, facts.id)):
                return bundle
    return None


def as_the_run_read_it(facts: BundleFacts, outbox: Path, bundle: Bundle) -> Bundle:
    """A new release reads an unchanged pack a little differently, which is no change to the project."""
    earlier = shelved_bundle(facts, outbox) if changed_files(facts, bundle) else None
    return earlier if earlier and differ_only_by_release(earlier.root, bundle.root) else bundle


def find_bundles(started: RunStarted, files: RunFiles, given: Sequence[Path], importer: Importer) -> list[Bundle]:
    """The bundles that the user gives. For the others, the run's own copy is preferred if the outbox has one."""
    places = given_places(started, given)
    return [
        (None if facts.id in places else shelved_bundle(facts, files.outbox))
        or todays_bundle(facts, files, places.get(facts.id), importer)
        for facts in started.bundles
    ]


def unchanged_projects(
    started: RunStarted, files: RunFiles, given: Sequence[Path], importer: Importer
) -> list[Project]:
    projects = list(map(Project, find_bundles(started, files, given, importer), started.bundles))
    if changes := [change for project in projects for change in changed_files(project.facts, project.bundle)]:
        raise UserError(
            f"the bundle has changed since run {started.run_id} began: {listed(changes, 20)}. "
            "Restore these files, or start a new run"
        )
    return projects


def _prices_of(prices: Baseline | Survey | None) -> object:
    return prices and (prices.currency, prices.origin and prices.origin.file, prices.origin and prices.origin.label)


def _shelf_folder(facts: BundleFacts, outbox: Path) -> Path | None:
    if not (facts.sources or shelf_name(facts.locations)):
        return None
    found = next(filter(None, (existing(location, outbox) for location in facts.locations)), None)
    return found and home_of(found)
