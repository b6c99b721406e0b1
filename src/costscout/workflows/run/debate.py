"""Debate: a fresh checker judges each proposal, a maker may revise it twice, and an editor then reads them all."""

from functools import partial

from costscout.agents.roles import CHECKER, EDITOR, MAKER
from costscout.agents.runner import AgentRunner
from costscout.agents.study import Study
from costscout.agents.tasks import OtherProposals, checker_task, editor_task, maker_task
from costscout.agents.tools.context import ToolContext
from costscout.costing.appraisal import Appraisal
from costscout.costing.proposal import FROM_A_LINE
from costscout.results.candidates import MAKER_ROUNDS, explored_proposals, validated_in
from costscout.results.questions import ranked_questions
from costscout.results.standings import standings_of

_EDITORS_ROOM = 6
"""The editor's task may be as long as this many tool results."""


async def debate(runner: AgentRunner) -> None:
    standing, duplicates = explored_proposals(runner.journal.history)
    distinct = {appraisal.id: appraisal for appraisal in standing if appraisal.id not in duplicates}
    others = OtherProposals(distinct.values())
    await runner.side_by_side(
        _debate_one(runner, rank, each, distinct, others) for rank, each in enumerate(distinct.values())
    )
    await _edit(runner)


async def _debate_one(
    runner: AgentRunner, rank: int, appraisal: Appraisal, everyone: dict[str, Appraisal], others: OtherProposals
) -> None:
    maker = ToolContext(runner.inputs, f"{appraisal.id}r", revising=appraisal)
    facts = runner.inputs.projects[appraisal.bundle_id].facts
    objections: list[str] = []
    while True:
        # A correction keeps the proposal's relations, so the checker needs the related ones, even rejected ones.
        related = (*appraisal.proposal.excludes, *appraisal.proposal.requires)
        versions = validated_in(runner.journal.history.conversations) if related else {}
        known = {name: versions[name] for name in related} | {appraisal.id: appraisal}
        checker = ToolContext(runner.inputs, f"{appraisal.id}c", known, appraisal)
        order, task = (2, rank, len(objections)), checker_task(appraisal, facts, objections, others.beside(appraisal))
        name, lines = f"checker-{appraisal.id}", _lines_of(appraisal)
        reading = partial(runner.read_ahead, name, appraisal.bundle_id, lines)
        await runner.converse(
            CHECKER, name, checker, order=(*order, 0), task=task, subject=appraisal.id, reading=reading
        )
        if checker.judgement is None or checker.judgement.decision != "revise" or len(objections) == MAKER_ROUNDS:
            return
        objections.append(checker.judgement.reason)
        maker.proposals = maker.proposals or dict(everyone)  # a copy, so only where a maker is needed
        task = maker_task(appraisal, facts, checker.judgement.reason)
        await runner.converse(MAKER, f"maker-{appraisal.id}", maker, order=(*order, 1), task=task, subject=appraisal.id)
        if maker.revising is None or maker.revising.id == appraisal.id:
            return
        appraisal = maker.revising


def _lines_of(appraisal: Appraisal) -> list[str]:
    """The lines that a proposal changes, and the lines from which it takes a rate."""
    removed, added = (appraisal.pricing.removed, appraisal.pricing.added) if appraisal.pricing else ((), ())
    lenders = (item.source for item in added if item.basis in FROM_A_LINE)
    return list(dict.fromkeys(filter(None, (*(item.line_id for item in removed), *lenders))))


async def _edit(runner: AgentRunner) -> None:
    """One editor for each bundle in which the checker upheld two or more proposals."""
    history, inputs = runner.journal.history, runner.inputs
    standings, questions = standings_of(history, (), {}), ranked_questions(history)

    async def edit(number: int, bundle_id: str) -> None:
        name = EDITOR.name if number == 1 else f"{EDITOR.name}-{number}"
        study = Study(
            inputs.projects[bundle_id].facts,
            [each for each in standings if each.appraisal.bundle_id == bundle_id],
            [each for each in questions if each.question.bundle_id == bundle_id],
        )
        if len(study.upheld) > 1 and (name in history.by_id or runner.has_part(name, EDITOR.name)):
            task = editor_task(study, _EDITORS_ROOM * inputs.sizes.tool_result)
            context = ToolContext(inputs, study=study)
            await runner.converse(EDITOR, name, context, order=(3, number), task=task, subject=bundle_id)

    await runner.side_by_side(edit(*each) for each in enumerate(inputs.projects, 1))
