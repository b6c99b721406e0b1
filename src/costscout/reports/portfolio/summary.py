"""A portfolio in plain text: in a fixed order, without clock times or paths."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import TypeVar

from costscout.base.text import counted, listed, one_line
from costscout.costing.measures.money import show_money, show_number, show_rough
from costscout.costing.screening.price_gaps import PriceGap
from costscout.costing.selection.totals import Totals
from costscout.reports.headline import ABOUT_ODDS, about_budget
from costscout.reports.wording import about_checks, share, why_stopped
from costscout.results.portfolio import (
    CurrencyTotal,
    OpenQuestion,
    PortfolioResult,
    ProjectEntry,
    SelectedProposal,
    open_questions,
)

_MOST_ROWS = 10
_STATUSES = {
    "not_started": "not started",
    "refused": "its input was refused",
    "changed": "its source has changed since its run began, so it is not counted",
    "removed": "it is no longer a project in the folder, so only what it spent is counted",
}

_Row = TypeVar("_Row", SelectedProposal, OpenQuestion, PriceGap)


def summary(portfolio: PortfolioResult) -> str:
    finished = [each for each in portfolio.projects if each.status == "finished"]
    others = [each for each in portfolio.projects if each.status != "finished"]
    sections = {
        f"Portfolio: {about_progress(portfolio)}": [about_model(portfolio)],
        "Projects": [line for each in finished for line in _project(each)],
        "Largest savings": [_proposal(each) for each in first_of_each_currency(portfolio.proposals, _MOST_ROWS)],
        "Open questions, not counted as savings": [
            _question(each) for each in first_of_each_currency(open_questions(portfolio), _MOST_ROWS)
        ],
        "Priced differently across projects": [
            _gap(each) for each in first_of_each_currency(portfolio.price_gaps, _MOST_ROWS)
        ],
        "Totals": [line for each in portfolio.totals for line in _total(each)] + about_comparison(portfolio),
        "Not counted": [f"{each.name}: {about_status(each)}" for each in others],
        "Passed over": [one_line(f"{name}: {reason}") for name, reason in portfolio.passed_over.items()],
    }
    texts = ["\n".join([f"== {title}", *lines]) for title, lines in sections.items() if lines]
    return "\n\n".join(texts + [checks_of(portfolio)] * bool(portfolio.proposals))


def about_progress(portfolio: PortfolioResult) -> str:
    finished = sum(each.status == "finished" for each in portfolio.projects)
    return f"{finished:,} of {counted(finished + len(portfolio.unfinished), 'project')} finished"


def about_model(portfolio: PortfolioResult) -> str:
    settings = portfolio.settings
    if settings.offline:
        rest = "only proposals that people added" if portfolio.proposals else "no savings"
        return f"Offline screening: no model was asked, so there are leads and {rest}."
    source = "A scripted model" if settings.script else f"The model {settings.model}"
    return one_line(f"{source} was asked: {settings.question}")


def about_spend(portfolio: PortfolioResult) -> str:
    usage, lost = portfolio.usage, portfolio.written_off
    cost = "of unknown price" if usage.cost_usd is None else show_money(usage.cost_usd, "USD")
    spend = f"{usage.tokens:,} tokens, {cost}"
    if lost.tokens:
        worst = f"{lost.tokens:,} tokens, {show_money(lost.cost_usd, 'USD')}"
        return f"{spend}; and at most {worst}, for calls that were lost with a worker"
    return spend


def about_status(project: ProjectEntry) -> str:
    """Why a project is not counted, free of request ids and paths."""
    if project.status != "stopped":
        return _STATUSES[project.status]
    return why_stopped(project.stopped) if project.stopped else "its run has not ended"


def about_comparison(portfolio: PortfolioResult) -> list[str]:
    unknown = [name for total in portfolio.totals if total.currency is None for name in total.projects]
    if not unknown:
        return []
    return [
        f"No currency is stated for {listed(unknown)}. Such amounts are neither added to nor compared with another "
        "project's. To have that done, name the currency at import and start a new portfolio."
    ]


def about_parts(totals: Totals | CurrencyTotal, accepted: Decimal) -> Iterator[str]:
    if accepted:
        yield f"Accepted in review: {show_money(accepted, totals.currency)}."
    if totals.baseline_with_markups not in (None, totals.baseline_total):
        yield f"With markups, as savings are. The cost lines are {show_money(totals.baseline_total, totals.currency)}."
    if totals.owner_saving != totals.saving:
        yield f"The owner keeps {show_money(totals.owner_saving, totals.currency)}."
    if totals.saving and totals.evidenced_saving not in (None, totals.saving):
        yield f"Priced from evidence: {show_money(totals.evidenced_saving or Decimal(0), totals.currency)}."
    if totals.saving and totals.expected_saving is not None and totals.saving != accepted:
        missing = f", leaving out {show_money(totals.without_odds, totals.currency)} that has no odds"
        expected = show_rough(totals.expected_saving, totals.currency)
        yield f"Expected: about {expected}{missing * bool(totals.without_odds)}."
    if isinstance(totals, Totals) and totals.budget:
        yield from about_budget(totals.budget, totals.currency)


def name_of(total: CurrencyTotal) -> str:
    if total.currency is None:
        return f"{total.projects[0]}, in no stated currency"
    return one_line(f"{total.currency}, {counted(len(total.projects), 'project')}")


def first_of_each_currency(rows: Sequence[_Row], limit: int) -> list[_Row]:
    by_currency: dict[str | None, list[_Row]] = {}
    for row in rows:
        by_currency.setdefault(row.currency, []).append(row)
    return [row for ranked in by_currency.values() for row in ranked[:limit]]


def _project(project: ProjectEntry) -> Iterator[str]:
    totals, lead, currency = project.totals, project.largest_lead, project.currency
    if totals is None:
        yield f"{project.name}: no cost baseline, so nothing is priced"
    else:
        source = f", from {counted(len(project.proposals), 'proposal')}" if project.proposals else ""
        yield one_line(f"{project.name}: {_saving(totals.saving, totals.comparable_baseline, currency)}{source}")
        yield from (f"  {each}" for each in about_parts(totals, project.accepted_saving))
    if lead and not project.proposals:
        yield "  " + one_line(f"Largest lead, {show_money(lead.at_stake, currency)} at stake: {lead.title}")
    yield from (f"  ! {one_line(caution)}" for caution in project.cautions)


def checks_of(portfolio: PortfolioResult) -> str:
    odds = f" {ABOUT_ODDS}" * any(each.totals and each.totals.has_odds for each in portfolio.projects)
    return about_checks(any(each.read_by_model for each in portfolio.proposals)) + odds


def about_evidence(proposal: SelectedProposal) -> str:
    """A suffix for its title."""
    author = f" [added by {proposal.author}]" if proposal.author else ""
    return " [evidence read by the model]" * proposal.read_by_model + author


def _proposal(proposal: SelectedProposal) -> str:
    saving = show_money(proposal.saving, proposal.currency)
    return one_line(
        f"{saving}: {one_line(proposal.title, 120)}{about_evidence(proposal)} ({proposal.project} {proposal.id})"
    )


def _question(question: OpenQuestion) -> str:
    stake = f"{show_money(question.at_stake, question.currency)} at stake: " if question.at_stake else ""
    return one_line(f"{stake}{one_line(question.text, 200)} ({question.project} {question.id})")


def _gap(gap: PriceGap) -> str:
    bulk = ", bought in far larger quantities" if gap.bulk_may_explain else ""
    return one_line(
        f"{show_money(gap.excess, gap.currency)} above the usual: {gap.description}, {show_number(gap.quantity)} "
        f"{gap.unit} at {show_number(gap.rate)} in {gap.project} {gap.line_id}, against {show_number(gap.usual_rate)} "
        f"in {listed((peer.project for peer in gap.peers), 2)}{bulk}"
    )


def _total(total: CurrencyTotal) -> Iterator[str]:
    yield one_line(f"{name_of(total)}: {_saving(total.saving, total.baseline_with_markups, total.currency)}")
    yield from (f"  {each}" for each in about_parts(total, total.accepted_saving))
    yield from (f"  ! {caution}" for caution in total.cautions)


def _saving(saving: Decimal, baseline: Decimal, currency: str | None) -> str:
    if not saving:
        return f"baseline {show_money(baseline, currency)}, no saving"
    return f"{show_money(saving, currency)}, {share(saving, baseline)} of {show_money(baseline, currency)}"
