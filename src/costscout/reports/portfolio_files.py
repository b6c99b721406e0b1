"""Writing a portfolio's JSON, page and workbook."""

from costscout.costing.price_gaps import BULK_RATIO, LEAST_RATIO
from costscout.files import replace_atomically
from costscout.records.artefacts import write_artefact
from costscout.records.lines import writing_to
from costscout.records.portfolio import PortfolioFiles, PortfolioResult
from costscout.reports import portfolio_summary
from costscout.reports.portfolio_workbook import workbook
from costscout.reports.rendering import render
from costscout.reports.wording import CHECKED


def publish_portfolio(files: PortfolioFiles, portfolio: PortfolioResult) -> None:
    write_artefact(files.result, portfolio)
    for path, make in ((files.page, _page), (files.workbook, workbook)):
        content = make(portfolio)
        with writing_to(path):
            replace_atomically(path, content)


def _page(portfolio: PortfolioResult) -> bytes:
    return render(
        "portfolio.html",
        portfolio=portfolio,
        reports={each.name: each.report for each in portfolio.projects},
        words=portfolio_summary,
        checked=CHECKED,
        least_ratio=LEAST_RATIO,
        bulk_ratio=BULK_RATIO,
    )
