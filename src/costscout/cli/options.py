"""Options that several commands share, each declared once."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

Flags = dict[str, Any]
"""The shared options that the user gave, by name."""

Command = Callable[..., None]

Bundles = Annotated[list[Path], Argument(metavar="BUNDLE", help="Bundles, or folders, zips and files to ingest first.")]
RunArgument = Annotated[str, Argument(metavar="RUN", help="A run id in the outbox, or any of the run's files.")]
Outbox = Annotated[Path | None, Option(metavar="DIR", help="Where runs and chats are kept.  [default: outbox]")]
RunId = Annotated[str | None, Option(metavar="ID", help="An existing run is never overwritten.  [default: a new id]")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Rates = Annotated[Path | None, Option(metavar="DB", help="Your price history: the file that `rates add` fills.")]
MovedBundles = Annotated[
    list[Path] | None, Option("--bundle", metavar="DIR", help="Where one of the run's bundles is now, if it has moved.")
]


def _option(kind: Any, metavar: str, explanation: str, default: object = None) -> Any:
    # None stands for "not given", so that the environment and costscout.toml can speak.
    shown = "" if default is None else f"  [default: {default}]"
    return Annotated[kind | None, Option(metavar=metavar, help=explanation + shown)]


PICTURE_OPTIONS: dict[str, Any] = {
    "pictures": Annotated[
        bool | None, Option("--pictures/--no-pictures", help="Let the model look at pages and drawings.  [default: on]")
    ],
}
RATES_OPTIONS: dict[str, Any] = {"rates": Rates}
MODEL_OPTIONS: dict[str, Any] = {
    "backend": _option(str, "NAME", "Where the model runs: anthropic, bedrock, vertex or foundry.", "anthropic"),
    "model": _option(str, "MODEL", "The model to call.", "claude-opus-5-5"),
    "fallback_model": _option(str, "MODEL", "Asked once when a turn is declined, or `none`.", "claude-opus-4-8"),
    "effort": _option(str, "LEVEL", "How hard the model thinks: low, medium, high, xhigh or max.", "medium"),
    "max_cost": _option(str, "USD", "The most that the model may cost. Never exceeded.", 10),
    "token_budget": _option(int, "N", "The most tokens to use. Needed for a model without a known price.", "none"),
    "max_turns": _option(int, "N", "The most replies in one conversation.", 40),
    "concurrency": _option(int, "N", "How many model calls are made at once.", 8),
    "max_retries": _option(int, "N", "How often a failed call is tried again.", "6, or 14 in an overload"),
    "call_timeout": _option(
        float, "SECONDS", "How long to wait for a reply, for each 16,000 tokens that it may have.", 600
    ),
    **PICTURE_OPTIONS,
}
SOURCE_OPTIONS: dict[str, Any] = {
    "context_window": _option(int, "TOKENS", "Prompts and replies are sized to fit a smaller one.", 1_000_000),
    "script": Annotated[Path | None, Option(metavar="FILE", help="Read the model's replies from a script.")],
}
IMPORT_OPTIONS: dict[str, Any] = {
    "schedule": _option(Path, "FILE", "The file to take prices from, or `none`."),
    "pick": _option(str, "SET", "Which of several price sets: its number, a part of its name, or `lowest`."),
    "currency": _option(str, "CODE", "The currency, where the schedule states none."),
    "encoding": _option(str, "NAME", "The encoding of text files, such as cp1250."),
    "columns": _option(str, "MAPPING", "The schedule's columns, such as description=B,quantity=D,rate=E,amount=F."),
    "decimal": Annotated[
        Literal["comma", "point", ",", "."] | None,
        Option(
            metavar="MARK",
            help="The decimal mark, comma or point, where figures can be read either way.",
            callback=lambda mark: {"comma": ",", "point": "."}.get(mark, mark),
        ),
    ],
    "layout": _option(Path, "FILE", "Read the schedule by this layout."),
    "expect_total": _option(str, "X", "Confirm a price set by its total."),
    "assist": Annotated[
        bool | None,
        Option("--assist/--no-assist", help="Let the model propose the layout.  [default: in a run, when in doubt]"),
    ],
    "accept_difference": Annotated[
        bool | None,
        Option("--accept-difference", help="Import a schedule whose lines do not add up to its stated total."),
    ],
    "tendered": _option(
        str, "SET", "Which revisions count: rev0, files or folders, with commas between; or `all`.", "latest"
    ),
}
ASSIST_OPTIONS: dict[str, Any] = {
    **SOURCE_OPTIONS,
    **{name: option for name, option in MODEL_OPTIONS.items() if name not in ("concurrency", "pictures")},
}
DOCTOR_OPTIONS: dict[str, Any] = {
    **{name: option for name, option in MODEL_OPTIONS.items() if name not in ("max_turns", "concurrency")},
    "context_window": SOURCE_OPTIONS["context_window"],
    "max_retries": _option(int, "N", "How often a failed call is tried again.", 2),
    "call_timeout": _option(float, "SECONDS", "How long to wait for a reply.", 60),
}
NEW_RUN_OPTIONS: dict[str, Any] = {
    "question": _option(str, "TEXT", "What to look for.", "find cost savings"),
    "offline": Annotated[bool | None, Option("--offline", help="Screening only: no model and no key.")],
    **RATES_OPTIONS,
    **SOURCE_OPTIONS,
    **MODEL_OPTIONS,
    **IMPORT_OPTIONS,
}


def taking(shared: dict[str, Any]) -> Callable[[Command], Command]:
    """Gives a command the shared options in place of its `flags` parameter, which receives those that were given."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_flags(**arguments: Any) -> None:
            flags = {name: value for name in shared if (value := arguments.pop(name)) is not None}
            command(flags=flags, **arguments)

        own = [each for each in inspect.signature(command).parameters.values() if each.name != "flags"]
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            for name, annotation in shared.items()
        ]
        with_flags.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
        with_flags.__annotations__ = {each.name: each.annotation for each in own + added}
        return with_flags

    return decorate
