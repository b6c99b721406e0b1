"""A portfolio's jobs on dask.distributed, which queues them, and repeats those of a worker that dies."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator
from concurrent.futures import CancelledError
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import NamedTemporaryFile

from distributed import Client, KilledWorker, get_worker
from distributed.comm.addressing import parse_address, parse_host_port

from costscout import __version__
from costscout.base.errors import ClusterError, UserError
from costscout.base.files import sole_writer
from costscout.base.hosts import is_loopback
from costscout.base.text import one_line
from costscout.providers.connection import check_access, connect
from costscout.providers.shared_slots import SharedSlots
from costscout.records.settings import Settings
from costscout.workflows.portfolio.gate import Gate, RemoteLedger
from costscout.workflows.portfolio.job import JobResult, ProjectJob, run_project
from costscout.workflows.portfolio.scheduler import JobRunner, Portfolio

_SECONDS_TO_CONNECT = 5
_SECONDS_WITHOUT_WORKERS = 60
_SECONDS_FOR_A_LOCK = 90
_GUIDE = "docs/reference/cluster.md"


@asynccontextmanager
async def on_cluster(address: str, portfolio: Portfolio) -> AsyncIterator[JobRunner]:
    async with _client_of(address) as client:
        await _check_workers(client, portfolio)
        gate = Gate(client, portfolio.ledger, portfolio.slots, portfolio.write_off)
        loss = asyncio.create_task(_until_lost(client, gate))

        async def run_job(job: ProjectJob) -> JobResult:
            task = asyncio.create_task(_submit(client, job, portfolio.request.settings))
            try:
                await asyncio.wait([task, loss], return_when=asyncio.FIRST_COMPLETED)
                if task.done() and (result := task.result()):
                    return result
            finally:
                task.cancel()
            gate.give_up(stop := ClusterError("the cluster lost its scheduler or its workers"))
            return JobResult.failed("stopped", stop, stop.kind)

        try:
            yield run_job
        finally:
            gate.close()
            loss.cancel()


def check_address(address: str) -> None:
    """Requires loopback or TLS. Anyone who joins a cluster can run code here and on its workers, which hold the key."""
    scheme, location = parse_address(address)
    if not location.strip():
        raise UserError("a cluster needs its scheduler's address, such as tcp://127.0.0.1:8786", options=["cluster"])
    if scheme != "tls" and not is_loopback(parse_host_port(location, 0)[0]):
        raise UserError(
            f"{address} is not a loopback address, and without TLS anyone on the network could take the workers' key. "
            f"Start the cluster with a certificate and give its address as tls://{location}; see {_GUIDE}",
            options=["cluster"],
        )


@asynccontextmanager
async def _client_of(address: str) -> AsyncIterator[Client]:
    for name in ("distributed", "distributed.client"):  # we say what went wrong, and in one line
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        check_address(address)
        client = await Client(address, asynchronous=True, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise UserError(
            f"no dask scheduler answers at {address} ({one_line(str(error), 200)}). "
            f"Check that it runs, and that both ends have the same certificate or none; see {_GUIDE}"
        ) from error
    try:
        if not await _has_workers(client, _SECONDS_TO_CONNECT):
            raise UserError(f"the scheduler at {address} has no workers. To start one, see {_GUIDE}")
        yield client
    finally:
        await client.close()


async def _has_workers(client: Client, within_seconds: float) -> bool:
    try:
        async with asyncio.timeout(within_seconds):
            while client.status == "running" and not await client.nthreads():
                await asyncio.sleep(0.2)
    except OSError:
        return False
    return bool(client.status == "running")


async def _until_lost(client: Client, gate: Gate) -> None:
    """Returns once the cluster has had no workers for a while. Dask itself would wait for ever."""
    while gate.is_open and await _has_workers(client, _SECONDS_WITHOUT_WORKERS):
        await asyncio.sleep(2)


async def _check_workers(client: Client, portfolio: Portfolio) -> None:
    request = portfolio.request
    with NamedTemporaryFile(dir=request.files.outbox, prefix=".") as marker:
        shared = [Path(marker.name), next(iter(request.listing.projects.values())).parent]
        faults = await client.run(_check_worker, __version__, request.settings, shared, on_error="return")
    for worker, fault in sorted(faults.items()):
        if fault:
            raise UserError(f"the worker at {worker} cannot take part: {one_line(str(fault), 400)}")


async def _submit(client: Client, job: ProjectJob, settings: Settings) -> JobResult | None:
    """Runs the job on a worker. Returns None if the scheduler has gone."""
    if client.status != "running":
        return None
    key = f"costscout-{secrets.token_hex(16)}"
    try:
        result: JobResult = await client.submit(_work, job, settings, client.id, key, key=key)
    except KilledWorker:
        return JobResult.failed("stopped", "one worker after another died while running it", ClusterError.kind)
    except CancelledError:
        return None
    return result


# What follows runs on a worker. Its arguments hold no key: `connect` takes that from the worker's own environment.


async def _check_worker(version: str, settings: Settings, shared: list[Path]) -> None:
    if version != __version__:
        raise UserError(f"it has costscout {__version__}, and this is {version}")
    if unseen := [path for path in shared if not path.exists()]:
        raise UserError(f"it does not see {unseen[0]}; the folder and the outbox need the same paths on every machine")
    check_access(settings)


async def _work(job: ProjectJob, settings: Settings, topic: str, key: str) -> JobResult:
    await _wait_for_predecessor(job.files.records)
    worker, slots = get_worker(), SharedSlots(settings.concurrency)
    # When a client is gone, dask marks its tasks as cancelled, but lets them run on.
    ledger = RemoteLedger(worker, topic, slots, lambda: worker.state.tasks[key].state != "cancelled")
    try:
        async with connect(settings, ledger, lambda: settings.fallback_model) as connection:
            return await run_project(job, replace(connection, slots=slots))
    except UserError as error:  # a worker that joined later was not checked
        return JobResult.failed("refused", f"on its worker, {error}")


async def _wait_for_predecessor(records: Path) -> None:
    """Waits for the run's lock. Dask hands a job on at once, but its last worker or a file server may still hold it."""
    for _ in range(_SECONDS_FOR_A_LOCK):
        with suppress(UserError), sole_writer(records):
            return
        await asyncio.sleep(1)
