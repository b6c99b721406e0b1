"""Failures, sorted by who can fix them.

A mistake that the model can fix goes back to it as a tool result, and is never raised. Any exception that is not
defined here is a bug, and keeps its traceback.
"""

import signal
from collections.abc import Sequence
from typing import ClassVar

from costscout.base.paths import with_ordinary_paths


class FixableError(Exception):
    """An error that the user can fix. A page may show it, so it names no flag: `options` lists the helpful ones."""

    def __init__(self, *args: object, options: Sequence[str] = ()) -> None:
        super().__init__(*args)
        self.options = tuple(options)

    def __str__(self) -> str:
        return with_ordinary_paths(super().__str__())


class UserError(FixableError):
    """The request is wrong, and nothing was spent. The message says what to change: `run refused:`, exit 2."""


class Unreadable(Exception):
    """Why one file cannot be read, as a phrase to follow its name. The work goes on without that file."""


class RunStopped(FixableError):
    """The work began, then something stopped it. The run can be resumed: `run stopped:`, exit 3."""

    kind: ClassVar[str]
    exit_code = 3


class ProviderError(RunStopped):
    """A model call failed. The message is free of credentials."""

    kind = "provider"


class AccountError(ProviderError):
    """The key or the account's money is at fault, so every other call would fail too."""


class BudgetSpent(RunStopped):
    kind = "budget"


class Blocked(RunStopped):
    """The provider's safety filter declined every conversation."""

    kind = "blocked"


class NothingExplored(RunStopped):
    kind = "nothing_explored"


class StorageError(RunStopped):
    kind = "storage"


class InputEnded(RunStopped):
    kind = "input_ended"


class ClusterError(RunStopped):
    kind = "cluster"


class ProjectsUnfinished(RunStopped):
    """Some projects of a portfolio stopped or could not be read. The others have finished."""

    kind = "projects"


class Interrupted(RunStopped):
    kind = "interrupted"

    def __init__(self, signal_number: int) -> None:
        super().__init__(signal_number)
        self.signal = signal.Signals(signal_number)
        self.exit_code = 128 + signal_number

    def __str__(self) -> str:
        return f"interrupted by {self.signal.name}"
