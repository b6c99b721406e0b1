"""What a call costs. `[prices.MODEL]` in `costscout.toml` overrides or extends the table of models."""

from decimal import Decimal

from costscout.base.errors import UserError
from costscout.providers.backends import Backend
from costscout.providers.models import TABLE_DATE, model_named, plain_name
from costscout.records.events import Usage
from costscout.records.settings import Price, Settings

_USUAL_WRITE_FACTOR = Decimal("1.25")
_REGIONAL_FACTOR = Decimal("1.1")


def model_id(model: str, settings: Settings, backend: Backend) -> str:
    return settings.model_ids.get(model) or backend.model_id(model)


def price_of(model: str, settings: Settings, backend: Backend, place: str | None = "us") -> Price | None:
    """`place` is where the reply says that it ran. Before there is a reply, the dearest place is assumed."""
    sent_as = model_id(model, settings, backend)
    own = next((settings.prices[name] for name in (model, sent_as, plain_name(model)) if name in settings.prices), None)
    price = own or model_named(model).price
    # A cloud's surcharge is only our assumption, so a price that the user gives for a cloud is taken as final.
    if price is None or (own and backend.name != "anthropic") or not backend.is_regional(sent_as, place):
        return price
    figures = {"input": price.input, "output": price.output}
    figures["cache_write"], figures["cache_read"] = _cache_prices(price)
    return price.model_copy(update={name: figure * _REGIONAL_FACTOR for name, figure in figures.items()})


def require_limit(model: str | None, settings: Settings, backend: Backend) -> None:
    if model and settings.token_budget is None and price_of(model, settings, backend) is None:
        raise UserError(
            f"{model} has no price in the table of {TABLE_DATE}, so a limit in dollars cannot hold it. "
            f'Give a token budget, or its input and output prices under [prices."{model}"] in costscout.toml',
            options=["token_budget"],
        )


def priced(usage: Usage, price: Price | None) -> Usage:
    if price is None:
        return usage.model_copy(update={"cost_usd": None if usage.tokens else Decimal(0)})
    write, read = _cache_prices(price)
    millionths = (
        usage.input_tokens * price.input
        + usage.cache_creation_input_tokens * write
        + usage.cache_read_input_tokens * read
        + usage.output_tokens * price.output
    )
    return usage.model_copy(update={"cost_usd": (millionths * _factor(usage.prompt_tokens, price)).scaleb(-6)})


def dearest(prompt_tokens: int, price: Price | None) -> tuple[Decimal, Decimal]:
    """The most that such a prompt can cost, whatever the cache does, and the cost of each token of its reply."""
    if price is None:
        return Decimal(0), Decimal(0)
    scale = _factor(prompt_tokens, price).scaleb(-6)
    return prompt_tokens * max(price.input, *_cache_prices(price)) * scale, price.output * scale


def _cache_prices(price: Price) -> tuple[Decimal, Decimal]:
    write = price.input * _USUAL_WRITE_FACTOR if price.cache_write is None else price.cache_write
    return write, price.input if price.cache_read is None else price.cache_read


def _factor(prompt_tokens: int, price: Price) -> Decimal:
    is_long = price.long_prompt_tokens is not None and prompt_tokens > price.long_prompt_tokens
    return price.long_prompt_factor if is_long else Decimal(1)
