"""The two seams at which a stop is caught.

Each catches our stop classes by class, inside a `try/finally` that writes the artefacts. Neither catches `Exception`:
a bug keeps its traceback, and the artefacts are still written.
"""

import asyncio
from collections.abc import Callable

from costscout.agents.runner import AgentRunner
from costscout.base.errors import Blocked, NothingExplored, RunStopped
from costscout.base.signals import SIGNALS
from costscout.cli.console import command_for
from costscout.cli.progress import showing_progress
from costscout.cli.review import review_in_line
from costscout.cli.run import show_run
from costscout.records.settings import Settings
from costscout.workflows.run.debate import debate
from costscout.workflows.run.exploration import explore
from costscout.workflows.run.lifecycle import Run
from costscout.workflows.run.opening import RunOpening, connected


async def exploration_seam(run: Run, runner: AgentRunner) -> RunStopped | None:
    try:
        run.write_exploration()
        with showing_progress(run.journal):
            await SIGNALS.interruptible(explore(runner))
        if run.history.started.mode == "explore":
            run.end()
    except RunStopped as stop:
        run.end_early(stop)
        return stop
    finally:
        run.write_exploration()
    return None


async def full_run_seam(run: Run, runner: AgentRunner) -> RunStopped | None:
    try:
        run.write_result()
        if stopped := await exploration_seam(run, runner):
            return stopped
        with showing_progress(run.journal):
            await SIGNALS.interruptible(debate(runner))
        if run.history.settings.review:
            with SIGNALS.immediate():
                review_in_line(run)
        run.end()
    except RunStopped as stop:
        run.end_early(stop)
        return stop
    finally:
        run.write_all()
    return None


def dispatch(opening: RunOpening, settings: Settings, fallback_model: Callable[[], str | None]) -> None:
    """Takes a run through its seam and prints its transcript. A stop is raised again, for `run stopped:`."""

    async def carry_out() -> None:
        async with connected(opening, settings, fallback_model) as (run, runner):
            seam = exploration_seam if run.history.started.mode == "explore" else full_run_seam
            try:
                stopped = await seam(run, runner)
                show_run(run.files, run.history)
                if stopped:
                    raise stopped
            except RunStopped as stop:
                stop.add_note(_how_to_go_on(run, stop))
                raise

    asyncio.run(carry_out())


def _how_to_go_on(run: Run, stop: RunStopped) -> str:
    if isinstance(stop, Blocked | NothingExplored):
        return (
            f"See why with: {command_for(run.files, 'explain')}. If it ran out of turns, resume with more --max-turns"
        )
    return f"Nothing is lost. Resume with: {command_for(run.files, 'resume')}"
