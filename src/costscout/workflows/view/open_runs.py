"""Reviews that stay open while people and other processes work on their runs.

A decision is on the disk before its request is answered. The reports follow once decisions pause.
"""

import gc
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from costscout.base.errors import FixableError, UserError
from costscout.base.files import stamp_of
from costscout.bundles.bundle import Bundle
from costscout.ingest.workers import run_isolated
from costscout.records.decisions import ReviewEntry
from costscout.records.history import History
from costscout.records.log import read_records, read_start
from costscout.records.outbox import RunFiles
from costscout.reports.findings import Findings, findings_of
from costscout.results.outcome import Outcome
from costscout.workflows.review.decisions import Review, open_review
from costscout.workflows.review.issuing import issue_report
from costscout.workflows.review.requests import ReviewRequest
from costscout.workflows.sources import Importer
from costscout.workflows.view.contents import lags_behind, run_named

_PAUSE, _LONGEST_LAG = 1, 20
"""Seconds after the last decision, and after the first, at which the reports are written."""
_SLOW_CHECK, _BETWEEN_SLOW_CHECKS = 0.3, 10
"""Seconds. Every page checks the project for changes, unless that is slow. A decision always does."""
_LONGEST_PUBLISHING = 600
_KEPT_OPEN = 8


@dataclass(frozen=True)
class Snapshot:
    """A run at one moment. Later decisions do not change it."""

    history: History
    outcome: Outcome
    bundles: Mapping[str, Bundle]
    version: str

    @cached_property
    def found(self) -> list[Findings]:
        return findings_of(self.history, self.outcome)


class OpenRun:
    def __init__(self, files: RunFiles, given: Sequence[Path], importer: Importer) -> None:
        self.files, self._given, self._importer = files, given, importer
        self._review = Review(files, History(read_records(files.records)), {})
        self._snapshot: Snapshot | None = None
        # Ingesting a changed pack can hold `_lock` for minutes, and closing waits for that only if reports lag.
        self._lock, self._publishing, self._writing = threading.RLock(), threading.Lock(), threading.RLock()
        self._timer: threading.Timer | None = None
        self._lagging_since: float | None = None
        self._is_closed, self._next_check = False, 0.0
        self.problem: FixableError | None = None
        """Why today's project cannot be checked. The run can then only be looked at."""
        self.failure: FixableError | None = None
        """Why the reports could not be written."""
        if files.decisions.exists() and lags_behind(files.workbook, files):  # as after a kill
            self._publish_soon()

    @property
    def is_replaced(self) -> bool:
        """Whether the run was deleted and its id given to another."""
        return read_start(self.files.records) != self._review.history.started

    @property
    def notices(self) -> Sequence[str]:
        return self._review.notices

    def now(self) -> Snapshot:
        with self._lock:
            self._review.catch_up()
            if (began := time.monotonic()) >= self._next_check:
                try:
                    # Only the run itself may write its records until it has ended.
                    self._follow_project(reprice=self._review.history.ended is not None)
                except FixableError as error:
                    self.problem = error
                if (ended := time.monotonic()) - began > _SLOW_CHECK:
                    self._next_check = ended + _BETWEEN_SLOW_CHECKS
            review, last = self._review, self._snapshot
            if last is None or last.outcome is not review.outcome or last.bundles != review.bundles:
                last = self._snapshot = Snapshot(review.history, review.outcome, review.bundles, review.version)
                _ = review.outcome.totals  # Every page shows them, and other threads should not work them out again.
            return last

    @contextmanager
    def reviewing(self) -> Iterator[Review]:
        """For checking something against the project as it is at this moment."""
        with self._lock:
            self._review.catch_up()
            self._follow_project(reprice=True)
            with self._writing:
                if self._is_closed:
                    raise UserError("the review page is closing")
                yield self._review

    def decide(self, requests: Sequence[ReviewRequest], who: str, why: str) -> list[ReviewEntry]:
        with self.reviewing() as review:
            before = stamp_of(self.files.decisions)
            try:
                return review.decide(requests, who, why)
            finally:
                if stamp_of(self.files.decisions) != before:
                    self._publish_soon()

    def issue(self, name: str) -> None:
        with self.reviewing() as review:
            issue_report(review, name)
            self._publish_soon()

    def _follow_project(self, *, reprice: bool) -> None:
        if self._review.open_bundles:
            self._review.reopen_bundles()
        else:
            self._review = open_review(self.files, self._review.history, self._given, self._importer, reprice=False)
        with self._writing:
            if reprice and not self._is_closed and self._review.reprice():
                self._publish_soon()
        self.problem = None

    def _publish_soon(self) -> None:
        with self._writing:
            self._lagging_since = self._lagging_since or time.monotonic()
            if self._timer:
                self._timer.cancel()
            is_overdue = time.monotonic() - self._lagging_since > _LONGEST_LAG
            self._timer = threading.Timer(0 if is_overdue else _PAUSE, self._publish_in_background)
            self._timer.daemon = True
            self._timer.start()

    def _publish_in_background(self) -> None:
        """Uses a worker process, since a busy thread would make decisions several times slower."""
        with self._publishing:
            if not self._begin_publishing():
                return
            job = (self.files, self._given, self._importer, gc.get_threshold())
            ((_, is_done),) = run_isolated(_publish_in_worker, [job], patience=_LONGEST_PUBLISHING)
            if is_done is True:
                self.failure = None
            else:  # Once more in this process, where the error can be caught and shown.
                with suppress(FixableError):
                    self._publish_here()

    def publish(self, *, is_wanted: Callable[[], bool] = lambda: False) -> None:
        """When this returns, the reports hold every decision that was made here before."""
        with self._publishing:
            if self._begin_publishing() or is_wanted():
                self._publish_here()

    def _begin_publishing(self) -> bool:
        with self._writing:
            was_lagging, self._lagging_since = self._lagging_since is not None, None
            return was_lagging or self.failure is not None

    def _publish_here(self) -> None:
        with self._lock:
            try:
                self._review.publish()
                self.failure = None
            except FixableError as error:
                self.failure = error
                raise

    @property
    def is_idle(self) -> bool:
        return not (self._lagging_since or self.failure or self._publishing.locked())

    def close(self) -> None:
        with self._writing:
            self._is_closed = True
        self.publish()


def _publish_in_worker(job: tuple[RunFiles, Sequence[Path], Importer, tuple[int, int, int]]) -> bool:
    files, given, importer, thresholds = job
    gc.set_threshold(*thresholds)  # With Python's own, a large run takes a third longer.
    with suppress(FixableError):
        open_review(files, History(read_records(files.records)), given, importer, reprice=False).publish()
        return True
    return False


class OpenRuns:
    """Keeps the few runs that were last looked at in memory."""

    def __init__(self, importer: Importer, given: Mapping[str, Sequence[Path]]) -> None:
        """`given` has, by run id, the places of bundles that have moved."""
        self._importer, self._given = importer, given
        self._runs: dict[str, OpenRun] = {}
        self._lock = threading.Lock()

    def named(self, name: str) -> OpenRun:
        files = run_named(self._importer.outbox, name)
        with self._lock:
            run = self._runs.pop(name, None)
            if run is None or run.is_replaced:
                run = OpenRun(files, self._given.get(name, ()), self._importer)
            self._runs[name] = run
            for old in [each for each in list(self._runs)[:-_KEPT_OPEN] if self._runs[each].is_idle]:
                del self._runs[old]
            return run

    def publish(self) -> None:
        """Brings the reports of these runs up to date now, and those of the portfolios that hold them."""
        for run in list(self._runs.values()):
            with suppress(FixableError):  # The run's own pages show it.
                run.publish()

    def close(self) -> None:
        """Brings all reports up to date, or as many as can be."""
        failures = []
        for run in list(self._runs.values()):
            try:
                run.close()
            except FixableError as error:
                failures.append(error)
        if failures:
            raise failures[0]
