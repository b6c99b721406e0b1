"""Running jobs in processes of their own, so that a crash or a hang in native code costs one job and no more.

`multiprocessing` will not do: a daemonic process such as a dask worker may not use it, and one dead worker breaks its
whole pool. Idle workers are kept for the next job, since a portfolio ingests a thousand small packs in a row. They end
when their input closes, however this process ends.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from costscout.base.garbage import collect_garbage_rarely
from costscout.ingest import limits, watchdog

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")

_MOST_WORKERS = 8  # Most jobs are so short that starting more workers would not pay.
_WATCHDOG_FIRED = 1  # The exit code that `faulthandler` uses.
_OWN_CONSOLE = 0
if sys.platform == "win32":
    _OWN_CONSOLE = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP


@dataclass(frozen=True, slots=True)
class Died:
    """Stands in for the result of a job that took its process down."""

    how: str


class _Worker:
    def __init__(self) -> None:
        # -P keeps the working directory, which may be the tender pack, off the import path. In a session of its own,
        # or a hidden console of its own on Windows, the worker does not get the Ctrl-C that is meant for us.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,
            creationflags=_OWN_CONSOLE,
        )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def call(self, function: Callable[[_Job], _Result], job: _Job, patience: float) -> _Result | Died:
        assert self._process.stdin
        assert self._process.stdout
        try:
            pickle.dump((function, job, patience), self._process.stdin)
            self._process.stdin.flush()
            result: _Result = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.close()
            return Died("hung" if self._process.returncode == _WATCHDOG_FIRED else "crashed")
        return result

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        with suppress(OSError), self._process:
            pass


_idle: list[_Worker] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


def run_isolated(
    function: Callable[[_Job], _Result],
    jobs: Sequence[_Job],
    *,
    on_every_core: bool = False,
    patience: float | None = None,
) -> Generator[tuple[_Job, _Result | Died], None, None]:
    """Each job with its result, as they finish. Close the iterator to end the jobs that are still running.

    `patience` is how many seconds a job may go without progress. The default is the limit for converters.
    """
    busy: set[_Worker] = set()
    lock, abandoned = threading.Lock(), threading.Event()

    def run(job: _Job) -> tuple[_Job, _Result | Died]:
        with lock:
            if abandoned.is_set():
                return job, Died("was stopped")
            busy.add(worker := _idle_or_new_worker())
        result = worker.call(function, job, patience or limits.MAX_SILENT_SECONDS)
        with lock:
            busy.remove(worker)
            if worker.is_alive and not abandoned.is_set():
                _idle.append(worker)
        return job, result

    cores = os.cpu_count() or 1
    with ThreadPoolExecutor(cores if on_every_core else min(_MOST_WORKERS, cores)) as threads:
        try:
            finished: SimpleQueue[Future[tuple[_Job, _Result | Died]]] = SimpleQueue()
            for job in jobs:
                threads.submit(run, job).add_done_callback(finished.put)
            for _ in jobs:
                yield _next_from(finished).result()
        finally:
            with lock:
                abandoned.set()
                for worker in busy:
                    worker.kill()


def _next_from(queue: SimpleQueue[_Result]) -> _Result:
    """Waits in short turns, since on Windows a waiting thread does not notice Ctrl-C."""
    while True:
        with suppress(Empty):
            return queue.get(timeout=0.2)


def _idle_or_new_worker() -> _Worker:
    with suppress(IndexError):
        while True:
            if (worker := _idle.pop()).is_alive:
                return worker
            worker.close()
    return _Worker()


@atexit.register
def _end_idle_workers() -> None:
    while _idle:
        worker = _idle.pop()
        worker.kill()
        worker.close()


def _serve() -> None:
    collect_garbage_rarely()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not end up among the replies.
    requests = os.fdopen(0, "rb")
    while requests.peek(1):
        request: tuple[Callable[[Any], Any], Any, float] = pickle.load(requests)
        function, job, patience = request
        with watchdog.watched(patience):
            pickle.dump(function(job), replies)
        replies.flush()


if __name__ == "__main__":
    try:
        _serve()
    except BaseException:  # noqa: BLE001 (a Rust panic is no `Exception`)
        os._exit(_WATCHDOG_FIRED + 1)
