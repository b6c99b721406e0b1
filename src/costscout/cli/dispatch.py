"""The two seams at which a stop is caught.

Each catches our stop classes by class, inside a `try/finally` that writes the artefacts. Neither catches `Exception`:
a bug keeps its traceback, and the artefacts are still written.
"""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from costscout.agents.team import Team
from costscout.cli.signals import SIGNALS
from costscout.errors import RunStopped
from costscout.records.artefacts import exploration_of, result_of, write_artefact
from costscout.records.decisions import read_decisions
from costscout.records.outcome import conclude
from costscout.reports.publish import publish
from costscout.workflows.debate import debate
from costscout.workflows.exploration import explore
from costscout.workflows.run import Run


async def exploration_seam(run: Run, team: Team, *, ends_the_run: bool = True) -> RunStopped | None:
    try:
        _write_exploration(run)
        await SIGNALS.interruptible(explore(team))
        if ends_the_run:
            run.end()
    except RunStopped as stop:
        run.end_early(stop)
        return stop
    finally:
        _note_a_bug(run)
        _write_exploration(run)
    return None


async def full_run_seam(
    run: Run,
    team: Team,
    progress: AbstractContextManager[None] | None = None,
    review: Callable[[Run], None] | None = None,
) -> RunStopped | None:
    try:
        write_artefact(run.files.result, result_of(run.history, conclude(run.history)))
        with progress or nullcontext():
            if stopped := await exploration_seam(run, team, ends_the_run=False):
                return stopped
            await SIGNALS.interruptible(debate(team))
        if review:
            with SIGNALS.immediate():
                review(run)
        run.end()
    except RunStopped as stop:
        run.end_early(stop)
        return stop
    finally:
        wind_up(run)
    return None


def wind_up(run: Run) -> None:
    """Concludes from what the run has, however it ended, and writes all its files."""
    _note_a_bug(run)
    _write_exploration(run)
    outcome = conclude(run.history, read_decisions(run.files.decisions))
    run.record_if_there_is_room(outcome.as_event())
    publish(run.files, run.history, outcome)


def _write_exploration(run: Run) -> None:
    write_artefact(run.files.exploration, exploration_of(run.history))


def _note_a_bug(run: Run) -> None:
    """Called in a `finally`, where the exception that is passing through can be seen without being caught."""
    passing = sys.exception()
    if isinstance(passing, Exception) and run.history.ended is None:
        run.end_early(passing)
