"""One full run for each project in a folder, side by side, on one budget."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from costscout.base.errors import StorageError, UserError
from costscout.base.files import sole_writer
from costscout.base.text import encodable
from costscout.costing.screening.price_gaps import ItemRate, price_gaps
from costscout.ingest.options import IngestOptions
from costscout.providers.budget import Amount, LocalLedger, spent_in
from costscout.providers.shared_slots import SharedSlots
from costscout.records.events import Event, Stop, Usage, now
from costscout.records.settings import Settings
from costscout.results.artefacts import write_artefact
from costscout.results.portfolio import (
    PortfolioFiles,
    PortfolioResult,
    ProjectEntry,
    WriteOff,
    with_projects,
)
from costscout.workflows.places import note_places
from costscout.workflows.portfolio.copies import with_repacked, without_copies
from costscout.workflows.portfolio.entries import current_entry
from costscout.workflows.portfolio.folder import NO_SCHEDULE_IN_IT, ProjectListing, name_projects
from costscout.workflows.portfolio.job import JobResult, ProjectJob, history_of
from costscout.workflows.review.rejections import Rejections
from costscout.workflows.run.lifecycle import stop_of

JobRunner = Callable[[ProjectJob], Awaitable[JobResult]]
"""Where jobs are done: in this process, or on a cluster."""

_MOST_OPEN_PROJECTS = 64  # each holds a bundle in memory and two files open
_MOST_PRICE_GAPS = 200


@dataclass(frozen=True)
class PortfolioRequest:
    files: PortfolioFiles
    listing: ProjectListing
    settings: Settings
    importing: IngestOptions
    announce: Callable[[str, Event], None]


class Portfolio:
    def __init__(self, request: PortfolioRequest, earlier: PortfolioResult | None) -> None:
        known = {each.source: each for each in earlier.projects} if earlier else {}
        note_places(request.files.outbox, request.listing.projects.values())
        known = with_repacked(known, request.listing, request.files, request.importing)
        begun = {source for source, each in known.items() if request.files.run(each.name).records.exists()}

        def importing(source: str) -> IngestOptions:
            """A project keeps the options that its run began with."""
            if earlier and source in begun:
                return IngestOptions.model_validate(earlier.import_options.get(known[source].name, {}))
            return request.importing

        self.request = request = replace(
            request, listing=without_copies(request.listing, begun, request.files.outbox, importing)
        )
        self._opened_at = time.time()
        self.slots = SharedSlots(request.settings.concurrency)
        self.projects: dict[str, ProjectEntry] = {}
        self.under_way: list[str] = []
        self.listeners: list[Callable[[ProjectEntry], None]] = []
        """Called with each project when its job ends."""
        self.options: dict[str, None] = {}
        """The options that would help the projects that did not finish."""
        self._passed_over = dict(request.listing.passed_over)
        self._rates: dict[str, list[ItemRate]] = {}
        self._outbox = request.files.outbox.absolute()  # a worker has a working directory of its own
        self._rejections = Rejections.read(request.files.outbox)
        self._began = earlier.began if earlier else now()
        self._written_off = earlier.written_off if earlier else WriteOff()
        self._reader_usage = earlier.reader_usage if earlier else Usage()
        self.in_doubt: list[Path] = []
        """The projects whose schedule a model might read."""
        self._importing: dict[str, IngestOptions] = {}

        names = name_projects(request.listing.projects, {source: each.name for source, each in known.items()})
        spent = Amount(self._written_off.cost_usd, self._written_off.tokens) + Amount.of(self._reader_usage)
        for source, name in names.items():
            new = ProjectEntry(name=name, source=source, run_id=request.files.run(name).run_id)
            spent += self._load_entry(known.get(source, new))
            self._importing[name] = importing(source)
        self.ledger = LocalLedger(request.settings, spent)

    @property
    def size(self) -> int:
        listing = self.request.listing
        return len(listing.projects) + len(listing.passed_over) - len(self._passed_over)

    @property
    def unfinished(self) -> list[ProjectEntry]:
        return sorted((each for each in self.projects.values() if each.is_unfinished), key=lambda each: each.name)

    def _load_entry(self, before: ProjectEntry) -> Amount:
        """Enters a project as earlier commands left it, and returns what they spent on it."""
        records = self.request.files.run(before.name).records
        # What a run has spent is known only once nobody writes it, such as a worker of an interrupted command.
        with sole_writer(records) if before.status != "finished" and records.exists() else nullcontext():
            entry, spent = self._read(before)
        if before.source in self.request.listing.projects:
            self.projects[entry.name] = entry
        elif records.exists():
            self.projects[entry.name] = entry.having("removed", None)
        return spent

    def _read(self, before: ProjectEntry) -> tuple[ProjectEntry, Amount]:
        files = self.request.files.run(before.name)
        try:
            if history := history_of(files):
                entry = current_entry(before, files, history)
                if before.status == "changed":  # only a job can tell that it has been restored
                    entry = entry.having(before.status, before.stopped)
                return entry, spent_in(history.events)
        except UserError as error:
            damage = Stop(kind="refused", message=encodable(str(error)))
            return before.having("refused", damage), Amount.of(before.usage)
        return ProjectEntry(name=before.name, source=before.source, run_id=before.run_id), Amount()

    async def work_through(self, run_job: JobRunner) -> None:
        """Runs every project. A bug in one is raised only after the others, or it would block them on every attempt."""
        # Twice the slots keeps them full between one project and the next. More would spread a budget over
        # many half-done projects, which is also why those that were begun go first.
        room = asyncio.Semaphore(min(2 * self.request.settings.concurrency, _MOST_OPEN_PROJECTS))
        present = [each for each in self.projects.values() if each.status != "removed"]
        queue = sorted(present, key=lambda each: (each.status == "not_started", each.name))

        async def in_its_turn(project: ProjectEntry) -> None:
            async with room:
                # A finished project needs no model, and must be checked for changes whatever has stopped the rest.
                if project.status == "finished" or not self.slots.closed_by:
                    await self._work_on(project, run_job)

        for outcome in await asyncio.gather(*map(in_its_turn, queue), return_exceptions=True):
            if outcome:
                raise outcome

    async def _work_on(self, project: ProjectEntry, run_job: JobRunner) -> None:
        request, name = self.request, project.name
        source, files = request.listing.projects[project.source], replace(request.files.run(name), outbox=self._outbox)
        self.under_way.append(name)
        try:
            result = await run_job(
                ProjectJob(
                    source, files, self._importing[name], self._rejections, request.announce, request.files.page.name
                )
            )
        finally:
            self.under_way.remove(name)
            self.projects[name], _ = self._read(project)
        if result.status == "no_project":
            del self.projects[name]
            self._passed_over[project.source] = NO_SCHEDULE_IN_IT
            return
        if result.stopped or self.projects[name].status == "changed":
            self.projects[name] = self.projects[name].having(result.status, result.stopped)
        self.options |= dict.fromkeys(result.options)
        self.in_doubt += [source] * ("assist" in result.options)
        self._rates[name] = result.rates
        for listener in self.listeners:
            listener(self.projects[name])

    def take_in_decisions(self) -> None:
        """Reads the decisions that were made while the portfolio ran."""
        for name, entry in self.projects.items():
            decisions = self.request.files.run(name).decisions
            if entry.status == "finished" and decisions.exists() and decisions.stat().st_mtime > self._opened_at - 2:
                self.projects[name], _ = self._read(entry)

    def write_off(self, lost: Amount) -> None:
        before = self._written_off
        self._written_off = WriteOff(cost_usd=before.cost_usd + lost.dollars, tokens=before.tokens + lost.tokens)
        with suppress(StorageError):  # it is written again at the end
            self.save()

    def count_reader(self, usage: Usage) -> None:
        self._reader_usage += usage
        self.save()

    def save(self) -> None:
        """Stores what the runs do not record themselves, in case this command is killed."""
        write_artefact(self.request.files.result, self.result(None, is_final=False))

    def result(self, stop: BaseException | None, *, is_final: bool = True) -> PortfolioResult:
        frame = PortfolioResult(
            run_id=self.request.files.id,
            began=self._began,
            completed=is_final and not self.unfinished and stop is None,
            stopped=stop_of(stop) if stop else None,
            totals=[],
            projects=[],
            proposals=[],
            unfinished=[],
            price_gaps=price_gaps(self._rates, _MOST_PRICE_GAPS) if is_final else [],
            passed_over=dict(sorted(self._passed_over.items())),
            usage=Usage(),
            written_off=self._written_off,
            reader_usage=self._reader_usage,
            settings=self.request.settings,
            import_options={
                name: given
                for name in self.projects
                if (given := self._importing[name].model_dump(mode="json", exclude_defaults=True))
            },
        )
        return with_projects(frame, self.projects.values())
