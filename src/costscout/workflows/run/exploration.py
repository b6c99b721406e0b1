"""Exploration: the navigator hands out leads, and a hypothesiser follows each."""

from functools import partial

from costscout.agents.roles import HYPOTHESISER, NAVIGATOR
from costscout.agents.runner import AgentRunner
from costscout.agents.tasks import hypothesiser_task, navigator_task
from costscout.agents.tools.context import ToolContext
from costscout.base.errors import Blocked, NothingExplored
from costscout.records.events import Explored, Lead
from costscout.records.history import History
from costscout.results.candidates import validated_in
from costscout.results.questions import questions_in


async def explore(runner: AgentRunner) -> None:
    history = runner.journal.history
    if not history.settings.offline:
        await _navigate_and_hypothesise(runner, history.settings.question)
        _require_something_explored(history)
    if not history.explored:
        runner.journal.append(Explored())


async def _navigate_and_hypothesise(runner: AgentRunner, question: str) -> None:
    navigator = ToolContext(runner.inputs, "P0.")
    # Even alone it can be halted, by another run of a portfolio.
    await runner.side_by_side(
        [runner.converse(NAVIGATOR, "navigator", navigator, order=(0,), task=navigator_task(question))]
    )

    async def follow(number: int, lead: Lead) -> None:
        name = f"hypothesiser-{number}"
        # What the navigator submitted in its added turns was not there when this conversation began.
        submitted = {} if name in runner.journal.history.before_reopening else dict(navigator.proposals)
        task = hypothesiser_task(question, lead, runner.inputs, submitted.values())
        context = ToolContext(runner.inputs, f"P{number}.", submitted)
        reading = partial(runner.read_ahead, name, lead.bundle_id, lead.line_ids)
        await runner.converse(
            HYPOTHESISER, name, context, order=(1, number), task=task, subject=lead.focus, reading=reading
        )

    await runner.side_by_side(follow(number, lead) for number, lead in enumerate(navigator.leads, 1))


def _require_something_explored(history: History) -> None:
    conversations = history.conversations
    if validated_in(conversations) or questions_in(history) or any(each.ended == "finished" for each in conversations):
        return
    navigator = conversations[0]
    stop = Blocked if navigator.ended == "blocked" else NothingExplored
    raise stop(f"nothing was explored: the navigator was cut short, as {navigator.cut_short}")
