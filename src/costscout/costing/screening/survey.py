"""What code alone can say about a baseline. Recorded with each run, for the brief and the reports."""

from costscout.base.frozen import Frozen
from costscout.costing.baseline import Origin
from costscout.costing.measures.money import Figure


class LineSummary(Frozen):
    id: str
    code: str | None = None
    description: str
    section: str | None = None
    unit: str
    quantity: Figure
    rate: Figure
    amount: Figure


class SectionTotal(Frozen):
    name: str
    line_count: int
    amount: Figure


class ScreeningLead(Frozen):
    """A place worth a look. Never counted as a saving."""

    rule: str
    title: str
    detail: str
    line_ids: tuple[str, ...]
    at_stake: Figure

    @property
    def is_background(self) -> bool:
        """The lead only describes the baseline, and points at nothing that may be wrong with it."""
        return self.rule in ("concentration", "placeholders")


class Survey(Frozen):
    """Bounded in size, however long the baseline is."""

    currency: str | None
    total: Figure
    stated_total: Figure | None = None
    difference_accepted: bool = False
    origin: Origin | None = None
    line_count: int
    sections: tuple[SectionTotal, ...]
    """Largest first; a long tail is summed as one."""
    largest_lines: tuple[LineSummary, ...]
    leads: tuple[ScreeningLead, ...]
    leads_left_out: int = 0
