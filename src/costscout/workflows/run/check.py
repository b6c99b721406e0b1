"""`replay --check`: today's tools, prompts, validator and arithmetic against a run's recorded replies."""

import difflib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import orjson

from costscout.agents.inputs import Project, RunInputs
from costscout.agents.runner import AgentRunner
from costscout.base.errors import RunStopped, UserError
from costscout.base.text import one_line, printable
from costscout.providers.budget import Overbilling
from costscout.providers.halt import Halt
from costscout.providers.recorded import Recorded
from costscout.providers.safeguard import Safeguard
from costscout.records.events import Briefed, Event, Opened, RoleDefined, ToolAnswered
from costscout.records.history import History
from costscout.records.journal import Divergence, EndOfTape, Journal
from costscout.records.log import Records
from costscout.records.outbox import RunFiles
from costscout.results.outcome import conclude
from costscout.workflows.mcp.session import repeat_session
from costscout.workflows.price_history import recorded_prices
from costscout.workflows.projects import changed_files, facts_of
from costscout.workflows.run.debate import debate
from costscout.workflows.run.exploration import explore
from costscout.workflows.run_bundles import find_bundles
from costscout.workflows.sources import Importer

_LONGEST_DIFF = 60


async def first_difference(history: History, files: RunFiles, given: Sequence[Path], importer: Importer) -> str | None:
    records = Records(history.started, history.events)
    if records.started.mode not in ("explore", "run", "mcp"):
        raise UserError(
            f"a check needs a model's recorded replies, and this is a recording of `{records.started.mode}`"
        )
    pairs = list(zip(records.started.bundles, find_bundles(records.started, files, given, importer), strict=True))
    projects = [
        Project(
            bundle,
            facts_of(bundle, files.outbox, facts.precedents, facts.history),
            recorded_prices(history, bundle, files.outbox),
        )
        for facts, bundle in pairs
    ]
    journal = Journal(records, log=None)
    inputs = RunInputs(projects, records.started.settings.context_window)
    # With no live provider underneath, nothing here can make a call.
    runner = AgentRunner(
        inputs, journal, Safeguard(Recorded(None, journal, Overbilling()), journal, lambda: None), Halt()
    )
    try:
        with suppress(EndOfTape, RunStopped):
            if records.started.mode == "mcp":
                repeat_session(inputs, journal)
            else:
                await explore(runner)
            if records.started.mode == "run":
                await debate(runner)
        divergence = journal.first_unplayed() or _different_figures(journal.history, projects)
    except Divergence as found:
        divergence = found
    if divergence is None:
        return None
    changes = [change for facts, bundle in pairs for change in changed_files(facts, bundle)]
    changed = [f"Files that differ from the run's: {', '.join(changes[:20])}"] if changes else []
    return printable(
        "\n".join([f"first difference: {_name(divergence, journal.history)}", *changed, *_diff(divergence)])
    )


def _different_figures(history: History, projects: Sequence[Project]) -> Divergence | None:
    for project in projects:
        recorded = history.bundles[project.facts.id]
        if (recorded.survey, recorded.terms) != (project.facts.survey, project.facts.terms):
            today = history.started.model_copy(update={"bundles": tuple(each.facts for each in projects)})
            return Divergence(f"the screening and terms of {recorded.id}", history.started, today)
    if (
        (concluded := history.concluded)
        and not concluded.reviewed
        and (now := conclude(history).as_event()) != concluded
    ):
        return Divergence("the selection and totals", concluded, now)
    return None


def _name(divergence: Divergence, history: History) -> str:
    if isinstance(recorded := divergence.recorded, ToolAnswered):
        calls = history.by_id[recorded.conversation].calls
        number, call = next((n, call) for n, call in enumerate(calls, 1) if call.result is recorded.result)
        arguments = one_line(orjson.dumps(call.arguments).decode(), 300)
        return f"{call.conversation}, turn {call.turn}, call {number}: {call.name} {arguments}"
    return divergence.tape


def _diff(divergence: Divergence) -> list[str]:
    sides = [_lines(side) for side in (divergence.recorded, divergence.today)]
    diff = list(difflib.unified_diff(sides[0], sides[1], "recorded", "today", lineterm="", n=2))
    return diff[:_LONGEST_DIFF] + (
        [f"… and {len(diff) - _LONGEST_DIFF} more lines"] if len(diff) > _LONGEST_DIFF else []
    )


def _lines(step: Event | str) -> list[str]:
    """A step's long text as it reads, then the rest of it as JSON."""
    match step:
        case str():
            return [step]
        case ToolAnswered():
            text, rest = step.result.text, step.result.model_dump_json(indent=1, exclude={"text"})
        case Briefed():
            text, rest = step.text, ""
        case RoleDefined():
            text, rest = step.system, step.model_dump_json(indent=1, include={"tools"})
        case Opened():
            text, rest = step.task, step.model_dump_json(indent=1, exclude={"task"})
        case _:
            text, rest = "", step.model_dump_json(indent=1)
    return text.split("\n") + rest.splitlines()
