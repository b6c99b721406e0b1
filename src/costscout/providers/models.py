"""What each Claude model accepts, how much it holds and what it costs, from the provider's documentation."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Literal, get_args

from costscout.records.settings import Effort, Price

TABLE_DATE = "2027-01-02"

EFFORTS: tuple[Effort, ...] = get_args(Effort)


@dataclass(frozen=True)
class Model:
    """The defaults describe today's models. They are assumed for any model that is not in the table."""

    price: Price | None = None
    shortest_cached: int = 4096
    """A prompt of fewer tokens is not cached."""
    window: int = 10**9
    longest_reply: int = 128_000
    thinking: Literal["adaptive", "budget"] = "adaptive"
    efforts: tuple[Effort, ...] = EFFORTS
    release: str = ""
    """The date that Vertex AI wants after the name of an older model."""

    def effort_for(self, wanted: Effort) -> Effort | None:
        """The highest level that the model has, up to the one wanted."""
        return next((each for each in EFFORTS[EFFORTS.index(wanted) :: -1] if each in self.efforts), None)


def _usd(figures: str) -> Price:
    columns = ("input", "output", "cache_write", "cache_read", "long_prompt_tokens", "long_prompt_factor")
    return Price.model_validate(dict(zip(columns, figures.split(), strict=False)))


_MILLION = 1_000_000
_NO_XHIGH: tuple[Effort, ...] = ("low", "medium", "high", "max")

# Prices are USD per million tokens: input, output, cache write, cache read.
MODELS = {
    "claude-opus-5-6": Model(_usd("4 20 5 0.20"), 4096, _MILLION),
    "claude-opus-5-5": Model(_usd("4 20 5 0.20"), 512, _MILLION),
    "claude-opus-5": Model(_usd("5 25 6.25 0.50"), 512, _MILLION),
    "claude-opus-4-8": Model(_usd("5 25 6.25 0.50"), 1024, _MILLION),
    "claude-opus-4-7": Model(_usd("5 25 6.25 0.50"), 2048, _MILLION),
    "claude-opus-4-6": Model(_usd("5 25 6.25 0.50"), 4096, _MILLION, efforts=_NO_XHIGH),
    "claude-opus-4-5": Model(_usd("5 25 6.25 0.50"), 4096, 200_000, 64_000, "budget", EFFORTS[:3], "20251101"),
    "claude-sonnet-5-6": Model(_usd("2 10 2.50 0.10"), 4096, _MILLION),
    "claude-sonnet-5-5": Model(_usd("2 10 2.50 0.10"), 512, _MILLION),
    "claude-sonnet-5": Model(_usd("2 10 2.50 0.20"), 1024, _MILLION),
    "claude-sonnet-4-6": Model(_usd("3 15 3.75 0.30"), 1024, _MILLION, efforts=_NO_XHIGH),
    "claude-sonnet-4-5": Model(_usd("3 15 3.75 0.30"), 1024, 200_000, 64_000, "budget", (), "20250929"),
    "claude-haiku-5-5": Model(_usd("0.10 0.50 0.125 0.01 100000 5"), 512, _MILLION),
    "claude-haiku-4-5": Model(_usd("1 5 1.25 0.10"), 4096, 200_000, 64_000, "budget", (), "20251001"),
    "claude-fable-5-2": Model(_usd("8 40 10 0.20"), 512, _MILLION),
    "claude-fable-5-1": Model(_usd("10 50 12.50 0.25"), 512, _MILLION),
    "claude-fable-5": Model(_usd("10 50 12.50 1"), 512, _MILLION),
}

_CLOUD_ID = re.compile(r"(?:(?:[a-z-]+\.)?anthropic\.)?(claude-.+?)(?:[-@]\d{8})?(?:-v\d(?::\d)?)?")


@cache
def plain_name(model: str) -> str:
    """`claude-haiku-4-5` for `anthropic.claude-haiku-4-5`, `claude-haiku-4-5@20251001` and the like."""
    found = _CLOUD_ID.fullmatch(model)
    return found[1] if found else model


def is_same_model(one: str, other: str) -> bool:
    return plain_name(one) == plain_name(other)


def model_named(name: str) -> Model:
    return MODELS.get(plain_name(name)) or Model()
