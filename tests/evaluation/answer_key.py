"""What was planted in each project. The labels lie outside the bundles, where no tool can read them."""

import tomllib
from decimal import Decimal
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from costscout.bundles.bundle import open_bundle

_HERE = Path(__file__).parent

PROJECTS = sorted(path for path in (_HERE / "projects").iterdir() if path.is_dir())


class _Label(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str


class Saving(_Label):
    lines: tuple[str, ...]
    """More than one for a double count, of which either side may go."""
    quantity: Decimal
    """The most that the documents allow to be removed."""
    rate: Decimal
    """Taken from the baseline."""
    replaced_at: tuple[Decimal, ...] = ()
    """The documented rate of each item that must be added, unit for unit."""
    shown_by: tuple[str, ...]
    """Words of the clause that allows the change. A quote must hold one of these."""

    @property
    def value(self) -> Decimal:
        return self.quantity * (self.rate - sum(self.replaced_at))


class Trap(_Label):
    line: str
    """The documents allow no saving on it."""


class AnswerKey(BaseModel):
    savings: list[Saving]
    traps: list[Trap]


def answer_key(project: Path) -> AnswerKey:
    labels = tomllib.loads((_HERE / "labels" / f"{project.name}.toml").read_text("utf-8"), parse_float=Decimal)
    lines = open_bundle(project).baseline.by_id
    savings = [Saving(**label, rate=lines[label["lines"][0]].rate) for label in labels["savings"]]
    return AnswerKey(savings=savings, traps=labels["traps"])
