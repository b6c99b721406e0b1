"""Writing a portfolio's JSON, page and workbook."""

from urllib.parse import quote

from costscout.costing.screening.price_gaps import BULK_RATIO, LEAST_RATIO
from costscout.reports import labels
from costscout.reports.portfolio import summary
from costscout.reports.portfolio.workbook import workbook
from costscout.reports.rendering import render
from costscout.reports.wording import about_odds
from costscout.reports.writing import write_report
from costscout.results.artefacts import write_artefact
from costscout.results.portfolio import PortfolioFiles, PortfolioResult, open_questions


def publish_portfolio(files: PortfolioFiles, portfolio: PortfolioResult) -> None:
    write_artefact(files.result, portfolio)
    write_report(files.page, _page(portfolio))
    write_report(files.workbook, workbook(portfolio))


def _page(portfolio: PortfolioResult) -> bytes:
    reports = {each.name: each.report and f"./{quote(each.report)}" for each in portfolio.projects}
    return render("portfolio.html", **page_context(portfolio), reports=reports)


def page_context(portfolio: PortfolioResult) -> dict[str, object]:
    """The template's variables, shared with the review page. The caller adds `reports`, each project's address."""
    return {
        "portfolio": portfolio,
        "questions": open_questions(portfolio),
        "about_odds": about_odds,
        "words": summary,
        "labels": labels,
        "checked": summary.checks_of(portfolio),
        "least_ratio": LEAST_RATIO,
        "bulk_ratio": BULK_RATIO,
    }
