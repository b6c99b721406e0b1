"""The part of a history that a run uses, kept in the outbox so that later changes to the store cannot reach the run."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from costscout.base.digests import digest
from costscout.base.files import replace_atomically, writing_to
from costscout.costing.estimates.estimator import RateEstimator
from costscout.costing.estimates.intervals import Fit
from costscout.costing.estimates.matching import ItemFinder
from costscout.costing.estimates.observations import Observations
from costscout.costing.estimates.results import HistoryUsed, MeasuredWork
from costscout.rates.packing import pack, unpack


class _Unfitted(NamedTuple):
    seen: Observations


class _Fitted(NamedTuple):
    seen: Observations
    fit: Fit


def keep_copy(estimator: RateEstimator, outbox: Path) -> str:
    """Writes the copy and returns its name. The name is its checksum, so runs on the same prices share one copy."""
    seen, fit = estimator.basis
    content = pack(_Fitted(seen, fit) if fit else _Unfitted(seen))
    path = _path(outbox, name := digest(content))
    if _read(path) is None:
        with writing_to(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_atomically(path, content)
    return name


def open_copy(outbox: Path, name: str, used: HistoryUsed, job: Sequence[MeasuredWork]) -> RateEstimator | None:
    """None if the copy is gone or damaged."""
    content = _read(_path(outbox, name)) if name.isalnum() else None
    kept = (unpack(_Fitted, content) or unpack(_Unfitted, content)) if content else None
    if kept is None:
        return None
    return RateEstimator(ItemFinder(kept.seen), kept.fit if isinstance(kept, _Fitted) else None, used, job, None)


def _path(outbox: Path, name: str) -> Path:
    return outbox / ".rates" / f"{name}.npz"


def _read(path: Path) -> bytes | None:
    with suppress(OSError):
        if digest(content := path.read_bytes()) == path.stem:
            return content
    return None
