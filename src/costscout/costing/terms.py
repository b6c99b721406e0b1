"""The owner's terms (`terms.toml`): what turns a direct saving into the owner's saving. No model sets them."""

from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, PlainSerializer, model_validator

from costscout.base.frozen import Frozen
from costscout.base.text import listed
from costscout.costing.baseline import Baseline
from costscout.costing.measures.money import Figure, show_number

DIRECT = "direct"
"""The name by which a markup's base refers to the cost lines themselves."""
_LEAST_BUDGET = 50


def _read_percent(value: object) -> object:
    """A bare 0.13 nearly always means 13%, so less than one percent has to be written with its sign."""
    if isinstance(value, str) and value.strip().endswith("%"):
        return value.strip().removesuffix("%").strip()
    try:
        number = Decimal(str(value))
        is_fraction = 0 < number < 1
    except ArithmeticError:
        return value
    if is_fraction:
        meant = show_number(number * 100)
        raise ValueError(f'{value} looks like a fraction: write {meant} for {meant}%, or "{value}%" if you mean that')
    return value


def _show_percent(value: Decimal) -> str:
    return f"{show_number(value)}%"


Percent = Annotated[Decimal, BeforeValidator(_read_percent), PlainSerializer(_show_percent, return_type=str)]


class Markup(Frozen):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(min_length=1)
    percent: Percent = Field(gt=-100, le=100)
    """Negative for a discount."""
    base: tuple[str, ...] = Field((DIRECT,), min_length=1)
    """What the percentage is taken of: the sum of `direct` and any earlier markups named here."""

    @model_validator(mode="before")
    @classmethod
    def _holds_no_other_terms(cls, given: object) -> object:
        """TOML gives a key that is added at the end of the file to the last markup."""
        if isinstance(given, dict) and (misplaced := [key for key in given if key in Terms.model_fields]):
            raise ValueError(f"move {listed(misplaced)} above the first [[markups]], or it is read as part of a markup")
        return given


class Terms(Frozen):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    title: str | None = Field(None, min_length=1, max_length=300)
    client: str | None = Field(None, min_length=1, max_length=300)
    author: str | None = Field(None, min_length=1, max_length=300)
    """With `title` and `client`, shown at the head of the report."""
    markups: tuple[Markup, ...] = Field((), max_length=20)
    stage: Literal["before_award", "after_award"] = "before_award"
    owner_share_percent: Percent | None = Field(None, gt=1, le=100)
    """The part of a saving that the contract leaves to the owner after award."""
    discount_rate_percent: Percent | None = Field(None, ge=0, le=30)
    period_years: int | None = Field(None, ge=1, le=200, strict=True)
    locked_lines: tuple[str, ...] = ()
    minimum_saving: Figure | None = Field(None, ge=0, lt=10**15)
    """A proposal that leaves the owner less than this is flagged."""
    budget: Figure | None = Field(None, gt=0, lt=10**15)
    """What the owner can spend on the work in the baseline, with the same markups."""
    correlation: Figure = Field(Decimal("0.3"), ge=0, le=1)
    """The correlation between any two uncertain rates or proposals. Zero would optimistically let errors cancel."""

    @model_validator(mode="after")
    def _markups_build_on_earlier_ones(self) -> Self:
        names = [DIRECT]
        for markup in self.markups:
            if markup.name in names:
                raise ValueError(f'the markup name "{markup.name}" is taken: give each markup its own')
            if not set(markup.base) <= set(names) or len(set(markup.base)) < len(markup.base):
                raise ValueError(f'the base of "{markup.name}" may name each of these once: {", ".join(names)}')
            names.append(markup.name)
        return self

    @model_validator(mode="after")
    def _settings_come_in_pairs(self) -> Self:
        if (self.stage == "after_award") != (self.owner_share_percent is not None):
            raise ValueError('stage = "after_award" and owner_share_percent go together: give both or neither')
        if (self.discount_rate_percent is None) != (self.period_years is None):
            raise ValueError("discount_rate_percent and period_years go together: give both or neither")
        return self

    def price_alike(self, other: Self) -> bool:
        """Whether every proposal gets the same figures under both."""
        apart = {"title", "client", "author", "budget"}
        return self.model_dump(exclude=apart) == other.model_dump(exclude=apart)

    def describe(self) -> list[str]:
        """The terms as short sentences, for the brief and the report."""
        markups = "; ".join(f"{m.name} {_show_percent(m.percent)} of {' + '.join(m.base)}" for m in self.markups)
        sentences = [f"Markups on the direct saving: {markups}." if markups else "No markups or taxes are added."]
        if self.owner_share_percent is None:
            sentences.append("Before award: the owner keeps all of a saving.")
        else:
            sentences.append(f"After award: the owner keeps {_show_percent(self.owner_share_percent)} of a saving.")
        if self.discount_rate_percent is None:
            sentences.append("No discount rate is set, so changes in running costs are not valued.")
        else:
            rate = _show_percent(self.discount_rate_percent)
            sentences.append(f"Running costs are discounted at {rate} a year over {self.period_years} years.")
        if self.locked_lines:
            sentences.append(f"Locked lines, which no proposal may change: {listed(self.locked_lines, 30)}.")
        if self.minimum_saving:
            sentences.append(f"A saving to the owner of less than {self.minimum_saving:,f} is flagged.")
        if self.budget:
            sentences.append(f"The owner's budget, with the same markups, is {self.budget:,f}.")
        return sentences

    def problems(self, baseline: Baseline | None) -> list[str]:
        """Where the terms do not fit the baseline. A mistyped lock would otherwise protect nothing."""
        lines = baseline.lines if baseline else ()
        problems = []
        for locked in self.locked_lines:
            if baseline is None or locked not in baseline.by_id:
                coded = ", ".join([line.id for line in lines if line.code == locked][:10])
                hint = f" It is the code of {coded}: lock lines by id." if coded else ""
                problems.append(f'The locked line "{locked}" is not in the cost baseline.{hint}')
        # TOML reads 600.000 as 600, and a budget may have been given in thousands.
        if self.budget and baseline and self.budget * _LEAST_BUDGET < baseline.total:
            problems.append(
                f"The budget of {show_number(self.budget)} is a small fraction of the cost lines' {baseline.total:,f}: "
                "write it in full and without separators, such as 600000."
            )
        return problems
