"""The names of a run's files in the outbox, and finding a run by its id."""

import os
import re
import secrets
import shutil
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from costscout.base.errors import UserError
from costscout.base.file_names import RUN_FILES, RUN_RECORDS
from costscout.base.paths import extended, extended_if_long, real_path

_LEAST_FREE_BYTES = 4_000_000
_LONGEST_ID = 200


@dataclass(frozen=True)
class RunFiles:
    outbox: Path
    run_id: str

    def _file(self, suffix: str) -> Path:
        return extended_if_long(self.outbox / f"{self.run_id}-{suffix}")

    @property
    def records(self) -> Path:
        return self._file(RUN_RECORDS)

    @property
    def exploration(self) -> Path:
        return self._file("exploration.json")

    @property
    def result(self) -> Path:
        return self._file("result.json")

    @property
    def page(self) -> Path:
        return self._file("report.html")

    @property
    def workbook(self) -> Path:
        return self._file("report.xlsx")

    @property
    def decisions(self) -> Path:
        return self._file("decisions.jsonl")

    def issued(self, issue: str) -> tuple[Path, Path, Path]:
        """The result, page and workbook of an issue."""
        return self._file(f"issue-{issue}.json"), self._file(f"issue-{issue}.html"), self._file(f"issue-{issue}.xlsx")

    def existing(self) -> list[Path]:
        return [path for path in map(self._file, RUN_FILES) if os.path.lexists(path)]


def new_run_id() -> str:
    return f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


def new_run(outbox: Path, run_id: str | None) -> RunFiles:
    """Files for a run that does not exist yet."""
    files = RunFiles(outbox, new_run_id() if run_id is None else run_id)
    if not re.fullmatch(r'\w[^/\\:*?"<>|]*', files.run_id) or not files.run_id.isprintable():
        raise UserError(f"the run id {files.run_id!r} cannot be part of a file name; use letters, digits and hyphens")
    if len(files.run_id.encode()) > _LONGEST_ID:
        raise UserError(f"a run id has at most {_LONGEST_ID} bytes")
    if files.existing():
        raise UserError(
            f"run {files.run_id} exists and is never overwritten. Resume it, or give another id", options=["run_id"]
        )
    return files


def require_room(outbox: Path) -> None:
    try:
        outbox.mkdir(parents=True, exist_ok=True)
        free = shutil.disk_usage(outbox).free
    except OSError as error:
        raise UserError(
            f"cannot use {outbox} as the outbox: {error.strerror}. Choose another outbox", options=["outbox"]
        ) from error
    if free < _LEAST_FREE_BYTES:
        raise UserError(
            f"the disk that holds {outbox} is full. Free some space, or choose another outbox", options=["outbox"]
        )


def find_run(run: str, outbox: Path) -> RunFiles:
    """Finds a run that exists. `run` is an id in the outbox, or the path of any of the run's files."""
    path = Path(run)
    candidates = [RunFiles(outbox, run)] if path.name == run else []
    for suffix in RUN_FILES:
        if path.name.endswith(f"-{suffix}"):
            candidates.append(RunFiles(path.parent, path.name.removesuffix(f"-{suffix}")))
    candidates.append(RunFiles(path.parent, path.name))
    for files in candidates:
        if os.path.isfile(files.records):  # noqa: PTH113 (`Path.is_file` raises on a name that is too long)
            return _as_spelled_on_disk(files)
    if os.path.lexists(outbox / f"{run}-portfolio.json"):
        raise UserError(f"{run} is a portfolio. Name one of its runs ({run}-PROJECT), or repeat `portfolio`")
    latest = ", ".join(files.run_id for files in latest_runs(outbox)[:5])
    raise UserError(
        f"found no records of run {run}. "
        + (f"The latest in {outbox}: {latest}" if latest else f"{outbox} holds no runs")
    )


def _as_spelled_on_disk(files: RunFiles) -> RunFiles:
    """Windows finds the run `first` as `FIRST` too, but a portfolio would not know its run by that id."""
    run_id = real_path(files.records).name.removesuffix(f"-{RUN_RECORDS}")
    return RunFiles(files.outbox, run_id) if run_id.casefold() == files.run_id.casefold() else files


def latest_runs(outbox: Path) -> list[RunFiles]:
    written = {}
    for path in extended(outbox).glob(f"*-{RUN_RECORDS}"):
        with suppress(OSError):  # a dangling link
            written[path.name.removesuffix(f"-{RUN_RECORDS}")] = path.stat().st_mtime_ns
    return [RunFiles(outbox, run_id) for run_id in sorted(written, key=written.__getitem__, reverse=True)]
