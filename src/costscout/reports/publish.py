"""Writing a run's result and reports. They follow from its records and crops, and are the same bytes each time."""

from pathlib import Path

from costscout.base.files import replace_atomically, writing_to
from costscout.records.decisions import read_decisions
from costscout.records.history import History
from costscout.records.outbox import RunFiles
from costscout.records.pictures import PictureStore
from costscout.reports.edited_workbooks import write_workbook
from costscout.reports.findings import findings_of
from costscout.reports.page import page
from costscout.reports.workbook import workbook
from costscout.results.artefacts import exploration_of, result_of, write_artefact
from costscout.results.outcome import Outcome, conclude


def publish(files: RunFiles, history: History, outcome: Outcome) -> None:
    write_artefact(files.result, result_of(history, outcome))  # first, since programs depend on it
    found = findings_of(history, outcome)
    write_report(files.page, page(history, found, PictureStore(files.outbox)))
    write_workbook(files.workbook, workbook(history, found))


def rewrite_artefacts(files: RunFiles, history: History) -> None:
    """For a finished run, which may have been killed while it wrote them."""
    write_artefact(files.exploration, exploration_of(history))
    if history.started.mode != "explore":
        publish(files, history, conclude(history, read_decisions(files.decisions)))


def write_report(path: Path, content: bytes) -> None:
    with writing_to(path):
        replace_atomically(path, content)
