"""Answering questions, distilling old turns, and recovering when either is declined."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from costscout.agents.formatting import clipped, rows_that_fit
from costscout.agents.loop import Agent
from costscout.agents.project_view import ProjectView
from costscout.agents.prompt import Prompt, text_block
from costscout.agents.roles import CHAT, DISTILLER, Role
from costscout.agents.runner import AgentRunner
from costscout.agents.tools.context import ToolContext
from costscout.base.errors import Blocked, NothingExplored
from costscout.base.text import counted, one_line
from costscout.records.events import FellBack, Opened, PicturesDropped, Quarantined, Unverified, now
from costscout.records.history import Call, Conversation
from costscout.workflows.chat.checking import AnswerCheck
from costscout.workflows.chat.state import Mark, Memory
from costscout.workflows.chat.store import ChatLog, ChatStore
from costscout.workflows.chat.turns import Turn


@dataclass
class Chat:
    runner: AgentRunner
    store: ChatStore
    log: ChatLog
    latest_run: str
    notify: Callable[[str], None]
    earlier_calls: Callable[[], Iterable[Call]]

    async def answer(self, question: str) -> str:
        """Raises `Blocked` or `NothingExplored` for a turn without an answer. The chat can go on after either."""
        turn = self.log.ask(question)
        answer, conversation = await self._ask_with_what_fits(turn)
        if conversation.ended == "blocked" and (suspects := self.store.suspects(self.store.window)):
            self.store.mark(*(_mark(number, "quarantine", conversation) for number in suspects))
            self.notify(f"{_named(suspects)} was declined before and is now in quarantine. Asking again.")
            answer, conversation = await self._ask_with_what_fits(turn)
        if conversation.ended == "blocked":
            self.store.mark(_mark(turn.number, "quarantine", conversation))
            raise Blocked(
                f"the provider's safety filter declined turn {turn.number}, so it is in quarantine and not sent again"
            )
        if not answer:
            raise NothingExplored(f"turn {turn.number} was cut short without an answer, as {conversation.cut_short}")
        if _fell_back(conversation):
            self.store.mark(_mark(turn.number, "fallback", conversation))
        answer = self._checked(answer, conversation)
        self.log.answer(turn, answer)
        self.store.use_window(min(self.store.window_size + 1, self.runner.journal.history.settings.window))
        return answer

    def _checked(self, answer: str, conversation: Conversation) -> str:
        """The answer with unverified claims marked. The log keeps the marks, or later turns would trust the claims."""
        journal, (project,) = self.runner.journal, self.runner.inputs.projects.values()
        view = ProjectView(project, [name.path for name in self.store.withheld])
        notes, looked = [self.runner.brief, self.latest_run], any(call.result.picture for call in conversation.calls)
        checked = AnswerCheck(view, notes, journal.history.calls, self.earlier_calls, looked).check(answer)
        if checked.unverified:
            journal.append(Unverified(conversation=conversation.id, claims=checked.unverified))
        return checked.text

    async def _ask_with_what_fits(self, turn: Turn) -> tuple[str, Conversation]:
        """Halves the number of earlier turns until the prompt fits.

        An unanswered turn pushes no old one out, so otherwise one prompt that is too long would end the chat for good.
        """
        size = self.store.window_size
        while True:
            await self._distil()
            answer, conversation = await self._ask(turn)
            if conversation.ended != "context_window":
                return answer, conversation
            if not (held := len(self.store.window)):  # the old turns were not the cause
                self.store.use_window(size)
                return answer, conversation
            self.store.use_window(held // 2)
            self.notify(
                f"The prompt is too long for the model. Asking again with {counted(held // 2, 'earlier turn')}."
            )

    async def _ask(self, turn: Turn) -> tuple[str, Conversation]:
        window, memory = self.store.window, self.store.memory.text
        notes = [self.runner.brief, self.latest_run, memory and f"# Your notes on earlier turns of this chat\n{memory}"]
        prompt = Prompt(self.runner.defined(CHAT))
        prompt.add("user", [text_block(note) for note in notes if note])
        for earlier in window:
            prompt.add("user", [text_block(earlier.question)])
            if earlier.answer:
                prompt.add("assistant", [text_block(earlier.answer)])
        return await self._converse(CHAT, f"turn-{turn.number}", prompt, turn.question, self.store.on_fallback(window))

    async def _distil(self) -> None:
        """Summarises the turns that have left the window into the memory, as many at a time as a prompt holds."""
        sizes, waiting = self.runner.inputs.sizes, self.store.undistilled
        while len(waiting) >= 2 ** (memory := self.store.memory).declines:
            texts = rows_that_fit((clipped(_as_text(turn), sizes.brief) for turn in waiting), 2 * sizes.brief)
            batch, waiting = waiting[: len(texts)], waiting[len(texts) :]
            task = "\n\n".join([f"# Notes so far\n{memory.text or 'None.'}", "# Turns to fold in", *texts])
            marked, name = self.store.on_fallback(batch), f"distil-{batch[-1].number}"
            notes, conversation = await self._converse(
                DISTILLER, name, Prompt(self.runner.defined(DISTILLER)), task, marked
            )
            numbers = [turn.number for turn in batch]
            if not notes:
                self._put_off_distilling(batch, conversation)
                return
            contested = memory.contested + (marked or (numbers if _fell_back(conversation) else []))
            text = clipped(notes, sizes.brief // 3)
            self.store.remember(Memory(text=text, turns=memory.turns + numbers, contested=contested))

    def _put_off_distilling(self, batch: list[Turn], conversation: Conversation) -> None:
        suspects = self.store.suspects(batch)
        if conversation.ended == "blocked":
            held = suspects or [turn.number for turn in batch]
            self.store.mark(
                *(_mark(number, "quarantine", conversation, cause="distillation_declined") for number in held)
            )
            self.notify(
                f"Distilling was declined. {_named(held)} stays in the log, in quarantine, and out of the memory."
            )
        if conversation.ended != "blocked" or not suspects:  # nothing explains it, so it may well happen again
            self.store.remember(self.store.memory.model_copy(update={"declines": self.store.memory.declines + 1}))

    async def _converse(
        self, role: Role, name: str, prompt: Prompt, task: str, marked: list[int]
    ) -> tuple[str, Conversation]:
        journal, provider = self.runner.journal, self.runner.provider
        while name in journal.history.by_id:
            name += "-again"
        if marked and (model := provider.fallback_model()):
            provider.on_fallback[name] = model
            self.notify(
                f"{name}: going straight to the fallback model {model}, as the prompt holds {_named(marked).lower()}."
            )
        journal.history.withheld = self.store.withheld  # a chat withholds them until the user restores them
        order, subject = (len(journal.history.by_id),), one_line(task, 300) if role is CHAT else ""
        journal.append(Opened(conversation=name, role=role.name, order=order, subject=subject, task=task))
        prompt.add("user", [text_block(task)])
        # A chat quarantines whole turns, so the first refusal that is final ends this one.
        agent = Agent(name, role, prompt, ToolContext(self.runner.inputs, "W"), provider, journal, quarantines_left=0)
        await agent.converse()
        for step in journal.history.by_id[name].steps:
            if isinstance(step, PicturesDropped):
                self.notify(f"{name}: went on without pictures, as {step.reason}.")
        return agent.answer, journal.history.by_id[name]


def _fell_back(conversation: Conversation) -> bool:
    return any(isinstance(step, FellBack) for step in conversation.steps)


def _mark(turn: int, action: Literal["fallback", "quarantine"], conversation: Conversation, **more: Any) -> Mark:
    block = [step for step in conversation.steps if isinstance(step, FellBack | Quarantined)][-1]
    model, documents = (block.from_model, ()) if isinstance(block, FellBack) else (block.model, block.documents)
    return Mark(turn=turn, action=action, category=block.category, model=model, documents=documents, at=now(), **more)


def _as_text(turn: Turn) -> str:
    return f"## Turn {turn.number}\nQuestion: {turn.question}\nAnswer: {turn.answer or '(none)'}"


def _named(turns: list[int]) -> str:
    return f"Turn {', '.join(map(str, turns))}"
