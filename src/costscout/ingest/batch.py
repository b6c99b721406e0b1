"""Converting many files side by side. Those that could crash a process are converted in workers."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from costscout.ingest.conversion import Conversion, ConversionJob, Unfinished, convert, finish
from costscout.ingest.drawings.pages import PageJob, PageReading, look_at
from costscout.ingest.formats import Format
from costscout.ingest.limits import MEGABYTE
from costscout.ingest.manifest import ConvertedFile
from costscout.ingest.workers import Died, run_isolated

_SMALL_BATCH_BYTES = MEGABYTE // 4


@dataclass(frozen=True, slots=True)
class Progress:
    done: int
    total: int
    """How many steps there are. It grows as files turn out to have pages to look at."""
    file: str
    """The file or page that was just finished; empty at the start."""


ProgressListener = Callable[[Progress], None]


class _Batch:
    def __init__(self, files: int, on_progress: ProgressListener | None) -> None:
        self.conversions: dict[str, Conversion] = {}
        self._on_progress = on_progress
        self._done, self._total = 0, files
        self._unfinished: list[Unfinished] = []

    def run(self, jobs: Sequence[ConversionJob]) -> None:
        """Small text files are converted in this process, since starting a worker would take longer."""
        self._tell("")
        texts = [job for job in jobs if not job.file.format.is_binary]
        if sum(job.file.size for job in texts) <= _SMALL_BATCH_BYTES:
            for job in texts:
                self._take(job, convert(job))
            jobs = [job for job in jobs if job.file.format.is_binary]
        jobs = sorted(jobs, key=lambda job: -job.file.size)
        if jobs and jobs[0].file.format is Format.PDF and 2 * jobs[0].file.size > sum(job.file.size for job in jobs):
            jobs[0] = replace(jobs[0], on_every_core=True)
        with closing(run_isolated(convert, jobs)) as results:
            for job, result in results:
                self._take(job, result)
        with closing(run_isolated(finish, self._with_readings())) as finished:
            for file, conversion in finished:
                self._take(file.job, conversion)

    def _with_readings(self) -> list[Unfinished]:
        pages = [page for file in self._unfinished for page in file.extraction.to_look_at]
        readings: dict[PageJob, PageReading] = {}
        with closing(run_isolated(look_at, pages, on_every_core=True)) as results:
            for page, reading in results:
                if isinstance(reading, Died):
                    reading = PageReading(problem=f"too complex (its reader {reading.how})", may_pass=True)
                readings[page] = reading
                self._done += 1
                self._tell(f"{PurePosixPath(page.name).name}, page {page.page}")
        return [
            replace(file, readings=tuple(readings[page] for page in file.extraction.to_look_at))
            for file in self._unfinished
        ]

    def _take(self, job: ConversionJob, result: Conversion | Unfinished | Died) -> None:
        name = job.file.name
        if isinstance(result, Unfinished):
            self._unfinished.append(result)
            self._total += len(result.extraction.to_look_at) + 1
        elif isinstance(result, Died):
            reason = f"damaged or too complex (its converter {result.how})"
            self.conversions[name] = Conversion(ConvertedFile(file=name, recipe="", unread=(reason,)))
        else:
            self.conversions[name] = result
        self._done += 1
        self._tell(name)

    def _tell(self, what: str) -> None:
        if self._on_progress and self._total:
            self._on_progress(Progress(self._done, self._total, what))


def convert_all(jobs: Sequence[ConversionJob], on_progress: ProgressListener | None) -> dict[str, Conversion]:
    batch = _Batch(len(jobs), on_progress)
    batch.run(jobs)
    return batch.conversions
