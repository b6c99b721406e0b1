"""A project's entry in a portfolio, and keeping it in step with the review of its run."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress

from costscout.base.errors import UserError
from costscout.base.files import sole_writer
from costscout.base.text import counted, one_line
from costscout.records.decisions import read_decisions
from costscout.records.events import FellBack
from costscout.records.history import History
from costscout.records.log import read_records
from costscout.records.outbox import RunFiles
from costscout.reports.findings import bundle_cautions
from costscout.reports.portfolio.publish import publish_portfolio
from costscout.results.outcome import Outcome, conclude
from costscout.results.portfolio import (
    PortfolioFiles,
    PortfolioResult,
    ProjectEntry,
    entry_of,
    read_portfolio,
    with_projects,
)

_MOST_NOTICES = 3


def current_entry(before: ProjectEntry, files: RunFiles, history: History) -> ProjectEntry:
    """The project as its run stands, after any review."""
    outcome = conclude(history, read_decisions(files.decisions))
    return entry_of(before.name, before.source, files, history, outcome, _cautions(history, outcome))


def is_outdated(stored: PortfolioResult) -> bool:
    """The first release wrote fewer totals, and took in no decision until the portfolio was run again."""
    return any("baseline_with_markups" not in each.model_fields_set for each in stored.totals)


def restated(stored: PortfolioResult, run_of: Callable[[str], RunFiles]) -> PortfolioResult:
    """With each project's proposals, which the file holds apart. An outdated one is worked out again from its runs."""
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
    """Those that hold the run. One that is running takes in decisions when it ends."""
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


def _cautions(history: History, outcome: Outcome) -> Iterator[str]:
    """What the project's own report warns of."""
    (facts,) = outcome.bundles.values()
    if facts.survey:
        cautions = bundle_cautions(outcome, facts, outcome.standings)
        yield from (f"{each.title}: {each.text}" for each in cautions)
    counts = (
        (0 if facts.survey else len(facts.unread), "file", "could not be read"),
        (len(history.withheld), "document", "withheld and not analysed"),
        (sum(isinstance(block, FellBack) for block in history.blocks), "declined call", "sent to the fallback model"),
        (sum(bool(each.cut_short) for each in history.conversations), "conversation", "cut short"),
    )
    yield from (f"{counted(count, noun)} {what}." for count, noun, what in counts if count)
    for totals in outcome.totals:
        yield from filter(None, [totals.unvalued_in_words(), *totals.flags])
    # With a difference accepted, one notice only says so again.
    notices = [
        each
        for each in facts.notices
        if not (facts.survey and facts.survey.difference_accepted and "stated total" in each)
    ]
    yield from (one_line(notice, 300) for notice in notices[:_MOST_NOTICES])
    if more := notices[_MOST_NOTICES:]:
        yield f"Its report has {counted(len(more), 'more notice')}."
