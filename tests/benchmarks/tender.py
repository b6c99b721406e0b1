"""A generated tender of any size: specifications, a priced schedule, and proposals that hold against both."""

import csv
import itertools
import json
import textwrap
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from random import Random

from benchmarks.search import SYLLABLES

DOCUMENT_BYTES = 4000
ID = "tender"

_random = Random(0)
WORDS = ["".join(_random.choices(SYLLABLES, k=_random.choice((1, 2, 3)))) for _ in range(20_000)]
_ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
_COLUMNS = ("code", "description", "unit", "quantity", "rate", "amount")


def words(random: Random, count: int) -> str:
    return " ".join(random.choices(WORDS, cum_weights=_ZIPF, k=count))


@dataclass(frozen=True)
class Tender:
    document_count: int
    line_count: int

    def path(self, number: int) -> str:
        number %= self.document_count
        return f"division-{number // 50}/section-{number}.md"

    def clause(self, number: int) -> str:
        return f"The contractor may offer an equal product for the work of section {number % self.document_count}."

    def document(self, number: int) -> str:
        random = Random(number)
        text = f"# Section {number} {words(random, 3)}\n\n{self.clause(number)}\n"
        for part in range(1, 6):
            text += f"\n## {number}.{part} {words(random, 2)}\n\n{textwrap.fill(words(random, 150), 100)}.\n"
        return text.encode()[: DOCUMENT_BYTES - 1].decode(errors="ignore") + "\n"

    @cached_property
    def lines(self) -> list[dict]:
        random, lines = Random(0), []
        for number in range(self.line_count):
            quantity, rate = random.randint(1, 900), Decimal(random.randint(100, 90_000)) / 100
            line = {"id": f"L{number + 1}", "code": f"{number // 50 + 1}.{number % 50 + 1}"}
            line |= {"description": words(random, 6), "section": f"Chapter {number // 50 + 1}"}
            line |= {"unit": random.choice(("m", "m2", "m3", "t", "nr")), "quantity": str(quantity)}
            lines.append(line | {"rate": f"{rate:.2f}", "amount": f"{quantity * rate:.2f}"})
        return lines

    def proposal(self, number: int) -> dict:
        """Every third one competes with its neighbour for a line, so that selection has choices to make."""
        line = self.lines[(number - (number % 3 == 2)) % self.line_count]
        rate, quantity = float(line["rate"]), int(line["quantity"])
        cheaper = {"rate": round(rate * (0.7 + number % 3 / 20), 2), "rate_low": round(rate * 0.6, 2)}
        cheaper |= {"rate_high": round(rate * 0.9, 2), "basis": "assumption"}
        return {
            "title": f"Equal product {number} for {line['id']}",
            "kind": "specification",
            "rationale": "The section allows an equal product.",
            "remove": [{"line_id": line["id"], "quantity": quantity}],
            "add": [{"description": f"Product {number}", "unit": line["unit"], "quantity": quantity, **cheaper}],
            "evidence": [{"path": self.path(number), "quote": self.clause(number)}],
        }

    def write_documents(self, folder: Path) -> Path:
        for number in range(self.document_count):
            (path := folder / self.path(number)).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(self.document(number), "utf-8")
        return folder

    def write_bundle(self, folder: Path) -> Path:
        baseline = {"format": 1, "currency": "EUR", "lines": self.lines}
        (self.write_documents(folder) / "cost-baseline.json").write_text(json.dumps(baseline), "utf-8")
        return folder

    def write_schedule(self, path: Path) -> Path:
        with path.open("w", newline="", encoding="utf-8") as file:
            rows = ([line[column] for column in _COLUMNS] for line in self.lines)
            csv.writer(file).writerows([[column.title() for column in _COLUMNS], *rows])
        return path
