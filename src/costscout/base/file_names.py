"""The names of our own files in a bundle and an outbox, and of the files that are nobody's documents."""

BASELINE = "cost-baseline.json"
PRICE_SETS = "price-sets.json"
TERMS = "terms.toml"
INGEST_REPORT = "ingest.json"
LAYOUT = "schedule-layout.json"
INDEX = "index.md"
LOG = "log.md"
DATA_FILES = (BASELINE, PRICE_SETS, TERMS, INGEST_REPORT)

RUN_RECORDS = "records.jsonl"
RUN_FILES = (RUN_RECORDS, "exploration.json", "result.json", "report.html", "report.xlsx", "decisions.jsonl")
"""How the names of a run's files end, after its id and a hyphen."""

REVISED_BILL = "Revised bill"
REPORT_HEADER = ("Item", "Amount", "Currency", "Note")
"""A sheet of a run's workbook, and the row by which ingest knows that workbook."""

_CLUTTER = ("__macosx", "thumbs.db", "desktop.ini", "$recycle.bin", "system volume information", "costscout.toml")


def is_clutter(name: str) -> bool:
    """Whether it is hidden, a lock file of Office, our settings, or something that a file manager left behind."""
    return name.startswith((".", "~$")) or name.lower() in _CLUTTER
