"""What a portfolio is doing, on stderr: a live view on a terminal, and a line for each project elsewhere."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from costscout.base.text import counted, listed, one_line
from costscout.cli.console import tell
from costscout.costing.measures.money import show_money
from costscout.reports.portfolio.summary import about_status
from costscout.results.portfolio import ProjectEntry, totals_by_currency
from costscout.workflows.portfolio.scheduler import Portfolio

if TYPE_CHECKING:
    from rich.console import RenderableType


@contextmanager
def showing_progress(portfolio: Portfolio) -> Iterator[None]:
    done: list[ProjectEntry] = []
    is_terminal = sys.stderr.isatty()

    def note(project: ProjectEntry) -> None:
        done.append(project)
        if project.status != "finished":
            tell(one_line(f"{project.name}: {project.stopped.message if project.stopped else about_status(project)}"))
        elif not is_terminal:
            saving = project.totals and project.totals.saving
            outcome = f"saves {show_money(saving, project.currency)}" if saving else "finished"
            tell(one_line(f"{project.name}: {outcome} ({_progress_line(portfolio, done)})"))

    portfolio.listeners.append(note)
    with ExitStack() as stack:
        if is_terminal:
            from rich.console import Console
            from rich.live import Live

            stack.enter_context(
                Live(
                    get_renderable=lambda: _view(portfolio, done),
                    console=Console(stderr=True),
                    transient=True,
                    redirect_stdout=False,
                )
            )
        yield


def _progress_line(portfolio: Portfolio, done: list[ProjectEntry]) -> str:
    settings, spent = portfolio.request.settings, portfolio.ledger.account.spent
    progress = f"{len(done):,} of {counted(portfolio.size, 'project')} done"
    if not settings.is_live:
        return progress
    return f"{progress}; {spent.tokens:,} tokens, {show_money(spent.dollars, 'USD')} of {settings.max_cost:,f} spent"


def _view(portfolio: Portfolio, done: list[ProjectEntry]) -> "RenderableType":
    """Another thread draws this, so it reads only values that change in one step."""
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    totals = totals_by_currency(each for each in done if each.status == "finished" and each.currency)
    savings = listed(show_money(each.saving, each.currency) for each in totals if each.saving)
    view = Table.grid()
    view.add_row(Text(_progress_line(portfolio, done), "bold"))
    view.add_row(ProgressBar(portfolio.size, len(done), width=60))
    view.add_row(Text(one_line(f"Savings: {savings or 'none yet'}"), "green"))
    view.add_row(Text(f"Under way: {listed(portfolio.under_way)}", "dim"))
    return view
