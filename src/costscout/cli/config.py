"""Where settings come from: a flag beats `COSTSCOUT_*`, which beats `costscout.toml` in the working directory."""

import os
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from costscout.base.decoding import decode
from costscout.base.errors import UserError
from costscout.base.paths import extended_if_long
from costscout.base.text import encodable
from costscout.cli.console import flag
from costscout.records.settings import FIXED_FOR_A_RUN, Settings

_FILE = Path("costscout.toml")
_SWITCHES = ("offline", "pictures")
_CONFIGURABLE = (Settings.model_fields.keys() - {"flags", "review"}) | {"outbox"}


def outbox_from(given: Path | None) -> Path:
    outbox = given or _from_file_and_environment().get("outbox", "outbox")
    if not isinstance(outbox, str | Path):
        raise UserError(f"outbox in {_FILE} must be a path in quotes")
    try:
        outbox = given or extended_if_long(Path(outbox).expanduser())
        with suppress(FileNotFoundError):
            outbox.stat()
    except (OSError, RuntimeError, ValueError) as error:
        why = error.strerror if isinstance(error, OSError) else str(error).rstrip(".")
        raise UserError(f"cannot use {outbox} as the outbox: {why}. Choose another --outbox") from error
    return outbox


def pictures_from(given: bool | None) -> bool:
    """For a command that takes none of the other settings."""
    value = _from_file_and_environment().get("pictures", True) if given is None else given
    try:
        return Settings.model_validate({"pictures": value}).pictures
    except ValidationError as error:
        raise UserError(f"the setting pictures is {str(value)[:60]!r}; it takes true or false") from error


def rates_from(given: Path | None) -> Path | None:
    """For a command that takes none of the other settings."""
    rates = given or _from_file_and_environment().get("rates")
    if not isinstance(rates, str | Path | None):
        raise UserError(f"rates in {_FILE} must be a path in quotes")
    return _history_file(rates) if rates else None


def _history_file(named: str | Path) -> Path:
    return Path(os.path.expanduser(named))  # noqa: PTH111 (`Path.expanduser` raises for an unknown user)


class Configuration:
    """The settings of one command. A resumed run's settings are the defaults, and its flags still apply."""

    def __init__(self, flags: Mapping[str, Any], recorded: Settings | None = None) -> None:
        self._flags = {name: value for name, value in flags.items() if name in Settings.model_fields}
        self._recorded = recorded
        self.settings = self._read()
        self._fallback_model = self.settings.fallback_model

    def fallback_model(self) -> str | None:
        """Read afresh each time, so that a change needs no restart."""
        with suppress(UserError):  # the file may be half edited
            self._fallback_model = self._read().fallback_model
        return self._fallback_model

    def _read(self) -> Settings:
        recorded = dict(self._recorded or ())
        flagged = recorded.get("flags", ())
        kept = {name: value for name, value in recorded.items() if name in (*flagged, *FIXED_FOR_A_RUN)}
        if recorded.get("backend", "anthropic") != "anthropic":  # a tender leaves its cloud only by a flag
            kept["backend"] = recorded["backend"]
        recorded.pop("max_retries", None)  # releases before 0.5 recorded their default, which gives up too soon
        values = (
            recorded | _from_file_and_environment() | kept | self._flags | {"flags": sorted({*flagged, *self._flags})}
        )
        if (script := values.get("script")) and isinstance(script, str | Path):
            values["script"] = str(Path(script).absolute())
        if (rates := values.get("rates")) and isinstance(rates, str | Path):
            values["rates"] = str(_history_file(rates).absolute())
        try:
            return Settings.model_validate({k: encodable(v) if isinstance(v, str) else v for k, v in values.items()})
        except ValidationError as error:
            fault = error.errors()[0]
            raise UserError(f"{self._origin(fault['loc'])} is {str(fault['input'])[:60]!r}: {fault['msg']}") from error

    def _origin(self, location: tuple[int | str, ...]) -> str:
        name = str(location[0])
        if name in self._flags:
            return flag(name)
        return _variable(name) if os.environ.get(_variable(name)) else f"{'.'.join(map(str, location))} in {_FILE}"


def _variable(name: str) -> str:
    return f"COSTSCOUT_{name.upper()}"


def _from_file_and_environment() -> dict[str, Any]:
    return _from_file() | {name: value for name in _CONFIGURABLE if (value := os.environ.get(_variable(name)))}


def _from_file() -> dict[str, Any]:
    if not _FILE.exists():
        return {}
    try:
        written = tomllib.loads(decode(_FILE.read_bytes()).text, parse_float=Decimal)
    except (OSError, ValueError) as error:
        raise UserError(f"cannot read {_FILE}: {error}") from error
    values = {name.replace("-", "_"): value for name, value in written.items()}
    if unknown := sorted(values.keys() - _CONFIGURABLE):
        raise UserError(f"{_FILE} has no setting {unknown[0]!r}. It takes: {', '.join(sorted(_CONFIGURABLE))}")
    if switches := sorted(name for name, value in values.items() if isinstance(value, bool) and name not in _SWITCHES):
        raise UserError(f"{switches[0]} in {_FILE} cannot be true or false")  # or it would pass as 1 or 0
    return values
