"""Starting conversations, alone and side by side."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

from costscout.agents.brief import write_brief
from costscout.agents.inputs import RunInputs
from costscout.agents.loop import Agent
from costscout.agents.prompt import Prompt, text_block
from costscout.agents.read_ahead import read_ahead
from costscout.agents.roles import CHECKER, Role
from costscout.agents.tools.context import ToolContext
from costscout.base.errors import RunStopped
from costscout.providers.halt import Halt, Halted
from costscout.providers.safeguard import Safeguard
from costscout.records.events import Briefed, DocumentName, GivenText, Opened, Quarantined, RoleDefined
from costscout.records.history import History
from costscout.records.journal import BRIEF_TAPE, EndOfTape, Journal


@dataclass
class AgentRunner:
    """Starts a run's conversations, and holds what they share."""

    inputs: RunInputs
    journal: Journal
    provider: Safeguard
    halt: Halt
    has_part: Callable[[str, str], bool] = lambda conversation, role: True
    """False for a conversation that a scripted model has no replies for."""
    _roles: dict[str, RoleDefined] = field(default_factory=dict)

    @cached_property
    def brief(self) -> str:
        return self.journal.step(BRIEF_TAPE, Briefed, lambda: Briefed(text=write_brief(self.inputs))).text

    def defined(self, role: Role) -> RoleDefined:
        if role.name not in self._roles:
            self._roles[role.name] = role.defined_in(self.journal)
        return self._roles[role.name]

    def read_ahead(self, conversation: str, bundle_id: str, line_ids: Sequence[str]) -> GivenText | None:
        withheld = _withheld_at_opening(self.journal.history, conversation)
        project = ToolContext(self.inputs, withheld=withheld).project(bundle_id)
        return read_ahead(project, line_ids, self.inputs.sizes.last_page)

    async def converse(
        self,
        role: Role,
        conversation: str,
        context: ToolContext,
        *,
        order: tuple[int, ...],
        task: str,
        subject: str = "",
        reading: Callable[[], GivenText | None] = lambda: None,
    ) -> None:
        """Holds one conversation from a fresh prompt. What it produced is in `context` afterwards."""
        brief = [self.brief] if self.inputs.projects else []
        prompt = Prompt(self.defined(role))

        def opening() -> Opened:
            return Opened(
                conversation=conversation, role=role.name, order=order, subject=subject, task=task, reading=reading()
            )

        opened = self.journal.step(conversation, Opened, opening)
        texts = [*brief, opened.task, *([opened.reading.text] if opened.reading else [])]
        prompt.add("user", list(map(text_block, texts)))
        # A checker's task is a model's own text, which may be what is declined, so it is never sent a second time.
        withholdable = None if role is CHECKER else opened.reading
        await Agent(conversation, role, prompt, context, self.provider, self.journal, reading=withholdable).converse()
        self.journal.sync()

    async def side_by_side(self, jobs: Iterable[Awaitable[None]]) -> None:
        """Runs the jobs at once. If one fails, the others still wait for and record the replies already paid for."""
        tasks = [asyncio.ensure_future(job) for job in jobs]
        for task in tasks:
            task.add_done_callback(self._halt_on_failure)
        outcomes = await asyncio.gather(*tasks, return_exceptions=True)
        for outcome in outcomes:
            if outcome and not isinstance(outcome, RunStopped | Halted | EndOfTape):
                raise outcome  # a bug must not hide behind a sibling's stop
        if self.halt.cause and any(outcomes):
            raise self.halt.cause

    def _halt_on_failure(self, task: asyncio.Future[None]) -> None:
        if not task.cancelled() and (cause := task.exception()):
            self.halt.set(cause)


def _withheld_at_opening(history: History, conversation: str) -> tuple[DocumentName, ...]:
    """The documents that were withheld when the conversation began. `replay --check` must not count later ones."""
    if not history.withheld:
        return ()
    opened = history.by_id[conversation].opened if conversation in history.by_id else None
    earlier = takewhile(lambda event: event is not opened, history.events)
    return tuple(name for event in earlier if isinstance(event, Quarantined) for name in event.documents)
