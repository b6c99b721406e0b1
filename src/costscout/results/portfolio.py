"""`ID-portfolio.json`: a view of the runs' records and decisions, and the list of which runs belong together."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from costscout.base.digests import digest
from costscout.base.errors import UserError
from costscout.base.frozen import Frozen
from costscout.base.paths import extended_if_long
from costscout.base.text import listed
from costscout.costing.measures.money import Figure
from costscout.costing.questions import QuestionKind
from costscout.costing.screening.price_gaps import PriceGap
from costscout.costing.screening.survey import ScreeningLead
from costscout.costing.selection.totals import Totals
from costscout.records.decisions import Disposition
from costscout.records.events import BundleFacts, Stop, Usage
from costscout.records.history import History
from costscout.records.outbox import RunFiles
from costscout.records.settings import Settings
from costscout.results.outcome import Outcome

ProjectStatus = Literal["finished", "not_started", "stopped", "refused", "changed", "removed"]
"""Only `finished` counts in totals. `changed`: its source is not what its run read. `removed`: it left the folder."""


@dataclass(frozen=True)
class PortfolioFiles:
    outbox: Path
    id: str

    def _file(self, extension: str) -> Path:
        return extended_if_long(self.outbox / f"{self.id}-portfolio.{extension}")

    @property
    def result(self) -> Path:
        return self._file("json")

    @property
    def page(self) -> Path:
        return self._file("html")

    @property
    def workbook(self) -> Path:
        return self._file("xlsx")

    def run(self, project: str) -> RunFiles:
        return RunFiles(self.outbox, f"{self.id}-{project}")


class SelectedProposal(Frozen):
    project: str
    id: str
    title: str
    kind: str
    currency: str | None
    saving: Figure
    decision: Disposition | None
    read_by_model: bool = False
    """Some of its evidence is a model's reading of a picture, which code could not match."""
    likelihood: float | None = None
    author: str | None = None


class OpenQuestion(Frozen):
    project: str
    id: str
    kind: QuestionKind
    text: str
    currency: str | None
    at_stake: Figure | None


class ProjectEntry(Frozen):
    name: str
    source: str
    """Its name in the folder."""
    run_id: str
    status: ProjectStatus = "not_started"
    stopped: Stop | None = None
    report: str | None = None
    """The file name of its run's page, which lies beside the portfolio's."""
    currency: str | None = None
    price_date: str | None = None
    tax_basis: str | None = None
    totals: Totals | None = None
    accepted_saving: Figure = Decimal(0)
    bill: str | None = None
    """Equal for projects whose largest cost lines are the same."""
    largest_lead: ScreeningLead | None = None
    cautions: tuple[str, ...] = ()
    usage: Usage = Field(default_factory=Usage)
    questions: tuple[OpenQuestion, ...] = ()
    proposals: tuple[SelectedProposal, ...] = Field((), exclude=True)
    """Not written here: the file lists the proposals once, ranked across all projects."""

    @property
    def is_unfinished(self) -> bool:
        return self.status not in ("finished", "removed")

    def having(self, status: ProjectStatus, stopped: Stop | None) -> "ProjectEntry":
        return self.model_copy(update={"status": status, "stopped": stopped})


class CurrencyTotal(Frozen):
    """Ranges are left out: the projects' percentiles do not add up to the portfolio's."""

    currency: str | None
    """A project that states no currency has a total of its own, since the next project may be in another."""
    projects: tuple[str, ...]
    baseline_total: Figure
    saving: Figure
    real_saving: Figure
    estimate_corrections: Figure
    scope_cuts: Figure
    baseline_with_markups: Figure = Decimal(0)
    """The amount that the saving is given as a share of."""
    owner_saving: Figure = Decimal(0)
    accepted_saving: Figure = Decimal(0)
    evidenced_saving: Figure | None = None
    expected_saving: Figure | None = None
    """None where no project has odds."""
    without_odds: Figure = Decimal(0)
    """The savings that `expected_saving` leaves out."""
    cautions: tuple[str, ...]


class WriteOff(Frozen):
    """The worst case of the calls that were lost with a worker. It counts against the budget."""

    cost_usd: Figure = Decimal(0)
    tokens: int = 0


class PortfolioResult(Frozen):
    format: Literal[1] = 1
    run_id: str
    began: str
    completed: bool
    stopped: Stop | None
    totals: list[CurrencyTotal]
    projects: list[ProjectEntry]
    """The finished projects by currency and saving, then the others by name."""
    proposals: list[SelectedProposal]
    unfinished: list[str]
    price_gaps: list[PriceGap]
    passed_over: dict[str, str]
    """What lies in the folder and is no project, with the reason."""
    usage: Usage
    written_off: WriteOff
    reader_usage: Usage = Field(default_factory=Usage)
    """The part of `usage` that went on reading schedules."""
    settings: Settings
    import_options: dict[str, dict[str, str | int | bool]] = Field(default_factory=dict)
    """By project, the options that its run began with. They are kept, since others would change its bundle."""


def read_portfolio(files: PortfolioFiles) -> PortfolioResult | None:
    try:
        return PortfolioResult.model_validate_json(files.result.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise UserError(f"cannot read {files.result}: {error.strerror}") from error
    except ValidationError as error:
        raise UserError(f"{files.result} is damaged. Delete it, and it is made again from the runs") from error


def currency_of(facts: BundleFacts) -> str | None:
    return (facts.currency or "").strip().upper() or None


def entry_of(
    name: str, source: str, files: RunFiles, history: History, outcome: Outcome, cautions: Iterable[str]
) -> ProjectEntry:
    (facts,) = outcome.bundles.values()
    currency, survey, totals = currency_of(facts), facts.survey, next(iter(outcome.totals), None)
    leads = [lead for lead in survey.leads if not lead.is_background] if survey else []
    origin = survey.origin if survey else None
    return ProjectEntry(
        name=name,
        source=source,
        run_id=files.run_id,
        status="finished" if history.completed else "stopped",
        stopped=history.stopped,
        report=files.page.name if files.page.exists() else None,
        currency=currency,
        price_date=origin.price_date if origin else None,
        tax_basis=origin.tax_basis if origin else None,
        totals=totals,
        largest_lead=max(leads, key=lambda lead: lead.at_stake, default=None),
        accepted_saving=sum((each.saving for each in outcome.accepted_totals), Decimal(0)),
        bill=survey and digest(survey.model_dump_json(include={"total", "largest_lines"}).encode()),
        cautions=tuple(cautions),
        usage=history.usage,
        questions=tuple(
            OpenQuestion(
                project=name,
                id=each.question.id,
                currency=currency,
                at_stake=each.question.at_stake,
                kind=each.question.enquiry.kind,
                text=each.question.text,
            )
            for each in outcome.questions
            if each.status == "open"
        ),
        proposals=tuple(
            SelectedProposal(
                project=name,
                id=each.appraisal.id,
                title=each.appraisal.proposal.title,
                kind=each.appraisal.kind,
                currency=currency,
                saving=each.appraisal.pricing.saving,
                decision=each.decision.decision if each.decision else None,
                read_by_model=each.appraisal.read_by_model,
                likelihood=each.likelihood,
                author=each.appraisal.author,
            )
            for each in outcome.standings
            if each.status == "selected" and each.appraisal.pricing
        ),
    )


def ranked_projects(projects: Iterable[ProjectEntry]) -> list[ProjectEntry]:
    def rank(project: ProjectEntry) -> tuple[object, ...]:
        if project.status != "finished" or project.totals is None:
            return 1 + (project.status != "finished"), project.name
        at_stake = project.largest_lead.at_stake if project.largest_lead else 0  # all that an offline run has
        return 0, _currency_group(project.currency, project.name), -project.totals.saving, -at_stake, project.name

    return sorted(projects, key=rank)


def ranked_proposals(finished: Iterable[ProjectEntry]) -> list[SelectedProposal]:
    proposals = (proposal for project in finished for proposal in project.proposals)
    return sorted(
        proposals, key=lambda each: (_currency_group(each.currency, each.project), -each.saving, each.project)
    )


def open_questions(portfolio: PortfolioResult) -> list[OpenQuestion]:
    questions = (each for project in portfolio.projects if project.status == "finished" for each in project.questions)
    return sorted(
        questions, key=lambda each: (_currency_group(each.currency, each.project), -(each.at_stake or 0), each.project)
    )


def totals_by_currency(finished: Iterable[ProjectEntry]) -> list[CurrencyTotal]:
    groups = defaultdict(list)
    for project in finished:
        if project.totals:
            groups[_currency_group(project.currency, project.name)].append(project)
    return [_add_up(groups[group]) for group in sorted(groups)]


def _currency_group(currency: str | None, project: str) -> tuple[bool, str]:
    """Equal for amounts that may be added and compared. Known currencies sort first."""
    return currency is None, currency or project


def _add_up(projects: Sequence[ProjectEntry]) -> CurrencyTotal:
    figures = ("baseline_total", "saving", "real_saving", "estimate_corrections", "scope_cuts", "owner_saving")
    totals = [project.totals for project in projects if project.totals]
    bills = defaultdict(list)
    for project in projects:
        bills[project.bill].append(project.name)
    stated = {
        "price dates": {project.price_date for project in projects},
        "tax bases": {project.tax_basis for project in projects},
    }
    cautions = [
        f"The projects state different {what}; no amount was adjusted for that."
        for what, values in stated.items()
        if len(values - {None}) > 1
    ]
    if twins := [listed(sorted(names), 4) for bill, names in bills.items() if bill and len(names) > 1]:
        cautions.append(f"These have the same cost lines, and each is counted: {listed(twins, 3, '; ')}.")
    if unvalued := [project.name for project in projects if project.totals and project.totals.unvalued_in_words()]:
        cautions.append(f"Later costs of {listed(unvalued, 4)} were not valued, and are not taken off.")
    forecasts = [each.expected_saving for each in totals if each.expected_saving is not None and each.saving]
    evidenced = [each.evidenced_saving for each in totals if each.evidenced_saving is not None]
    no_odds = (each.saving if each.expected_saving is None else each.without_odds for each in totals)
    return CurrencyTotal(
        evidenced_saving=sum(evidenced, Decimal(0)) if len(evidenced) == len(totals) else None,
        expected_saving=sum(forecasts, Decimal(0)) if forecasts else None,
        without_odds=sum(no_odds, Decimal(0)) if forecasts else Decimal(0),
        currency=projects[0].currency,
        projects=tuple(project.name for project in projects),
        cautions=tuple(cautions),
        baseline_with_markups=sum((each.comparable_baseline for each in totals), Decimal(0)),
        accepted_saving=sum((project.accepted_saving for project in projects), Decimal(0)),
        **{name: sum((getattr(each, name) for each in totals), Decimal(0)) for name in figures},
    )


def with_projects(portfolio: PortfolioResult, entries: Iterable[ProjectEntry]) -> PortfolioResult:
    """The portfolio with these entries, and with its totals and rankings worked out from them."""
    projects = ranked_projects(entries)
    finished = [each for each in projects if each.status == "finished"]
    return portfolio.model_copy(
        update={
            "projects": projects,
            "totals": totals_by_currency(finished),
            "proposals": ranked_proposals(finished),
            "unfinished": sorted(each.name for each in projects if each.is_unfinished),
            "usage": sum((each.usage for each in projects), portfolio.reader_usage),
        }
    )
