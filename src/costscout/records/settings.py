"""The settings that a run was given. They are recorded, so that it can be resumed and checked under the same ones."""

from decimal import Decimal
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, field_validator

from costscout.base.frozen import Frozen
from costscout.costing.measures.money import Figure

Dollars = Annotated[Figure, Field(ge=0, le=10**9)]
Effort = Literal["low", "medium", "high", "xhigh", "max"]
BackendName = Literal["anthropic", "bedrock", "vertex", "foundry"]

FIXED_FOR_A_RUN = ("question", "offline", "script", "context_window", "review")


class Price(Frozen):
    """USD per million tokens. A cache price that is left out is taken at its dearest usual share of `input`."""

    model_config = ConfigDict(extra="forbid")

    input: Dollars
    output: Dollars
    cache_write: Dollars | None = None
    cache_read: Dollars | None = None
    long_prompt_tokens: int | None = Field(None, ge=0, le=10**9)
    long_prompt_factor: Figure = Field(Decimal(1), ge=1)
    """Multiplies all prices of a call whose prompt has more than `long_prompt_tokens`."""


class Settings(Frozen):
    question: str = Field("find cost savings", min_length=1, max_length=10_000)
    backend: BackendName = "anthropic"
    model: str = Field("claude-opus-5-5", min_length=1)
    fallback_model: str | None = "claude-opus-4-8"
    effort: Effort = "medium"
    max_cost: Dollars = Decimal(10)
    token_budget: int | None = Field(None, ge=0, le=10**15)
    max_turns: int = Field(40, ge=1, le=100_000)
    concurrency: int = Field(8, ge=1, le=1000)
    max_retries: int | None = Field(None, ge=0, le=100)
    """None leaves it to the kind of fault."""
    call_timeout: float = Field(600, gt=0, le=86_400)
    context_window: int = Field(1_000_000, ge=4000, le=10**9)
    window: int = Field(12, ge=1, le=1000)
    """How many turns of a chat stay in the prompt."""
    pictures: bool = True
    prices: dict[str, Price] = {}
    model_ids: dict[str, str] = {}
    """What to send in place of a model's name, such as the name of its deployment."""
    offline: bool = False
    script: str | None = None
    rates: str | None = None
    """The price history's file."""
    review: bool = False
    flags: tuple[str, ...] = ()
    """The settings that came from the command line: on resume, only another flag changes them."""

    @field_validator("fallback_model")
    @classmethod
    def _none_turns_it_off(cls, model: str | None) -> str | None:
        return None if model is None or model.strip().lower() in ("", "none") else model.strip()

    @property
    def is_live(self) -> bool:
        return not self.offline and self.script is None
