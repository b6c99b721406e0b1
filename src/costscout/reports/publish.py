"""Writing a run's result and reports. They follow from its records and crops, and are the same bytes each time."""

from collections.abc import Iterator

from costscout.base.files import write_file
from costscout.records.bills import BillStore
from costscout.records.decisions import Issue, read_decisions
from costscout.records.history import History
from costscout.records.outbox import RunFiles
from costscout.records.pictures import PictureStore
from costscout.reports.findings import findings_of
from costscout.reports.issues import issue_state
from costscout.reports.page import page
from costscout.reports.workbook import workbook
from costscout.reports.writing import write_report
from costscout.results.artefacts import exploration_of, result_of, write_artefact
from costscout.results.outcome import Outcome, conclude


def publish(files: RunFiles, history: History, outcome: Outcome) -> None:
    write_artefact(files.result, result_of(history, outcome))  # first, since programs depend on it
    reports = _reports(files, history, outcome, None)
    write_report(files.page, next(reports))
    write_report(files.workbook, next(reports))


def publish_issue(files: RunFiles, history: History, outcome: Outcome, issue: Issue) -> None:
    result, *paths = files.issued(issue.issue)
    write_artefact(result, result_of(history, outcome))
    for path, content in zip(paths, _reports(files, history, outcome, issue), strict=True):
        write_file(path, content)


def _reports(files: RunFiles, history: History, outcome: Outcome, issue: Issue | None) -> Iterator[bytes]:
    found, state = findings_of(history, outcome), issue_state(outcome, issue)
    yield page(history, found, PictureStore(files.outbox), state)
    bills = {each.facts.id: BillStore(files.outbox).get(each.facts) for each in found if each.is_reviewed or state}
    yield workbook(history, found, state, bills)


def rewrite_artefacts(files: RunFiles, history: History) -> None:
    """Writes a finished run's files again, since it may have been killed while it wrote them."""
    write_artefact(files.exploration, exploration_of(history))
    if history.started.mode != "explore":
        publish(files, history, conclude(history, read_decisions(files.decisions)))
