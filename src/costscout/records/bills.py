"""The bills of reviewed runs. The outbox keeps them, so that a revised bill can be written without the bundle."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from costscout.base.digests import digest
from costscout.base.file_names import BASELINE
from costscout.base.files import replace_atomically, writing_to
from costscout.costing.baseline import CostLine
from costscout.costing.screening.summary import summarise
from costscout.costing.screening.survey import LineSummary
from costscout.records.events import BundleFacts


@dataclass(frozen=True)
class BillStore:
    outbox: Path

    def get(self, facts: BundleFacts) -> list[LineSummary] | None:
        with suppress(OSError, ValidationError):
            return TypeAdapter(list[LineSummary]).validate_json(self._file(facts).read_bytes())
        return None

    def put(self, facts: BundleFacts, lines: Iterable[CostLine]) -> None:
        with writing_to(file := self._file(facts)):
            file.parent.mkdir(exist_ok=True)
            replace_atomically(file, TypeAdapter(list[LineSummary]).dump_json(list(map(summarise, lines))))

    def has(self, facts: BundleFacts) -> bool:
        return self._file(facts).exists()

    def _file(self, facts: BundleFacts) -> Path:
        return self.outbox / ".bills" / digest(facts.files.get(BASELINE, "").encode())
