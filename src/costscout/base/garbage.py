"""Python's garbage collector, set for processes that keep nearly all that they build."""

import gc

_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


def collect_garbage_rarely() -> None:
    """At the default rate, looking for garbage takes a quarter of a command's time and finds next to none."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
