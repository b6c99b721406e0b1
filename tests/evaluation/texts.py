"""The data files, and the small grammar in which their sentences are written."""

import re
import tomllib
from decimal import Decimal
from pathlib import Path
from random import Random

CATALOGUE, CASES, FILLER, NAMES = (
    tomllib.loads((Path(__file__).parent / "data" / f"{name}.toml").read_text("utf-8"), parse_float=Decimal)
    for name in ("catalogue", "cases", "filler", "names")
)

_CHOICE = re.compile(r"\[([^\[\]]*)\]")


def worded(template: str, facts: dict[str, object], random: Random) -> str:
    """Makes each `[a|b]` choice and fills in the facts. `{ref}` stays, since clauses are numbered last."""
    chosen = _CHOICE.sub(lambda choice: random.choice(choice[1].split("|")), template)
    return capitalised(chosen.format_map(facts | {"ref": "{ref}"}))


def capitalised(text: str) -> str:
    return text[0].upper() + text[1:]
