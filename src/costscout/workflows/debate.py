"""Debate: a checker judges each proposal in a fresh context, and a maker may revise it twice."""

from costscout.agents.roles import CHECKER, MAKER
from costscout.agents.tasks import checker_task, maker_task
from costscout.agents.team import Team
from costscout.agents.tools.desk import Desk
from costscout.costing.verdict import Appraisal
from costscout.records.candidates import MAKER_ROUNDS, explored_proposals


async def debate(team: Team) -> None:
    standing, duplicates = explored_proposals(team.journal.history)
    distinct = {appraisal.id: appraisal for appraisal in standing if appraisal.id not in duplicates}
    await team.side_by_side(_debate_one(team, rank, each, distinct) for rank, each in enumerate(distinct.values()))


async def _debate_one(team: Team, rank: int, appraisal: Appraisal, everyone: dict[str, Appraisal]) -> None:
    maker = Desk(team.library, f"{appraisal.id}r", revising=appraisal)
    objections: list[str] = []
    while True:
        checker, order = Desk(team.library), (2, rank, len(objections))
        task = checker_task(appraisal, objections)
        await team.converse(
            CHECKER, f"checker-{appraisal.id}", checker, order=(*order, 0), task=task, subject=appraisal.id
        )
        if checker.judgement is None or checker.judgement.decision != "revise" or len(objections) == MAKER_ROUNDS:
            return
        objections.append(checker.judgement.reason)
        maker.proposals = maker.proposals or dict(everyone)  # a copy, so only where a maker is needed
        task = maker_task(appraisal, checker.judgement.reason)
        await team.converse(MAKER, f"maker-{appraisal.id}", maker, order=(*order, 1), task=task, subject=appraisal.id)
        if maker.revising is None or maker.revising.id == appraisal.id:
            return
        appraisal = maker.revising
