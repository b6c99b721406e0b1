"""The records file: one event a line, each sealed with a checksum that runs on from the line before.

The chain shows a line that was changed, lost, repeated or moved, so damage never passes for a shorter run.
"""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import orjson
from pydantic import TypeAdapter, ValidationError

from costscout.base.errors import StorageError, UserError
from costscout.base.files import sole_writer, write_file
from costscout.base.json_lines import Lines, LineWriter, read_lines
from costscout.records.events import Event, Resumed, RunStarted

_SEAL = b',"crc":"%08x"}'
_SEAL_LENGTH = len(_SEAL % 0)


@dataclass(frozen=True)
class Records:
    started: RunStarted
    events: list[Event]
    """The events after `started`."""
    torn_bytes: int = 0


class RecordLog:
    def __init__(self, writer: LineWriter, checksum: int) -> None:
        self._writer = writer
        self._checksum = checksum

    def append(self, event: Event) -> None:
        line, self._checksum = seal(event, self._checksum)
        self._writer.append(line)

    def sync(self) -> None:
        self._writer.sync()


def seal(event: Event, previous: int = 0) -> tuple[bytes, int]:
    # Settings are written in full: their defaults belong to the release, not to the format.
    fields = event.model_dump(mode="json", exclude_defaults=not isinstance(event, RunStarted | Resumed))
    body = orjson.dumps({"type": event.type, **fields})[:-1]
    checksum = zlib.crc32(body, previous)
    return body + _SEAL % checksum, checksum


def read_records(path: Path) -> Records:
    return _parse(path, read_lines(path))[0]


def read_start(path: Path) -> RunStarted | None:
    """The first record alone, for looking through many runs, or None if it cannot be read."""
    try:
        with path.open("rb") as file:
            return RunStarted.model_validate_json(file.readline())
    except (OSError, ValidationError):
        return None


@contextmanager
def create_log(path: Path, started: RunStarted) -> Iterator[RecordLog]:
    with sole_writer(path):
        if path.exists():
            raise UserError(
                f"run {started.run_id} exists and is never overwritten: resume it, or give another id",
                options=["run_id"],
            )
        line, checksum = seal(started)
        try:
            write_file(path, line + b"\n")
        except StorageError as error:
            raise UserError(str(error)) from error
        with LineWriter(path, Lines([line], 0)) as writer:
            yield RecordLog(writer, checksum)


@contextmanager
def reopen_log(path: Path) -> Iterator[tuple[RecordLog, Records]]:
    with sole_writer(path):
        lines = read_lines(path)
        records, checksum = _parse(path, lines)
        with LineWriter(path, lines) as writer:
            yield RecordLog(writer, checksum), records


@cache
def _event_reader() -> TypeAdapter[Event]:
    return TypeAdapter(Event)


def _parse(path: Path, lines: Lines) -> tuple[Records, int]:
    events: list[Event] = []
    checksum = 0
    for number, ended_line in enumerate(lines.whole, 1):
        line = ended_line.removesuffix(b"\r")  # git on Windows adds it to records that are checked in
        checksum = zlib.crc32(line[:-_SEAL_LENGTH], checksum)
        if not line.endswith(_SEAL % checksum):
            raise UserError(
                f"{path} is damaged at line {number} of {len(lines.whole)}. Restore it from a copy, "
                f"or keep its first {number - 1} lines and resume, which pays for the rest again"
            )
        try:
            events.append(_event_reader().validate_json(line))
        except ValidationError as error:
            raise UserError(f"line {number} of {path} was written by a newer costscout; upgrade to open it") from error
    if not events or not isinstance(events[0], RunStarted):
        raise UserError(f"{path} holds no complete first record, so there is no run in it. Start a new one")
    return Records(events[0], events[1:], lines.torn_bytes), checksum
