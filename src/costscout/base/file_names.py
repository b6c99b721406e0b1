"""The names of the files that a bundle may hold beside its documents, and of what ingest reads back."""

BASELINE = "cost-baseline.json"
PRICE_SETS = "price-sets.json"
TERMS = "terms.toml"
INGEST_REPORT = "ingest.json"
LAYOUT = "schedule-layout.json"
INDEX = "index.md"
LOG = "log.md"
DATA_FILES = (BASELINE, PRICE_SETS, TERMS, INGEST_REPORT)

REVISED_BILL = "Revised bill"
REPORT_HEADER = ("Item", "Amount", "Currency", "Note")
"""A sheet of a run's workbook, and the row by which ingest knows that workbook."""
