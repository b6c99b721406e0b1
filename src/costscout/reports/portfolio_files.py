"""Writing a portfolio's JSON, page and workbook."""

from costscout.costing.price_gaps import BULK_RATIO, LEAST_RATIO
from costscout.records.artefacts import write_artefact
from costscout.records.portfolio import PortfolioFiles, PortfolioResult
from costscout.reports import findings, portfolio_summary
from costscout.reports.portfolio_workbook import workbook
from costscout.reports.publish import write_report
from costscout.reports.rendering import render
from costscout.reports.wording import CHECKED


def publish_portfolio(files: PortfolioFiles, portfolio: PortfolioResult) -> None:
    write_artefact(files.result, portfolio)
    write_report(files.page, _page(portfolio))
    write_report(files.workbook, workbook(portfolio))


def _page(portfolio: PortfolioResult) -> bytes:
    return render(
        "portfolio.html",
        portfolio=portfolio,
        reports={each.name: each.report for each in portfolio.projects},
        words=portfolio_summary,
        findings=findings,
        checked=CHECKED,
        least_ratio=LEAST_RATIO,
        bulk_ratio=BULK_RATIO,
    )
