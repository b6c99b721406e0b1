"""A proposal as a model or a person writes it. It holds no saving: code computes that."""

from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BeforeValidator, ConfigDict, Field, WithJsonSchema

from costscout.base.frozen import Frozen
from costscout.costing.measures.money import Figure

Kind = Literal["design_change", "specification", "scope_cut", "estimate_correction", "procurement", "life_cycle"]
Basis = Literal["line", "buildup", "history", "quote", "assumption"]
FROM_A_LINE = ("line", "buildup")
"""The bases for which `source` is a line of the bill."""
ResourceBasis = Literal["buildup", "line", "quote", "assumption"]

_REGION = "[left, top, right, bottom] as fractions of the whole page, from its top left"


def _on_the_page(region: object) -> object:
    try:
        left, top, right, bottom = (
            round(float(edge), 4) for edge in (region if isinstance(region, list | tuple) else ())
        )
    except (TypeError, ValueError, OverflowError):
        left = top = right = bottom = 0
    if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
        raise ValueError(f"must be {_REGION}, such as [0.5, 0, 1, 0.5] for the top right quarter")
    return left, top, right, bottom


WrittenRegion = Annotated[
    tuple[float, float, float, float],
    BeforeValidator(_on_the_page),
    WithJsonSchema({"type": "array", "items": {"type": "number"}, "description": f"{_REGION}."}),
]


def show_region(region: tuple[float, ...]) -> str:
    return f"[{', '.join(f'{edge:g}' for edge in region)}]"


class _Written(Frozen):
    model_config = ConfigDict(extra="forbid")


class Removal(_Written):
    line_id: str
    quantity: Figure = Field(description="In the line's own unit; may be part of the line.")


class NewResource(_Written):
    basis: ResourceBasis
    source: str | None = Field(None, description="A line id; for `quote`, a path.")
    resource: str | None = Field(None, description="For `buildup`: the row of that line's build-up.")
    description: str | None = Field(None, description="With unit and rate, only for `quote` and `assumption`.")
    unit: str | None = None
    rate: Figure | None = None
    rate_low: Figure | None = None
    rate_high: Figure | None = None


class ResourceChange(_Written):
    resource: str | None = Field(None, description="Its code, or its row as #3. Leave out to add a resource.")
    quantity: Figure | None = Field(None, description="The new quantity per unit of the line; 0 drops it.")
    new: NewResource | None = Field(None, description="What takes its place.")


class Addition(_Written):
    description: str
    unit: str
    quantity: Figure
    rate: Figure | None = Field(None, description="Required, except for `buildup` and `history`: code computes it.")
    basis: Basis = Field(description="Where the rate comes from.")
    source: str | None = Field(
        None, description="For `line` and `buildup`, a line id; for `quote`, a path; for `history`, any item code."
    )
    rate_low: Figure | None = None
    rate_high: Figure | None = None
    changes: tuple[ResourceChange, ...] = Field((), description="For `buildup`: to the build-up of `source`.")


class Evidence(_Written):
    path: str
    quote: str = Field(
        description="Copied exactly from the document. To cite a symbol, hatch or line on a drawing, give its `region` "
        "and say here what it shows: that is valid, and is flagged as your reading."
    )
    page: int | None = Field(None, ge=1, description="With `region`: of the original file.")
    region: WrittenRegion | None = None


class LaterCost(_Written):
    year: int = Field(strict=True)
    amount: Figure = Field(description="Positive for a replacement; negative for a cost avoided or a residual value.")


class Proposal(_Written):
    title: str
    kind: Kind
    rationale: str
    remove: tuple[Removal, ...] = ()
    add: tuple[Addition, ...] = ()
    evidence: tuple[Evidence, ...]
    implementation_cost: Figure | None = Field(None, description="Redesign, approval and the owner's other costs.")
    yearly_cost_change: Figure | None = Field(None, description="Positive when running costs rise.")
    later_costs: tuple[LaterCost, ...] = Field((), description="One-off changes in later years, at today's prices.")
    risks: tuple[str, ...] = ()
    excludes: tuple[str, ...] = Field((), description="Ids of proposals that cannot be taken together with this one.")
    requires: tuple[str, ...] = Field((), description="Ids of proposals that this one depends on.")
    replaces: tuple[str, ...] = Field((), description="Ids of earlier versions of this proposal.")

    def corrects(self, line_id: str) -> bool:
        return self.kind == "estimate_correction" and any(each.line_id == line_id for each in self.remove)

    def put_back(self, line_id: str) -> Decimal:
        """How much of the added work is priced from this line."""
        own = (item for item in self.add if item.basis in FROM_A_LINE and item.source == line_id)
        return sum((item.quantity for item in own), Decimal(0))
