"""Keeping the bills that a report's revised bill is made from."""

from collections.abc import Mapping

from costscout.base.file_names import BASELINE
from costscout.bundles.bundle import Bundle
from costscout.records.bills import BillStore
from costscout.records.outbox import RunFiles
from costscout.results.outcome import Outcome


def keep_bills(files: RunFiles, outcome: Outcome, bundles: Mapping[str, Bundle]) -> None:
    store = BillStore(files.outbox)
    for name, bundle in bundles.items():
        facts = outcome.bundles[name]
        if not store.has(facts) and bundle.hashes().get(BASELINE) == facts.files.get(BASELINE) and bundle.baseline:
            store.put(facts, bundle.baseline.lines)
