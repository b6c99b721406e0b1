"""What an outbox holds, found by name. No name and no link leads out of it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pydantic import ValidationError

from costscout.base.errors import UserError
from costscout.base.files import sole_writer, stamp_of
from costscout.base.paths import real_path
from costscout.records.decisions import read_decisions
from costscout.records.events import RunStarted
from costscout.records.history import History
from costscout.records.log import read_records, read_start
from costscout.records.outbox import RunFiles, latest_runs
from costscout.reports.portfolio.publish import publish_portfolio
from costscout.reports.writing import latest_copy
from costscout.results.artefacts import Result, result_of
from costscout.results.outcome import conclude
from costscout.results.portfolio import PortfolioFiles, PortfolioResult, read_portfolio
from costscout.workflows.chat.store import log_in
from costscout.workflows.portfolio.entries import is_outdated, restated

_REMEMBERED = 20_000
_LATEST_RUNS = 10
_PORTFOLIO = "-portfolio.json"


class NotThere(UserError):
    """The outbox, a run or a bundle has nothing by that name."""


def is_inside(outbox: Path, path: Path) -> bool:
    try:
        return real_path(path).is_relative_to(real_path(outbox))
    except ValueError:  # a null byte
        return False


def own_file(outbox: Path, path: Path) -> Path:
    if not (is_inside(outbox, path) and os.path.isfile(path)):  # noqa: PTH113 (`Path.is_file` raises on a long name)
        raise NotThere(f"the outbox has no {path.name}")
    return path


def run_named(outbox: Path, name: str) -> RunFiles:
    files = RunFiles(outbox, name)
    if files.records.parent != outbox or not is_inside(outbox, files.decisions):
        raise NotThere(f"the outbox has no run {name}")
    own_file(outbox, files.records)
    return files


def portfolio_named(outbox: Path, name: str) -> PortfolioResult:
    files = PortfolioFiles(outbox, name)
    own_file(outbox, files.result)
    if (portfolio := _portfolio(files, stamp_of(files.result))) is None:
        raise NotThere(f"the outbox has no portfolio {name}")
    return portfolio


def portfolio_reports(outbox: Path, name: str) -> PortfolioFiles:
    """Reports of an earlier release are written again first, so that they agree with the page."""
    own_file(outbox, (files := PortfolioFiles(outbox, name)).result)
    if (stored := read_portfolio(files)) and is_outdated(stored):
        with sole_writer(files.result):
            publish_portfolio(files, portfolio_named(outbox, name))
    return files


def portfolio_names(outbox: Path) -> list[str]:
    """The latest first."""
    paths = _latest_first(outbox, list(outbox.glob(f"*{_PORTFOLIO}")))
    return [path.name.removesuffix(_PORTFOLIO) for path in paths]


def chat_names(outbox: Path) -> list[str]:
    """The latest first."""
    logs = [log_in(folder) for folder in (outbox / "chat").glob("[!.]*/")]
    return [path.parent.name for path in _latest_first(outbox, logs)]


def chat_named(outbox: Path, name: str) -> Path:
    folder = outbox / "chat" / name
    if name not in chat_names(outbox) or not all(is_inside(outbox, each) for each in folder.iterdir()):
        raise NotThere(f"the outbox has no chat {name}")
    return folder


def runs_matching(outbox: Path, query: str) -> list[RunFiles]:
    """The runs with all the words in their id or their projects' titles, the latest first."""
    runs = [
        files for files in latest_runs(outbox) if not files.records.is_symlink() or is_inside(outbox, files.records)
    ]
    words = query.casefold().split()
    return [files for files in runs if all(word in _searched(files) for word in words)]


def latest_correlations(outbox: Path) -> list[float]:
    """Up to three values of `correlation` from the terms of the latest runs."""
    starts = (read_start(files.records) for files in runs_matching(outbox, "")[:_LATEST_RUNS])
    used = (float(facts.terms.correlation) for started in starts if started for facts in started.bundles)
    return list(dict.fromkeys(used))[:3]


@dataclass(frozen=True)
class RunSummary:
    files: RunFiles
    written: float
    """When its records were last added to."""
    started: RunStarted | None = None
    result: Result | None = None
    """Without its lists of proposals, questions and conversations, to save memory."""
    proposals: int = 0
    decided: int = 0
    open_questions: int = 0
    damage: str = ""


def summary_of(files: RunFiles) -> RunSummary:
    """For a run that cannot be read, `damage` says why."""
    return _summary(files, written_at(files.records), stamp_of(files.records), stamp_of(files.decisions))


def written_at(path: Path) -> float:
    return stamp[2] / 1e9 if (stamp := stamp_of(path)) else 0


def lags_behind(path: Path, files: RunFiles) -> bool:
    """Whether a view of the run is missing, or older than its records or decisions."""
    return written_at(latest_copy(path)) < max(written_at(files.records), written_at(files.decisions))


@lru_cache(_REMEMBERED)
def _summary(files: RunFiles, written: float, *_stamps: object) -> RunSummary:
    try:
        run_named(files.outbox, files.run_id)
        started, result = read_start(files.records), _stored_result(files)
        if not (started and result):
            history = History(read_records(files.records))
            started, result = history.started, result_of(history, conclude(history, read_decisions(files.decisions)))
    except UserError as error:
        return RunSummary(files, written, damage=str(error))
    bundles = tuple(each.model_copy(update={"files": {}}) for each in started.bundles)
    return RunSummary(
        files,
        written,
        started.model_copy(update={"bundles": bundles}),
        result.model_copy(update={"proposals": [], "questions": [], "conversations": []}),
        proposals=len(result.proposals),
        decided=sum(each.decision is not None for each in result.proposals),
        open_questions=sum(each.status == "open" for each in result.questions),
    )


def _stored_result(files: RunFiles) -> Result | None:
    """The result file, which is quicker to read than the records. None if it is older than they are."""
    if lags_behind(files.result, files):
        return None
    try:
        return Result.model_validate_json(own_file(files.outbox, files.result).read_bytes())
    except (OSError, ValidationError, NotThere):
        return None


def _searched(files: RunFiles) -> str:
    return f"{files.run_id} {_titles(files, stamp_of(files.records))}".casefold()


@lru_cache(_REMEMBERED)
def _titles(files: RunFiles, _stamp: object) -> str:
    started = read_start(files.records)
    return " ".join(each.title for each in started.bundles) if started else ""


@lru_cache(64)
def _portfolio(files: PortfolioFiles, _stamp: object) -> PortfolioResult | None:
    stored = read_portfolio(files)
    return stored and restated(stored, lambda project: run_named(files.outbox, files.run(project).run_id))


def _latest_first(outbox: Path, paths: Sequence[Path]) -> list[Path]:
    return sorted((path for path in paths if path.is_file() and is_inside(outbox, path)), key=written_at, reverse=True)
