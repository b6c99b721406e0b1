"""What was planted in a project. The labels come from the generator and are never written to disk."""

from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True, eq=False)
class Case:
    """A line that seems to hold a saving. It is a trap if the documents allow none."""

    pattern: str
    name: str
    line: str
    quantity: int
    """The most that the documents allow to be changed: 0 for a trap."""
    gain: Decimal
    """What each unit of that saves."""
    shown_by: tuple[str, ...]
    """The sentences that show the change. If they invite it, a proposal must quote from one of them."""
    adding: tuple[dict, ...]
    """What takes the place of each unit, as a proposal would give it. For a trap, what seems to."""
    at_first_sight: int
    """The quantity for one who reads only the item's clauses, and the addendum that cites their number."""
    is_invited: bool
    twin: str | None
    """Another line that measures the same work, from which it may be struck instead."""
    chance: float
    """Of any consent that the change needs."""

    @property
    def lines(self) -> tuple[str, ...]:
        return (self.line, self.twin) if self.twin else (self.line,)

    @property
    def value(self) -> Decimal:
        return self.quantity * self.gain


@dataclass(frozen=True)
class Shortfall:
    """A line that holds less than its setting-out schedule gives."""

    name: str
    line: str
    at_stake: Decimal
    runs: tuple[tuple[str, int, int], ...]
    """The schedule's rows: a location, a count and a length."""


@dataclass(frozen=True)
class AnswerKey:
    cases: list[Case]
    shortfalls: list[Shortfall]

    @property
    def savings(self) -> list[Case]:
        return [case for case in self.cases if case.quantity]

    @property
    def traps(self) -> list[Case]:
        return [case for case in self.cases if not case.quantity]
