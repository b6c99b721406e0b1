"""A run that this process is writing: begun anew, or taken up from its records."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from costscout import __version__
from costscout.agents.inputs import Project, RunInputs
from costscout.agents.runner import AgentRunner
from costscout.base.errors import RunStopped, StorageError
from costscout.base.files import stamp_of
from costscout.base.text import encodable
from costscout.bundles.bundle import Bundle
from costscout.costing.appraisal import Appraisal
from costscout.costing.questions import Question
from costscout.providers.connection import Connection
from costscout.providers.halt import Halt
from costscout.providers.redaction import redact
from costscout.records.decisions import read_decisions
from costscout.records.events import Event, Mode, Resumed, RunEnded, RunStarted, Stop, Usage, now
from costscout.records.history import History
from costscout.records.journal import Journal
from costscout.records.log import Records, create_log, reopen_log
from costscout.records.outbox import RunFiles, require_room
from costscout.records.pictures import PictureStore
from costscout.records.settings import Settings
from costscout.reports.publish import publish
from costscout.results.artefacts import exploration_of, result_of, write_artefact
from costscout.results.candidates import validated_in
from costscout.results.outcome import conclude
from costscout.results.questions import questions_in
from costscout.workflows.bills import keep_bills
from costscout.workflows.crops import draw_crops


@dataclass(frozen=True)
class Run:
    files: RunFiles
    journal: Journal
    inputs: RunInputs

    @property
    def history(self) -> History:
        return self.journal.history

    def runner(self, connection: Connection) -> AgentRunner:
        halt = Halt()
        return AgentRunner(
            self.inputs, self.journal, connection.provider_for(self.journal, halt), halt, connection.has_part
        )

    def end(self) -> None:
        if self.history.started.mode == "run":  # A finished run's reports are written again without its bundles.
            self._draw_crops([*validated_in(self.history.conversations).values(), *questions_in(self.history)])
        self.journal.append(RunEnded(at=now()))

    def end_early(self, cause: BaseException) -> None:
        self.record_if_there_is_room(RunEnded(at=now(), stopped=stop_of(cause)))

    def record_if_there_is_room(self, event: Event) -> None:
        """Ignores a full disk. A run's last events cost nothing to repeat, and its artefacts matter more."""
        with suppress(StorageError):
            self.journal.append(event)

    def write_exploration(self) -> None:
        """Meant for a `finally`: an exception that is passing through is recorded as a bug, and not caught."""
        if isinstance(passing := sys.exception(), Exception) and self.history.ended is None:
            self.end_early(passing)
        write_artefact(self.files.exploration, exploration_of(self.history))

    def write_result(self) -> None:
        write_artefact(self.files.result, result_of(self.history, conclude(self.history)))

    def write_all(self) -> None:
        """Concludes from what the run has, however it ended, and writes all its files."""
        self.write_exploration()
        decided = stamp_of(self.files.decisions)
        outcome = conclude(self.history, read_decisions(self.files.decisions))
        self.record_if_there_is_room(outcome.as_event())
        self._draw_crops(outcome.findings)
        if any(each.decision for each in outcome.standings):
            keep_bills(self.files, outcome, self._bundles)
        publish(self.files, self.history, outcome)
        while decided != (decided := stamp_of(self.files.decisions)):  # by someone who reviews the run as it ends
            publish(self.files, self.history, conclude(self.history, read_decisions(self.files.decisions)))

    def _draw_crops(self, findings: Iterable[Appraisal | Question]) -> None:
        draw_crops(self.files, findings, self._bundles)

    @property
    def _bundles(self) -> dict[str, Bundle]:
        return {name: each.bundle for name, each in self.inputs.projects.items()}


def stop_of(cause: BaseException) -> Stop:
    """Whatever is not one of our stops is a bug."""
    if isinstance(cause, RunStopped):
        return Stop(kind=cause.kind, message=encodable(redact(str(cause))))
    return Stop(kind="bug", message=encodable(redact(f"{type(cause).__name__}: {cause}")))


@contextmanager
def start_run(
    files: RunFiles,
    mode: Mode,
    settings: Settings,
    projects: Sequence[Project],
    reader_usage: Usage | None = None,
    portfolio: str | None = None,
) -> Iterator[Run]:
    require_room(files.outbox)
    bundles = tuple(project.facts for project in projects)
    started = RunStarted(
        version=__version__,
        run_id=files.run_id,
        at=now(),
        mode=mode,
        settings=settings,
        bundles=bundles,
        reader_usage=reader_usage or Usage(),
        portfolio=portfolio,
    )
    with create_log(files.records, started) as log:
        yield Run(files, Journal(Records(started, []), log), _inputs(files, settings, projects))


@contextmanager
def resume_run(files: RunFiles, settings: Settings, projects: Sequence[Project]) -> Iterator[Run]:
    """`projects` are the run's own bundles with their recorded facts, which the caller has found unchanged."""
    require_room(files.outbox)
    with reopen_log(files.records) as (log, records):
        journal = Journal(records, log)
        journal.append(Resumed(at=now(), settings=settings, reopened=_to_reopen(journal.history, settings)))
        yield Run(files, journal, _inputs(files, settings, projects))


def _inputs(files: RunFiles, settings: Settings, projects: Sequence[Project]) -> RunInputs:
    return RunInputs(projects, settings.context_window, PictureStore(files.outbox))


def _to_reopen(history: History, settings: Settings) -> tuple[str, ...]:
    """More turns can help only a run that explored nothing: in any other, later conversations built on the ending."""
    if (
        history.stopped
        and history.stopped.kind == "nothing_explored"
        and settings.max_turns > history.settings.max_turns
    ):
        return tuple(each.id for each in history.conversations if each.ended == "turn_limit")
    return ()
