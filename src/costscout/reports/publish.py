"""Writing a run's result and reports. They follow from the records alone, and are the same bytes each time."""

from pathlib import Path

from costscout.files import replace_atomically
from costscout.records.artefacts import result_of, write_artefact
from costscout.records.history import History
from costscout.records.lines import writing_to
from costscout.records.outbox import RunFiles
from costscout.records.outcome import Outcome
from costscout.reports.findings import findings_of
from costscout.reports.page import page
from costscout.reports.workbook import workbook


def publish(files: RunFiles, history: History, outcome: Outcome) -> None:
    write_artefact(files.result, result_of(history, outcome))  # first, since programs depend on it
    found = findings_of(history, outcome)
    write_report(files.page, page(history, found))
    write_report(files.workbook, workbook(history, found))


def write_report(path: Path, content: bytes) -> None:
    with writing_to(path):
        replace_atomically(path, content)
