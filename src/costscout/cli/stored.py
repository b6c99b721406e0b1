"""Runs that are already in the outbox."""

from pathlib import Path

from costscout.cli.config import outbox_from
from costscout.cli.console import tell
from costscout.records.history import History
from costscout.records.log import read_records
from costscout.records.outbox import RunFiles, find_run


def open_run(run: str, outbox: Path | None) -> tuple[RunFiles, History]:
    files = find_run(run, outbox_from(outbox))
    records = read_records(files.records)
    if records.torn_bytes:
        tell(f"Notice: {files.records} has a torn tail, as after a crash; {records.torn_bytes:,} bytes are dropped.")
    return files, History(records)


def write_reports(files: RunFiles, history: History) -> None:
    from costscout.records.artefacts import exploration_of, write_artefact
    from costscout.records.decisions import read_decisions
    from costscout.records.outcome import conclude
    from costscout.reports.publish import publish

    write_artefact(files.exploration, exploration_of(history))
    if history.started.mode != "explore":
        publish(files, history, conclude(history, read_decisions(files.decisions)))
