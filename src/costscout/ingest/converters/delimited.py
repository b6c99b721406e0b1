"""CSV and its kin, as one table."""

from collections import Counter
from pathlib import Path

from costscout.ingest.converters.text import read_lines
from costscout.ingest.converters.workbook import grid_rows
from costscout.ingest.passages import Extraction
from costscout.ingest.schedules.tables.grids import DELIMITERS, split_text

_SAMPLE_ROWS = 200


def extract(path: Path, encoding: str | None) -> Extraction:
    text = "\n".join(read_lines(path, encoding))

    def rows_alike(delimiter: str) -> int:
        widths = Counter(len(row) for row in split_text(text, delimiter, _SAMPLE_ROWS).rows if len(row) > 1)
        return max(widths.values(), default=0)

    # On a tie the comma loses, since it also stands within numbers.
    delimiter = max(sorted(DELIMITERS, key=",".__eq__), key=rows_alike)
    return Extraction(list(grid_rows(split_text(text, delimiter))))
