"""The bundles of one run, with what the run recorded of them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from costscout.agents.line_index import LineIndex
from costscout.bundles.bundle import Bundle
from costscout.costing.past_prices import PastPrices
from costscout.costing.screening.similar import Similarity
from costscout.records.events import BundleFacts
from costscout.records.pictures import PictureStore


@dataclass(frozen=True)
class Sizes:
    """How much a model is sent and may answer at once. Text is measured in bytes, pictures and replies in tokens."""

    brief: int
    tool_result: int
    picture: int
    reply: int
    longest_reply: int

    @property
    def last_page(self) -> int:
        """A result may be a quarter longer if it then reaches the end, since another turn would cost far more."""
        return self.tool_result * 5 // 4

    @staticmethod
    def for_window(tokens: int) -> "Sizes":
        # Tables of figures take about 2.5 bytes a token, so these stay under 6,000 and 4,000 tokens.
        return Sizes(
            brief=min(14_000, tokens // 3),
            tool_result=min(9_500, tokens // 4),
            picture=min(3_400, tokens // 8),
            reply=min(16_000, tokens // 8),
            longest_reply=min(128_000, tokens // 4),
        )


@dataclass(frozen=True)
class Project:
    bundle: Bundle
    facts: BundleFacts
    prices: PastPrices | None = field(default=None, compare=False, repr=False)
    cache: dict[Hashable, Any] = field(default_factory=dict, compare=False, repr=False)
    """The results that `ProjectView.cached` has stored."""

    @cached_property
    def similarity(self) -> Similarity:
        assert self.bundle.baseline
        return Similarity(self.bundle.baseline)

    @cached_property
    def lines(self) -> LineIndex:
        assert self.bundle.baseline
        return LineIndex(self.bundle.baseline)

    @cached_property
    def schedule_documents(self) -> frozenset[str]:
        """The paths of the documents that hold the cost lines' own long texts."""
        lines = self.bundle.baseline.lines if self.bundle.baseline else ()
        return frozenset(line.document for line in lines if line.document)


class RunInputs:
    def __init__(self, projects: Sequence[Project], context_window: int, pictures: PictureStore | None = None) -> None:
        """`pictures` is None in `replay --check`, which must not write anything."""
        self.pictures = pictures
        self.projects = {project.facts.id: project for project in projects}
        self.has_history = any(project.facts.history for project in projects)
        self.sizes = Sizes.for_window(context_window)
