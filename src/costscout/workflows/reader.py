"""Having a model propose a schedule's layout. Each file's conversation is a small run with records of its own."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from costscout import __version__
from costscout.agents.layout_trials import LayoutTrials
from costscout.agents.roles import READER
from costscout.agents.tools.context import ToolContext
from costscout.agents.tools.layouts import TRY_LAYOUT, layout_in
from costscout.base.digests import digest
from costscout.base.errors import RunStopped
from costscout.base.signals import SIGNALS
from costscout.base.text import one_line
from costscout.ingest.schedules.layouts.layout import Layout
from costscout.ingest.schedules.reader import open_book
from costscout.ingest.schedules.source import Source
from costscout.providers.budget import Amount, LocalLedger
from costscout.providers.connection import check_access, connect
from costscout.records.events import AttemptFailed, Replied, Usage
from costscout.records.history import History
from costscout.records.log import read_records
from costscout.records.outbox import RunFiles
from costscout.records.settings import Settings
from costscout.reports.wording import about_cost
from costscout.workflows.run.lifecycle import resume_run, start_run

_CONVERSATION = "reader"


@dataclass
class Reader:
    """Asks the model for a layout. The records are named by the file's content, so no question is paid for twice."""

    outbox: Path
    settings: Settings
    fallback_model: Callable[[], str | None]
    tell: Callable[[str], None]
    usage: Usage = field(default_factory=Usage)
    """The usage of this command's own calls, which counts against its budget."""
    spent_elsewhere: Amount = field(default_factory=Amount)

    def __call__(self, source: Source) -> Layout | None:
        settings = self.settings
        asked = (__version__, source.sha256, source.options, settings.model, settings.script, settings.context_window)
        files = RunFiles(self.outbox / "readers", digest(repr(asked).encode()))
        history = History(read_records(files.records)) if files.records.exists() else None
        if history is None or not history.completed:
            check_access(settings)
            trials = LayoutTrials(open_book(source))
            self.tell(f"Asking the model how to read {one_line(source.name)}.")
            history = asyncio.run(self._converse(files, trials, is_new=history is None))
            if settings.is_live:
                self.tell(f"Model use: {about_cost(history)}")
        conversation = history.by_id[_CONVERSATION]
        said = [step.text for step in conversation.steps if isinstance(step, Replied) and step.text]
        ending = f"says: {one_line(said[-1], 600)}" if said else "said nothing."
        ending = f"stopped, as {conversation.cut_short}" if conversation.cut_short else ending
        self.tell(f"The model {ending}\nIts records: {files.records}")
        tried = [call for call in conversation.calls if call.name == TRY_LAYOUT.name and call.result.ok]
        return layout_in(tried[-1].arguments) if tried else None

    async def _converse(self, files: RunFiles, trials: LayoutTrials, *, is_new: bool) -> History:
        settings = self.settings
        async with connect(
            settings, LocalLedger(settings, self.spent_elsewhere + Amount.of(self.usage)), self.fallback_model
        ) as connection:
            opening = start_run(files, "read", settings, []) if is_new else resume_run(files, settings, [])
            with opening as run, SIGNALS.deferred():
                run.journal.listeners.append(self._on_event)
                context = ToolContext(run.inputs, trials=trials)
                task = trials.task(run.inputs.sizes.brief)
                try:
                    talk = run.runner(connection).converse(READER, _CONVERSATION, context, order=(0,), task=task)
                    await SIGNALS.interruptible(talk)
                except RunStopped as stop:
                    run.end_early(stop)
                    stop.add_note("Nothing is lost. Repeat the command to go on from here.")
                    raise
                run.end()
                return run.history

    def _on_event(self, event: object) -> None:
        if isinstance(event, Replied | AttemptFailed):
            self.usage += event.usage
        if isinstance(event, AttemptFailed) and event.notice_of_wait:
            self.tell(event.notice_of_wait)
