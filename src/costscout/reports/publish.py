"""Writing a full run's result and reports."""

from costscout.records.artefacts import result_of, write_artefact
from costscout.records.history import History
from costscout.records.outbox import RunFiles
from costscout.records.outcome import Outcome


def publish(files: RunFiles, history: History, outcome: Outcome) -> None:
    write_artefact(files.result, result_of(history, outcome))
