"""A portfolio as a workbook: everything that the page ranks, in full and ready to filter."""

from decimal import Decimal

from costscout.costing.measures.money import rough, show_number
from costscout.costing.selection.totals import Totals
from costscout.reports.labels import disposition_label, kind_label
from costscout.reports.portfolio.summary import (
    about_comparison,
    about_evidence,
    about_model,
    about_progress,
    about_status,
    checks_of,
    name_of,
)
from costscout.reports.questions import KINDS
from costscout.reports.spreadsheet import Column, Link, Spreadsheet
from costscout.results.portfolio import CurrencyTotal, PortfolioResult, ProjectEntry, open_questions

_PROJECT, _CURRENCY, _REPORT = Column("Project", 30), Column("Currency", 11), Column("Report", 40)
_FIGURES = {
    "saving": "Saving",
    "real_saving": "Real savings",
    "estimate_corrections": "Corrections of the estimate",
    "scope_cuts": "Scope cuts",
    "baseline_total": "Baseline",
    "owner_saving": "The owner keeps",
}
_FIGURE_COLUMNS = [
    Column(title, 17, "money") for title in (*_FIGURES.values(), "Baseline with markups", "Accepted in review")
]
_FORECAST_COLUMNS = [Column("Priced from evidence", 17, "money"), Column("Expected, rounded", 17, "count")]


def workbook(portfolio: PortfolioResult) -> bytes:
    book = Spreadsheet(f"Portfolio {portfolio.run_id}", portfolio.began)
    for add_sheet in (_totals, _projects, _proposals, _questions, _price_gaps, _not_counted):
        add_sheet(book, portfolio)
    return book.to_bytes()


def _totals(book: Spreadsheet, portfolio: PortfolioResult) -> None:
    sheet = book.sheet("Totals", [Column("Total", 60), *_FIGURE_COLUMNS, Column("Cautions", 50), *_FORECAST_COLUMNS])
    for total in portfolio.totals:
        figures = (*(getattr(total, name) for name in _FIGURES), total.baseline_with_markups, total.accepted_saving)
        sheet.add(
            name_of(total), *figures, " ".join(total.cautions), *_forecast(total), currency=total.currency, bold=True
        )
    sheet.add()
    for remark in (
        f"{about_progress(portfolio)}.",
        about_model(portfolio),
        *about_comparison(portfolio),
        checks_of(portfolio),
    ):
        sheet.add(remark)


def _projects(book: Spreadsheet, portfolio: PortfolioResult) -> None:
    lead_columns = [Column("Largest lead", 50), Column("At stake", 17, "money")]
    columns = [
        _PROJECT,
        _CURRENCY,
        *_FIGURE_COLUMNS,
        *lead_columns,
        Column("Cautions", 40),
        _REPORT,
        *_FORECAST_COLUMNS,
        Column("Over the budget by", 17, "money"),
    ]
    sheet = book.sheet("Projects", columns, filtered=True)
    for project in portfolio.projects:
        if project.status == "finished":
            lead = project.largest_lead
            sheet.add(
                project.name,
                project.currency,
                *(getattr(project.totals, name) if project.totals else None for name in _FIGURES),
                *((project.totals.comparable_baseline, project.accepted_saving) if project.totals else (None, None)),
                *((lead.title, lead.at_stake) if lead else (None, None)),
                " ".join(project.cautions),
                _link(project),
                *(_forecast(project.totals) if project.totals else ()),
                project.totals.budget.gap if project.totals and project.totals.budget else None,
                currency=project.currency,
            )


def _proposals(book: Spreadsheet, portfolio: PortfolioResult) -> None:
    columns = [Column("Id", 10), Column("Proposal", 60), Column("Kind", 20), _CURRENCY, Column("Saving", 17, "money")]
    sheet = book.sheet(
        "Proposals", [_PROJECT, *columns, Column("Decision", 20), Column("Likelihood", 12, "percent")], filtered=True
    )
    for each in portfolio.proposals:
        what, decision = (
            (each.id, each.title + about_evidence(each), kind_label(each.kind)),
            disposition_label(each.decision).text,
        )
        odds = None if each.likelihood is None else Decimal(str(each.likelihood))
        sheet.add(each.project, *what, each.currency, each.saving, decision, odds, currency=each.currency)


def _questions(book: Spreadsheet, portfolio: PortfolioResult) -> None:
    if questions := open_questions(portfolio):
        columns = [Column("Id", 10), Column("Open question", 80), Column("Kind", 20), _CURRENCY]
        sheet = book.sheet(
            "Questions", [_PROJECT, *columns, Column("At stake (not a saving)", 17, "money")], filtered=True
        )
        for each in questions:
            sheet.add(
                each.project, each.id, each.text, KINDS[each.kind], each.currency, each.at_stake, currency=each.currency
            )


def _forecast(totals: Totals | CurrencyTotal) -> tuple[Decimal | None, ...]:
    return totals.evidenced_saving, None if totals.expected_saving is None else rough(totals.expected_saving)


def _price_gaps(book: Spreadsheet, portfolio: PortfolioResult) -> None:
    item = [Column("Item", 50), _PROJECT, Column("Line", 9), Column("Unit", 8), _CURRENCY]
    figures = [Column(title, 14, "number") for title in ("Quantity", "Rate", "Usual rate", "Times the usual")]
    verdict = [Column("Above the usual", 17, "money"), Column("Bulk may explain it", 12), Column("Compared with", 50)]
    verdict.append(Column("Nine in ten are under", 14, "number"))
    sheet = book.sheet("Price gaps", item + figures + verdict, filtered=True)
    for gap in portfolio.price_gaps:
        peers = (
            f"{peer.project} {peer.line_id}: {show_number(peer.quantity)} at {show_number(peer.rate)}"
            for peer in gap.peers
        )
        sheet.add(
            *(gap.description, gap.project, gap.line_id, gap.unit, gap.currency),
            *(gap.quantity, gap.rate, gap.usual_rate, gap.ratio),
            *(gap.excess, "yes" if gap.bulk_may_explain else "no", "\n".join(peers), gap.p90),
            currency=gap.currency,
        )


def _not_counted(book: Spreadsheet, portfolio: PortfolioResult) -> None:
    sheet = book.sheet("Not counted", [_PROJECT, Column("Why", 50), Column("Details", 70), _REPORT])
    for project in portfolio.projects:
        if project.status != "finished":
            details = project.stopped.message if project.stopped else None
            sheet.add(project.name, about_status(project), details, _link(project))
    for name, reason in portfolio.passed_over.items():
        sheet.add(name, f"passed over: {reason}")


def _link(project: ProjectEntry) -> Link | None:
    return Link(project.report) if project.report else None
