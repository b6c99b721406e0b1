"""A project's entry in a portfolio, and keeping it in step with the review of its run."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from costscout.base.errors import UserError
from costscout.base.files import sole_writer
from costscout.records.decisions import read_decisions
from costscout.records.history import History
from costscout.records.log import read_records
from costscout.records.outbox import RunFiles
from costscout.reports.portfolio.cautions import project_cautions
from costscout.reports.portfolio.publish import publish_portfolio
from costscout.results.outcome import conclude
from costscout.results.portfolio import (
    PortfolioFiles,
    PortfolioResult,
    ProjectEntry,
    entry_of,
    read_portfolio,
    with_projects,
)


def current_entry(before: ProjectEntry, files: RunFiles, history: History) -> ProjectEntry:
    """The project as its run stands, after any review."""
    outcome = conclude(history, read_decisions(files.decisions))
    return entry_of(before.name, before.source, files, history, outcome, project_cautions(history, outcome))


def is_outdated(stored: PortfolioResult) -> bool:
    """Whether it is from the first release, which wrote fewer totals and took in decisions only when run again."""
    return any("baseline_with_markups" not in each.model_fields_set for each in stored.totals)


def restated(stored: PortfolioResult, run_of: Callable[[str], RunFiles]) -> PortfolioResult:
    """Puts each project's proposals back into its entry. An outdated result is worked out again from its runs."""
    proposals = defaultdict(list)
    for proposal in stored.proposals:
        proposals[proposal.project].append(proposal)
    entries = {e.name: e.model_copy(update={"proposals": tuple(proposals[e.name])}) for e in stored.projects}
    if is_outdated(stored):
        for entry in (each for each in stored.projects if each.status == "finished"):
            with suppress(UserError):  # Its run is gone or damaged, so what was stored has to do.
                files = run_of(entry.name)
                entries[entry.name] = current_entry(entry, files, History(read_records(files.records)))
    return with_projects(stored, entries.values())


def refresh_portfolios(files: RunFiles, history: History) -> list[PortfolioFiles]:
    """Rewrites and returns the portfolios that hold the run. A running one is skipped, and catches up when it ends."""
    ids = (files.run_id[:position] for position, character in enumerate(files.run_id) if character == "-")
    refreshed = []
    for portfolio in (each for name in ids if (each := PortfolioFiles(files.outbox, name)).result.is_file()):
        with suppress(UserError), sole_writer(portfolio.result):
            result = restated(stored, portfolio.run) if (stored := read_portfolio(portfolio)) else None
            if result and (own := next((each for each in result.projects if each.run_id == files.run_id), None)):
                entry = current_entry(own, files, history)
                others = (each for each in result.projects if each is not own)
                if own.status == "removed" or (own.status == "changed" and not history.repriced):
                    entry = entry.having(own.status, own.stopped)
                publish_portfolio(portfolio, with_projects(result, [entry, *others]))
                refreshed.append(portfolio)
    return refreshed
