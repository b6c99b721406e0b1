"""Exploration: the navigator hands out leads, and a hypothesiser follows each."""

from costscout.agents.roles import HYPOTHESISER, NAVIGATOR
from costscout.agents.tasks import hypothesiser_task, navigator_task
from costscout.agents.team import Team
from costscout.agents.tools.desk import Desk
from costscout.errors import Blocked, NothingExplored
from costscout.records.candidates import validated_in
from costscout.records.events import Explored, Lead
from costscout.records.history import History


async def explore(team: Team) -> None:
    history = team.journal.history
    if not history.settings.offline:
        await _navigate_and_hypothesise(team, history.settings.question)
        _require_something_explored(history)
    if not history.explored:
        team.journal.append(Explored())


async def _navigate_and_hypothesise(team: Team, question: str) -> None:
    navigator = Desk(team.library, "P0.")
    # Even alone it can be halted, by another run of a portfolio.
    await team.side_by_side(
        [team.converse(NAVIGATOR, "navigator", navigator, order=(0,), task=navigator_task(question))]
    )

    async def follow(number: int, lead: Lead) -> None:
        name = f"hypothesiser-{number}"
        # What the navigator submitted in its added turns was not there when this conversation began.
        submitted = {} if name in team.journal.history.before_reopening else dict(navigator.proposals)
        task = hypothesiser_task(question, lead, team.library, submitted.values())
        desk = Desk(team.library, f"P{number}.", submitted)
        await team.converse(HYPOTHESISER, name, desk, order=(1, number), task=task, subject=lead.focus)

    await team.side_by_side(follow(number, lead) for number, lead in enumerate(navigator.leads, 1))


def _require_something_explored(history: History) -> None:
    conversations = history.conversations
    if validated_in(conversations) or any(each.ended == "finished" for each in conversations):
        return
    navigator = conversations[0]
    stop = Blocked if navigator.ended == "blocked" else NothingExplored
    raise stop(f"nothing was explored: the navigator was cut short, as {navigator.cut_short}")
