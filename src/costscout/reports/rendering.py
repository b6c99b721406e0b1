"""Turning a template into a self-contained page. Whatever a template prints is text, never markup."""

import re
from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING

from costscout.base.text import counted, printable
from costscout.costing.measures.money import WIDE, rough, round_money
from costscout.reports.wording import share

if TYPE_CHECKING:
    from jinja2 import Environment
    from jinja2.runtime import Context
    from markupsafe import Markup

_AFTER_A_CURRENCY = re.compile(r"(?<=\b[A-Z]{3}) (?=-?\d+(?:,\d{3}|\.\d\d)\b)")


def render(template: str, /, **context: object) -> bytes:
    """`template` is a file in `templates/`; a page extends `base.html`. All text goes through any `rename` given."""
    return environment().get_template(template).render(context).encode()


def amount(value: Decimal, currency: str | None = None) -> str:
    """Money without its currency, for a column that names it."""
    return f"{round_money(value, currency):,f}".replace("-", "−")


def money(value: Decimal, currency: str | None = None) -> str:
    return f"{currency}\u00a0{amount(value, currency)}" if currency else amount(value)


def roughly(value: Decimal) -> str:
    """A forecast, without its currency."""
    return f"{rough(value):,f}".replace("-", "−")


def number(value: Decimal, least_decimals: int = 0) -> str:
    """A quantity or rate with every digit that it has."""
    decimals = max(-int(value.normalize(WIDE).as_tuple().exponent), least_decimals)
    return f"{value:,.{decimals}f}".replace("-", "−")


def fitted(figure: str) -> "Markup":
    """A large figure, which shrinks where it would otherwise break."""
    from markupsafe import Markup

    return Markup('<span class="fitted" style="--length: {}">{}</span>').format(len(figure), printable(figure))


def width(part: Decimal, whole: Decimal) -> str:
    """The length of a bar, as a CSS percentage."""
    return f"{min(max(part / whole, 0), 1) if whole > 0 else 0:.2%}"


def moment(timestamp: str) -> str:
    """A recorded time, which is always in UTC, to the minute."""
    return f"{timestamp[:16].replace('T', ' ')} UTC"


@cache
def environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context

    made = Environment(
        loader=PackageLoader("costscout.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=pass_context(_as_shown),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    made.filters |= {
        each.__name__: each for each in (amount, money, roughly, fitted, number, share, width, moment, counted)
    }
    return made


def _as_shown(context: "Context", value: object) -> object:
    # Markup is a subclass of str, and has been through here already.
    return (
        _AFTER_A_CURRENCY.sub("\u00a0", printable(context.get("rename", str)(value))) if type(value) is str else value
    )
